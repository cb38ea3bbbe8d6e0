"""What our nodes share: parameters, services that always answer, diagnostics, a clean exit."""

import gc
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from primos_ros.demos.store.data_dir import Store, default_data_dir
from primos_ros.errors import InvalidInput, PrimosError
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.rclpy_private import await_or_execute
from primos_ros.nodes.common.status import status_of

Value = TypeVar("Value", bool, int, float, str)

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RESULT_SECONDS = 10  # rclpy's 900 s of kept action results make a busy server ten times slower


class PrimosNode(Node):
    """A single-threaded node. Subclasses override `tick`, `health` and `wind_down`."""

    tick_seconds = 0.02

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.exiting = False
        # A coroutine that waits for the arm must not hold up `stop`.
        self.concurrent = ReentrantCallbackGroup()
        # With use_sim_time, rclpy has subscribed to /clock by now, and to nothing else.
        self._clock_inboxes = [Inbox(subscription) for subscription in self.subscriptions]
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # keeps running when a simulator pauses
        self.create_timer(self.tick_seconds, self._tick, self.concurrent, steady)
        self.create_timer(1.0, self._publish_health, self.concurrent, steady)

    def tick(self) -> None:
        """Called every `tick_seconds` of wall time."""

    def health(self) -> tuple[bool, str]:
        """Whether the node can do its job, and a line about it for /diagnostics."""
        return True, "Ready."

    def wind_down(self) -> bool:
        """Called repeatedly after SIGINT or SIGTERM, until it returns True."""
        return True

    def now(self) -> float:
        """ROS time in seconds, simulated or not."""
        for inbox in self._clock_inboxes:
            for message in inbox.drain():
                inbox.subscription.callback(message)
        return float(self.get_clock().now().nanoseconds) * 1e-9

    def wake(self) -> None:
        """Have the executor resume coroutines now rather than at its next event."""
        if self.executor is not None:
            self.executor.wake()

    def parameter(
        self, name: str, default: Value, description: str, within: tuple[float, float] | None = None
    ) -> Value:
        """Declare a parameter that is fixed at start, and return its value."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        if within is not None:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(within[0]), to_value=float(within[1]))
            ]
        return type(default)(self.declare_parameter(name, default, descriptor).value)

    def names_parameter(self, name: str, description: str) -> list[str]:
        """Declare a list of strings that is empty by default, and return it."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        # ROS cannot tell an empty list's type, so [""] stands for it.
        return [word for word in self.declare_parameter(name, [""], descriptor).value if word]

    def store(self) -> Store:
        """Declare `data_dir`, and open it."""
        description = "The folder of data sets, models and logs."
        return Store(self.parameter("data_dir", str(default_data_dir()), description))

    def service(self, kind: Any, name: str, handler: Callable[[Any, Any], Any]) -> None:
        """Offer the private service `name`. The handler, which may be async, fills the response."""

        async def respond(request: Any, response: Any) -> Any:
            with self.answering(response):
                await await_or_execute(handler, request, response)
            return response

        self.create_service(kind, f"~/{name}", respond, callback_group=self.concurrent)

    @contextmanager
    def answering(self, response: Any) -> Iterator[None]:
        """Turn any error into `response.status`, so that the caller hears and the node lives."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, PrimosError):
                self.get_logger().error(traceback.format_exc())
            response.status = status_of(error)

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """Log any error and go on, since an arm may be moving."""
        try:
            yield
        except Exception:
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=1.0)

    def _tick(self) -> None:
        with self.surviving():
            self.now()
        self.tick()

    def _publish_health(self) -> None:
        healthy, message = self.health()
        level = DiagnosticStatus.OK if healthy else DiagnosticStatus.WARN
        name = self.get_fully_qualified_name()
        report = DiagnosticArray(status=[DiagnosticStatus(level=level, name=name, message=message)])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def run_node(make_node: Callable[[], PrimosNode]) -> int:
    """Spin a node until a signal arrives and it has wound down; return the exit status."""
    # rclpy's own handlers would close the context before an arm could be halted.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        try:
            node = make_node()
        except ParameterException as error:
            raise InvalidInput(str(error)) from error
        for number in SIGNALS:
            signal.signal(number, lambda *_: setattr(node, "exiting", True))
        gc.freeze()  # or a full collection would pause the node for some 60 ms
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not (node.exiting and node.wind_down()):
            with node.surviving():  # such as a reply to a client that has gone
                executor.spin_once()
        node.destroy_node()
    except PrimosError as error:
        print(f"Cannot run: {error}", file=sys.stderr)
        return 1
    finally:
        for number in SIGNALS:  # `ros2 launch` sends a second one, which must not spoil the exit
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
        gc.unfreeze()  # the middleware takes its leave only when the node is collected
    return 0
