"""The `teach` service, and the executor's knowledge of which arms are free."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rclpy.clock import Clock, ClockType

from primos_ros.errors import MissingDependency, MotionFailed, NotFound, NotReady, PrimosError
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.hand_guiding.managers import Ros1Link, Ros2Control
from primos_ros.nodes.executor.hand_guiding.runaway import runaway
from primos_ros.nodes.executor.hand_guiding.setup import GuidedArm
from primos_ros.nodes.executor.hand_guiding.switching import Switching
from primos_ros.nodes.executor.hardware import Hardware

FREE_RUNAWAY = 0.05  # rad
STIFF_RUNAWAY = 0.1  # rad; more, since a soft controller lets the arm sag
TEND_SECONDS = 0.2  # UR's freedrive lapses after 1 s
LOOK_SECONDS = 1.0
REST_SECONDS = 0.3
EXIT_REST_SECONDS = 2.0  # `ros2 launch` kills us after 10
SWITCHING = "switching controllers"
GUIDED = "Stopped for hand-guiding."


class HandGuiding:
    """Declares hand-guiding's parameters, and keeps the gate shut while an arm is free."""

    def __init__(self, hardware: Hardware, gate: Gate) -> None:
        self._hardware, self._gate, node = hardware, gate, hardware.node
        manager = node.parameter(
            "controller_manager", "controller_manager", "ros2_control's manager, for hand-guiding."
        )
        ros1 = node.parameter("ros1_link", False, "Switch controllers through the ROS 1 link.")
        self._arms: dict[str, GuidedArm] = {}
        for name, controller in hardware.controllers.items():
            teaching = node.parameter(
                f"teaching_controllers.{name}",
                "",
                "The arm's gravity-compensation controller; empty if it has none.",
            )
            resets = node.parameter(
                f"driver_resets_command.{name}",
                False,
                "The driver resets its position command when it changes mode: use no holder.",
            )
            if teaching:
                joints = tuple(controller.joint_names)
                self._arms[name] = GuidedArm(
                    name, joints, controller.name, teaching, resets or ros1
                )
        self._switching = Switching(
            hardware,
            Ros1Link(hardware) if ros1 else Ros2Control(hardware, manager),
            list(self._arms.values()),
        )
        self._look_due, self._exited = 0.0, False
        if self._arms:
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            node.create_timer(TEND_SECONDS, self._tend, node.concurrent, steady)

    @property
    def configured(self) -> bool:
        """Whether any arm can be hand-guided."""
        return bool(self._arms)

    def trail(self) -> None:
        """Call this on every tick."""
        self._switching.holders.trail()

    async def refresh(self) -> None:
        """Find out whether an arm is free. Raises NotReady if the manager does not say."""
        if self._arms:
            with suppress(MissingDependency):  # then no arm was freed from here
                await self._switching.look()
            if self._gate.activity != SWITCHING:
                self._notice()

    def wind_down(self) -> bool:
        """False until a free arm is being made stiff for the node's exit, which holds the gate."""
        return self._exited or not self._gate.teaching

    async def teach(self, request: Any, response: Any) -> None:
        """The handler of the Teach service."""
        arms = self._chosen(request.arms)
        with self._gate.hold(SWITCHING):
            await self._switching.look()
            self._notice()
            # After a failure the arm counts as free, until the manager says otherwise.
            try:
                await (self._free(arms) if request.enable else self._stiffen(arms))
            except PrimosError:
                with suppress(NotReady):
                    await self._switching.look()
                    self._notice()
                raise
            self._notice()
        free = " and ".join(arm.name for arm in self._switching.free_arms)
        if not free:
            response.status.message = "The arm is stiff. Step back, then resume."
        elif len(self._hardware.robot.arms) == 1:
            response.status.message = "The arm is free: hold it."
        else:
            response.status.message = f"The arm is free ({free}): hold it."

    def _chosen(self, names: Sequence[str]) -> list[GuidedArm]:
        for name in names:
            if name not in self._hardware.controllers:
                raise NotFound.among("arm", name, self._hardware.controllers)
        if lacking := [name for name in names or self._arms or ["<arm>"] if name not in self._arms]:
            raise NotReady(
                "Hand-guiding is not set up. Give the arm a teaching_controller in the robot's "
                f"YAML, or set teaching_controllers.{lacking[0]}."
            )
        return [arm for name, arm in self._arms.items() if name in names or not names]

    async def _free(self, arms: Sequence[GuidedArm]) -> None:
        if self._hardware.node.exiting:
            raise NotReady("The executor is shutting down.")
        if not (arms := await self._switching.prepare(arms)):
            return
        start = await self._resting_pose(arms)
        self._shut()
        await self._switching.free(arms)
        if fault := await runaway(self._hardware, start, FREE_RUNAWAY):
            try:
                await self._switching.stiffen(arms)
            except NotReady as error:
                raise MotionFailed(f"{fault} Press the EMERGENCY STOP: {error}") from error
            raise MotionFailed(
                f"{fault} It is stiff again. Unless you moved it, the teaching controller or the "
                "tool's load is wrong: mend that before you free it again."
            )

    async def _stiffen(self, arms: Sequence[GuidedArm]) -> None:
        self._gate.stop(GUIDED)
        # An arm with no active controller at all must not keep a free one from being made stiff.
        free = [arm for arm in arms if arm in self._switching.free_arms]
        if not (arms := free or [arm for arm in arms if not self._switching.is_stiff(arm)]):
            return
        await self._switching.prepare_return(arms)
        start = await self._resting_pose(arms)
        await self._switching.stiffen(arms)
        if fault := await runaway(self._hardware, start, STIFF_RUNAWAY):
            try:
                await self._switching.free(await self._switching.prepare(arms))
            except NotReady as error:
                raise MotionFailed(f"{fault} Press the EMERGENCY STOP: {error}") from error
            raise MotionFailed(
                f"{fault} It is FREE again: hold it. The driver or the trajectory controller "
                "acts on an old command."
            )

    async def _resting_pose(
        self, arms: Sequence[GuidedArm], grace: float = REST_SECONDS
    ) -> dict[str, float]:
        hardware, joints = self._hardware, [joint for arm in arms for joint in arm.joints]
        return await hardware.when_passing(lambda: hardware.states.resting_pose(joints), grace)

    def _notice(self) -> None:
        if self._switching.free_arms and not self._gate.teaching:
            self._hardware.node.get_logger().warning(
                "An arm is FREE. `primos teach --end` stiffens it."
            )
            self._shut()
        self._gate.teaching = bool(self._switching.free_arms)

    def _shut(self) -> None:
        self._gate.stop(GUIDED)
        self._gate.teaching = True

    async def _tend(self) -> None:
        self._switching.freedrive.renew()
        if self._gate.activity:
            return
        if self._hardware.node.exiting:
            if not self.wind_down():
                with self._gate.hold(SWITCHING):
                    self._exited = True
                    await self._stiffen_for_exit()
        elif time.monotonic() >= self._look_due:
            self._look_due = math.inf
            try:
                with suppress(PrimosError):  # `resume` and the doctor report a silent manager
                    await self.refresh()
            finally:
                self._look_due = time.monotonic() + LOOK_SECONDS

    async def _stiffen_for_exit(self) -> None:
        log, switching = self._hardware.node.get_logger(), self._switching
        log.warning("The arm is FREE. Hold it still until this log says that it is stiff.")
        try:
            await switching.look()
            arms = switching.free_arms
            await switching.prepare_return(arms)
            with suppress(NotReady):  # an abrupt stop is better than an arm that nobody tends
                await self._resting_pose(arms, EXIT_REST_SECONDS)
            await switching.stiffen(arms)
        except PrimosError as error:
            log.error(f"The arm is STILL FREE. Hold it, and make it stiff at the robot. {error}")
        else:
            log.warning("The arm is stiff.")
