"""The executor node: α arrives by topic, service or action and becomes a checked movement."""

import time

from primos_ros.errors import NotReady, PrimosError
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.hand_guiding import HandGuiding
from primos_ros.nodes.executor.hardware import Hardware
from primos_ros.nodes.executor.requests import Requests
from primos_ros.srv import Command, Describe, Teach

STOP_SECONDS = 180.0  # every wait on the way to a halt is shorter
FLUSH_SECONDS = 0.2  # for the last replies to leave before the process does
EXITING = "The executor is shutting down."


class Executor(PrimosNode):
    """Says who may move the arm, and when. `Requests` handles the movements themselves."""

    def __init__(self) -> None:
        super().__init__("executor")
        self._robot_name = self.parameter("robot", "darias", "lwr, darias, or a robot's YAML file.")
        self._robot = Robot.load(self._robot_name)
        self._speed_scale = self.parameter(
            "speed_scale", 1.0, "The share of the rated joint speeds that may be used.", (0.01, 1)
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
        self._requests = Requests(self._hardware, self._gate, self._speed_scale, self._check)
        self._exit_due = 0.0
        self.service(Describe, "describe", self._describe)
        self.service(Command, "stop", self._stop)
        self.service(Command, "resume", self._resume)
        self.service(Command, "park", self._park)
        self.service(Teach, "teach", self._teach)

    def tick(self) -> None:
        self._hardware.poll()
        self._guiding.trail()
        self._requests.poll()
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
        if self._gate.activity:
            return False
        self._exit_due = self._exit_due or time.monotonic() + FLUSH_SECONDS
        return time.monotonic() > self._exit_due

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
            await self._requests.park()
        response.status.message = "Parked at the model's start."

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
