"""A blocking client for agents and the command line. Every call has a deadline."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import rclpy
from numpy.typing import ArrayLike
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import parameter_value_to_python
from rclpy.signals import SignalHandlerOptions

from primos_ros import srv
from primos_ros.action import Run
from primos_ros.errors import NotReady
from primos_ros.execution import Rollout
from primos_ros.msg import Status
from primos_ros.nodes.common.movement_messages import request_fields, rollout_of
from primos_ros.nodes.common.service_calls import ServiceCall
from primos_ros.nodes.common.status import raise_for
from primos_ros.tasks import Request

SERVICES = {
    "recorder/start": "StartRecording",
    "recorder/stop": "StopRecording",
    "recorder/list": "ListDemonstrations",
    "recorder/relabel": "Relabel",
    "fitter/fit": "Fit",
    "fitter/encode": "Encode",
    "fitter/decode": "Decode",
    "executor/execute": "Execute",
    "executor/plan": "Plan",
    "executor/load_model": "LoadModel",
    "executor/describe": "Describe",
    "executor/stop": "Command",
    "executor/resume": "Command",
    "executor/park": "Command",
    "executor/report": "Report",
    "executor/set_scene": "SetScene",
    "executor/recall": "Recall",
    "executor/save_movement": "SaveMovement",
    "executor/teach": "Teach",
    "simulator/reset": "Reset",
}
MOVING = ("executor/execute", "executor/park")
BRAKE_SECONDS = 10.0
# A request to a node that was just restarted can be lost. These do no harm if they arrive twice.
REPEATED = ("executor/stop", "executor/describe")
REPEAT_SECONDS = 1.0


class Client:
    """Calls the nodes in `namespace`, from a ROS context of its own. Use it from one thread.

    Args:
        patience: Seconds to wait for a node to appear, or to speak during a movement.

    Attributes:
        node: For subscriptions of your own; they are served during every call and `wait`.
        model_id: Sent with each movement, so that a swapped model is refused. It is set by
            `load_model`, or by the first movement; set it yourself to insist on a model.
    """

    def __init__(
        self, namespace: str = "", *, domain_id: int | None = None, patience: float = 10.0
    ) -> None:
        self._context, self._patience = Context(), patience
        rclpy.init(
            args=[],
            context=self._context,
            domain_id=domain_id,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            f"primos_client_{os.urandom(4).hex()}",
            context=self._context,
            namespace=namespace,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients: dict[str, Any] = {}
        self._runs: ActionClient | None = None
        self.model_id = ""

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave the ROS graph."""
        if self._context.ok():
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        """Serve callbacks until `condition` holds; False after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=0.02)
        return True

    def offers(self, service: str, timeout: float) -> bool:
        """Whether one of SERVICES appears within `timeout` seconds."""
        return self.wait(self._client(service).service_is_ready, timeout)

    def send(self, service: str, **fields: Any) -> Any:
        """Send a request to one of SERVICES and return its future, for `wait`."""
        call = self._call(service, math.inf, fields)
        self.wait(call.sent, math.inf)
        if call.future is None:
            raise self._absent(service)
        return call.future

    def call(
        self, service: str, *, check: bool = True, timeout: float = 120.0, **fields: Any
    ) -> Any:
        """Call one of SERVICES, such as `call("fitter/fit", dataset="pours")`.

        If a call that moves the arm is interrupted or times out, the executor is stopped.

        Raises:
            NotReady: The node is absent or does not answer in time.
            PrimosError: With `check`, the kind that the response's status stands for.
        """
        call = self._call(service, timeout, fields)
        try:
            call = self._finished(call, service)
        finally:
            if service in MOVING and call.future is not None and call.response is None:
                self._brake()  # a service cannot be canceled
        if call.future is None:
            raise self._absent(service)
        if call.response is None:
            raise NotReady(f"{service} did not answer in {timeout:g} s. Is its node alive?")
        if check:
            raise_for(call.response.status)
        return call.response

    def ask(self, kind: Any, service: str, timeout: float, **fields: Any) -> Any:
        """The response of any other service, or None if it is absent or silent."""
        caller = self.node.create_client(kind, service)
        try:
            call = ServiceCall(caller, kind.Request(**fields), timeout, timeout)
            self.wait(call.over, math.inf)
            return call.response
        finally:
            self.node.destroy_client(caller)

    def parameters_of(self, node: str, names: Sequence[str], timeout: float) -> dict[str, Any]:
        """Another node's parameters; none if it is silent or lacks one of them."""
        response = self.ask(GetParameters, f"{node}/get_parameters", timeout, names=list(names))
        values = [] if response is None else map(parameter_value_to_python, response.values)
        return dict(zip(names, values, strict=False))

    def load_model(self, name: str) -> str:
        """Have the executor use a model from its data_dir; returns the model's id."""
        self.model_id = str(self.call("executor/load_model", model=name).model_id)
        return self.model_id

    def plan(self, alpha: ArrayLike = (), *, check: bool = True, **options: Any) -> Any:
        """As `execute`, without moving. The response has the waypoints too."""
        return self.call("executor/plan", check=check, **self._request(alpha, **options))

    def execute(
        self,
        alpha: ArrayLike = (),
        *,
        check: bool = True,
        on_progress: Callable[[str, float], None] | None = None,
        **options: Any,
    ) -> Any:
        """Perform a movement and return its `status` and `rollout`. Ctrl-C cancels it.

        Args:
            on_progress: Called with the stage and the share that is done.
            options: The other fields of a `Request`, such as `target={"grams": 50}`.
        """
        goal = Run.Goal(**self._request(alpha, **options))
        self._runs = self._runs or ActionClient(self.node, Run, "executor/run")
        if not self.wait(self._runs.server_is_ready, self._patience):
            raise self._absent("executor/run")
        heard = time.monotonic()

        def on_feedback(message: Any) -> None:
            nonlocal heard
            heard = time.monotonic()
            if on_progress is not None:
                on_progress(message.feedback.stage, message.feedback.progress)

        def answer(future: Any) -> Any:
            self.wait(lambda: future.done() or time.monotonic() - heard > self._patience, math.inf)
            if not future.done():
                raise NotReady("The executor fell silent. The arm may still move: check it.")
            return future.result()

        acceptance = self._runs.send_goal_async(goal, on_feedback)
        try:
            result = answer(answer(acceptance).get_result_async()).result
        except BaseException:
            on_progress = None
            if not (self.wait(acceptance.done, 1.0) and self._cancel(acceptance.result())):
                self._brake()
            raise
        if check:
            raise_for(result.status)
        return result

    def perform(self, request: Request, *, dry_run: bool = False) -> Rollout:
        """As `execute` or `plan`, in the core's types. A refusal is inside the rollout."""
        return rollout_of((self.plan if dry_run else self.execute)(**vars(request), check=False))

    def _cancel(self, goal: Any) -> bool:
        goal.cancel_goal_async()
        return self.wait(goal.get_result_async().done, 5.0)

    def _brake(self) -> None:
        """Stop the executor, because nobody waits for its movement any longer."""
        client = self._client("executor/stop")
        call = ServiceCall(client, client.srv_type.Request(), 2.0, BRAKE_SECONDS)
        self._finished(call, "executor/stop")

    def _finished(self, call: ServiceCall, service: str) -> ServiceCall:
        """`call` once it is over, or a repetition of it that was answered first."""
        calls, pause = [call], REPEAT_SECONDS if service in REPEATED else math.inf
        while not self.wait(lambda: any(each.over() for each in calls), pause):
            if call.future is not None:
                calls.append(self._call(service, math.inf, {}))
        call = next((each for each in calls if each.response is not None), call)
        if call.response is not None and call.response.status.code == Status.OK:
            self.wait(calls[-1].over, BRAKE_SECONDS)  # until then, `resume` would be refused
        return call

    def _request(self, alpha: ArrayLike, **options: Any) -> dict[str, Any]:
        self.model_id = (
            self.model_id or self.call("executor/describe", timeout=self._patience).model_id
        )
        given = {name: value for name, value in options.items() if value is not None}
        request = Request(alpha, **given)
        return request_fields(request) | {"model_id": request.model_id or self.model_id}

    def _call(self, service: str, timeout: float, fields: Mapping[str, Any]) -> ServiceCall:
        client = self._client(service)
        return ServiceCall(client, client.srv_type.Request(**fields), self._patience, timeout)

    def _client(self, service: str) -> Any:
        if service not in self._clients:
            kind = getattr(srv, SERVICES[service])
            self._clients[service] = self.node.create_client(kind, service)
        return self._clients[service]

    def _absent(self, name: str) -> NotReady:
        return NotReady(
            f"Nothing offers {self.node.resolve_topic_name(name)}. Launch the nodes, and check "
            "the namespace and ROS_DOMAIN_ID."
        )
