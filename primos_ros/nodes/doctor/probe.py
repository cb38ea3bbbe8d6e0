"""`primos doctor --probe`: measure how a ROS 1 robot follows a path and stops, on its last joint.

Darias's script lets nothing else move until this has passed.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import Canceled, NotReady
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.messages import seconds, trajectory_message
from primos_ros.nodes.common.operator import Operator, TerminalOperator
from primos_ros.nodes.doctor.findings import Finding
from primos_ros.nodes.doctor.ros1 import ANSWER_SECONDS, PROBE, LinkSettings, not_ready
from primos_ros.nodes.doctor.ros1_graph import visitor
from primos_ros.nodes.ros1.wire.peer import absolute

REACH = 0.1  # rad
# Times, and shares of REACH. Each leg is from rest to rest, at up to 0.31 rad/s and 1.6 rad/s².
CORNERS = (0.0, 0.6, 1.05, 1.5, 2.1), (0.0, 1.0, 0.5, 1.0, 0.0)
STOP_LEG = 1.5  # s; it is cancelled a quarter of the way along
MAX_PATH_ERROR = 0.002  # rad
MAX_DELAY = 0.25  # s
MAX_OVERRUN = 0.03  # rad: a quarter of a second at that speed
MAX_STRAY = 0.15  # rad from the path, at which the controller has to abort
SETTLE_SECONDS = 0.4
STILL = 0.005  # rad in SETTLE_SECONDS


def probe(namespace: str, operator: Operator | None = None) -> list[Finding]:
    """Probe each arm of the link, with the operator's consent. The executor is left stopped."""
    operator = operator or TerminalOperator()
    with Client(namespace) as client:
        link = LinkSettings.of(client)
        return [each for arm in link.controllers for each in _probe(client, link, arm, operator)]


def _probe(client: Client, link: LinkSettings, arm: str, operator: Operator) -> list[Finding]:
    controller = link.controllers[arm][0]
    if (reason := not_ready(client, controller)) and PROBE not in reason:
        raise NotReady(reason)
    wrist = _Wrist(client, link, arm)
    if not operator.confirm(
        f"The probe turns {wrist.joint} slowly by {np.degrees(REACH):.0f}° and back, for about six "
        "seconds, with no collision check. Empty the cup, keep the hand clear of everything, and "
        "hold the emergency stop."
    ):
        raise Canceled(f"The {arm} arm was not probed, and has not moved.")
    if client.offers("executor/stop", 0.5):
        client.call("executor/stop")
    _tell_script(link.master, controller, delay=MAX_DELAY, probe="running")
    passed = False
    try:
        findings = list(wrist.measure())
        passed = all(each.level == "ok" for each in findings)
    finally:
        wrist.cancel()
        _tell_script(
            link.master, controller, delay=wrist.delay, probe="passed" if passed else "failed"
        )
    client.wait(lambda: not passed or not not_ready(client, controller), ANSWER_SECONDS)
    return findings


def _tell_script(master: str, controller: str, **parameters: str | float) -> None:
    try:
        for name, value in parameters.items():
            visitor(master).ask("setParam", f"{absolute(controller)}/{name}", value)
    except OSError as error:
        raise NotReady(f"The ROS 1 master at {master} does not answer ({error}).") from error


class _Wrist:
    """An arm's last joint. Positions count from where it began, towards the further limit."""

    def __init__(self, client: Client, link: LinkSettings, arm: str) -> None:
        self._client, self._names = client, tuple(link.robot.arms[arm].joint_names)
        self.joint, self.delay = self._names[-1], MAX_DELAY
        self._limits = link.robot.limits([self.joint])
        self._inbox = Inbox.open(client.node, JointState, link.joint_states, 5000)
        action = f"{link.controllers[arm][0]}/follow_joint_trajectory"
        self._action = ActionClient(client.node, FollowJointTrajectory, action)
        self._answer: Any = None
        self._samples: list[list[float]] = []
        self._origin, self._turn = np.zeros(len(self._names)), np.eye(len(self._names))[-1]

    def measure(self) -> Iterator[Finding]:
        """The two findings: of the path, and of stopping."""
        self._client.wait(self._track, ANSWER_SECONDS)
        self._samples.clear()
        self._watch(SETTLE_SECONDS)
        poses = np.array(self._samples)[:, 1:]
        if np.ptp(poses, axis=0).max() > STILL:
            raise NotReady("The arm is moving. Let it come to rest, and probe again.")
        self._origin = poses[-1]
        here, limits = self._origin[-1], self._limits
        self._turn *= 1 if limits.upper[0] - here >= here - limits.lower[0] else -1
        yield self._measure_path()
        yield self._measure_stop()
        self._follow((0.0, 1.0), (self._track()[-1][1] / REACH, 0.0))

    def cancel(self) -> None:
        """End the last goal, if it still runs."""
        if handle := self._accepted():
            self._client.wait(handle.cancel_goal_async().done, ANSWER_SECONDS)

    def _accepted(self) -> Any:
        """The last goal's handle; None if there is no goal, or it was not accepted."""
        answered = self._answer is not None and self._client.wait(self._answer.done, ANSWER_SECONDS)
        return self._answer.result() if answered and self._answer.result().accepted else None

    def _measure_path(self) -> Finding:
        began = time.time()
        times, turned = np.transpose(self._follow(*CORNERS))
        still = np.zeros((len(CORNERS[0]), 1))
        plan = Spline(CORNERS[0], REACH * np.array(CORNERS[1])[:, None], still, still)
        # A constant delay does not change the path.
        error, delay = min(
            (np.abs(plan.positions(times - began - delay)[:, 0] - turned).max(), delay)
            for delay in np.arange(-0.02, MAX_DELAY, 0.001)
        )
        self.delay = max(float(delay), 0.0)
        seen = f"{self.joint} was within {error:.4f} rad of the path, {self.delay:.2f} s late"
        if error <= MAX_PATH_ERROR:
            return Finding("path", "ok", f"{seen}.")
        return Finding(
            "path",
            "problem",
            f"{seen}; {MAX_PATH_ERROR} rad is allowed. The robot cuts corners or keeps its own "
            "time, so the checks of a movement would not hold for what it does.",
        )

    def _measure_stop(self) -> Finding:
        self._send((0.0, STOP_LEG), (0.0, 1.0))

        def under_way() -> bool:
            return any(turned > REACH / 4 for _, turned in self._track()[-1:])

        if not self._client.wait(under_way, STOP_LEG + ANSWER_SECONDS):
            return Finding("stop", "problem", f"{self.joint} did not move, so no stop was seen.")
        asked = time.time()
        self.cancel()
        times, turned = np.transpose(self._watch(STOP_LEG))
        overrun = np.abs(turned[times >= asked] - np.interp(asked, times, turned)).max()
        seen = f"{self.joint} went on for {overrun:.4f} rad after it was told to stop"
        if overrun <= MAX_OVERRUN:
            return Finding("stop", "ok", f"{seen}.")
        message = f"{seen}; {MAX_OVERRUN} rad is allowed. The robot ignores cancel, or is late."
        return Finding("stop", "problem", message)

    def _follow(self, times: Sequence[float], shares: Sequence[float]) -> list[tuple[float, float]]:
        result = self._send(times, shares).get_result_async()
        self._client.wait(lambda: self._track() and result.done(), times[-1] + ANSWER_SECONDS)
        return self._watch(SETTLE_SECONDS)

    def _send(self, times: Sequence[float], shares: Sequence[float]) -> Any:
        positions: Array = self._origin + REACH * np.outer(shares, self._turn)
        legs = Trajectory(np.array(times), positions, 0 * positions, 0 * positions, self._names)
        goal = FollowJointTrajectory.Goal(trajectory=trajectory_message(legs))
        goal.path_tolerance = [JointTolerance(name=j, position=MAX_STRAY) for j in self._names]
        self._client.wait(self._action.server_is_ready, ANSWER_SECONDS)
        self._samples.clear()
        self._answer = self._action.send_goal_async(goal)
        if handle := self._accepted():
            return handle
        raise NotReady("The probe's movement was refused. The link's log has the reason.")

    def _track(self) -> list[tuple[float, float]]:
        """Stamps and positions of the last joint, since the last goal was sent."""
        for state in self._inbox.drain():
            pose = dict(zip(state.name, state.position, strict=False))
            if all(np.isfinite(pose.get(name, np.nan)) for name in self._names):
                stamp = seconds(state.header.stamp) or time.time()
                self._samples.append([stamp, *(pose[name] for name in self._names)])
        origin, sign = float(self._origin[-1]), float(self._turn[-1])
        return [(sample[0], sign * (sample[-1] - origin)) for sample in self._samples]

    def _watch(self, duration: float) -> list[tuple[float, float]]:
        until = time.time() + duration

        def over() -> bool:
            return any(stamp > until for stamp, _ in self._track()[-1:])

        if not self._client.wait(over, duration + ANSWER_SECONDS):
            raise NotReady(f"The joint states of {self.joint} are missing or stale.")
        return self._track()
