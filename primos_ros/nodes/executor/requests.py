"""The executor's services, action and topics for movements: messages in, rollouts out."""

import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import MarkerArray

from primos_ros.action import Run
from primos_ros.errors import (
    Busy,
    Canceled,
    MotionFailed,
    NotReady,
    PrimosError,
    StorageError,
)
from primos_ros.execution import Performer, Rollout
from primos_ros.execution.records import record_of
from primos_ros.motion import Planner
from primos_ros.motion.robot.scene import Scene
from primos_ros.msg import Alpha, Result, Status
from primos_ros.nodes.common.base import RESULT_SECONDS
from primos_ros.nodes.common.messages import (
    outcome_messages,
    trajectory_message,
)
from primos_ros.nodes.common.movement_messages import request_of, rollout_message
from primos_ros.nodes.common.status import status_of
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.live_scene import LiveScene
from primos_ros.nodes.executor.loaded_model import LoadedModel
from primos_ros.nodes.executor.preview import preview
from primos_ros.nodes.executor.rig import HardwareRig
from primos_ros.nodes.executor.sensors import configured_task
from primos_ros.srv import Describe, Execute, Plan
from primos_ros.tasks import Request

FEEDBACK_SECONDS = 0.1
BOWL_GRACE = 1.0  # wall seconds for a bowl that was just put down to be seen at rest


class Requests:
    """Hands each request to the loaded model's Performer, behind the gate.

    Args:
        check: Raises once the present activity has to end.
    """

    def __init__(
        self, hardware: Hardware, gate: Gate, speed_scale: float, check: Callable[[], None]
    ) -> None:
        node = self._node = hardware.node
        self._hardware, self._gate, self._node_check = hardware, gate, check
        self._scene = LiveScene(node, hardware.robot)
        self._planned: Scene | None = None  # the scene that the present movement relies on
        self._task, topics = configured_task(node, hardware.robot)
        self._rig = HardwareRig(hardware, topics, self._check)
        self._model = LoadedModel(hardware, gate, self._task, self._rig, speed_scale)
        self._goal: Any = None  # the action goal being performed
        self._feedback_due, self._shown = 0.0, 0

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._previews = node.create_publisher(MarkerArray, "~/preview", latched)
        self._results = node.create_publisher(Result, "~/result", 100)
        node.service(Execute, "execute", self._execute)
        node.service(Plan, "plan", self._plan)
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
        self._scene.poll()
        if self._goal is not None and time.monotonic() >= self._feedback_due:
            self._feedback_due = time.monotonic() + FEEDBACK_SECONDS
            stage, progress = self._progress()
            self._goal.publish_feedback(Run.Feedback(stage=stage, progress=progress))

    def planner(self) -> Planner:
        """That of the loaded model. Raises NotReady without one, or while the bowl is lost."""
        planner = self._model.get()[1]
        self._scene.current()
        return planner

    async def park(self) -> None:
        """Go to the model's start. The caller holds the gate."""
        self._planned = self._rig.motion = None
        self._check()
        # A tilted cup may well hide the bowl from a camera.
        performer, planner = self._in_scene(self._scene.last_known())
        await performer.park(planner)

    def describe(self, response: Describe.Response) -> None:
        """Fill in the scene and the model."""
        self._scene.describe(response)
        robot = replace(self._hardware.robot, scene=self._scene.scene)
        response.context = outcome_messages(self._task.context(robot))
        self._model.describe(response)

    def _in_scene(self, scene: Scene) -> tuple[Performer, Planner]:
        self._planned = scene
        return self._model.get(scene)

    async def _in_present_scene(self) -> tuple[Performer, Planner]:
        return self._in_scene(await self._hardware.when_passing(self._scene.current, BOWL_GRACE))

    def _check(self) -> None:
        if self._goal is not None and self._goal.is_cancel_requested:
            self._gate.interrupt(
                Canceled("Canceled; the arm is at rest. Call park if the cup is tilted.")
            )
        self._node_check()
        moved = self._rig.motion is not None
        if self._planned is None or (moved and self._rig.track.ended):
            return
        if change := self._scene.change_since(self._planned):
            if not moved:
                raise NotReady(f"Nothing has moved: {change} during planning. Ask again.")
            self._hardware.failed()
            raise MotionFailed(f"Halted: {change} since the plan was checked.")

    def _progress(self) -> tuple[str, float]:
        """The present request's stage, and the share of its trajectory that is done."""
        motion, plan = self._rig.motion, self._rig.track.plan
        if motion is None or plan is None:
            return "tare", 0.0
        share = min(motion.elapsed / float(plan.trajectory.times[-1]), 1.0)
        if motion.halting:
            return "brake", share
        if self._rig.track.ended:
            return "weigh", 1.0
        approaching = motion.elapsed < plan.approach_duration and not self._rig.track.paths
        return "approach" if approaching else "movement", share

    async def _execute(self, message: Any, response: Any, goal: Any = None) -> None:
        """Every way of asking for a movement ends up here."""
        request = Request(message.alpha, offset=message.offset)  # logged if the rest is unreadable
        try:
            with self._gate.hold("a movement"):
                self._goal, self._planned, self._rig.motion = goal, None, None
                try:
                    request = request_of(message)
                    self._check()
                    performer, planner = await self._in_present_scene()
                    self._model.select(request.task_file)
                    rollout = await performer.execute(planner, request)
                finally:
                    self._goal = None
        except Exception as error:
            rollout = Rollout(model_id=self._model.id).fail(error)
            if not isinstance(error, Busy):
                with suppress(StorageError):
                    self._model.log.add(record_of(request, rollout))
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
            performer, planner = await self._in_present_scene()
            self._model.select(request.task_file)
            rollout, plan = await performer.plan(planner, request_of(request))
        response.rollout, response.status.message = rollout_message(rollout), rollout.message
        response.trajectory = trajectory_message(plan.trajectory)
        self._previews.publish(preview(planner.robot, plan, self._rig.pose, self._shown))
        self._shown = max(self._shown, len(planner.robot.scene.obstacles))
