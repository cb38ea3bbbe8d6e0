"""The ros1_link node: a ROS 1 robot's joint states, scale and controllers, as ROS 2's."""

import math
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

from primos_ros.errors import NotFound
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.guard_process import GuardProcess
from primos_ros.nodes.common.waits import Waits
from primos_ros.nodes.ros1.arm import LinkedArm
from primos_ros.nodes.ros1.clock import RemoteClock
from primos_ros.nodes.ros1.command import halt
from primos_ros.nodes.ros1.controller import ABORTED, INVALID_GOAL, Controller, Result
from primos_ros.nodes.ros1.guard import Guard, stand_guard
from primos_ros.nodes.ros1.manager import Loaded, Managers
from primos_ros.nodes.ros1.sensors import Sensors
from primos_ros.nodes.ros1.wire.peer import Peer
from primos_ros.srv import SwitchControllers

HUNG_SECONDS = 1.0  # a goal that has waited for so long may no longer be wanted
WAKING_SECONDS = 0.5  # after a pause, for old messages to be read
RESEND_SECONDS = 3.5  # after a pause, the middleware may still deliver a goal from before it
LINGER_SECONDS = 0.5  # after braking, for the executor to see the arm at rest


class Link(PrimosNode):
    """Each name is the same in both worlds; a relative one lies at ROS 1's root."""

    tick_seconds = 0.04

    def __init__(self, guard: Guard) -> None:
        super().__init__("ros1_link")
        master = self.parameter("master", "", "The robot's ROS_MASTER_URI.")
        robot = Robot.load(self.parameter("robot", "darias", "lwr, darias, or a robot's YAML."))
        arms = self.names_parameter("arms", "The arms that may be moved; all if empty.")
        description = "Seconds for which it may hang in mid-movement before its guard brakes."
        patience = self.parameter("max_state_age", 0.5, description, (0.2, 10))
        self._guard, self._limits = guard, robot.limits()
        self._peer = peer = Peer(master, "/primos_ros")
        clocks: defaultdict[str, RemoteClock] = defaultdict(RemoteClock)
        self._sensors = Sensors(
            self,
            peer,
            clocks,
            self.parameter("joint_states", "joint_states", "The topic of the joint states."),
            self.parameter("scale", "scale", "The topic of the scale, in grams."),
        )
        self._waits = Waits(self)
        self._changed = self.create_guard_condition(self._waits.notify, self.concurrent).trigger
        self._arms: list[LinkedArm] = []
        pairs = []
        for arm in arms or robot.arms:
            if arm not in robot.arms:
                raise NotFound.among("arm", arm, robot.arms)
            name = self.parameter(
                f"controllers.{arm}", robot.arms[arm].controller, "The trajectory controller."
            )
            description = "The controller for hand-guiding; empty if there is none."
            pairs.append((name, self.parameter(f"teaching_controllers.{arm}", "", description)))
            controller = Controller(peer, name, robot.arms[arm].joint_names, clocks, self._changed)
            self._arms.append(
                LinkedArm(
                    self, self._waits, name, controller, guard, self._obstacle, self._tell_guard
                )
            )
        self._managers, self._workers = Managers(peer, pairs), ThreadPoolExecutor(8)
        self.service(SwitchControllers, "switch_controllers", self._switch)
        self._ticked, self._woke, self._guarded = math.inf, -math.inf, -math.inf
        self._reported: str | None = None
        names = [arm.controller.name for arm in self._arms]
        guard.start(master, names, self._limits, patience)
        peer.start()

    def tick(self) -> None:
        waking, self._ticked = self._since_pause() < WAKING_SECONDS, time.monotonic()
        # After a pause the guard has braked, and the controllers only seem silent.
        if not waking:
            causes = (self._obstacle() or arm.controller.problem for arm in self._busy_arms())
            if cause := next(filter(None, causes), ""):
                self._halt(cause)
        if not self._guard.process.alive:
            self.exiting = True  # never set it to False: a signal may have come just now
        for arm in self._arms:
            arm.announce()
        self._tell_guard()
        self._waits.notify()

    def health(self) -> tuple[bool, str]:
        problem = next(filter(None, (arm.not_ready for arm in self._arms)), "")
        if not problem and (cause := self._sensors.joint_states.problem):
            problem = f"No joint states from ROS 1: {cause}. Start the driver, or correct the name."
        message = problem or f"Connected to {self._peer.master} as {self._peer.name}."
        if message != self._reported:
            self._reported = message
            self.get_logger().info(message)
        return not problem, message

    def wind_down(self) -> bool:
        rest = max(arm.braking_until for arm in self._arms) + LINGER_SECONDS
        if self._busy_arms() or time.monotonic() < rest:
            return False
        self._workers.shutdown(wait=False, cancel_futures=True)
        self._peer.close()
        return True

    def _since_pause(self) -> float:
        """Seconds since this process last stood still."""
        now, guarded = time.monotonic(), self._guard.braking_until
        if now - self._ticked > HUNG_SECONDS or guarded > self._guarded:
            self._woke, self._guarded = now, guarded
        return now - self._woke

    def _obstacle(self) -> str:
        if self.exiting:
            return "The ROS 1 link is shutting down."
        if self._since_pause() < RESEND_SECONDS:
            return "The ROS 1 link has just stood still. Is the computer busy?"
        return self._peer.problem

    def _busy_arms(self) -> list[LinkedArm]:
        return [arm for arm in self._arms if arm.controller.goals]

    def _halt(self, cause: str) -> None:
        result, courses = Result(ABORTED, INVALID_GOAL, cause), {}
        reachable = [arm for arm in self._busy_arms() if not arm.controller.problem]
        for controller in (arm.controller for arm in self._busy_arms()):
            goals = controller.goals
            if controller.problem or not goals or not goals[-1].accepted:
                controller.hold(result)
            else:
                controller.give_up(result)
                courses[controller.command] = goals[-1].course
        seconds = halt(courses, self._limits)
        for arm in reachable:
            arm.braking_until = time.monotonic() + seconds
        self.get_logger().warning(f"Halted. {cause}")

    def _tell_guard(self) -> None:
        latest = {arm.controller.name: arm.controller.goals[-1:] for arm in self._arms}
        self._guard.watch({name: goals[0].course for name, goals in latest.items() if goals})

    async def _switch(self, request: Any, response: Any) -> None:
        def switch() -> dict[str, Loaded]:
            self._managers.switch(request.activate, request.deactivate)
            return self._managers.loaded()

        work = self._workers.submit(switch)
        work.add_done_callback(lambda _: self._changed())
        await self._waits.until(work.done, math.inf)  # each call to a manager has its own limit
        loaded = work.result()
        response.names = list(loaded)
        response.types = [each.type for each in loaded.values()]
        response.active = [each.running for each in loaded.values()]


def main() -> int:
    """Run the node."""
    with closing(GuardProcess(stand_guard)) as process:
        return run_node(partial(Link, Guard(process)))
