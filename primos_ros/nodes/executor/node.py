"""The executor node: α arrives by topic, service or action and becomes a checked movement."""

import time
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import MarkerArray

from primos_ros.action import Run
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.errors import Canceled, InvalidInput, NotReady, PrimosError
from primos_ros.motion import Planner, Robot
from primos_ros.msg import Alpha, Result, Status
from primos_ros.nodes.common.base import RESULT_SECONDS, PrimosNode, run_node
from primos_ros.nodes.common.messages import floats, outcomes_by_name, trajectory_message
from primos_ros.nodes.common.model_requests import joint_map_of, load_model
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.hand_guiding import HandGuiding
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.performer import Performer
from primos_ros.nodes.executor.preview import preview
from primos_ros.srv import Command, Describe, Execute, LoadModel, Plan, Report, Teach

FEEDBACK_SECONDS = 0.1
STOP_SECONDS = 180.0  # every wait on the way to a halt is shorter
FLUSH_SECONDS = 0.2  # for the last replies to leave before the process does
EXITING = "The executor is shutting down."


class Executor(PrimosNode):
    """Translates requests for the Performer, behind the Gate."""

    def __init__(self) -> None:
        super().__init__("executor")
        self._store = self.store()
        self._robot_name = self.parameter("robot", "darias", "lwr, darias, or a robot's YAML file.")
        self._robot = Robot.load(self._robot_name)
        self._speed_scale = self.parameter(
            "speed_scale", 1.0, "The share of the rated joint speeds that may be used.", (0.01, 1)
        )
        self._joint_map = joint_map_of(
            self.names_parameter(
                "joint_map", "Entries model_joint:robot_joint, where names differ."
            )
        )
        measured_only = self.parameter(
            "require_measured_scene",
            False,
            "Stay stopped unless the robot's YAML gives a measured table, bowl and cup.",
        )
        self._scene_missing = measured_only and not self._robot.scene_measured
        for caveat in self._robot.caveats:
            self.get_logger().info(caveat)
        stopped = self.parameter("start_stopped", False, "Refuse movements until `resume`.")
        self._gate = Gate(stopped or self._scene_missing)
        self._hardware = Hardware(self, self._robot)
        self._guiding = HandGuiding(self._hardware)
        self._log = RolloutLog(self._store.log_dir / "rollouts.jsonl")
        self._performer = Performer(self._hardware, self._log)
        self._planner: Planner | None = None
        self._model_name = self.parameter("model", "", "The model in data_dir to load at start.")
        if self._model_name:
            self._use_model(self._model_name)
        self._goal: Any = None  # the action goal being performed
        self._feedback_due = self._exit_due = 0.0

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._previews = self.create_publisher(MarkerArray, "~/preview", latched)
        self._results = self.create_publisher(Result, "~/result", 100)
        self.service(Execute, "execute", self._execute)
        self.service(Plan, "plan", self._plan)
        self.service(LoadModel, "load_model", self._load_model)
        self.service(Describe, "describe", self._describe)
        self.service(Command, "stop", self._stop)
        self.service(Command, "resume", self._resume)
        self.service(Command, "park", self._park)
        self.service(Report, "report", self._report)
        self.service(Teach, "teach", self._teach)
        ActionServer(
            self,
            Run,
            "~/run",
            self._run,
            callback_group=self.concurrent,
            cancel_callback=lambda goal: CancelResponse.ACCEPT,
            result_timeout=RESULT_SECONDS,
        )
        # Volatile, as by default, so that a latched α from before our start never arrives.
        self.create_subscription(
            Alpha, "~/alpha", self._on_alpha, 10, callback_group=self.concurrent
        )

    def tick(self) -> None:
        self._hardware.poll()
        self._guiding.trail()
        self._performer.weighing.poll()
        self._hardware.waits.notify()
        if self._goal is not None and time.monotonic() >= self._feedback_due:
            self._feedback_due = time.monotonic() + FEEDBACK_SECONDS
            stage, progress = self._performer.progress()
            self._goal.publish_feedback(Run.Feedback(stage=stage, progress=progress))

    def health(self) -> tuple[bool, str]:
        try:
            self._hardware.states.pose(self._hardware.watched_joints())
            self._hardware.require_ready(self._loaded().joint_names)
        except PrimosError as error:
            return False, str(error)
        gate = self._gate
        if gate.stopped:
            return False, "Teaching." if gate.teaching else "Stopped."
        return True, f"Busy with {gate.activity}." if gate.activity else "Ready."

    def wind_down(self) -> bool:
        self._gate.stop(EXITING)
        if self._gate.activity:
            return False
        self._exit_due = self._exit_due or time.monotonic() + FLUSH_SECONDS
        return time.monotonic() > self._exit_due

    def _check(self) -> None:
        """Raise if the present activity has to end. A signal counts from the moment it arrives."""
        if self.exiting:
            self._gate.stop(EXITING)
        if self._goal is not None and self._goal.is_cancel_requested:
            self._gate.interrupt(
                Canceled("Canceled; the arm is at rest. Call park if the cup is tilted.")
            )
        self._gate.check()

    def _loaded(self) -> Planner:
        if self._planner is None:
            names = ", ".join(self._store.model_names()) or "none yet"
            raise NotReady(f"No model is loaded. Call load_model (available: {names}).")
        return self._planner

    def _use_model(self, name: str) -> Planner:
        model = load_model(self._store, name)
        planner = Planner(
            self._robot, model, joint_map=self._joint_map, speed_scale=self._speed_scale
        )
        self._hardware.controllers_for(planner.joint_names)
        self._planner, self._model_name = planner, name
        return planner

    async def _execute(self, request: Any, response: Any, goal: Any = None) -> None:
        """Every way of asking for a movement ends up here."""
        with self.answering(response), self._gate.hold("a movement"):
            self._goal = goal
            try:
                self._check()
                planner = self._loaded()
                response.rollout.model_id = planner.model.id
                await self._performer.execute(planner, request, response, self._check)
            finally:
                self._goal = None
        if response.status.code != Status.BUSY:
            self._performer.record(request, response)
        self._results.publish(Result(status=response.status, rollout=response.rollout))
        self._hardware.waits.notify()

    async def _on_alpha(self, message: Alpha) -> None:
        result = Result()
        await self._execute(message, result)
        if result.status.code != Status.OK:  # a publisher may not be listening to `result`
            self.get_logger().warning(result.status.message, throttle_duration_sec=1.0)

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
            plan, pose = await self._performer.plan(self._loaded(), request, response)
        response.trajectory = trajectory_message(plan.trajectory)
        response.status.message = f"Feasible. {response.status.message}".strip()
        self._previews.publish(preview(self._robot, plan, pose))

    def _load_model(self, request: LoadModel.Request, response: LoadModel.Response) -> None:
        response.model_id = self._use_model(request.model).model.id
        response.status.message = "Loaded. A movement under way keeps its own model."

    def _describe(self, request: Describe.Request, response: Describe.Response) -> None:
        gate, bowl = self._gate, self._robot.scene.bowl
        response.robot, response.speed_scale = self._robot_name, self._speed_scale
        response.stopped, response.busy = gate.stopped, bool(gate.activity)
        response.teaching, response.can_teach = gate.teaching, self._guiding.configured
        response.status.message = self.health()[1]
        if bowl is not None:
            response.bowl_position = floats(bowl.position)
        if self._planner is not None:
            model = self._planner.model
            response.model, response.model_id = self._model_name, model.id
            response.joint_names = list(self._planner.joint_names)
            response.alpha_lower, response.alpha_upper = map(floats, self._planner.alpha_bounds)
            response.outcome_names = list(model.outcomes)

    async def _stop(self, request: Command.Request, response: Command.Response) -> None:
        self._gate.stop(
            "Stopped. Clear the workspace, call resume, then park if the cup is tilted."
        )
        self._hardware.waits.notify()
        await self._hardware.waits.until(lambda: not self._gate.activity, STOP_SECONDS)
        response.status.message = "Stopped; movements are refused until resume."

    def _resume(self, request: Command.Request, response: Command.Response) -> None:
        if self._scene_missing:
            raise NotReady(
                f"The scene is not known. Measure yours. {' '.join(self._robot.caveats)}"
            )
        self._gate.resume()
        response.status.message = "Ready. Nothing has moved."

    async def _park(self, request: Command.Request, response: Command.Response) -> None:
        with self._gate.hold("parking"):
            self._check()
            await self._performer.park(self._loaded(), self._check)
        response.status.message = "Parked at the model's start."

    def _report(self, request: Report.Request, response: Report.Response) -> None:
        if not request.outcomes:
            raise InvalidInput("Give at least one outcome.")
        self._log.report(request.rollout_id, outcomes_by_name(request.outcomes))
        response.status.message = "Logged."

    async def _teach(self, request: Teach.Request, response: Teach.Response) -> None:
        with self._gate.hold("switching controllers"):
            await self._guiding.require_safe_return()
            await self._hardware.when_passing(self._hardware.resting_pose)
            # A switch that fails leaves the mode unknown, so it counts as teaching.
            self._gate.stopped = self._gate.teaching = True
            await self._guiding.switch(request.enable)
            self._gate.teaching = request.enable
        response.status.message = (
            "The arm is free: hold it."
            if request.enable
            else "The arm is stiff. Step back, then resume."
        )


def main() -> int:
    """Run the node."""
    return run_node(Executor)
