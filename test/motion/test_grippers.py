import numpy as np
import pinocchio
import pytest
from support.arms import ARM, CLOSES, COMMANDED, OPENS, crane, picks

from benchmarks.safety.oracle import controller_curve
from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner

START, ZERO, OPEN = np.zeros(3), np.zeros(2), {"finger": 0.04}
FLAGGED = (
    "grippers: {hand: {command: c, joints: [finger], channel: {name: gripper, range: [1, 0]}}}"
)


@pytest.fixture(scope="module")
def model():
    return PriMo.fit(picks(), 2, trim=False)


def post(y, turn=0.0, nod=0.0):
    """A thin post beside the fingertips of the crane at this pose."""
    x, z = 0.54 * np.cos(nod), 0.3 - 0.54 * np.sin(nod)
    xyz = [x * np.cos(turn) - y * np.sin(turn), x * np.sin(turn) + y * np.cos(turn), z]
    box = {"xyz": np.round(xyz, 4).tolist(), "size": [0.001] * 3}
    return "\nscene: " + str({"boxes": {"post": box}})


@pytest.mark.parametrize("speed_scale", [1.0, 0.1])
def test_it_closes_and_opens_where_the_demonstrations_did(tmp_path, model, speed_scale):
    plan = Planner(crane(tmp_path), model, speed_scale=speed_scale).plan(ZERO, START, others=OPEN)
    assert plan.trajectory.joint_names == ARM
    assert [s.target for s in plan.strokes] == pytest.approx([0.01, 0.04], abs=1e-3)
    arm, taught = controller_curve(plan.trajectory), np.mean([d.positions for d in picks()], axis=0)
    for stroke, time in zip(plan.strokes, (CLOSES, OPENS), strict=True):
        there = np.tile(taught[round(time * 50), :3], (2, 1))
        assert arm([stroke.begin, stroke.end]) == pytest.approx(there, abs=0.03)


def test_a_flag_drives_the_joint_that_the_yaml_gives_it(tmp_path):
    flags = PriMo.fit(picks("gripper", 0, 1, seconds=1e-6), 2, trim=False)
    plan = Planner(crane(tmp_path, FLAGGED), flags).plan(ZERO, START, others=OPEN)
    assert [(s.joint, s.start, s.target) for s in plan.strokes] == [
        ("finger", 0.04, pytest.approx(0)),
        ("finger", pytest.approx(0), 0.04),
    ]
    assert [s.end - s.begin for s in plan.strokes] == pytest.approx([0.2, 0.2])


def test_the_arm_waits_while_the_gripper_gets_ready_and_parking_leaves_it(tmp_path, model):
    planner, start = Planner(crane(tmp_path), model), np.array([-0.3, 0, 0])
    plan = planner.plan(ZERO, start, others={"finger": 0.0})
    first, arm = plan.strokes[0], controller_curve(plan.trajectory)
    assert (first.start, first.target) == pytest.approx((0, 0.04), abs=1e-3)
    assert 0 < first.begin < first.end < plan.approach_duration
    assert arm(first.begin) == pytest.approx(arm(plan.approach_duration))
    assert planner.plan_park(start).strokes == ()


@pytest.mark.parametrize("y", [-0.052, 0.025, 0.052])
def test_the_fingers_are_checked_over_their_whole_travel(tmp_path, model, y):
    """At 0.025 the post is clear of the closed finger and of the open one."""
    planner = Planner(crane(tmp_path, COMMANDED + post(y)), model)
    with pytest.raises(UnsafeMotion, match=f"{'left' if y > 0 else 'right'} would .* post"):
        planner.plan(ZERO, START, others={"finger": 0.0})


def test_closed_fingers_pass_where_open_ones_would_not(tmp_path):
    def planner(closed):
        demos = [
            Demonstration(demo.times, demo.positions * [0, 1, 1, 1], demo.joint_names)
            for demo in picks(closed=closed)
        ]
        return Planner(crane(tmp_path, COMMANDED + post(0.045, nod=-0.2)), PriMo.fit(demos, 1))

    offset = np.zeros_like(planner(0.01).model.mean_weights)
    offset[1, 9:11] = -0.5  # high up, in the middle of the carry
    planner(0.01).plan([0], START, offset=offset, others=OPEN)
    with pytest.raises(UnsafeMotion, match=r"left would .* post"):
        planner(0.033).plan([0], START, offset=offset, others=OPEN)


def test_fingers_move_as_pinocchio_moves_them_and_no_faster_than_their_levers(tmp_path):
    robot = crane(tmp_path)
    model, kinematics = pinocchio.buildModelFromXML(robot.urdf), robot.kinematics
    data, q = model.createData(), np.array([0.3, -0.4, 0.5])
    pinocchio.framesForwardKinematics(
        model, data, pinocchio.integrate(model, pinocchio.neutral(model), np.r_[q, 0.03, -0.03])
    )
    for link in ("left", "right"):
        body, pose = kinematics.locate(link)
        ours = kinematics.body_poses(q, np.array([0.03]))[body] @ pose
        assert ours == pytest.approx(data.oMf[model.getFrameId(link)].homogeneous)
        assert kinematics.all_levers(body, np.zeros(3), 0)[2:] == pytest.approx([0.04, 1])


@pytest.mark.parametrize("yaml", [COMMANDED, "locked: {finger: 0}"])
@pytest.mark.parametrize("name", ["finger", "gripper", "head_pan"])
def test_a_channel_that_never_moves_is_left_standing(tmp_path, yaml, name):
    planner = Planner(crane(tmp_path, yaml), PriMo.fit(picks(name, 0.02, 0.02), 2))
    plan = planner.plan(ZERO, START)
    assert (plan.trajectory.joint_names, plan.strokes) == (ARM, ())


def test_a_recorded_follower_adds_no_stroke(tmp_path):
    demos = [
        Demonstration(d.times, np.c_[-d.positions[:, 3], d.positions], ("finger_2", *d.joint_names))
        for d in picks()
    ]
    plan = Planner(crane(tmp_path), PriMo.fit(demos, 2)).plan(ZERO, START, others=OPEN)
    assert [stroke.joint for stroke in plan.strokes] == ["finger", "finger"]


@pytest.mark.parametrize(
    ("yaml", "recorded", "message"),
    [
        (
            "locked: {finger: 0}",
            ("finger", 0.04, 0),
            r"out of `locked` and add `grippers: .*finger",
        ),
        ("locked: {finger: 0}", ("gripper", 0, 1), r"add `grippers: .*channel: \{name: gripper"),
        (COMMANDED, ("gripper", 0, 1), r"give its gripper `channel: \{name: gripper"),
        (COMMANDED, ("finger", 0, 100), r"runs from 0 to 100.*`channel: \{range"),
    ],
)
def test_a_channel_that_no_gripper_follows_says_what_to_add(tmp_path, yaml, recorded, message):
    with pytest.raises(InvalidInput, match=message):
        Planner(crane(tmp_path, yaml), PriMo.fit(picks(*recorded), 2))


@pytest.mark.parametrize(
    ("gripper", "message"),
    [
        ("joints: [finger]", "needs either `controller`"),
        ("joints: [finger], controller: arm_controller", "moves an arm"),
        ("joints: [finger, roll], controller: c", "one that is in an arm"),
        ("joints: [finger, finger_2], controller: c", "mimics another"),
        ("joints: [finger, thumb], controller: c", "which the description lacks"),
        ("joints: [finger], command: c, channel: {range: [1, 1]}", "must be two values"),
    ],
)
def test_a_wrong_gripper_is_refused_by_key(tmp_path, gripper, message):
    with pytest.raises(InvalidInput, match=message):
        crane(tmp_path, f"grippers: {{hand: {{{gripper}}}}}")


def test_a_gripper_need_not_be_in_the_description(tmp_path):
    yaml = """locked: {finger: 0}
grippers: {cup: {command: suction, joints: [gripper]}}
limits: {joints: {gripper: {lower: 0, upper: 1, velocity: 10}}}"""
    plan = Planner(crane(tmp_path, yaml), PriMo.fit(picks("gripper", 0, 1), 2)).plan(ZERO, START)
    assert [stroke.target for stroke in plan.strokes] == pytest.approx([1, 0], abs=0.02)


def test_a_brief_grasp_closes_as_far_as_it_was_shown(tmp_path):
    demos = []
    for demo in picks():
        grip = np.interp(demo.times, [2.2, 2.3, 2.6, 2.7], [0.04, 0.012, 0.012, 0.04])
        demos.append(
            Demonstration(demo.times, np.c_[demo.positions[:, :3], grip], demo.joint_names)
        )
    plan = Planner(crane(tmp_path), PriMo.fit(demos, 2, 20)).plan(ZERO, START, others=OPEN)
    assert [stroke.target for stroke in plan.strokes] == pytest.approx([0.012, 0.04], abs=1e-4)
