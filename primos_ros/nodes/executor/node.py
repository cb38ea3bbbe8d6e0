"""The executor node: α arrives by topic, service or action and becomes a checked movement."""

import time
from contextlib import closing

from primos_ros.errors import MotionFailed, NotReady, PrimosError
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.guard_process import GuardProcess
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.guard import Guard, stand_guard
from primos_ros.nodes.executor.hand_guiding import HandGuiding
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.requests import Requests
from primos_ros.nodes.executor.stopping import come_to_rest
from primos_ros.srv import Command, Describe, Teach

STOP_SECONDS = 180.0  # every wait on the way to a halt is shorter
REST_PATIENCE = 3.0  # for controllers to answer and arms to come to rest
GUIDED_PATIENCE = 0.5
FLUSH_SECONDS = 0.2  # for the last replies to leave before the process does
STOPPED = "Stopped. Clear the workspace, call resume, then park if the cup is tilted."
EXITING = "The executor is shutting down."


class Executor(PrimosNode):
    """Says who may move the arm, and when. `Requests` handles the movements themselves."""

    def __init__(self, guard: Guard) -> None:
        super().__init__("executor")
        self._robot_name = self.parameter("robot", "darias", "lwr, darias, or a robot's YAML file.")
        self._robot = Robot.load(self._robot_name)
        self._speed_scale = self.parameter(
            "speed_scale", 0.5, "The share of the rated joint speeds that may be used.", (0.01, 1)
        )
        measured_only = self.parameter(
            "require_measured_scene",
            True,
            "Stay stopped unless the robot's YAML gives a measured table, bowl and cup.",
        )
        self._scene_missing = measured_only and not self._robot.scene_measured
        for caveat in self._robot.caveats:
            self.get_logger().info(caveat)
        stopped = self.parameter("start_stopped", True, "Refuse movements until `resume`.")
        self._gate = Gate(stopped or self._scene_missing)
        self._hardware = Hardware(self, self._robot, guard, self._gate.fail)
        self._guiding = HandGuiding(self._hardware, self._gate)
        self._requests = Requests(self._hardware, self._gate, self._speed_scale, self._check)
        self._exit_due = 0.0
        self.service(Describe, "describe", self._describe)
        self.service(Command, "stop", self._stop)
        self.service(Command, "resume", self._resume)
        self.service(Command, "park", self._park)
        self.service(Teach, "teach", self._guiding.teach)

    def tick(self) -> None:
        # Whatever goes wrong here, the watch over a moving arm is woken.
        for step in (self._hardware.poll, self._guiding.trail, self._requests.poll):
            with self.surviving():
                step()
        self._hardware.waits.notify()

    def health(self) -> tuple[bool, str]:
        try:
            self._hardware.states.pose(self._hardware.watched_joints())
            self._hardware.require_ready(self._requests.planner().joint_names)
        except PrimosError as error:
            return False, str(error)
        gate = self._gate
        if gate.stopped:
            return False, "Teaching." if gate.teaching else "Stopped."
        return True, f"Busy with {gate.activity}." if gate.activity else "Ready."

    def wind_down(self) -> bool:
        self._gate.stop(EXITING)
        if self._gate.activity or not self._guiding.wind_down():
            return False
        self._exit_due = self._exit_due or time.monotonic() + FLUSH_SECONDS
        unsettled = any(each.unsettled for each in self._hardware.controllers.values())
        return time.monotonic() > self._exit_due + unsettled * REST_PATIENCE

    def _check(self) -> None:
        """Raise if the present activity has to end. A signal counts from the moment it arrives."""
        if self.exiting:
            self._gate.stop(EXITING)
        self._gate.check()

    def _describe(self, request: Describe.Request, response: Describe.Response) -> None:
        gate = self._gate
        response.robot, response.speed_scale = self._robot_name, self._speed_scale
        response.stopped, response.busy = gate.stopped, bool(gate.activity)
        response.teaching, response.can_teach = gate.teaching, self._guiding.configured
        response.status.message = self.health()[1]
        self._requests.describe(response)

    async def _stop(self, request: Command.Request, response: Command.Response) -> None:
        gate, hardware = self._gate, self._hardware
        controllers, again = list(hardware.controllers.values()), gate.is_stopping
        with gate.stopping(STOPPED):
            for controller in controllers:
                if not controller.running:  # our own movement brakes first
                    controller.action.end_goals(again=again)
            hardware.waits.notify()
            await hardware.waits.until(lambda: not gate.activity, STOP_SECONDS)
            patience = GUIDED_PATIENCE if gate.teaching else REST_PATIENCE
            try:
                await come_to_rest(
                    hardware, controllers, patience, override=not gate.teaching, again=again
                )
            except MotionFailed as doubt:
                guided = " It is being hand-guided." if gate.teaching else ""
                raise MotionFailed(f"{doubt}{guided} Movements are refused until resume.") from None
        response.status.message = "Stopped; the arm is at rest. Movements are refused until resume."

    async def _resume(self, request: Command.Request, response: Command.Response) -> None:
        if self._scene_missing:
            raise NotReady(
                f"The scene is not known. Measure yours. {' '.join(self._robot.caveats)}"
            )
        stops = self._gate.stops_answered
        await self._guiding.refresh()
        self._gate.resume(stops)
        response.status.message = "Ready. Nothing has moved."

    async def _park(self, request: Command.Request, response: Command.Response) -> None:
        with self._gate.hold("parking"):
            await self._requests.park()
        response.status.message = "Parked at the model's start."


def main() -> int:
    """Run the node."""
    with closing(GuardProcess(stand_guard)) as process:
        return run_node(lambda: Executor(Guard(process)))
