"""What an arm needs to be hand-guided safely. The executor, the doctor and the launch all ask."""

from collections.abc import Mapping
from dataclasses import dataclass

from primos_ros.errors import NotReady

JUMP_PARAMETER = "set_last_command_interface_value_as_state_on_activation"
HOLDER_TYPE = "forward_command_controller/ForwardCommandController"
FREEDRIVE_TYPE = "ur_controllers/FreedriveModeController"
_PULLING_TYPE = "lwr_controllers/GravityCompensation"


@dataclass(frozen=True)
class Controller:
    """A loaded controller. `interfaces` are those that it commands, such as "elbow/position"."""

    type: str
    state: str
    interfaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class GuidedArm:
    """An arm, with the names of its trajectory controller and its teaching controller."""

    name: str
    joints: tuple[str, ...]
    controller: str
    teaching: str
    driver_resets_command: bool

    @property
    def holder(self) -> str:
        """The name under which its holder is looked for."""
        return holder_of(self.controller)

    @property
    def controllers(self) -> tuple[str, ...]:
        """Every controller that may command it."""
        return self.controller, self.teaching, self.holder

    def is_free(self, loaded: Mapping[str, Controller]) -> bool:
        """Whether it is hand-guided, or was left halfway there."""
        guiding = loaded.keys() & {self.teaching, self.holder}
        return any(loaded[name].state == "active" for name in guiding)

    def can_switch(self, loaded: Mapping[str, Controller]) -> bool:
        """Whether its teaching controller is loaded and configured."""
        return _usable(loaded, self.teaching)

    def needs_holder(self, loaded: Mapping[str, Controller]) -> bool:
        """UR's driver resets its command, and refuses any other controller beside freedrive."""
        teaching = loaded.get(self.teaching)
        return not (self.driver_resets_command or (teaching and teaching.type == FREEDRIVE_TYPE))

    def require_safe(self, loaded: Mapping[str, Controller]) -> None:
        """Raise NotReady unless these controllers can free it, and take it back without a jump."""
        if not self.can_switch(loaded):
            raise NotReady(
                f"{self.teaching} is not loaded and configured. Load it with `spawner --inactive`, "
                "and check the name of the controller manager."
            )
        require_harmless(self.teaching, loaded[self.teaching].type)
        if not self.needs_holder(loaded):
            return
        if not _usable(loaded, self.holder):
            raise self.could_twitch(f"{self.holder} is not loaded. Load that holder, inactive")
        holder = loaded[self.holder]
        # A pose sent to any other interface would be a speed or a torque.
        positions = {f"{joint}/position" for joint in self.joints}
        if holder.type != HOLDER_TYPE or set(holder.interfaces) != positions:
            raise NotReady(
                f"{self.holder} must be a {HOLDER_TYPE} with the arm's joints and "
                "interface_name: position."
            )

    def require_no_jump(self, jump_parameter: object) -> None:
        """Raise NotReady unless the trajectory controller will start from the measured pose."""
        if jump_parameter is not False:
            raise NotReady(
                f"After hand-guiding, {self.controller} could jump back to its last command. "
                f"Set its parameter {JUMP_PARAMETER} to false."
            )

    def could_twitch(self, cause_and_cure: str) -> NotReady:
        """The refusal for an arm whose old position command nothing would overwrite."""
        return NotReady(
            f"The arm could twitch back to its old pose when hand-guiding ends: {cause_and_cure}. "
            "If the driver resets its position command whenever it changes mode, set "
            f"ros.arms.{self.name}.driver_resets_command in the robot's YAML instead."
        )


def holder_of(controller: str) -> str:
    """The name of a trajectory controller's holder."""
    return f"{controller}_holder"


def local_name(controller: str) -> str:
    """ros2_control's manager knows its controllers without their namespace."""
    return controller.rpartition("/")[2]


def require_harmless(name: str, controller_type: str) -> None:
    """Raise NotReady for a teaching controller that is known to move the arm by itself."""
    if controller_type == _PULLING_TYPE:
        raise NotReady(
            f"{name} is a {_PULLING_TYPE}, which is refused: it writes only torques, so the LWR's "
            "driver pulls the arm upright at 1000 Nm/rad. Name another teaching controller, or "
            "none, and switch hand-guiding on at the robot."
        )


def _usable(loaded: Mapping[str, Controller], name: str) -> bool:
    return name in loaded and loaded[name].state in ("active", "inactive")
