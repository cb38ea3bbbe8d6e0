"""The executor's services, action and topics for movements: messages in, rollouts out."""

import time
import traceback
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import MarkerArray

from primos_ros.action import Run
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.errors import Busy, Canceled, InvalidInput, NotReady, PrimosError
from primos_ros.execution import Performer, Rollout
from primos_ros.motion import Planner
from primos_ros.msg import Alpha, Result, Status
from primos_ros.nodes.common.base import RESULT_SECONDS
from primos_ros.nodes.common.messages import (
    floats,
    outcomes_by_name,
    trajectory_message,
)
from primos_ros.nodes.common.model_requests import joint_map_of, load_model
from primos_ros.nodes.common.movement_messages import request_of, rollout_message
from primos_ros.nodes.common.status import status_of
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.preview import preview
from primos_ros.nodes.executor.rig import HardwareRig
from primos_ros.nodes.executor.sensors import configured_task
from primos_ros.srv import Describe, Execute, LoadModel, Plan, Report
from primos_ros.tasks import Request

FEEDBACK_SECONDS = 0.1


class Requests:
    """Holds the model, and hands each request to the Performer, behind the gate.

    Args:
        check: Raises once the present activity has to end.
    """

    def __init__(
        self, hardware: Hardware, gate: Gate, speed_scale: float, check: Callable[[], None]
    ) -> None:
        node = self._node = hardware.node
        self._hardware, self._gate, self._node_check = hardware, gate, check
        self._store, self._speed_scale = node.store(), speed_scale
        self._joint_map = joint_map_of(
            node.names_parameter(
                "joint_map", "Entries model_joint:robot_joint, where names differ."
            )
        )
        task, topics = configured_task(node, hardware.robot)
        self._log = RolloutLog(self._store.log_dir / "rollouts.jsonl")
        self._rig = HardwareRig(hardware, topics, self._check)
        self._performer = Performer(task, self._rig, self._log)
        self._planner: Planner | None = None
        self._model_name = node.parameter("model", "", "The model in data_dir to load at start.")
        if self._model_name:
            self._use_model(self._model_name)
        self._goal: Any = None  # the action goal being performed
        self._feedback_due = 0.0

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._previews = node.create_publisher(MarkerArray, "~/preview", latched)
        self._results = node.create_publisher(Result, "~/result", 100)
        node.service(Execute, "execute", self._execute)
        node.service(Plan, "plan", self._plan)
        node.service(LoadModel, "load_model", self._load_model)
        node.service(Report, "report", self._report)
        ActionServer(
            node,
            Run,
            "~/run",
            self._run,
            callback_group=node.concurrent,
            cancel_callback=lambda goal: CancelResponse.ACCEPT,
            result_timeout=RESULT_SECONDS,
        )
        # Volatile, as by default, so that a latched α from before our start never arrives.
        node.create_subscription(
            Alpha, "~/alpha", self._on_alpha, 10, callback_group=node.concurrent
        )

    def poll(self) -> None:
        """Take in the sensors' readings, and tell an action's client how far it is."""
        self._rig.poll()
        if self._goal is not None and time.monotonic() >= self._feedback_due:
            self._feedback_due = time.monotonic() + FEEDBACK_SECONDS
            stage, progress = self._progress()
            self._goal.publish_feedback(Run.Feedback(stage=stage, progress=progress))

    def planner(self) -> Planner:
        """That of the loaded model. Raises NotReady without one."""
        if self._planner is None:
            names = ", ".join(self._store.model_names()) or "none yet"
            raise NotReady(f"No model is loaded. Call load_model (available: {names}).")
        return self._planner

    async def park(self) -> None:
        """Go to the model's start. The caller holds the gate."""
        self._check()
        await self._performer.park(self.planner())

    def describe(self, response: Describe.Response) -> None:
        """Fill in the scene and the model."""
        if (bowl := self._hardware.robot.scene.bowl) is not None:
            response.bowl_position = floats(bowl.position)
        if self._planner is not None:
            model = self._planner.model
            response.model, response.model_id = self._model_name, model.id
            response.joint_names = list(self._planner.joint_names)
            response.alpha_lower, response.alpha_upper = map(floats, self._planner.alpha_bounds)
            response.outcome_names = list(model.outcomes)

    def _check(self) -> None:
        if self._goal is not None and self._goal.is_cancel_requested:
            self._gate.interrupt(
                Canceled("Canceled; the arm is at rest. Call park if the cup is tilted.")
            )
        self._node_check()

    def _progress(self) -> tuple[str, float]:
        """The present request's stage, and the share of its trajectory that is done."""
        motion, plan = self._rig.motion, self._performer.present_plan
        if motion is None or plan is None:
            return "tare", 0.0
        share = min(motion.elapsed / float(plan.trajectory.times[-1]), 1.0)
        if motion.halting:
            return "brake", share
        if motion.arrived:
            return "weigh", 1.0
        approaching = motion.elapsed < plan.approach_duration and not self._rig.track.paths
        return "approach" if approaching else "movement", share

    def _use_model(self, name: str) -> Planner:
        planner = self._performer.task.planner(
            self._hardware.robot,
            load_model(self._store, name),
            joint_map=self._joint_map,
            speed_scale=self._speed_scale,
        )
        self._hardware.controllers_for(planner.joint_names)
        self._planner, self._model_name = planner, name
        return planner

    async def _execute(self, message: Any, response: Any, goal: Any = None) -> None:
        """Every way of asking for a movement ends up here."""
        request = Request(message.alpha, offset=message.offset)  # logged if the rest is unreadable
        try:
            with self._gate.hold("a movement"):
                self._goal = goal
                try:
                    request = request_of(message)
                    self._check()
                    rollout = await self._performer.execute(self.planner(), request)
                finally:
                    self._goal = None
        except Exception as error:
            rollout = Rollout().fail(error)
            if not isinstance(error, Busy):
                self._performer.record(request, rollout)
        response.status, response.rollout = self._status(rollout), rollout_message(rollout)
        self._results.publish(Result(status=response.status, rollout=response.rollout))
        self._hardware.waits.notify()

    def _status(self, rollout: Rollout) -> Status:
        error = rollout.error
        if error is None or isinstance(error, PrimosError):
            return Status(
                code=status_of(error).code if error else Status.OK, message=rollout.message
            )
        self._node.get_logger().error("".join(traceback.format_exception(error)))
        return status_of(error)

    async def _on_alpha(self, message: Alpha) -> None:
        result = Result()
        await self._execute(message, result)
        if result.status.code != Status.OK:  # a publisher may not be listening to `result`
            self._node.get_logger().warning(result.status.message, throttle_duration_sec=1.0)

    async def _run(self, goal: Any) -> Run.Result:
        result = Run.Result()
        await self._execute(goal.request, result, goal)
        if result.status.code == Status.OK:
            goal.succeed()
        elif result.status.code == Status.CANCELED:
            goal.canceled()
        else:
            goal.abort()
        return result

    async def _plan(self, request: Plan.Request, response: Plan.Response) -> None:
        # Planning blocks this thread, which a moving arm needs for `stop`.
        with self._gate.hold("planning"):
            planner = self.planner()
            rollout, plan = await self._performer.plan(planner, request_of(request))
        response.rollout, response.status.message = rollout_message(rollout), rollout.message
        response.trajectory = trajectory_message(plan.trajectory)
        self._previews.publish(preview(planner.robot, plan, self._rig.pose))

    def _load_model(self, request: LoadModel.Request, response: LoadModel.Response) -> None:
        response.model_id = self._use_model(request.model).model.id
        response.status.message = "Loaded. A movement under way keeps its own model."

    def _report(self, request: Report.Request, response: Report.Response) -> None:
        if not request.outcomes:
            raise InvalidInput("Give at least one outcome.")
        self._log.report(request.rollout_id, outcomes_by_name(request.outcomes))
        response.status.message = "Logged."
