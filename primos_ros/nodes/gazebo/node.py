"""Gazebo's scale and reset, under the names that the embedded simulator gives them.

The joints do not pass through here: gz_ros2_control serves them.
"""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseArray
from std_msgs.msg import Float64

from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed, NotReady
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
from primos_ros.sim import props
from primos_ros.srv import Reset

SETTLING_SECONDS = 0.8
PATIENCE = 120.0  # wall seconds


class Gazebo(PrimosNode):
    """Fills the cup once the robot has been spawned; the scale is silent until then."""

    def __init__(self) -> None:
        super().__init__("simulator")
        self._robot = robot = Robot.load(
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
        self._poses = Inbox.open(self, PoseArray, "~/poses", depth=1)
        self._set_up = self._stocked = False
        if robot.scene.bowl is not None:
            self._scale = self.create_publisher(Float64, "scale", 10)
        self.service(Reset, "reset", self._reset)
        self._first = self.create_timer(0.1, self._stock_at_first, self.concurrent)

    def tick(self) -> None:
        self._states.poll()
        bowl = self._robot.scene.bowl
        for message in self._poses.drain():
            if self._stocked and bowl is not None:
                # Bullet's force sensors miss contacts, so the scale counts what lies in the bowl.
                points = [(p.position.x, p.position.y, p.position.z) for p in message.poses]
                floor = bowl.rim - (0, 0, bowl.height)
                count = props.inside(bowl, np.reshape(points, (-1, 3)) - floor).sum()
                self._scale.publish(Float64(data=float(count * props.PEARL_GRAMS)))
        self._waits.notify()

    def health(self) -> tuple[bool, str]:
        return self._stocked, "Ready." if self._stocked else "The scene is not set up."

    async def _stock_at_first(self) -> None:
        if all(map(self._states.has_heard, self._robot.joint_names)):
            self._first.cancel()
            await self._stock()
            self._set_up = True

    async def _reset(self, request: Reset.Request, response: Reset.Response) -> None:
        if not await self._waits.until(lambda: self._set_up, PATIENCE):
            raise NotReady("The robot has not appeared in Gazebo. Look at the launch's output.")
        with self._gate.hold("another reset"):
            self._stocked = False
            if request.seed >= 0:
                self._random = props.seeded(request.seed)
            # Gazebo has no service that places joints. So the arms drive home, past nothing.
            await self._commands.remove(models.SCENE)
            try:
                await self._drive_home()
            except MotionFailed:  # an executor that lost one arm to us has braked the other
                await self._drive_home()
            finally:
                await self._commands.create(as_text(models.scene_model(self._robot.scene)))
                await self._stock()
        response.status.message = "The arms are at home, the cup is full and the bowl is empty."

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
        robot = self._robot
        pose = robot.pose(self._states.pose(robot.joint_names))
        if centres := models.pearl_centres(robot, pose, self._random):
            # Placing a pearl keeps its velocity. The first time round, the cup absorbs that.
            for _ in range(2):
                await self._commands.place(centres)
                await self._settle()
        self._stocked = True
        await self._settle()  # listeners have then seen a steady, empty bowl

    async def _settle(self) -> None:
        end = self.now() + SETTLING_SECONDS
        await self._until(lambda: self.now() >= end)

    async def _until(self, condition: Callable[[], bool]) -> None:
        if not await self._waits.until(condition, PATIENCE):
            raise NotReady("Gazebo's time hardly advances. Is it paused?")


def main() -> int:
    """Run the node."""
    return run_node(Gazebo)
