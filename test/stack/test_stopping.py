"""Pouring and stopping under speed scaling, on the real trajectory controller at 500 Hz."""

import numpy as np
import pytest
from primos_ros.msg import Status
from rclpy.qos import DurabilityPolicy, QoSProfile
from support.goals import RawController, point
from support.launching import CONTROL, Launched, require, write_yaml
from support.rig import Rig, store_model
from support.stack_checks import DARIAS, RIGHT
from trajectory_msgs.msg import JointTrajectory

from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds
from primos_ros.sim.teacher import teach

pytestmark = [pytest.mark.ros_stack, pytest.mark.timeout(600)]

CONTROLLER = "right_arm_controller"
LIMIT = 10.0  # rad/s²


class ScaledRig(Rig):
    """With the controller's slider, and a record of what it commands in every cycle."""

    def __init__(self, launched):
        from control_msgs import msg

        if not hasattr(msg, "SpeedScalingFactor"):
            pytest.skip("this release of the trajectory controller has no speed scaling")
        super().__init__(launched)
        node, self._factor = self.client.node, msg.SpeedScalingFactor
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._slider = node.create_publisher(
            self._factor, f"{CONTROLLER}/speed_scaling_input", latched
        )
        self._cycles = Inbox.open(
            node, msg.JointTrajectoryControllerState, f"{CONTROLLER}/controller_state", 20_000
        )

    def scale(self, factor):
        self.wait(self._slider.get_subscription_count)
        self._slider.publish(self._factor(factor=factor))
        self.watch(0.1)

    def commands(self):
        """Times and positions since the last call."""
        cycles = list(self._cycles.drain())
        times = np.array([seconds(each.header.stamp) for each in cycles])
        return times, np.array([each.reference.positions for each in cycles])


def peak_acceleration(times, positions, window):
    """Between the mean velocities of neighbouring spans of at least `window` s."""
    middle = np.arange(len(times))
    before = times.searchsorted(times - window, "right") - 1
    after = times.searchsorted(times + window)
    whole = (before >= 0) & (after < len(times))
    (a, b, c), (x, y, z) = (
        [values[n[whole]] for n in (before, middle, after)]
        for values in (times[:, None], positions)
    )
    return np.abs(((z - y) / (c - b) - (y - x) / (b - a)) / ((c - a) / 2)).max()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    require(CONTROL)
    folder = tmp_path_factory.mktemp("scaled")
    executor = {"require_measured_scene": False, "max_state_age": 2.0}
    parameters = write_yaml(folder / "scene.yaml", {"/**/executor": {"ros__parameters": executor}})
    arguments = {"use_mock_hardware": "true", "speed_scale": 1.0, "parameters": parameters}
    with Launched(folder, "darias", **arguments) as launched:
        launched.verdict()
        store_model(launched.data_dir, "pour", teach(DARIAS, 8))
        rig = ScaledRig(launched)
        rig.client.load_model("pour")
        yield rig


@pytest.fixture
def rig(running):
    running.scale(1.0)
    running.client.call("executor/resume")
    running.client.call("executor/park")
    return running


@pytest.mark.parametrize("factor", [0.3, 1.0])
def test_a_pour_completes_and_its_true_slowing_is_reported(rig, factor):
    planned = rig.client.plan([0, 0]).rollout
    rig.scale(factor)
    rollout = rig.client.execute([0, 0]).rollout
    assert rollout.movement_slowing == pytest.approx(planned.movement_slowing / factor, rel=0.01)


@pytest.mark.parametrize("factor", [0.3, 0.75, 1.0])
@pytest.mark.parametrize("speed", [0.4, 0.9])
def test_a_stop_stays_within_the_acceleration_limit(rig, factor, speed):
    rig.scale(factor)
    moving = rig.client.send("executor/execute", alpha=[0.0, 0.0])

    def fast():
        rig.forget()
        rig.watch(0.03)
        times, positions, _ = rig.track(RIGHT)
        return np.ptp(positions, axis=0).max() > speed * factor * np.ptp(times) or moving.done()

    rig.wait(fast)
    rig.commands()
    rig.client.call("executor/stop")
    assert rig.result(moving).status.code == Status.STOPPED
    rig.watch(0.1)
    times, positions = rig.commands()
    assert np.ptp(positions, axis=0).max() > 0.02 * speed * factor  # the record holds the braking
    peaks = [peak_acceleration(times, positions, window) for window in (0.001, 0.009, 0.019)]
    print(f"rad/s² over 2, 10 and 20 ms at a factor of {factor}:", np.round(peaks, 1))
    rig.assert_still(RIGHT)
    assert peaks[-1] <= LIMIT


def test_a_pour_waits_at_a_factor_of_zero_and_a_stop_there_is_final(rig):
    moving = rig.client.send("executor/execute", alpha=[0.0, 0.0])
    rig.watch(1.5)
    rig.scale(0.0)
    rig.watch(4.0)
    assert not moving.done()
    rig.commands()
    rig.client.call("executor/stop")
    rig.scale(1.0)
    rig.watch(0.5)
    assert np.ptp(rig.commands()[1], axis=0).max() < 0.015  # the controller looks a cycle ahead
    assert rig.result(moving).status.code == Status.STOPPED


@pytest.mark.parametrize("route", ["action", "topic"])
def test_stop_ends_what_another_program_has_sent(rig, route):
    rig.watch(0.05)
    start = rig.track(RIGHT)[1][-1]
    far = point(20.0, positions=start + 2 * np.eye(7)[4])
    if route == "action":
        RawController(rig, CONTROLLER, RIGHT).send(far)
    else:
        topic = rig.client.node.create_publisher(
            JointTrajectory, f"{CONTROLLER}/joint_trajectory", 1
        )
        rig.wait(topic.get_subscription_count)
        topic.publish(JointTrajectory(joint_names=RIGHT, points=[far]))
    rig.wait(lambda: rig.track(RIGHT)[1][-1, 4] > start[4] + 0.01)
    rig.client.call("executor/stop")
    rig.assert_still(RIGHT)
