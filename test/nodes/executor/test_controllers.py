"""The executor against controllers and drivers that are absent, slow or wrong."""

import signal
from itertools import pairwise

import numpy as np
import pytest
from primos_ros.msg import Alpha, Status
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from scipy.interpolate import BPoly
from std_msgs.msg import String
from support.lwr import JOINTS, LWR, START, lwr_swings
from support.rig import Rig, store_model, swings
from support.scripted_controller import ScriptedController
from trajectory_msgs.msg import JointTrajectory

from primos_ros.errors import NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.common.messages import seconds
from primos_ros.nodes.executor.arm_controller.action import ORPHANS

ORPHANS_TOPIC = f"arm_controller/follow_joint_trajectory/{ORPHANS}"


def start(system, pose=START, **parameters):
    store_model(system.data_dir, "swing", lwr_swings(1.5))
    system.start("executor", robot="lwr", model="swing", max_state_age=1.5, **parameters)
    rig = Rig(system)
    return rig, ScriptedController(rig.client.node, JOINTS, pose)


def sent(rig, controller):
    """Ask for a movement, and return its future once the controller runs it."""
    rig.client.call("executor/resume")
    rig.await_ready()
    future = rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.wait(lambda: controller.running or future.done())
    assert controller.running, future.result().status.message
    return future


def test_without_a_model_or_a_controller_the_message_says_which(system):
    store_model(system.data_dir, "swing", lwr_swings())
    system.start("executor", robot="lwr")
    client = system.client()
    with pytest.raises(NotReady, match=r"No model is loaded.*swing"):
        client.execute([0, 0])
    client.load_model("swing")
    with pytest.raises(NotReady, match=r"No controller serves .*/arm_controller/follow_joint_traj"):
        client.execute([0, 0])
    with pytest.raises(NotReady, match=f"No joint states for {JOINTS[0]}"):
        client.plan([0, 0])


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"model": "absent"}, "no model named"),
        ({"speed_scale": 2.0}, "speed_scale"),
        ({"arms": ["third"]}, "third"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_a_plain_message(system, parameters, cause):
    assert system.start("executor", robot="lwr", **parameters).wait(60) == 1
    assert cause in system.output("executor")
    assert "Traceback" not in system.output("executor")


def test_the_goal_from_a_far_and_scrambled_pose_is_one_that_a_controller_can_follow(system):
    far = START + np.array([-2.0, 0.3, 1.0, 0.2, -1.0, 0.4, 2.0])  # as after hand-guiding
    rig, controller = start(system, far)
    future = sent(rig, controller)
    goal = controller.goals[0]
    points, limits = goal.trajectory.points, LWR.limits(goal.trajectory.joint_names)
    nanoseconds = [p.time_from_start.sec * 10**9 + p.time_from_start.nanosec for p in points]
    assert seconds(goal.trajectory.header.stamp) == 0
    assert all(first < second for first, second in pairwise(nanoseconds))
    assert list(points[0].positions) == list(far)
    assert not any(points[-1].velocities)
    states = np.array([[p.positions, p.velocities, p.accelerations] for p in points])
    curve = BPoly.from_derivatives(np.array(nanoseconds) * 1e-9, states)
    times = np.linspace(0, curve.x[-1], 5000)
    assert (np.abs(curve(times, 1)) <= limits.velocity).all()
    assert (np.abs(curve(times, 2)) <= limits.acceleration).all()
    assert [each.position for each in goal.path_tolerance] == [0.1] * 7
    assert [each.position for each in goal.goal_tolerance] == [0.02] * 7
    assert seconds(goal.goal_time_tolerance) > 0
    # The deadline covers the approach, and a result that comes 1.3 s late.
    rig.watch(curve.x[-1] + 1.3)
    controller.finish()
    assert rig.result(future).status.code == Status.OK


def test_a_reported_success_counts_only_with_code_zero_and_the_arm_at_the_goal(system):
    rig, controller = start(system, LWR.home)
    future = sent(rig, controller)
    controller.finish(arrive=False)
    assert rig.result(future).status.code == Status.MOTION_FAILED
    assert "reported success, but" in future.result().status.message
    future = sent(rig, controller)
    controller.finish(error_code=-5)
    assert rig.result(future).status.code == Status.MOTION_FAILED


def test_a_controller_that_never_gives_a_result_or_falls_silent_is_canceled(system):
    rig, controller = start(system)
    assert "no result" in rig.result(sent(rig, controller)).status.message
    assert controller.cancellations == 1
    controller.feedback = True
    future = sent(rig, controller)
    rig.watch(0.2)
    controller.feedback = False
    assert "Lost controller" in rig.result(future).status.message
    future = sent(rig, controller)
    controller.finish()
    assert rig.result(future).status.code == Status.OK


@pytest.mark.parametrize("how", ["stop", "signal", "timeout"])
def test_a_goal_accepted_after_we_gave_up_is_canceled(system, how):
    rig, controller = start(system)
    rig.await_ready()
    controller.permission = Future()
    future = rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.wait(lambda: controller.goals)
    if how == "stop":
        rig.client.send("executor/stop")
        rig.wait(lambda: rig.client.call("executor/describe").stopped)
    elif how == "signal":
        system.processes["executor"].send_signal(signal.SIGTERM)
        rig.wait(lambda: rig.client.call("executor/describe").stopped)
    else:
        assert "does not answer" in rig.result(future).status.message
    controller.permission.set_result(None)
    rig.wait(lambda: controller.cancellations)
    assert rig.result(future).status.code == (
        Status.NOT_READY if how == "timeout" else Status.STOPPED
    )


def test_a_goal_that_is_accepted_after_its_executor_was_killed_is_canceled(system):
    rig, controller = start(system)
    rig.await_ready()
    rig.wait(lambda: any("guard" in name for name in rig.client.node.get_node_names()))
    controller.permission = Future()
    rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.wait(lambda: controller.goals)
    rig.client.call("executor/describe")  # by now it has told its guard
    system.stop("executor", signal.SIGKILL)
    rig.watch(1.0)  # the guard's first cancel finds nothing
    controller.permission.set_result(None)
    rig.wait(lambda: controller.cancellations)
    rig.wait(lambda: rig.client.node.count_publishers(ORPHANS_TOPIC))


def test_no_stop_is_ok_while_a_killed_executors_goal_may_arrive(system):
    rig, _ = start(system)
    rig.await_ready()
    guard = rig.client.node.create_publisher(String, ORPHANS_TOPIC, 1)
    rig.wait(lambda: "last executor" in rig.client.call("executor/describe").status.message)
    status = rig.client.call("executor/stop", check=False).status
    assert (status.code, "last executor" in status.message) == (Status.MOTION_FAILED, True)
    rig.client.node.destroy_publisher(guard)
    rig.client.call("executor/stop")


def stands_still(goal):
    return not np.ptp([point.positions for point in goal.trajectory.points], axis=0).any()


def test_nobody_may_move_the_arm_from_where_a_goal_that_is_held_up_will_start(system):
    rig, controller = start(system)
    topic = rig.client.node.create_publisher(JointTrajectory, "arm_controller/joint_trajectory", 1)
    rig.await_ready()
    rig.wait(topic.get_subscription_count)
    controller.permission = Future()
    future = rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.wait(lambda: controller.goals)
    topic.publish(JointTrajectory())
    rig.wait(lambda: len(controller.goals) > 1 or future.done())
    assert [stands_still(goal) for goal in controller.goals[:2]] == [False, True]
    controller.permission.set_result(None)
    assert rig.result(future).status.code != Status.OK


def test_two_arms_get_no_common_start_while_a_controller_does_not_answer(system):
    darias = Robot.load("darias")
    store_model(system.data_dir, "both", swings(darias.joint_names, darias.home, [0] * 13 + [0.3]))
    system.start("executor", robot="darias", model="both", max_state_age=1.5)
    rig = Rig(system)
    right, left = (
        ScriptedController(rig.client.node, arm.joint_names, home, arm.controller)
        for arm, home in zip(darias.arms.values(), darias.home.reshape(2, 7), strict=True)
    )
    rig.await_ready()
    left.permission = Future()
    assert "does not answer" in rig.client.execute([0, 0], check=False).status.message
    for controller in (right, left):
        assert controller.goals
        assert all(map(stands_still, controller.goals))


def test_a_moving_arm_or_a_driver_that_repeats_itself_is_refused(system):
    rig, controller = start(system)
    rig.await_ready()
    controller.drift = 0.2
    rig.watch(0.2)
    with pytest.raises(NotReady, match="arm is moving"):
        rig.client.execute([0, 0])
    controller.drift, controller.frozen_stamp = 0.0, rig.client.node.get_clock().now().to_msg()
    rig.wait(lambda: "stale" in rig.client.call("executor/describe").status.message)
    with pytest.raises(NotReady, match="stale"):
        rig.client.execute([0, 0])
    assert not controller.goals


def test_simulated_time_that_is_absent_or_stands_still_hangs_nothing(system):
    rig, controller = start(system, use_sim_time=True)
    rig.wait(lambda: "/clock" in rig.client.call("executor/describe").status.message)
    with pytest.raises(NotReady, match="/clock"):
        rig.client.execute([0, 0])
    publisher, clock = rig.client.node.create_publisher(Clock, "clock", 1), Clock()
    clock.clock.sec = 5
    rig.client.node.create_timer(0.05, lambda: publisher.publish(clock))
    assert "stands still" in rig.result(sent(rig, controller)).status.message
    assert controller.cancellations == 1


def test_an_alpha_latched_before_the_executor_started_is_never_executed(system):
    early = system.client()
    latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publisher = early.node.create_publisher(Alpha, "executor/alpha", latched)
    publisher.publish(Alpha(alpha=[1.0, 1.0]))
    rig, controller = start(system)
    rig.await_ready()
    rig.wait(publisher.get_subscription_count)
    publisher.publish(Alpha(alpha=[0.0, 0.5]))
    rig.wait(lambda: controller.running)
    controller.finish()
    rig.wait(lambda: not rig.client.call("executor/describe").busy)
    assert [entry["alpha_asked"] for entry in rig.log()] == [[0, 0.5]]


def test_resume_is_refused_until_the_scene_is_measured(system):
    system.start("executor", robot="darias", require_measured_scene=True)
    client = system.client()
    with pytest.raises(NotReady, match=r"Measure yours.*table"):
        client.call("executor/resume")
    assert client.call("executor/describe").stopped
