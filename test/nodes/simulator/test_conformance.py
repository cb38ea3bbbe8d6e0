"""The same goals to our simulator and to the real joint_trajectory_controller, with one set of
expectations. The right arm follows its commands and the left arm is stalled."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from ament_index_python import get_package_share_path
from control_msgs import msg as control_messages
from control_msgs.msg import JointTolerance
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.interpolate import BPoly
from support.goals import RawController, point
from support.launching import CONTROL, NO_SCENE, Launched, require, write_yaml
from support.rig import Rig

from primos_ros.motion import Robot
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.messages import duration_message, seconds
from primos_ros.nodes.doctor.controllers import ask

DARIAS = Robot.load("darias")
RIGHT, LEFT = (list(arm.joint_names) for arm in DARIAS.arms.values())
HOME, LEFT_HOME, ZERO, WRIST = DARIAS.home[:7], DARIAS.home[7:], np.zeros(7), np.eye(7)[6]
SUCCEEDED = (GoalStatus.STATUS_SUCCEEDED, 0)
CANCELED = (GoalStatus.STATUS_CANCELED, 0)
REPLACED, OFF_PATH, LATE = ((GoalStatus.STATUS_ABORTED, code) for code in (-1, -4, -5))


def turned(time, angle, **derivatives):
    """A point with the last joint `angle` away from home."""
    arrays = {name: value * WRIST for name, value in derivatives.items()}
    return point(time, positions=HOME + angle * WRIST, **arrays)


class Bench(Rig):
    version = (4, 42)  # of the controller that the simulator imitates
    lead = 0.3  # s from a goal to its stamp

    def connect(self):
        self.right = RawController(self, "right_arm_controller", RIGHT)
        self.left = RawController(self, "left_arm_controller", LEFT)
        return self

    def now(self):
        self.watch(0.0)
        return seconds(self.states()[-1].header.stamp)

    def angle(self):
        """Of the last joint from home, a moment later."""
        self.forget()
        self.watch(0.15)
        return self.track(RIGHT)[1][-1, 6] - HOME[6]

    def activate(self, active):
        self.faults(stalled_arms=["left"], inactive_arms=[""] if active else ["right"])


class RealBench(Bench):
    @property
    def version(self):
        manifest = get_package_share_path("joint_trajectory_controller") / "package.xml"
        return tuple(map(int, ElementTree.parse(manifest).findtext("version").split(".")[:2]))

    def activate(self, active):
        from controller_manager_msgs.srv import SwitchController

        change = {
            "activate_controllers" if active else "deactivate_controllers": ["right_arm_controller"]
        }
        service = "controller_manager/switch_controller"
        assert ask(self.client, SwitchController, service, strictness=2, **change).ok


@pytest.fixture(
    scope="module", params=["simulator", pytest.param("ros2_control", marks=pytest.mark.ros_stack)]
)
def running(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    if request.param == "simulator":
        with LocalSystem(folder) as system:
            system.start("simulator", robot=write_yaml(folder / "robot.yaml", NO_SCENE), speed=2.0)
            bench = Bench(system).connect()
            bench.activate(True)
            yield bench
        return
    require(CONTROL)
    stalled = {"left": {"hardware_parameters": {"disable_commands": True}}}
    robot = write_yaml(folder / "r.yaml", NO_SCENE | {"ros": {"update_rate": 100, "arms": stalled}})
    with Launched(folder, "darias", robot=robot, use_mock_hardware="true") as launched:
        yield RealBench(launched.ready()).connect()


@pytest.fixture
def bench(running):
    yield running
    if abs(running.angle()) > 1e-3:
        assert running.right.ending(running.right.send(turned(0.3, 0, velocities=0))) == SUCCEEDED
        running.wait(lambda: abs(running.angle()) < 1e-3)


@pytest.mark.parametrize(
    ("points", "goal"),
    [
        pytest.param([point(0.1, positions=HOME[:6])], {"names": RIGHT[:6]}, id="too few joints"),
        pytest.param([turned(0.1, 0.1)], {"names": []}, id="no joints"),
        pytest.param([], {}, id="no points"),
        pytest.param([turned(0.1, 0.1)], {"names": [*RIGHT[:6], "other"]}, id="unknown joint"),
        pytest.param([turned(0.1, 0.1, velocities=1e-6)], {}, id="end velocity 1e-6"),
        pytest.param([turned(0.1, 0.1, velocities=4e-7)], {}, id="end velocity 4e-7"),
        pytest.param([turned(0.0, 0.1)], {"stamp": 1e-3}, id="ends in the past"),
        pytest.param([turned(0.1, 0.1), turned(0.1, 0.1)], {}, id="equal times"),
        pytest.param([turned(0.2, 0.1), turned(0.1, 0.1)], {}, id="falling times"),
        pytest.param([point(0.1, positions=HOME[:6])], {}, id="short positions"),
        pytest.param([point(0.1, velocities=ZERO)], {}, id="no positions"),
        pytest.param([point(0.1, positions=HOME, velocities=[0])], {}, id="short velocities"),
        pytest.param([point(0.1, positions=HOME, accelerations=[0])], {}, id="short accelerations"),
        pytest.param([turned(0.1, 0.1, effort=1)], {}, id="effort"),
    ],
)
def test_a_malformed_goal_is_rejected(running, points, goal):
    running.watch(0.01)
    assert not running.right.send(*points, **goal).accepted


@pytest.mark.parametrize(
    ("points", "goal", "angle"),
    [
        pytest.param([turned(0.2, 0.1, velocities=1e-8)], {}, 0.1, id="end velocity 1e-8"),
        pytest.param([turned(0.0, -1.0), turned(0.5, -1.0)], {}, -1.0, id="a step of 1 rad"),
        pytest.param([turned(0.02, -1.0), turned(0.5, -1.0)], {}, -1.0, id="50 rad/s"),
        pytest.param(
            [point(0.2, positions=(HOME + 0.1 * WRIST)[::-1])],
            {"names": RIGHT[::-1]},
            0.1,
            id="joints in reverse",
        ),
        pytest.param(
            [turned(0.1, math.nan)],
            {"goal_tolerance": [JointTolerance(name=RIGHT[6], position=0.01)]},
            0.0,
            id="NaN, with a tolerance",
        ),
        pytest.param([turned(0.5, 2.57)], {}, None, id="0.6 rad past the limit"),
    ],
)
def test_a_well_formed_goal_succeeds_unchecked_and_is_held(bench, points, goal, angle):
    assert bench.right.ending(bench.right.send(*points, **goal)) == SUCCEEDED
    if angle is not None:
        bench.wait(lambda: abs(bench.angle() - angle) < 2e-3)  # after a step, the arm rings
        bench.watch(0.3)
        assert bench.angle() == pytest.approx(angle, abs=2e-3)


def test_a_joint_named_twice_is_accepted(bench):
    twice = point(0.1, positions=[*HOME[:5], HOME[6], HOME[6]])
    names = [*LEFT[:5], LEFT[6], LEFT[6]]
    assert bench.left.ending(bench.left.send(twice, names=names)) == SUCCEEDED


@pytest.mark.parametrize("order", [1, 2, 3], ids=["linear", "cubic", "quintic"])
def test_the_path_is_the_spline_of_what_the_points_supply(bench, order):
    times, knots = [0.0, 0.6, 1.2], np.array([[0, 0, 0], [0.5, 0.8, -6], [0.1, 0, 0]])
    kinds = ("velocities", "accelerations")
    points = [
        turned(time, knot[0], **dict(zip(kinds, knot[1:order], strict=False)))
        for time, knot in zip(times, knots, strict=True)
    ]
    start = bench.now() + bench.lead
    bench.forget()
    assert bench.right.ending(bench.right.send(*points, stamp=start)) == SUCCEEDED

    def deviation(stamps, positions, order):
        during = (np.array(stamps) - start).clip(0, times[-1])
        expected = BPoly.from_derivatives(times, knots[:, :order])(during)
        return np.median(np.abs(np.array(positions) - HOME[6] - expected)[during > 0])

    stamps = [seconds(each.header.stamp) for each in bench.right.feedback]
    desired = [each.desired.positions[6] for each in bench.right.feedback]
    measured_stamps, measured, _ = bench.track(RIGHT)
    assert deviation(stamps, desired, order) < 1e-3
    assert deviation(measured_stamps, measured[:, 6], order) < 0.01
    assert deviation(stamps, desired, order % 3 + 1) > 3e-3  # the test can tell them apart


@pytest.mark.parametrize(
    ("offset", "first_time"),
    [(None, 2.0), (2.0, 0.0)],
    ids=["a late first point", "a stamp in the future"],
)
def test_it_creeps_from_the_measured_pose_to_the_first_point(bench, offset, first_time):
    stamp = 0.0 if offset is None else bench.now() + offset
    handle = bench.right.send(turned(first_time, 0.4), stamp=stamp)
    bench.wait(lambda: len(bench.right.feedback) >= 2)
    first, second = bench.right.feedback[:2]
    rise = second.desired.positions[6] - first.desired.positions[6]
    span = seconds(second.header.stamp) - seconds(first.header.stamp)
    assert rise / span == pytest.approx(0.2, rel=0.3)
    bench.result(handle.cancel_goal_async())


def test_a_stamp_in_the_past_jumps_into_the_middle(bench):
    bench.wait(lambda: bench.now() > 1.5)
    stamp = bench.now() - 1.0
    handle = bench.right.send(turned(0.0, 0.0), turned(4.0, 0.8), stamp=stamp)
    bench.wait(lambda: bench.right.feedback)
    first = bench.right.feedback[0]
    expected = HOME[6] + 0.2 * (seconds(first.header.stamp) - stamp)
    assert first.desired.positions[6] == pytest.approx(expected, abs=0.01)
    bench.result(handle.cancel_goal_async())


def test_a_stamp_of_another_clock_is_accepted_and_nothing_happens(bench):
    handle = bench.right.send(turned(0.1, 0.4), stamp=bench.now() + 1e8)
    result = handle.get_result_async()
    bench.watch(0.3)
    assert not result.done()
    assert abs(bench.angle()) < 1e-3
    bench.result(handle.cancel_goal_async())


def bound(position=0.0, velocity=0.0, name=LEFT[6]):
    return [JointTolerance(name=name, position=position, velocity=velocity)]


@pytest.mark.parametrize(
    ("path", "goal", "goal_time", "ending"),
    [
        pytest.param([], [], 0.0, SUCCEEDED, id="no tolerances"),
        pytest.param(bound(0.05), [], 0.0, OFF_PATH, id="path"),
        pytest.param(bound(0.5), bound(0.5), 0.1, SUCCEEDED, id="wide"),
        pytest.param([], bound(0.05), 0.1, LATE, id="goal"),
        pytest.param(bound(-1.0), bound(-1.0), 0.1, SUCCEEDED, id="disabled"),
        pytest.param(bound(-2.0), bound(0.05), 0.1, SUCCEEDED, id="one negative discards all"),
        pytest.param(bound(1.0, name="x"), bound(0.05), 0.1, SUCCEEDED, id="so does one unknown"),
        pytest.param(bound(velocity=0.01), bound(velocity=0.01), 0.1, SUCCEEDED, id="velocity"),
        pytest.param([], bound(0.05), 0.0, None, id="no goal time: waits for ever"),
    ],
)
def test_a_stalled_arm_fails_only_by_valid_tolerances(running, path, goal, goal_time, ending):
    handle = running.left.send(
        point(0.3, positions=LEFT_HOME + 0.3 * WRIST),
        path_tolerance=path,
        goal_tolerance=goal,
        goal_time_tolerance=duration_message(goal_time),
    )
    if ending is None:
        running.watch(0.8)
        running.result(handle.cancel_goal_async())
    assert running.left.ending(handle) == (ending or CANCELED)


def under_way(bench):
    handle = bench.right.send(turned(5.0, -2.0))
    bench.wait(lambda: bench.angle() < -0.05)
    return handle


def test_cancel_holds_at_once_with_code_zero(bench):
    handle = under_way(bench)
    bench.result(handle.cancel_goal_async())
    assert bench.right.ending(handle) == CANCELED
    held = bench.angle()
    assert -1.5 < held < -0.05
    assert bench.angle() == pytest.approx(held, abs=2e-3)


def test_a_new_goal_replaces_the_old(bench):
    old = under_way(bench)
    assert bench.right.ending(bench.right.send(turned(0.3, 0.1))) == SUCCEEDED
    immediate = bench.version >= ((4, 41) if bench.version[0] == 4 else (5, 16))
    assert bench.right.ending(old) == (REPLACED if immediate else CANCELED)
    assert bench.angle() == pytest.approx(0.1, abs=2e-3)


def test_a_goal_with_the_same_stamp_continues_the_path(bench):
    stamp = bench.now() + bench.lead
    bench.forget()
    bench.right.send(turned(0.0, 0.0), turned(4.0, -2.0), stamp=stamp)
    bench.wait(lambda: bench.right.feedback and bench.now() > stamp + 0.1)
    shorter = bench.right.send(turned(0.0, 0.0), turned(1.6, -0.8), stamp=stamp)
    assert bench.right.ending(shorter) == SUCCEEDED
    times, positions, _ = bench.track(RIGHT)
    expected = HOME[6] - 0.5 * (times - stamp).clip(0, 1.6)
    assert np.percentile(np.abs(positions[:, 6] - expected), 95) < 0.01


def test_deactivation_aborts_the_goal_and_rejects_the_next(bench):
    handle = under_way(bench)
    bench.activate(False)
    try:
        if bench.version >= (4, 21):  # before that, no result ever comes
            assert bench.right.ending(handle) == REPLACED
        assert not bench.right.send(turned(0.1, 0.0)).accepted
    finally:
        bench.activate(True)


def test_the_movement_outlives_its_client(bench):
    doomed = RawController(bench, "right_arm_controller", RIGHT)
    assert doomed.send(turned(0.4, 0.2)).accepted
    doomed.client.destroy()
    bench.wait(lambda: abs(bench.angle() - 0.2) < 2e-3)


@pytest.fixture
def scale(bench):
    """Sets the right arm's speed scaling factor."""
    if not hasattr(control_messages, "SpeedScalingFactor"):
        pytest.skip("this release has no speed scaling")
    kind, node = control_messages.SpeedScalingFactor, bench.client.node
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    slider = node.create_publisher(kind, "right_arm_controller/speed_scaling_input", latched)
    bench.wait(slider.get_subscription_count)

    def scale(factor):
        slider.publish(kind(factor=factor))
        bench.watch(0.3)

    yield scale
    scale(1.0)
    node.destroy_publisher(slider)


def test_scaling_slows_the_trajectorys_time_but_not_the_velocities_in_the_feedback(bench, scale):
    scale(0.25)
    handle = bench.right.send(turned(0.0, 0.0), turned(0.3, -0.3))
    assert bench.right.ending(handle) == SUCCEEDED
    middle = bench.right.feedback[len(bench.right.feedback) // 2]
    scaled, elapsed = (seconds(each.time_from_start) for each in (middle.desired, middle.actual))
    assert scaled == pytest.approx(0.25 * elapsed, rel=0.02)
    assert middle.desired.positions[6] - HOME[6] == pytest.approx(-scaled, abs=1e-6)
    assert middle.desired.velocities[6] == pytest.approx(-1.0)


def test_a_scaling_of_zero_holds_the_goal_until_it_rises(bench, scale):
    handle = bench.right.send(turned(0.0, 0.0), turned(1.5, -0.3))
    scale(0.0)
    held, result = bench.angle(), handle.get_result_async()
    assert bench.angle() == pytest.approx(held, abs=1e-3)
    assert held > -0.29
    assert not result.done()
    scale(1.0)
    assert bench.right.ending(handle) == SUCCEEDED


def test_a_new_goal_restarts_the_scaled_clock_so_an_old_stamp_jumps_ahead(bench, scale):
    scale(0.0)
    bench.wait(lambda: bench.now() > 1.5)
    handle = bench.right.send(turned(0.0, 0.0), turned(4.0, -0.8), stamp=bench.now() - 1.0)
    bench.wait(lambda: bench.right.feedback)
    assert seconds(bench.right.feedback[0].desired.time_from_start) >= 1.0
    bench.result(handle.cancel_goal_async())


def test_a_cancel_without_an_id_ends_anyones_goal(bench):
    handle = under_way(bench)
    service = "right_arm_controller/follow_joint_trajectory/_action/cancel_goal"
    cancel = bench.client.node.create_client(CancelGoal, service)
    bench.wait(cancel.service_is_ready)
    bench.result(cancel.call_async(CancelGoal.Request()))
    assert bench.right.ending(handle) == CANCELED
