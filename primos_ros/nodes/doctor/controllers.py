"""The doctor's checks of the trajectory controllers, and its way of asking other nodes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from primos_ros.errors import MissingDependency, NotReady
from primos_ros.motion.robot.grippers import Gripper
from primos_ros.nodes.client import Client
from primos_ros.nodes.doctor.findings import Finding
from primos_ros.nodes.executor.hand_guiding.managers import controllers_in, manager_services
from primos_ros.nodes.executor.hand_guiding.setup import JUMP_PARAMETER, Controller, GuidedArm

ANSWER_SECONDS = 5.0


def ask(client: Client, kind: Any, name: str, **fields: Any) -> Any:
    """A service's response, or None if it is absent or silent."""
    return client.ask(kind, name, ANSWER_SECONDS, **fields) if _listed(client, name) else None


def parameters_of(client: Client, node: str, names: Sequence[str]) -> dict[str, Any]:
    """Another node's parameters; none if it is absent, silent or lacks one of them."""
    listed = _listed(client, f"{node}/get_parameters")
    return client.parameters_of(node, names, ANSWER_SECONDS) if listed else {}


def _listed(client: Client, service: str) -> bool:
    node = client.node
    return node.resolve_service_name(service) in dict(node.get_service_names_and_types())


def loaded_controllers(
    client: Client, manager: str, names: Collection[str]
) -> dict[str, Controller] | None:
    """Those of these controllers that are loaded; None without a manager to ask."""
    with suppress(MissingDependency):
        kind = manager_services().ListControllers
        if listing := ask(client, kind, f"{manager}/list_controllers"):
            return controllers_in(listing, names)
    return None


def check_controller(
    client: Client, arm: GuidedArm, loaded: dict[str, Controller] | None
) -> Iterator[Finding]:
    """An arm's trajectory controller is there, has its joints, and is active unless it is free."""
    name, joints = arm.controller, arm.joints
    state = "" if loaded is None else loaded[name].state if name in loaded else "not loaded"
    action = client.node.resolve_topic_name(f"{name}/follow_joint_trajectory")
    servers = client.node.count_publishers(f"{action}/_action/status")
    controlled = parameters_of(client, name, ["joints"]).get("joints") or joints
    if servers == 0:
        problem = f"Nothing serves {action}. Start that controller, or correct its name."
    elif servers > 1:
        problem = f"{servers} robots serve {action}; all would move. Use separate namespaces."
    elif set(controlled) != set(joints):
        problem = (
            f"{name} has the joints {', '.join(controlled)}; the robot's YAML gives it "
            f"{', '.join(joints)}. Make them agree."
        )
    elif state not in ("active", "") and not arm.is_free(loaded or {}):
        problem = f"{name} is {state}. Activate it with `ros2 control switch_controllers`."
    else:
        known = f"; its state is {state}" if state else ""
        yield Finding("controller", "ok", f"{action} is served{known}.")
        return
    yield Finding("controller", "problem", problem)


def check_sole_executor(client: Client, controller: str) -> Iterator[Finding]:
    """No executor of another namespace claims this controller, which would stop both."""
    name = client.node.resolve_topic_name(controller)
    if (count := client.node.count_publishers(f"{name}/_primos_executors")) > 1:
        message = f"{count} executors claim {name}. End all but one; a killed one counts for 20 s."
        yield Finding("nodes", "problem", message)


def check_gripper(client: Client, name: str, gripper: Gripper, heard: Collection[str]) -> Finding:
    """A gripper is served and reported. If not, only movements that use it are refused."""
    action = client.node.resolve_topic_name(gripper.action)
    if missing := [joint.name for joint in gripper.joints if joint.name not in heard]:
        fault = f"The joint states lack {', '.join(missing)}, so {name} cannot be recorded or moved"
    elif not client.node.count_publishers(f"{action}/_action/status"):
        fault = f"Nothing serves {action}, so a movement that uses {name} is refused"
    else:
        return Finding("gripper", "ok", f"{action} is served.")
    return Finding("gripper", "note", f"{fault}. Start it, or correct `grippers` in the YAML.")


def check_teaching(client: Client, arm: GuidedArm, loaded: dict[str, Controller] | None) -> Finding:
    """The executor would free this arm."""
    try:
        if loaded is None:
            raise NotReady(
                "No controller manager answers, so `teach` and `resume` are refused. Check its "
                "name, and that ros2_control is installed here."
            )
        arm.require_safe(loaded)
        parameters = parameters_of(client, arm.controller, [JUMP_PARAMETER])
        arm.require_no_jump(parameters.get(JUMP_PARAMETER))
    except NotReady as error:
        return Finding("hand-guiding", "problem", str(error))
    if arm.needs_holder(loaded):
        return Finding("hand-guiding", "ok", f"{arm.teaching} frees {arm.name}, with a holder.")
    return Finding(
        "hand-guiding",
        "note",
        f"{arm.teaching} frees {arm.name}. No holder is used, so only the driver keeps the arm "
        "from twitching back afterwards.",
    )
