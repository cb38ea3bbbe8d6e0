"""The launch actions that the launch files share."""

import atexit
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessStart
from launch.logging import get_logger
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from primos_ros.errors import InvalidInput, NotReady
from primos_ros.motion.robot.grippers import Gripper
from primos_ros.nodes.bringup import outlast
from primos_ros.nodes.bringup.control import BROADCASTER, Control
from primos_ros.nodes.bringup.name_clashes import refuse_other_robot
from primos_ros.nodes.common.isolation import confine_to_this_computer

SHARE = get_package_share_path("primos_ros")
OWN_TRANSFORMS = [("/tf", "tf"), ("/tf_static", "tf_static")]  # one tree for each namespace
SPAWN_SECONDS = "120"  # the default waits are too short for a Gazebo on a busy computer


class Launch:
    """One launch file's argument values, and the actions that depend on them."""

    def __init__(self, context: LaunchContext, names: Iterable[str]) -> None:
        self.values: dict[str, str] = {name: context.launch_configurations[name] for name in names}
        self.namespace = "/" + self["namespace"].strip("/")
        self.clock = ""  # the topic of simulated time, if there is one
        # `ros2 launch` dies of SIGTERM without ending its processes. A debugger's prefix wins.
        debugging = context.launch_configurations.get("launch-prefix")
        self._prefix = None if debugging else shlex.join(outlast.with_parent())

    def __getitem__(self, name: str) -> str:
        return self.values[name]

    def flag(self, name: str) -> bool:
        """An argument that is true or false."""
        return self[name].lower() == "true"

    def number(self, name: str, kind: type = float) -> Any:
        """An argument as a float or int. Raises InvalidInput if it is none."""
        try:
            return kind(self[name])
        except ValueError:
            raise InvalidInput(f"{name}:={self[name]} is not a valid {kind.__name__}.") from None

    def node(
        self,
        package: str,
        executable: str,
        *parameters: Mapping[str, Any] | str,
        remappings: Iterable[tuple[str, str]] = (),
        **options: Any,
    ) -> Node:
        """A node in our namespace and on our clock. Of two `parameters`, the later wins."""
        return Node(
            package=package,
            executable=executable,
            exec_name=executable,
            namespace=self.namespace,
            parameters=[{"use_sim_time": bool(self.clock)}, *parameters],
            remappings=[*remappings, ("/clock", self.clock)] if self.clock else list(remappings),
            output="screen",
            **{"prefix": self._prefix, **options},
        )

    def process(self, name: str, command: list[Any], **options: Any) -> ExecuteProcess:
        """A process that is no node."""
        return ExecuteProcess(cmd=command, name=name, **{"prefix": self._prefix, **options})

    def keep_apart(self, controllers: Iterable[str], grippers: Iterable[Gripper] = ()) -> None:
        """Make sure that goals for these stand-in controllers cannot reach a real robot."""
        reach = self["discovery_range"]
        if reach == "SUBNET":
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = reach
        elif reach != "LOCALHOST":
            raise InvalidInput(f"discovery_range:={reach} is neither LOCALHOST nor SUBNET.")
        elif removed := confine_to_this_computer(keep_middleware=True):
            get_logger("primos_ros").info(
                f"To stay on this computer, this run ignores {', '.join(removed)}. "
                "If another terminal cannot see it, unset them there."
            )
        refuse_other_robot(self.namespace, controllers, [each.action for each in grippers])

    def state_publisher(self, urdf: str) -> Node:
        """robot_state_publisher, from whose topic ros2_control reads the description."""
        name = "robot_state_publisher"
        return self.node(name, name, {"robot_description": urdf}, remappings=OWN_TRANSFORMS)

    def controller_manager(self, parameter_file: str) -> RegisterEventHandler:
        """ros2_control. List this before the executor."""
        return self.outlasting_node(
            "controller_manager",
            "ros2_control_node",
            parameter_file,
            remappings=[("~/robot_description", "robot_description")],  # where Humble's listens
            on_exit=must_run,
        )

    def outlasting_node(self, *arguments: Any, **options: Any) -> RegisterEventHandler:
        """A `node` that ends only after the executor, which brakes through it. List it first."""

        def is_executor(action: Any) -> bool:
            return isinstance(action, Node) and (
                (action.node_package, action.node_executable, action.expanded_node_namespace)
                == ("primos_ros", "executor", self.namespace)
            )

        def start(executor: Any, context: LaunchContext) -> Node:
            keeper = [sys.executable, "-m", outlast.__name__, str(executor.pid)]
            return self.node(
                *arguments,
                prefix=shlex.join([*outlast.with_parent(), *keeper]),
                sigterm_timeout=str(outlast.BRAKE_SECONDS + outlast.END_SECONDS),
                **options,
            )

        return RegisterEventHandler(OnProcessStart(target_action=is_executor, on_start=start))

    def spawners(self, control: Control, parameter_file: str) -> list[Node]:
        """Activate the broadcaster and trajectory controllers; load the teaching ones inactive."""
        groups = [[BROADCASTER, *(arm.controller for arm in control.arms.values())]]
        # Holders first: once the doctor sees a teaching controller, it expects its holder.
        groups += [[*control.inactive[::-1], "--inactive"]] if control.inactive else []
        needed = len(groups)  # the arms work without a gripper's controller
        groups += [[name] for name in control.grippers]
        options = ["--param-file", parameter_file]
        for wait in ("controller-manager", "switch", "service-call"):
            options += [f"--{wait}-timeout", SPAWN_SECONDS]
        return [
            Node(
                package="controller_manager",
                executable="spawner",
                exec_name="spawner",
                prefix=self._prefix,
                namespace=self.namespace,
                arguments=[*group, *options],
                output="screen",
                on_exit=must_succeed if index < needed else None,
            )
            for index, group in enumerate(groups)
        ]


def describe(
    arguments: Mapping[str, tuple[str, str]],
    build: Callable[[Launch], list[Any]],
    defaults: Mapping[str, str] | None = None,
) -> LaunchDescription:
    """Declare `arguments`, each (default, description), then run the actions that `build` gives."""
    declarations = [
        DeclareLaunchArgument(
            name,
            default_value=(defaults or {}).get(name, default),
            description=description,
            choices=["true", "false", "True", "False"] if default in ("true", "false") else None,
        )
        for name, (default, description) in arguments.items()
    ]
    actions = OpaqueFunction(function=lambda context: build(Launch(context, arguments)))
    return LaunchDescription([*declarations, actions])


def scratch_file(name: str, content: str | Mapping[str, Any]) -> str:
    """The path of a text or YAML file that lasts as long as the launch."""
    folder = tempfile.mkdtemp(prefix="primos_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, name)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), "utf-8")
    return str(path)


def must_run(event: Any, context: LaunchContext) -> None:
    """As `on_exit`: end the launch, with a failing status, if the process ends before it."""
    if not context.is_shutdown:
        raise NotReady(f"{event.process_name} ended with status {event.returncode}; see above.")


def must_succeed(event: Any, context: LaunchContext) -> None:
    """As `must_run`, for a process that is meant to end."""
    if event.returncode:
        must_run(event, context)
