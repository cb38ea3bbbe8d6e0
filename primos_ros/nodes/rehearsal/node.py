"""The rehearsal node: it moves a freed mock arm once for each recording, and publishes `scale`."""

import time
from contextlib import suppress
from typing import Any

from std_msgs.msg import Float64, Float64MultiArray

from primos_ros.errors import NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.messages import floats
from primos_ros.nodes.executor.hand_guiding.managers import controllers_in, manager_services
from primos_ros.nodes.executor.joint_states import JointStates
from primos_ros.nodes.rehearsal.stand_ins import Hand, MockScale, scripted_take
from primos_ros.srv import ListDemonstrations

LOOK_SECONDS = 0.3
SCALE_SECONDS = 0.1
PAUSE_SECONDS = 0.7  # before a take, for `primos teach` to see the first pose; and after it
STALE_SECONDS = 1.0


class Rehearsal(PrimosNode):
    """Commands joint speeds to the controllers that stand in for gravity compensation."""

    tick_seconds = 0.04

    def __init__(self) -> None:
        super().__init__("rehearsal")
        self._robot = Robot.load(
            self.parameter("robot", "darias", "lwr, darias, or a robot's YAML file.")
        )
        description = "The arm's forward controller of velocities; empty to leave the arm alone."
        self._controllers = {
            arm: name
            for arm in self._robot.arms
            if (name := self.parameter(f"teaching_controllers.{arm}", "", description))
        }
        self._commands = {
            arm: self.create_publisher(Float64MultiArray, f"{name}/commands", 1)
            for arm, name in self._controllers.items()
        }
        self._states, self._scale = JointStates(self, STALE_SECONDS), MockScale(self._robot)
        self._readings = self.create_publisher(Float64, "scale", 10)
        self._recorder = self.create_client(ListDemonstrations, "recorder/list")
        self._manager = self.create_client(
            manager_services().ListControllers, "controller_manager/list_controllers"
        )
        self._hand: Hand | None = None
        self._arm, self._began, self._takes, self._recording = "", 0.0, 0, False
        self.create_timer(LOOK_SECONDS, lambda: self._ask(self._recorder, self._on_recorder))
        self.create_timer(SCALE_SECONDS, self._weigh)

    def tick(self) -> None:
        self._states.poll()
        if (hand := self._hand) is None:
            return
        elapsed = time.monotonic() - self._began
        if self._recording and not self.exiting and elapsed < hand.duration + PAUSE_SECONDS:
            with suppress(NotReady):
                self._command(hand.speeds(elapsed, self._states.pose(hand.joint_names)))
                return
        self._command([0.0] * len(hand.joint_names))
        self._hand = None

    def wind_down(self) -> bool:
        return self._hand is None

    def _command(self, speeds: Any) -> None:
        self._commands[self._arm].publish(Float64MultiArray(data=floats(speeds)))

    def _weigh(self) -> None:
        if self.count_publishers(self._readings.topic_name) > 1:  # a real one is rehearsed
            return
        with suppress(NotReady):
            pose = self._states.pose(self._robot.joint_names)
            self._readings.publish(Float64(data=self._scale.weigh(pose)))

    def _ask(self, client: Any, then: Any) -> None:
        if client.service_is_ready():
            future = client.call_async(client.srv_type.Request())
            future.add_done_callback(lambda done: then(done.result()))

    def _on_recorder(self, answer: Any) -> None:
        if answer.recording and not self._recording:
            self._ask(self._manager, self._on_controllers)
        self._recording = bool(answer.recording)

    def _on_controllers(self, listing: Any) -> None:
        loaded = controllers_in(listing, self._controllers.values())
        active = {name for name, controller in loaded.items() if controller.state == "active"}
        if free := [arm for arm, name in self._controllers.items() if name in active]:
            self._takes += 1
            self._arm, movement = scripted_take(self._robot, free, self._takes)
            self._states.poll()
            with suppress(NotReady):
                self._hand = Hand(movement, self._states.pose(movement.joint_names))
                self._began = time.monotonic() + PAUSE_SECONDS


def main() -> int:
    """Run the node."""
    return run_node(Rehearsal)
