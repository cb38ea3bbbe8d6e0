"""Gazebo's scale, bowl and reset, under the names that the embedded simulator gives them.

The joints do not pass through here: gz_ros2_control serves them.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from geometry_msgs.msg import PoseArray

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput, MotionFailed, NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.bringup import gazebo_models as models
from primos_ros.nodes.bringup.elements import as_text
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.inbox import Inbox
from primos_ros.nodes.common.waits import Waits
from primos_ros.nodes.executor.arm_controller import ArmController, Tolerances
from primos_ros.nodes.executor.gate import Gate
from primos_ros.nodes.executor.joint_states import JointStates
from primos_ros.nodes.gazebo.commands import GazeboCommands
from primos_ros.nodes.simulator.pouring import PouringTopics, changes_in
from primos_ros.sim import props
from primos_ros.srv import Reset

SETTLING_SECONDS = 0.3  # for the pearls
STEADY_SECONDS = 0.7  # for a listener to see that the bowl is empty
AT_HOME = 0.03  # rad; from so near, the way home meets no obstacle
FILLING_TRIES = 3
HOMING_TRIES = 4
PATIENCE = 120.0  # wall seconds


class Gazebo(PrimosNode):
    """Fills the cup once the robot has been spawned; the scale is silent until then."""

    def __init__(self) -> None:
        super().__init__("simulator")
        self._robot = self._described = robot = Robot.load(
            self.parameter("robot", "darias", "lwr, darias, or a robot's YAML file.")
        )
        self._random = props.seeded(self.parameter("seed", 0, "Seeds the pearls' packing."))
        self._waits, self._gate = Waits(self), Gate(stopped=False)
        self._commands = GazeboCommands(self._waits, models.WORLD)
        self._states = JointStates(self, max_age=PATIENCE)
        anywhere = Tolerances(path=-1.0, goal=5e-3)
        self._controllers = [
            ArmController(self, arm.controller, arm.joint_names, anywhere, self._waits.notify)
            for arm in robot.arms.values()
        ]
        for controller in self._controllers:
            controller.action.marks_goals = False
        self._poses = Inbox.open(self, PoseArray, "~/poses", depth=1)
        self._set_up = self._stocked = False
        self._points: Array = np.empty((0, 3))  # of all that moves, pearls and links
        self._fill: float | None = None
        self._topics = PouringTopics(self)
        self.service(Reset, "reset", self._reset)
        self._first = self.create_timer(0.1, self._stock_at_first, self.concurrent)

    def tick(self) -> None:
        self._states.poll()
        for message in self._poses.drain():
            points = [(p.position.x, p.position.y, p.position.z) for p in message.poses]
            self._points = np.reshape(points, (-1, 3))
            self._topics.publish(self.now(), self._robot, self._grams())
        self._waits.notify()

    def health(self) -> tuple[bool, str]:
        return self._stocked, "Ready." if self._stocked else "The scene is not set up."

    def _grams(self) -> float | None:
        """Bullet's force sensors miss contacts, so the scale counts what lies in the bowl."""
        if not self._stocked or (bowl := self._robot.scene.bowl) is None:
            return None
        return float(props.inside(bowl, self._points - bowl.floor).sum() * props.PEARL_GRAMS)

    async def _stock_at_first(self) -> None:
        if all(map(self._states.has_heard, self._robot.joint_names)):
            self._first.cancel()
            await self._stock()
            self._set_up = True

    async def _reset(self, request: Reset.Request, response: Reset.Response) -> None:
        if not await self._waits.until(lambda: self._set_up, PATIENCE):
            raise NotReady("The robot has not appeared in Gazebo. Look at the launch's output.")
        with self._gate.hold("another reset"):
            before = self._robot
            self._take(**changes_in(request))
            self._stocked = False
            away = np.abs(self._pose() - before.home).max() > AT_HOME
            rebuilt = away or self._robot is not before
            # Gazebo has no service that places joints. So the arms drive home, past nothing.
            if rebuilt:
                await self._commands.remove(models.SCENE)
            try:
                await self._insist_on_home()
            finally:
                if rebuilt:
                    await self._commands.create(as_text(models.scene_model(self._robot.scene)))
                await self._stock()
        response.status.message = "The arms are at home, the cup is full and the bowl is empty."

    def _take(
        self,
        seed: int | None = None,
        bowl_offset: list[float] | None = None,
        fill: float | None = None,
        pearl_friction: float | None = None,
    ) -> None:
        """Take on a request's changes, or raise InvalidInput and take on none."""
        robot = self._robot
        if pearl_friction is not None:
            raise InvalidInput("Gazebo cannot change the pearls' friction. Leave it at 0.")
        if bowl_offset is not None:
            robot = props.with_bowl_moved(self._described, bowl_offset)
        wanted = models.pearl_centres(robot, robot.home, np.random.default_rng(0), fill)
        if len(wanted) > (count := len(models.waiting_places(robot))):
            raise InvalidInput(
                f"Gazebo has {count * props.PEARL_GRAMS:g} g of pearls, not {fill:g}."
            )
        self._robot, self._fill = robot, fill or self._fill
        self._random = self._random if seed is None else props.seeded(seed)

    def _pose(self) -> Array:
        return self._robot.pose(self._states.pose(self._robot.joint_names))

    async def _insist_on_home(self) -> None:
        for _ in range(HOMING_TRIES - 1):
            with suppress(MotionFailed):
                return await self._drive_home()
            # An executor whose movement we replaced ends every goal until the arms are at rest.
            await self._wait(STEADY_SECONDS)
        return await self._drive_home()

    async def _drive_home(self) -> None:
        robot, goals = self._robot, []
        for controller in self._controllers:
            controller.require_ready()
            names = controller.joint_names
            home = robot.home[[robot.joint_names.index(name) for name in names]]
            distance = np.abs(home - list(self._states.pose(names).values()))
            # A cubic peaks at 1.5 times its mean speed.
            duration = 0.2 + 1.5 * float((distance / robot.limits(names).velocity).max())
            rest = np.zeros((1, len(names)))
            path = Trajectory(np.array([duration]), home[None], rest, rest, names)
            goals.append(controller.send(path, stamp=0.0))
        await self._until(lambda: all(goal.succeeded() for goal in goals))

    async def _stock(self) -> None:
        robot, pose = self._robot, self._pose()
        centres = models.pearl_centres(robot, pose, self._random, self._fill)
        if robot.cup is not None and centres:
            cup = robot.kinematics.cup_pose(pose)
            # Placing a pearl keeps its velocity, so one that was falling may leap out again.
            for _ in range(FILLING_TRIES):
                await self._commands.place(models.waiting_places(robot) | centres)
                await self._wait(SETTLING_SECONDS)
                self._points = np.empty((0, 3))
                await self._until(lambda: len(self._points) > 0)
                held = props.inside(robot.cup, (self._points - cup[:3, 3]) @ cup[:3, :3])
                if held.sum() >= len(centres):
                    break
        self._stocked = True
        await self._wait(STEADY_SECONDS)

    async def _wait(self, seconds: float) -> None:
        end = self.now() + seconds
        await self._until(lambda: self.now() >= end)

    async def _until(self, condition: Callable[[], bool]) -> None:
        if not await self._waits.until(condition, PATIENCE):
            raise NotReady("Gazebo's time hardly advances. Is it paused?")


def main() -> int:
    """Run the node."""
    return run_node(Gazebo)
