"""Listing and switching controllers: at ros2_control's manager, or through the ROS 1 link."""

import math
from collections.abc import Collection
from typing import Any, Protocol

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from primos_ros import srv
from primos_ros.errors import MissingDependency, NotReady
from primos_ros.nodes.common.service_calls import ServiceCall
from primos_ros.nodes.common.status import raise_for
from primos_ros.nodes.executor.hand_guiding.setup import (
    JUMP_PARAMETER,
    Controller,
    GuidedArm,
    local_name,
)
from primos_ros.nodes.executor.hardware import Hardware

ANSWER_SECONDS = 5.0
SWITCH_SECONDS = 25  # the LWR's driver stops and restarts FRI, with 10 s for each


class Manager(Protocol):
    """Controllers have the names of the executor's parameters. Silence raises NotReady."""

    async def loaded(self, names: Collection[str]) -> dict[str, Controller]:
        """Those of these controllers that are loaded."""

    async def switch(self, on: Collection[str], off: Collection[str]) -> None:
        """Activate and deactivate all of these in one cycle, or none and raise NotReady."""

    async def require_no_jump(self, arm: GuidedArm) -> None:
        """Raise NotReady unless its trajectory controller will start from the measured pose."""


class _Caller:
    def __init__(self, hardware: Hardware, advice: str) -> None:
        self._node, self._waits, self._advice = hardware.node, hardware.waits, advice
        self._clients: dict[str, Any] = {}

    async def call(self, name: str, kind: Any, request: Any, seconds: float = 0.0) -> Any:
        """The response, which may take `seconds` longer than others."""
        node = self._node
        if name not in self._clients:
            self._clients[name] = node.create_client(kind, name, callback_group=node.concurrent)
        call = ServiceCall(self._clients[name], request, ANSWER_SECONDS, ANSWER_SECONDS + seconds)
        await self._waits.until(call.over, math.inf)
        if call.response is None:
            raise NotReady(f"{node.resolve_service_name(name)} does not answer. {self._advice}")
        return call.response


class Ros2Control:
    """The controller manager of this name."""

    def __init__(self, hardware: Hardware, name: str) -> None:
        self._name = name
        self._call = _Caller(hardware, "Is ros2_control running under that name?").call

    async def loaded(self, names: Collection[str]) -> dict[str, Controller]:
        kind = manager_services().ListControllers
        listing = await self._call(f"{self._name}/list_controllers", kind, kind.Request())
        return controllers_in(listing, names)

    async def switch(self, on: Collection[str], off: Collection[str]) -> None:
        kind = manager_services().SwitchController
        request = kind.Request(
            activate_controllers=sorted(map(local_name, on)),
            deactivate_controllers=sorted(map(local_name, off)),
            strictness=kind.Request.STRICT,
            activate_asap=True,  # or the controller may read its start pose cycles late
        )
        request.timeout.sec = SWITCH_SECONDS
        answer = await self._call(f"{self._name}/switch_controller", kind, request, SWITCH_SECONDS)
        if not answer.ok:
            reason = getattr(answer, "message", "") or "Its log says why."  # Humble's has none
            raise NotReady(f"{self._name} refused to activate {', '.join(sorted(on))}. {reason}")

    async def require_no_jump(self, arm: GuidedArm) -> None:
        request = GetParameters.Request(names=[JUMP_PARAMETER])
        answer = await self._call(f"{arm.controller}/get_parameters", GetParameters, request)
        arm.require_no_jump(next(map(parameter_value_to_python, answer.values), None))


class Ros1Link:
    """The controller managers of a ROS 1 robot, behind the `ros1_link` node."""

    def __init__(self, hardware: Hardware) -> None:
        self._call = _Caller(hardware, "Is the ROS 1 link running?").call

    async def loaded(self, names: Collection[str]) -> dict[str, Controller]:
        answer = await self._ask(0.0)
        return {
            name: Controller(kind, "active" if active else "inactive")
            for name, kind, active in zip(answer.names, answer.types, answer.active, strict=True)
        }

    async def switch(self, on: Collection[str], off: Collection[str]) -> None:
        await self._ask(SWITCH_SECONDS, activate=sorted(on), deactivate=sorted(off))

    async def require_no_jump(self, arm: GuidedArm) -> None:
        """ROS 1's controller commands the measured pose in the very cycle that it starts."""

    async def _ask(self, seconds: float, **fields: list[str]) -> Any:
        kind = srv.SwitchControllers
        service = "ros1_link/switch_controllers"
        answer = await self._call(service, kind, kind.Request(**fields), seconds)
        raise_for(answer.status)
        return answer


def controllers_in(listing: Any, names: Collection[str]) -> dict[str, Controller]:
    """Those of these controllers that a ListControllers response has."""
    return {
        name: Controller(each.type, each.state, tuple(each.required_command_interfaces))
        for each in listing.controller
        for name in names
        if each.name == local_name(name)
    }


def manager_services() -> Any:
    """The manager's service types. Raises MissingDependency without ros2_control."""
    try:
        from controller_manager_msgs import srv as services
    except ImportError as error:
        raise MissingDependency(
            "Hand-guiding needs controller_manager_msgs. Install ros2_control."
        ) from error
    return services
