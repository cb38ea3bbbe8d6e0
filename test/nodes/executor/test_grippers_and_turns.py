"""A pick and place with a gripper, and an endless joint, through running nodes."""

import math

import numpy as np
import pytest
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action import ActionClient, ActionServer
from support.arms import ARM, COMMANDED, crane_file, picks
from support.rig import EXECUTOR, Rig, store_model
from support.scripted_controller import ScriptedController

from primos_ros.demos import Trajectory
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.nodes.common.messages import trajectory_message

ON_A_CONTROLLER = "grippers: {hand: {controller: hand_controller, joints: [finger]}}"
MOVING = {"start_stopped": False, "require_measured_scene": False, "speed_scale": 1.0}


def start(system, tmp_path, yaml, **executor):
    robot = str(crane_file(tmp_path, yaml))
    system.start("simulator", robot=robot, speed=2.0)
    system.start("executor", robot=robot, **EXECUTOR | MOVING | executor)
    return Rig(system)


def assert_picked_and_placed(rig):
    _, positions, _ = rig.track([*ARM, "finger"])
    turn, nod, _, finger = positions[np.argmax(positions[:, 3] > 0.039) :].T
    closes, opens = np.flatnonzero(np.diff(finger < 0.025))
    assert (turn[closes], nod[closes]) == pytest.approx((0, 0.3), abs=0.08)
    assert (turn[opens], nod[opens]) == pytest.approx((0.8, 0.3), abs=0.08)
    assert finger[(closes + opens) // 2] == pytest.approx(0.01, abs=0.002)
    assert finger[-1] == pytest.approx(0.04, abs=0.002)


def test_a_pick_and_place_is_recorded_fitted_and_executed(system, tmp_path):
    rig = start(system, tmp_path, COMMANDED)
    system.start("recorder", use_sim_time=True)
    system.start("fitter")
    client = rig.client
    arm = ActionClient(client.node, FollowJointTrajectory, "arm_controller/follow_joint_trajectory")
    hand = ActionClient(client.node, GripperCommand, "hand/gripper_cmd")
    rig.wait(lambda: arm.server_is_ready() and hand.server_is_ready())

    def send(action, goal):
        rig.result(rig.result(action.send_goal_async(goal)).get_result_async())

    def move(*poses):
        rows, times = np.c_[poses, np.zeros(len(poses))], 0.5 * np.arange(1, len(poses) + 1)
        path = trajectory_message(Trajectory(times, rows, 0 * rows, 0 * rows, ARM))
        send(arm, FollowJointTrajectory.Goal(trajectory=path))

    def grip(position):
        goal = GripperCommand.Goal()
        goal.command.position = position
        rig.watch(0.3)
        send(hand, goal)
        rig.watch(0.3)

    grip(0.04)
    for far in (0.75, 0.8, 0.85):
        client.call("recorder/start", dataset="picks")
        move([0, 0.3])
        grip(0.01)
        move([0, 0], [far, 0], [far, 0.3])
        grip(0.04)
        move([far, 0], [0, 0])
        client.call("recorder/stop")
    fitted = client.call("fitter/fit", dataset="picks", n_components=1)
    assert fitted.joint_names == [*ARM, "finger"]
    client.load_model("picks")
    grip(0.0)
    rig.await_ready()
    rig.forget()
    client.execute([0.0])
    rig.watch(0.1)
    assert_picked_and_placed(rig)


def test_a_gripper_on_a_trajectory_controller_keeps_its_grip_at_a_stop(system, tmp_path):
    store_model(system.data_dir, "picks", picks())
    rig = start(system, tmp_path, ON_A_CONTROLLER, model="picks")
    rig.await_ready()
    rig.client.execute([0.0, 0.0])
    rig.watch(0.1)
    assert_picked_and_placed(rig)
    rig.client.call("simulator/reset")
    rig.forget()
    future = rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.wait(lambda: rig.states() and rig.states()[-1].position[0] > 0.1)
    rig.client.call("executor/stop")
    rig.result(future)
    rig.watch(2.0)
    assert rig.states()[-1].position[3] == pytest.approx(0.01, abs=0.002)


class Wrapping(ScriptedController):
    """Reports `turn` within ±π, as a Kinova does."""

    def _publish_state(self):
        self.pose["turn"] = math.remainder(self.pose["turn"], math.tau)
        super()._publish_state()


def scripted(system, tmp_path, demos, turn):
    store_model(system.data_dir, "picks", demos)
    robot = str(crane_file(tmp_path))
    system.start("executor", robot=robot, model="picks", max_state_age=2.0, **MOVING)
    rig = Rig(system)
    controller = Wrapping(rig.client.node, [*ARM, "finger"], [turn, 0, 0, 0.04])
    rig.await_ready()
    return rig, controller


def test_an_absent_gripper_moves_nothing_and_a_dead_one_halts_the_arm(system, tmp_path):
    rig, controller = scripted(system, tmp_path, picks(), 0.0)
    with pytest.raises(NotReady, match=r"No gripper serves .*/hand/gripper_cmd"):
        rig.client.execute([0.0, 0.0])
    assert not controller.goals

    def claim_success(handle):
        handle.succeed()
        return GripperCommand.Result(reached_goal=True)

    ActionServer(rig.client.node, GripperCommand, "hand/gripper_cmd", claim_success)
    rig.watch(1.0)
    with pytest.raises(MotionFailed, match="hand/gripper_cmd does not move"):
        rig.client.execute([0.0, 0.0])


def test_an_endless_joint_may_wrap_in_mid_movement(system, tmp_path):
    rig, controller = scripted(system, tmp_path, picks(closed=0.04, turned=-3.3), 2.98)
    future = rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.wait(lambda: controller.pose["turn"] < -2.6 or future.done())
    assert not future.done(), future.result().status.message
    controller.finish()
    assert rig.result(future).status.message.startswith("Done.")
    sent = [point.positions[0] for point in controller.goals[0].trajectory.points]
    assert sent[0] == pytest.approx(2.98)
    assert np.ptp(sent) < 0.9
