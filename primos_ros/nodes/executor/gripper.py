"""The robot's grippers: where they stand, and their strokes, sent as the arm gets to each."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectoryPoint

from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion import Stroke
from primos_ros.motion.gripping import ARRIVED, LATE
from primos_ros.motion.robot.grippers import Gripper
from primos_ros.nodes.common.messages import duration_message
from primos_ros.nodes.executor.hardware import Hardware

PATIENCE = 1.0  # s, on both clocks, for a gripper to answer and to start moving


class Grippers:
    """Connects to the action server of each of the robot's grippers."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware, node = hardware, hardware.node
        self._clients = {
            gripper: ActionClient(
                node,
                FollowJointTrajectory if gripper.controller else GripperCommand,
                gripper.action,
                callback_group=node.concurrent,
            )
            for gripper in hardware.robot.grippers.values()
        }

    def pose(self) -> dict[str, float]:
        """The positions of those joints that are reported. Raises NotReady if one is stale."""
        states = self._hardware.states
        return states.pose(filter(states.has_heard, self._hardware.robot.gripper_joints))

    def companions(self, strokes: Sequence[Stroke]) -> list["Gripping"]:
        """What performs these strokes beside a Motion.

        Raises:
            NotReady: A gripper that is needed has no server or no joint states, or has moved.
        """
        found = []
        for gripper, client in self._clients.items():
            names = [joint.name for joint in gripper.joints]
            if own := [stroke for stroke in strokes if stroke.joint in names]:
                if not client.server_is_ready():
                    action = self._hardware.node.resolve_topic_name(gripper.action)
                    raise NotReady(
                        f"No gripper serves {action}. Start it, or correct `grippers` in the "
                        "robot's YAML."
                    )
                found.append(Gripping(self._hardware, gripper, client, own))
        return found


class Gripping:
    """One gripper's strokes during one movement. Each is a goal of its own."""

    def __init__(
        self, hardware: Hardware, gripper: Gripper, client: ActionClient, strokes: Sequence[Stroke]
    ) -> None:
        self._hardware, self._gripper, self._client = hardware, gripper, client
        self._ranges = {joint.name: joint.upper - joint.lower for joint in gripper.joints}
        self._targets = hardware.states.pose(self._ranges)
        self._waiting = list(strokes)
        self._goal: _Goal | None = None
        for name, stroke in {each.joint: each for each in reversed(strokes)}.items():
            if abs(self._targets[name] - stroke.start) > ARRIVED * self._ranges[name]:
                raise NotReady(f"The gripper is moving: {name} moved during planning. Ask again.")

    @property
    def finished(self) -> bool:
        """Whether every stroke was sent, and the last has arrived or has met something."""
        goal = self._goal
        if self._waiting or goal is None:
            return False
        return self._arrived(goal) or goal.older_than(goal.seconds + PATIENCE)

    def advance(self, time: float) -> None:
        """Send the strokes that are due at this time of the trajectory, and watch the last."""
        if self._goal is not None:
            self._watch(self._goal)
        if due := [stroke for stroke in self._waiting if stroke.begin <= time]:
            self._waiting = self._waiting[len(due) :]
            self._targets |= {stroke.joint: stroke.target for stroke in due}
            seconds = max(stroke.end - stroke.begin for stroke in due)
            message = _message(self._gripper, self._targets, seconds)
            self._goal = _Goal(self._hardware, self._client, message, self._measured(), seconds)

    def halt(self) -> None:
        """Stop fingers that are on their way. Ones that hold something keep their grip."""
        self._waiting = []
        if self._goal is not None and not self._goal.older_than(self._goal.seconds + LATE):
            self._goal.cancel()

    def _measured(self) -> dict[str, float]:
        try:
            return self._hardware.states.pose(self._ranges)
        except NotReady as error:
            raise MotionFailed(f"Halted in mid-movement. {error}") from error

    def _apart(self, pose: Mapping[str, float]) -> bool:
        measured = self._measured()
        return any(abs(measured[n] - pose[n]) > ARRIVED * span for n, span in self._ranges.items())

    def _arrived(self, goal: "_Goal") -> bool:
        return goal.accepted and not self._apart(self._targets)

    def _watch(self, goal: "_Goal") -> None:
        problem = goal.problem
        overdue = goal.older_than(max(PATIENCE, goal.seconds / 2))
        if not problem and overdue and not goal.accepted:
            problem = "does not answer"
        # Fingers may stop short of their target, on an object, but they must have set out.
        goal.followed = goal.followed or self._apart(goal.start) or self._arrived(goal)
        if not problem and overdue and not goal.followed:
            problem = "does not move"
        if problem:
            raise MotionFailed(f"Halted: the gripper behind {self._gripper.action} {problem}.")


class _Goal:
    """A stroke that takes `seconds`, sent when the fingers stood at `start`."""

    def __init__(
        self,
        hardware: Hardware,
        client: ActionClient,
        message: Any,
        start: Mapping[str, float],
        seconds: float,
    ) -> None:
        self.start, self.seconds, self.problem = start, seconds, ""
        self.followed = self._unwanted = False
        self._hardware, self._sent = hardware, (hardware.node.now(), time.monotonic())
        self._handle: Any = None
        client.send_goal_async(message).add_done_callback(self._on_answer)

    @property
    def accepted(self) -> bool:
        return self._handle is not None and bool(self._handle.accepted)

    def older_than(self, seconds: float) -> bool:
        """By the robot's clock, and by as much on the wall as messages may need."""
        simulated, wall = (
            self._hardware.node.now() - self._sent[0],
            time.monotonic() - self._sent[1],
        )
        return simulated > seconds and wall > min(seconds, PATIENCE)

    def cancel(self) -> None:
        """Now, or when a late acceptance arrives."""
        self._unwanted = True
        if self.accepted:
            self._handle.cancel_goal_async()

    def _on_answer(self, future: Future) -> None:
        self._handle = future.result()
        if not self.accepted:
            self.problem = "rejected its goal"
            return
        self._handle.get_result_async().add_done_callback(self._on_result)
        if self._unwanted:
            self.cancel()

    def _on_result(self, future: Future) -> None:
        answer: Any = future.result()
        # ros2_control's gripper controller aborts when it stalls on an object, unless told not to.
        stalled = getattr(answer.result, "stalled", False)
        if answer.status != GoalStatus.STATUS_SUCCEEDED and not stalled:
            self.problem = "gave up its goal, or somebody replaced it"


def _message(gripper: Gripper, targets: Mapping[str, float], seconds: float) -> Any:
    if gripper.controller is None:
        command = GripperCommand.Goal()
        (command.command.position,) = targets.values()
        command.command.max_effort = gripper.max_effort
        return command
    goal, rest = FollowJointTrajectory.Goal(), [0.0] * len(targets)
    goal.trajectory.joint_names = list(targets)
    goal.trajectory.points = [
        JointTrajectoryPoint(
            positions=list(targets.values()),
            velocities=rest,
            time_from_start=duration_message(seconds),
        )
    ]
    # Fingers on an object do not reach their target. A tolerance of -1 is not checked.
    goal.path_tolerance = goal.goal_tolerance = [
        JointTolerance(name=name, position=-1.0, velocity=-1.0) for name in targets
    ]
    return goal
