"""Switching arms between their trajectory and gravity-compensation controllers."""

from typing import Any

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters

from primos_ros.errors import MissingDependency, NotReady
from primos_ros.nodes.hardware import Hardware

JUMP_PARAMETER = "set_last_command_interface_value_as_state_on_activation"
ANSWER_SECONDS = 5.0
SWITCH_SECONDS = 25  # the LWR's driver stops and restarts FRI, with 10 s for each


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
        self._clients: dict[str, Any] = {}

    @property
    def configured(self) -> bool:
        """Whether any arm can be hand-guided."""
        return bool(self._teaching_for)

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
        """Swap all controllers in one strict call; those already in place are left alone."""
        try:
            from controller_manager_msgs.srv import ListControllers, SwitchController
        except ImportError as error:
            raise MissingDependency(
                "Hand-guiding needs controller_manager_msgs. Install ros2_control."
            ) from error
        listing = await self._call(
            f"{self._manager}/list_controllers", ListControllers, ListControllers.Request()
        )
        active = {each.name for each in listing.controller if each.state == "active"}
        # The manager knows its controllers without their namespace.
        following = {name.rpartition("/")[2] for name in self._teaching_for}
        teaching = {name.rpartition("/")[2] for name in self._teaching_for.values()}
        wanted, unwanted = (teaching, following) if enable else (following, teaching)
        request = SwitchController.Request(
            activate_controllers=sorted(wanted - active),
            deactivate_controllers=sorted(unwanted & active),
            strictness=SwitchController.Request.STRICT,
            activate_asap=True,  # or the controller may read its start pose cycles late
        )
        request.timeout.sec = SWITCH_SECONDS
        if not (request.activate_controllers or request.deactivate_controllers):
            return
        service = f"{self._manager}/switch_controller"
        answer = await self._call(
            service, SwitchController, request, SWITCH_SECONDS + ANSWER_SECONDS
        )
        if not answer.ok:
            raise NotReady(
                f"{self._manager} refused to activate {', '.join(sorted(wanted))}. Are they loaded "
                f"and configured? {getattr(answer, 'message', '')}".strip()
            )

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
