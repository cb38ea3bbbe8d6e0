"""The action servers of a simulated robot's grippers."""

from typing import Any, cast

import numpy as np
from control_msgs.action import GripperCommand
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from sensor_msgs.msg import JointState

from primos_ros.arrays import Array
from primos_ros.motion.robot.grippers import Gripper
from primos_ros.nodes.common.base import RESULT_SECONDS, PrimosNode
from primos_ros.nodes.simulator.arm import SimulatedArm
from primos_ros.sim.controller import Ending
from primos_ros.sim.world import World


class SimulatedGrippers:
    """All of a World's grippers, as the simulator's node steps them."""

    def __init__(self, node: PrimosNode, world: World) -> None:
        self._joints = joints = _Joints(world)
        self._servers = [
            SimulatedArm(node, cast(World, joints), each.controller, [j.name for j in each.joints])
            if each.controller
            else _CommandServer(node, joints, each)
            for each in world.robot.grippers.values()
        ]

    def step(self) -> None:
        """Put the fingers where they are at the end of the world's next step."""
        for server in self._servers:
            self._joints.move(server.columns, server.command()[0])

    def monitor(self) -> None:
        """Serve cancellation, and send feedback."""
        for server in self._servers:
            server.monitor()

    def hold(self) -> None:
        """Abort any goal and stay, as after a reset."""
        for server in self._servers:
            server.hold()

    def report(self, state: JointState) -> None:
        """Add the grippers' joints to a message."""
        if self._servers:
            state.name = [*state.name, *self._joints.joint_names]
            state.position.extend(self._joints.positions.tolist())
            state.velocity.extend(self._joints.velocities.tolist())


class _Joints:
    """The grippers' joints, with as much of a World's face as a controller uses."""

    def __init__(self, world: World) -> None:
        self._world, self.timestep = world, world.timestep
        joints = world.robot.gripper_joints
        self.joint_names, self.velocities = tuple(joints), np.zeros(len(joints))
        limits = [(joint.lower, joint.upper, joint.velocity) for joint in joints.values()]
        self._limits = np.reshape(limits, (-1, 3))

    @property
    def time(self) -> float:
        return self._world.time

    @property
    def positions(self) -> Array:
        return np.array(list(self._world.mechanics.fingers.positions.values()))

    def move(self, columns: Any, targets: Array) -> None:
        """One step towards `targets`, within the limits."""
        (lower, upper, speeds), before = self._limits[columns].T, self.positions[columns]
        reach = speeds * self.timestep
        after = np.clip(targets.clip(lower, upper), before - reach, before + reach)
        self.velocities[columns] = (after - before) / self.timestep
        for column, position in zip(columns, after.tolist(), strict=True):
            self._world.mechanics.fingers.positions[self.joint_names[column]] = position


class _CommandServer:
    """GripperCommand: the joint goes to the position at its rated speed."""

    def __init__(self, node: PrimosNode, joints: _Joints, gripper: Gripper) -> None:
        self._node, self._joints, (self._joint,) = node, joints, gripper.joints
        self.columns = np.array([joints.joint_names.index(self._joint.name)])
        self._target, self._result = self._position(), Future()
        self._handle: Any = None
        ActionServer(
            node,
            GripperCommand,
            gripper.action,
            lambda handle: None,  # each goal brings its own, in _begin
            callback_group=node.concurrent,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
            result_timeout=RESULT_SECONDS,
        )

    def command(self) -> tuple[Array]:
        if self._position() == self._target:
            self._end(Ending.REACHED)
        return (np.array([self._target]),)

    def monitor(self) -> None:
        if self._handle is not None and self._handle.is_cancel_requested:
            self._end(Ending.CANCELED)

    def hold(self) -> None:
        self._end(Ending.DEACTIVATED)

    def _position(self) -> float:
        return float(self._joints.positions[self.columns[0]])

    def _begin(self, handle: Any) -> None:
        self._end(Ending.PREEMPTED)
        asked, result = handle.request.command.position, Future()
        if np.isfinite(asked):
            self._target = min(max(asked, self._joint.lower), self._joint.upper)
        self._handle, self._result = handle, result

        async def conclude(handle: Any) -> Any:
            ending = await result
            ends = {Ending.REACHED: handle.succeed, Ending.CANCELED: handle.canceled}
            ends.get(ending, handle.abort)()
            reached = ending is Ending.REACHED
            return GripperCommand.Result(position=self._position(), reached_goal=reached)

        handle.execute(conclude)

    def _end(self, ending: Ending) -> None:
        self._target = self._position()
        if self._handle is not None:
            self._handle = None
            self._result.set_result(ending)
            self._node.wake()
