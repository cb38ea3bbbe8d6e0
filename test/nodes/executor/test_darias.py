"""Two arms, a cup and a scale."""

import numpy as np
import pytest
from control_msgs.action import FollowJointTrajectory
from primos_ros.msg import Status
from rclpy.action import ActionClient
from support.rig import EXECUTOR, Rig, store_model, swings
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from primos_ros.motion import Robot
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import duration_message
from primos_ros.sim.teacher import teach

DARIAS = Robot.load("darias")
RIGHT, LEFT = (list(DARIAS.arms[arm].joint_names) for arm in ("right", "left"))
HOME = dict(zip(DARIAS.joint_names, DARIAS.home, strict=True))
REACH = dict.fromkeys(RIGHT + LEFT, 0.0) | {RIGHT[6]: 0.35, LEFT[6]: -0.35}


def start(system, speed, **parameters):
    for name, joints in {"both": RIGHT + LEFT, "right": RIGHT, "left": LEFT}.items():
        home, reach = (np.array([table[joint] for joint in joints]) for table in (HOME, REACH))
        store_model(system.data_dir, name, swings(joints, home, reach))
    system.start("simulator", robot="darias", speed=speed)
    system.start("executor", robot="darias", model="right", **EXECUTOR, **parameters)
    return Rig(system)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        rig = start(system, speed=2.0)
        rig.pour = store_model(system.data_dir, "pour", teach(DARIAS, 8))
        yield rig


@pytest.fixture
def rig(nodes):
    nodes.restore()
    nodes.watch(0.05)
    return nodes


@pytest.mark.parametrize(
    ("model", "moving", "resting"), [("right", RIGHT, LEFT), ("left", LEFT, RIGHT)]
)
def test_each_arm_works_alone(rig, model, moving, resting):
    rig.client.load_model(model)
    rig.client.execute([0, 0])
    assert np.ptp(rig.track(moving)[1][:, 6]) == pytest.approx(0.35, abs=0.02)
    assert np.ptp(rig.track(resting)[1], axis=0).max() < 2e-3


def test_tipping_the_cup_away_from_the_bowl_is_refused(rig):
    store_model(rig.system.data_dir, "tip", swings(RIGHT, DARIAS.home[:7], [0] * 6 + [-1.3], 4))
    rig.client.load_model("tip")
    status = rig.client.execute([0, 0], check=False).status
    assert status.code == Status.UNSAFE
    assert "bowl" in status.message
    rig.assert_still(RIGHT)


def test_a_pour_through_a_box_that_the_user_lists_is_refused(system, nodes, tmp_path):
    robot = tmp_path / "lab.yaml"
    box = "{xyz: [0.65, -0.05, 1.0], size: [0.1, 0.1, 0.1]}"
    robot.write_text(f"extends: darias\nscene: {{boxes: {{camera: {box}}}}}\n")
    nodes.pour.save(system.data_dir / "models" / "pour.npz")
    system.start("simulator", speed=0.0)
    system.start("executor", robot=str(robot), model="pour", **EXECUTOR)
    rig = Rig(system)
    rig.await_ready()
    status = rig.client.execute([0, 0], check=False).status
    assert status.code == Status.UNSAFE
    assert "collide with camera" in status.message
    rig.assert_still(RIGHT)


def test_both_arms_start_together_from_one_model(rig):
    rig.client.load_model("both")
    rig.client.execute([0, 0])
    right, left = rig.track([RIGHT[6], LEFT[6]])[2].T
    assert right.max() > 0.4
    # Mirrored swings: a lag of one 10 ms sample would show as 0.017 rad/s.
    swinging = slice(np.argmax(right), np.argmin(right))
    assert np.abs(right + left)[swinging].max() < 0.01


def test_if_one_arm_fails_the_other_stops_too(rig):
    rig.client.load_model("both")
    moving = rig.under_way(0.3)
    rig.faults(inactive_arms=["left"])
    assert "left_arm_controller" in rig.result(moving).status.message
    rig.watch(0.1)
    assert rig.track(RIGHT)[1][-1, 6] - HOME[RIGHT[6]] > 0.03  # short of returning
    rig.assert_still(RIGHT + LEFT)


def test_if_one_arm_rejects_its_goal_neither_moves(rig):
    rig.client.load_model("both")
    rig.faults(inactive_arms=["left"])
    assert "rejected" in rig.client.execute([0, 0], check=False).status.message
    rig.watch(1.0)
    assert np.ptp(rig.track(RIGHT + LEFT)[1], axis=0).max() < 2e-3


def test_the_arm_halts_when_someone_else_moves_the_other_one(rig):
    other = ActionClient(
        rig.client.node, FollowJointTrajectory, "left_arm_controller/follow_joint_trajectory"
    )
    rig.wait(other.server_is_ready)
    rig.client.load_model("right")
    moving = rig.under_way(0.2)
    point = JointTrajectoryPoint(
        positions=[HOME[j] + REACH[j] for j in LEFT], time_from_start=duration_message(0.3)
    )
    other.send_goal_async(
        FollowJointTrajectory.Goal(trajectory=JointTrajectory(joint_names=LEFT, points=[point]))
    )
    assert f"{LEFT[6]} moved" in rig.result(moving).status.message


def test_the_outcome_is_what_this_pour_added_to_the_bowl(rig):
    rig.client.load_model("pour")
    first = rig.client.execute(target={"grams": 90}).rollout.outcomes[0]
    assert (first.name, first.value) == ("grams", pytest.approx(90, abs=30))
    rig.client.load_model("right")
    assert rig.client.execute([0, 0]).rollout.outcomes[0].value == 0
    assert [entry["outcomes"] for entry in rig.log()[-2:]] == [{"grams": first.value}, {"grams": 0}]


def test_park_rights_a_cup_that_was_stopped_in_mid_pour(rig):
    def tilts():
        return np.degrees(DARIAS.kinematics.cup_tilt(rig.track(DARIAS.joint_names)[1]))

    rig.client.load_model("pour")
    moving = rig.under_way()
    rig.wait(lambda: DARIAS.kinematics.cup_tilt(np.array(rig.states()[-1].position)) > 1.0)
    rig.client.call("executor/stop")
    assert rig.result(moving).status.code == Status.STOPPED
    assert not moving.result().rollout.outcomes
    assert tilts()[-1] > 50
    rig.client.call("executor/resume")
    rig.client.call("executor/park")
    poses = DARIAS.kinematics.cup_pose(rig.track(DARIAS.joint_names)[1])
    mouths = poses[:, :3, 3] + DARIAS.cup.height * poses[:, :3, 2]
    from_bowl = np.linalg.norm(mouths[:, :2] - DARIAS.scene.bowl.position[:2], axis=1)
    assert from_bowl[tilts()[: len(poses)] > 46].max() < DARIAS.scene.bowl.radius
    assert tilts()[-1] < 5


@pytest.mark.parametrize("at_home", [False, True])
def test_an_arm_that_never_reports_is_assumed_at_home_only_on_request(system, at_home):
    store_model(system.data_dir, "right", swings(RIGHT, DARIAS.home[:7], [REACH[j] for j in RIGHT]))
    system.start("simulator", speed=0.0, silent_arms=["left"])
    system.start(
        "executor", model="right", arms=["right"], unreported_arms_at_home=at_home, **EXECUTOR
    )
    rig = Rig(system)
    expected = "Ready." if at_home else f"No joint states for {LEFT[0]}"
    rig.wait(lambda: expected in rig.client.call("executor/describe").status.message)
    assert (rig.client.execute([0, 0], check=False).status.code == Status.OK) == at_home
