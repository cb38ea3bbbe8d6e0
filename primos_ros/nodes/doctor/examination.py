"""Checks a running system against the executor's own settings. It only listens and asks."""

import time
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree.ElementTree import ParseError

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import NotReady, PrimosError
from primos_ros.execution.choice import require_id
from primos_ros.execution.setups import setup_of
from primos_ros.experience.setups import changed_parts
from primos_ros.motion import Robot
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.model_requests import joint_map_of, load_model
from primos_ros.nodes.common.scene_messages import described_scene
from primos_ros.nodes.doctor import findings
from primos_ros.nodes.doctor.controllers import (
    check_controller,
    check_gripper,
    check_sole_executor,
    check_teaching,
    loaded_controllers,
    parameters_of,
)
from primos_ros.nodes.doctor.findings import Finding
from primos_ros.nodes.doctor.ros1 import check_link
from primos_ros.nodes.doctor.scene import check_scene
from primos_ros.nodes.doctor.signals import Signals
from primos_ros.nodes.executor.hand_guiding.setup import GuidedArm
from primos_ros.pouring import Pouring

DISCOVERY_SECONDS = 5.0
QUIET_SECONDS = 15.0  # for a system to start, before we say what we wait for
_NODES = ("recorder", "fitter", "executor")
_SETTINGS = (
    *("robot", "arms", "data_dir", "joint_map", "speed_scale", "max_state_age"),
    *("require_measured_scene", "unreported_arms_at_home", "controller_manager", "ros1_link"),
)


def examine(
    namespace: str, wait: float, say: Callable[[str], None] = lambda text: None
) -> list[Finding]:
    """Check everything, giving nodes, controllers and signals `wait` seconds to come right."""
    with Client(namespace) as client:
        began, said = time.monotonic(), set()
        doctor = _Doctor(client)
        client.offers("executor/describe", max(wait, DISCOVERY_SECONDS))
        while True:
            found = _collect("executor", doctor.check_running())
            problem = next((each for each in found if each.level == "problem"), None)
            if problem is None or time.monotonic() >= began + wait:
                return found + _collect("model", doctor.check_settings())
            if time.monotonic() >= began + QUIET_SECONDS and problem.check not in said:
                said.add(problem.check)
                say(f"Waiting, for {wait:g} s in all. {problem.message}")
            client.wait(lambda: False, 0.5)


def _collect(check: str, checks: Iterator[Finding]) -> list[Finding]:
    """A refusal ends these checks, as their last finding."""
    found: list[Finding] = []
    try:
        found.extend(checks)
    except PrimosError as error:
        found.append(Finding(check, "problem", str(error)))
    return found


class _Doctor:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._robot: Robot | None = None
        self._settings: dict[str, Any] = {}
        self._pose: dict[str, float] = {}
        self._teaching: list[Finding] = []  # those that waiting cannot mend
        self._free = False
        self._grippers: list[Finding] = []
        self._descriptions: list[String] = []
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        client.node.create_subscription(
            String, "robot_description", self._descriptions.append, latched
        )

    def check_running(self) -> Iterator[Finding]:
        """What may be wrong only because it is still starting."""
        client = self._client
        self._settings = settings = parameters_of(client, "executor", _SETTINGS)
        if not settings:
            raise NotReady(
                f"No executor answers in namespace {client.node.get_namespace()}. Launch it, and "
                "check --namespace and ROS_DOMAIN_ID."
            )
        robot = self._robot = self._robot or Robot.load(settings["robot"])
        client.wait(lambda: all(map(self._count, _NODES)), DISCOVERY_SECONDS)
        signals = Signals(client)
        yield from self._check_nodes()
        if settings["ros1_link"]:
            yield from check_link(client)
        arms = [name for name in settings["arms"] if name] or list(robot.arms)
        watched = [
            joint
            for name, arm in robot.arms.items()
            if name in arms or not settings["unreported_arms_at_home"]
            for joint in arm.joint_names
        ]
        complete = set(watched) <= set(signals.pose)
        self._pose = {j: q for j, q in signals.pose.items() if complete and j in robot.joint_names}
        yield from signals.check_joints(watched, settings["max_state_age"])
        yield from signals.check_clock()
        yield from self._check_controllers(robot, arms)
        self._grippers = [
            check_gripper(client, name, gripper, signals.pose)
            for name, gripper in robot.grippers.items()
        ]
        if robot.scene.bowl is not None:
            yield from signals.check_scale(simulated=self._count("simulator") > 0)

    def check_settings(self) -> Iterator[Finding]:
        """Limits, scene and model, as far as the executor and the joints were heard."""
        robot, settings = self._robot, self._settings
        if robot is None or not settings:
            return
        if self._pose:
            yield from findings.check_pose(robot, self._pose)
        for description in self._descriptions[-1:]:
            try:
                yield from findings.check_description(robot, description.data)
            except (ParseError, PrimosError) as error:
                yield Finding("limits", "note", f"robot_description was not compared: {error}")
        yield from (*self._teaching, *self._grippers)
        state = self._client.call("executor/describe", timeout=DISCOVERY_SECONDS)
        if state.teaching or self._free:
            message = "The arm is FREE for hand-guiding. Hold it; `primos teach --end` stiffens it."
            yield Finding("executor", "problem", message)
        elif state.stopped:
            yield Finding("executor", "note", "Stopped until executor/resume is called.")
        yield from check_scene(robot, state, settings["require_measured_scene"])
        if not state.model:
            yield Finding("model", "note", "None is loaded. Fit one; call executor/load_model.")
        elif self._pose:
            yield from self._check_model(robot, state)

    def _check_model(self, robot: Robot, state: Any) -> Iterator[Finding]:
        model = load_model(Store(self._settings["data_dir"]), state.model)
        require_id(model, state.model_id)
        joint_map = joint_map_of([entry for entry in self._settings["joint_map"] if entry])
        task = Pouring()  # which shifts a pour to a bowl that has moved, as the executor does
        planner = task.planner(robot, model, joint_map=joint_map, speed_scale=state.speed_scale)
        changed = changed_parts(state.setup, setup_of("", task, planner, robot.scene.bowl))
        if edited := [part for part in changed if part in ("bowl", "cup", "limits")]:
            yield Finding(
                "model",
                "note",
                f"Not checked, since the YAML's {' and '.join(edited)} changed after the executor "
                "read it. Launch again.",
            )
            return
        planner = planner.with_scene(described_scene(robot.scene, state))
        yield from findings.check_model(planner, self._pose, task)

    def _check_controllers(self, robot: Robot, arms: list[str]) -> Iterator[Finding]:
        client, settings = self._client, self._settings
        self._teaching, self._free = [], False
        for name in arms:
            kinds = ("controllers", "teaching_controllers", "driver_resets_command")
            if not (given := parameters_of(client, "executor", [f"{k}.{name}" for k in kinds])):
                raise NotReady("The executor has stopped answering. Look at its log.")
            arm = GuidedArm(name, robot.arms[name].joint_names, *given.values())
            yield from check_sole_executor(client, arm.controller)
            if settings["ros1_link"]:  # which has been checked, with its managers
                yield from (f for f in check_controller(client, arm, None) if f.level != "ok")
                continue
            loaded = loaded_controllers(client, settings["controller_manager"], arm.controllers)
            self._free |= arm.is_free(loaded or {})
            yield from check_controller(client, arm, loaded)
            if arm.teaching and arm.can_switch(loaded or {}):
                self._teaching.append(check_teaching(client, arm, loaded))
            elif arm.teaching:
                yield check_teaching(client, arm, loaded)

    def _count(self, name: str) -> int:
        node = self._client.node
        return int(node.get_node_names_and_namespaces().count((name, node.get_namespace())))

    def _check_nodes(self) -> Iterator[Finding]:
        counts = {name: self._count(name) for name in _NODES}
        for name, count in counts.items():
            if count != 1:
                advice = "Give each run its own namespace." if count else "Launch it."
                yield Finding("nodes", "problem", f"Found {count} {name} nodes, not one. {advice}")
        if set(counts.values()) == {1}:
            yield Finding("nodes", "ok", "Recorder, fitter and executor are running.")
