"""The embedded simulator: a robot in MuJoCo behind the topics and actions of a real one."""

import math
import time
from collections.abc import Sequence

import numpy as np
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from primos_ros.arrays import Array
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.messages import floats, time_message
from primos_ros.nodes.common.waits import Waits
from primos_ros.nodes.simulator.arm import SimulatedArm
from primos_ros.nodes.simulator.gripper import SimulatedGrippers
from primos_ros.nodes.simulator.pouring import PouringTopics, changes_in
from primos_ros.sim.world import SCALE_LAG, SCALE_SECONDS, World
from primos_ros.srv import Reset

RESET_SECONDS = 0.8
# With speed 0, after a movement or a reset: quick, but slow enough for a listener to weigh.
SETTLING_SECONDS, SETTLING_SPEED = 3.0, 10.0
FAULTS = {
    "inactive_arms": "Arms whose controller is deactivated, to rehearse that fault.",
    "stalled_arms": "Arms that ignore their commands, to rehearse that fault.",
    "silent_arms": "Arms that publish no joint states, to rehearse that fault.",
    "frozen_arms": "Arms whose joint states repeat old values, to rehearse that fault.",
}
SCALING = "The controllers' speed scaling factor, as a teach pendant's slider sets it."
SAG = "How far each of the robot's joints stands from its command in rad, to rehearse a soft arm."


class Simulator(PrimosNode):
    """Steps the world and publishes /clock, `joint_states` and `scale`."""

    tick_seconds = 0.005

    def __init__(self) -> None:
        super().__init__("simulator")
        robot = Robot.load(
            self.parameter("robot", "darias", "lwr, darias, or a robot's YAML file.")
        )
        self._speed = self.parameter(
            "speed",
            1.0,
            "Multiple of real time. 0 is as fast as possible while an arm moves.",
            (0, 1000),
        )
        rate = self.parameter("state_rate", 100.0, "Joint states per simulated second.", (1, 1000))
        self._world = World(
            robot,
            seed=self.parameter("seed", 0, "Seeds the pearls' packing."),
            scale_lag=self.parameter(
                "scale_lag", SCALE_LAG, "How old the scale's readings are, in s.", (0, 10)
            ),
        )
        self._steps_per_state = max(1, round(1 / (rate * self._world.timestep)))
        if self.parameter(
            "viewer", False, "Show the scene in a window; this holds it to real time."
        ):
            from primos_ros.sim.viewing import Viewer

            self._viewer = Viewer(self._world)
        self._arms = {
            name: SimulatedArm(self, self._world, arm.controller, arm.joint_names)
            for name, arm in robot.arms.items()
        }
        self._grippers = SimulatedGrippers(self, self._world)
        self._positions = self._world.positions.copy()
        self._velocities = np.zeros_like(self._positions)
        self._silent: set[str] = set()
        self._frozen: dict[str, Array] = {}
        self.add_on_set_parameters_callback(self._set_faults)
        for name, description in FAULTS.items():
            self.declare_parameter(name, [""], ParameterDescriptor(description=description))
        slider = [FloatingPointRange(from_value=0.0, to_value=1.0)]
        self.declare_parameter(
            "speed_scaling",
            1.0,
            ParameterDescriptor(description=SCALING, floating_point_range=slider),
        )
        self.declare_parameter(
            "sag", [0.0] * len(self._positions), ParameterDescriptor(description=SAG)
        )

        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        self._state_publisher = self.create_publisher(JointState, "joint_states", 1000)
        self._pouring = PouringTopics(self)
        self._waits = Waits(self)
        self._due, self._wall = self._world.time, time.monotonic()
        self._hurry_until = self._weighed = -math.inf
        self.service(Reset, "reset", self._reset)

    def tick(self) -> None:
        began = time.monotonic()
        # Lost time is not made up: a starved simulator runs slower instead of in bursts.
        idle_speed = SETTLING_SPEED if self._world.time < self._hurry_until else 1.0
        allowed = (self._speed or idle_speed) * min(began - self._wall, 0.05)
        self._due, self._wall = min(self._due, self._world.time + allowed) + allowed, began
        while time.monotonic() - began < self.tick_seconds and self._behind():
            for _ in range(self._steps_per_state):
                self._step()
            self._publish()
        for arm in self._arms.values():
            arm.monitor()
        self._grippers.monitor()
        self._waits.notify()

    def _behind(self) -> bool:
        now = self._world.time
        if not self._speed and any(arm.moving for arm in self._arms.values()):
            self._due, self._hurry_until = now, now + SETTLING_SECONDS
            return True
        return now < self._due

    def _step(self) -> None:
        for arm in self._arms.values():
            self._positions[arm.columns], self._velocities[arm.columns] = arm.command()
        self._grippers.step()
        self._world.step(self._positions, self._velocities)

    def _publish(self) -> None:
        world = self._world
        stamp = time_message(world.time)
        self._clock_publisher.publish(Clock(clock=stamp))
        arms = [arm for name, arm in self._arms.items() if name not in self._silent]
        if arms:
            columns = np.concatenate([arm.columns for arm in arms])
            positions, velocities = world.positions.copy(), world.velocities.copy()
            for name, frozen in self._frozen.items():
                positions[self._arms[name].columns] = frozen
                velocities[self._arms[name].columns] = 0
            state = JointState(
                name=[name for arm in arms for name in arm.joint_names],
                position=floats(positions[columns]),
                velocity=floats(velocities[columns]),
            )
            state.header.stamp = stamp
            self._grippers.report(state)
            self._state_publisher.publish(state)
        if world.time - self._weighed >= SCALE_SECONDS - 1e-9:
            self._weighed = world.time
            self._pouring.publish(world.time, world.robot, world.scale_reading)

    def _set_faults(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        faults = {
            each.name: set(each.value or ()) - {""} for each in parameters if each.name in FAULTS
        }
        if unknown := set().union(*faults.values()) - set(self._arms):
            reason = f"There is no arm {min(unknown)!r}. Available: {', '.join(self._arms)}."
            return SetParametersResult(successful=False, reason=reason)
        values = {each.name: each.value for each in parameters}
        sag = np.array(values.get("sag", self._positions))
        if sag.shape != self._positions.shape or not np.isfinite(sag).all():
            reason = f"sag needs {len(self._positions)} numbers, one for each joint."
            return SetParametersResult(successful=False, reason=reason)
        self._silent = faults.get("silent_arms", self._silent)
        self._frozen = {
            name: self._frozen.get(name, self._world.positions[self._arms[name].columns])
            for name in faults.get("frozen_arms", self._frozen)
        }
        for name, arm in self._arms.items():
            arm.scaling = values.get("speed_scaling", arm.scaling)
            if "sag" in values:
                arm.sag = sag[arm.columns]
            if "inactive_arms" in faults:
                arm.active = name not in faults["inactive_arms"]
            if "stalled_arms" in faults:
                arm.stalled = name in faults["stalled_arms"]
        return SetParametersResult(successful=True)

    async def _reset(self, request: Reset.Request, response: Reset.Response) -> None:
        self._world.reset(**changes_in(request))
        self._weighed = -math.inf
        for arm in self._arms.values():
            arm.hold()
        self._grippers.hold()
        # Answer only once listeners have been sent the new pose and a steady empty bowl.
        ready = self._world.time + RESET_SECONDS
        self._hurry_until = self._world.time + SETTLING_SECONDS
        await self._waits.until(lambda: self._world.time >= ready, 30.0)
        response.status.message = "The arms are at home, the cup is full and the bowl is empty."


def main() -> int:
    """Run the node."""
    return run_node(Simulator)
