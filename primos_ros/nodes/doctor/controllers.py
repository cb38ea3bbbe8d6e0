"""The doctor's checks of the trajectory controllers, and its way of asking other nodes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from primos_ros.nodes.client import Client
from primos_ros.nodes.doctor.findings import Finding
from primos_ros.nodes.executor.hand_guiding import JUMP_PARAMETER, holder_of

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


def controller_states(client: Client, manager: str) -> dict[str, str] | None:
    """Each loaded controller's state, such as "active"; None without a manager to ask."""
    with suppress(ImportError):  # ros2_control is not installed
        from controller_manager_msgs.srv import ListControllers

        if response := ask(client, ListControllers, f"{manager}/list_controllers"):
            return {each.name: each.state for each in response.controller}
    return None


def check_controller(
    client: Client,
    name: str,
    joints: Sequence[str],
    teaching: str,
    states: dict[str, str] | None,
) -> Iterator[Finding]:
    """One controller is there, is active, has these joints, and is safe for hand-guiding."""

    def state_of(controller: str) -> str:
        return "unknown" if states is None else states.get(controller.split("/")[-1], "not loaded")

    action = client.node.resolve_topic_name(f"{name}/follow_joint_trajectory")
    servers = client.node.count_publishers(f"{action}/_action/status")
    guided = bool(teaching) and state_of(teaching) == "active"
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
    elif state_of(name) not in ("active", "unknown") and not guided:
        problem = f"{name} is {state_of(name)}. Activate it with `ros2 control switch_controllers`."
    elif teaching and state_of(teaching) not in ("active", "inactive"):
        problem = (
            f"The state of {teaching} is: {state_of(teaching)}. Load it with `spawner --inactive`, "
            "and check the name of the controller manager."
        )
    elif teaching and parameters_of(client, name, [JUMP_PARAMETER]).get(JUMP_PARAMETER, True):
        problem = f"{name} could jump back after hand-guiding. Set its {JUMP_PARAMETER} to false."
    else:
        yield Finding("controller", "ok", f"{action} is served; its state is {state_of(name)}.")
        if teaching and state_of(holder := holder_of(name)) not in ("active", "inactive"):
            note = f"{holder} is {state_of(holder)}, so only the driver keeps the arm from"
            yield Finding("controller", "note", f"{note} twitching back after hand-guiding.")
        return
    yield Finding("controller", "problem", problem)
