"""Switching arms between their trajectory and gravity-compensation controllers.

ros2_control changes the driver's mode one cycle before a newly active controller first writes, and
a driver that does not reset its position command acts on the old one meanwhile. To overwrite it, a
controller must have claimed the positions, and a new claim is itself that change of mode. So a
holder claims them before the arm is freed: a forward_command_controller, which is kept near the
guided arm and sent its exact pose just before the arm is made stiff.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import Float64MultiArray

from primos_ros.errors import MissingDependency, NotReady
from primos_ros.nodes.executor.hardware import Hardware

JUMP_PARAMETER = "set_last_command_interface_value_as_state_on_activation"
HOLDER_TYPE = "forward_command_controller/ForwardCommandController"
ANSWER_SECONDS = 5.0
OVERWRITE_SECONDS = 0.3  # a holder confirms nothing, so it is sent the pose for many cycles
TRAIL = 0.01  # rad; a stiff arm sags less, so a holder that follows it cannot lead it away
SWITCH_SECONDS = 25  # the LWR's driver stops and restarts FRI, with 10 s for each


def holder_of(controller: str) -> str:
    """The name under which a trajectory controller's holder is looked for."""
    return f"{controller}_holder"


class HandGuiding:
    """Declares `teaching_controllers.<arm>` and `controller_manager`."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware, node = hardware, hardware.node
        self._manager = node.parameter(
            "controller_manager", "controller_manager", "ros2_control's manager, for hand-guiding."
        )
        description = "The arm's gravity-compensation controller; empty if it has none."
        self._teaching_for = {
            controller.name: teaching
            for arm, controller in hardware.controllers.items()
            if (teaching := node.parameter(f"teaching_controllers.{arm}", "", description))
        }
        self._holder_commands = {
            _local(holder): node.create_publisher(Float64MultiArray, f"{holder}/commands", 1)
            for holder in map(holder_of, self._teaching_for)
        }
        self._clients: dict[str, Any] = {}
        self._held: dict[str, dict[str, float]] = {}  # the pose that each active holder commands

    @property
    def configured(self) -> bool:
        """Whether any arm can be hand-guided."""
        return bool(self._teaching_for)

    def trail(self) -> None:
        """Keep the holders near the arm, in case a driver falls back to them unannounced."""
        with suppress(NotReady):
            for name, held in self._held.items():
                pose = self._hardware.states.pose(held)
                if any(abs(pose[joint] - held[joint]) > TRAIL for joint in held):
                    self._send(name, pose)

    async def require_safe_return(self) -> None:
        """Raise NotReady unless each trajectory controller will start from the measured pose."""
        if not self.configured:
            raise NotReady("Hand-guiding is not set up. Set teaching_controllers.<arm>.")
        for name in self._teaching_for:
            request = GetParameters.Request(names=[JUMP_PARAMETER])
            values = (await self._call(f"{name}/get_parameters", GetParameters, request)).values
            if not values or values[0].type != ParameterType.PARAMETER_BOOL or values[0].bool_value:
                raise NotReady(
                    f"After hand-guiding, {name} could jump back to its last command. "
                    f"Set its parameter {JUMP_PARAMETER} to false."
                )

    async def switch(self, enable: bool) -> None:
        """Free or stiffen all arms together; controllers already in place are left alone."""
        kind = _manager_services().ListControllers
        listing = await self._call(f"{self._manager}/list_controllers", kind, kind.Request())
        active = {each.name for each in listing.controller if each.state == "active"}
        following = set(map(_local, self._teaching_for))
        teaching = set(map(_local, self._teaching_for.values()))
        usable = ("active", "inactive") if enable else ("active",)
        holders = {
            each.name: _held_joints(each)
            for each in listing.controller
            if each.name in self._holder_commands and each.state in usable
        }
        if not enable:
            await self._overwrite(holders)
            await self._require_switch(following - active, active & {*teaching, *holders})
            self._held.clear()
        elif holders and not teaching & active:
            self._held = {name: self._hardware.states.pose(each) for name, each in holders.items()}
            await self._require_switch(set(holders) - active, following & active)
            if (await self._switch(teaching, set())).ok:
                return
            self._hardware.node.get_logger().warning(
                f"{self._manager} refused hand-guiding beside a holder, so it is tried without. "
                "Then only the driver keeps the arm from twitching back afterwards."
            )
            await self._require_switch(teaching, set(holders))
            self._held.clear()
        else:
            await self._require_switch(teaching - active, following & active)

    async def _overwrite(self, holders: Mapping[str, Sequence[str]]) -> None:
        """Have these holders command the measured positions of their joints."""
        if not holders:
            return
        hardware = self._hardware
        for name in holders:
            commands = self._holder_commands[name]
            if not await hardware.waits.until(commands.get_subscription_count, ANSWER_SECONDS):
                raise NotReady(f"Nothing listens on {commands.topic_name}. The arm stays free.")

        def send() -> None:
            hardware.states.poll()
            for name, joints in holders.items():
                self._send(name, hardware.states.pose(joints))

        def send_at_rest() -> None:
            send()
            hardware.resting_pose()

        await hardware.waits.until(send, OVERWRITE_SECONDS)
        await hardware.when_passing(send_at_rest)

    def _send(self, holder: str, pose: dict[str, float]) -> None:
        self._holder_commands[holder].publish(Float64MultiArray(data=list(pose.values())))
        self._held[holder] = pose

    async def _require_switch(self, on: set[str], off: set[str]) -> None:
        if (on or off) and not (answer := await self._switch(on, off)).ok:
            raise NotReady(
                f"{self._manager} refused to activate {', '.join(sorted(on))}. Are they loaded "
                f"and configured? {getattr(answer, 'message', '')}".strip()
            )

    async def _switch(self, on: set[str], off: set[str]) -> Any:
        kind = _manager_services().SwitchController
        request = kind.Request(
            activate_controllers=sorted(on),
            deactivate_controllers=sorted(off),
            strictness=kind.Request.STRICT,
            activate_asap=True,  # or the controller may read its start pose cycles late
        )
        request.timeout.sec = SWITCH_SECONDS
        service = f"{self._manager}/switch_controller"
        return await self._call(service, kind, request, SWITCH_SECONDS + ANSWER_SECONDS)

    async def _call(
        self, name: str, kind: Any, request: Any, timeout: float = ANSWER_SECONDS
    ) -> Any:
        node, waits = self._hardware.node, self._hardware.waits
        if name not in self._clients:
            self._clients[name] = node.create_client(kind, name, callback_group=node.concurrent)
        client = self._clients[name]
        if await waits.until(client.service_is_ready, ANSWER_SECONDS):
            future = client.call_async(request)
            if await waits.until(future.done, timeout):
                return future.result()
        raise NotReady(f"{name} does not answer. Is ros2_control running under that name?")


def _local(controller: str) -> str:
    """The manager knows its controllers without their namespace."""
    return controller.rpartition("/")[2]


def _held_joints(holder: Any) -> list[str]:
    """In the holder's own order. A pose sent to any other interface would be a speed or torque."""
    claims = [name.rpartition("/") for name in holder.required_command_interfaces]
    if holder.type != HOLDER_TYPE or {kind for _, _, kind in claims} != {"position"}:
        raise NotReady(f"{holder.name} must be a {HOLDER_TYPE} with interface_name: position.")
    return [joint for joint, _, _ in claims]


def _manager_services() -> Any:
    try:
        from controller_manager_msgs import srv
    except ImportError as error:
        raise MissingDependency(
            "Hand-guiding needs controller_manager_msgs. Install ros2_control."
        ) from error
    return srv
