"""One take: wait for rest, tare, record from movement to rest, weigh."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from primos_ros.demos.samples.takes import TakeWatch
from primos_ros.errors import NotReady
from primos_ros.motion import Robot
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.console import Console
from primos_ros.nodes.common.messages import outcome_messages
from primos_ros.nodes.common.signals import TopicSignal
from primos_ros.nodes.doctor.signals import topics_read_by
from primos_ros.nodes.executor.joint_states import JointStates
from primos_ros.nodes.teaching.advice import cup_is_tilted, limit_warnings
from primos_ros.pouring.plausibility import Contents
from primos_ros.pouring.weighing import Weighing
from primos_ros.tasks.rig import MAX_WAIT

POLL_SECONDS = 0.02
GAP_SECONDS = 0.25
LOST_SECONDS = 10.0
STEADY_SECONDS = 0.4  # before a take, so that the way back to the start is not part of it
IDLE_SECONDS = 60.0


@dataclass(frozen=True)
class Recorded:
    """A take that is stored already, with the scale's reading if there is one."""

    name: str
    duration: float
    grams: float | None
    warnings: list[str]


class TakeRecorder:
    """Records takes into one data set.

    Raises:
        NotReady: The recorder is absent or does not hear the joints.
    """

    def __init__(
        self,
        client: Client,
        console: Console,
        dataset: str,
        joints: list[str],
        rest_seconds: float,
        context: Mapping[str, float],
    ) -> None:
        self._client, self._console, self._rest_seconds = client, console, rest_seconds
        self._context = outcome_messages(context)
        self._warned: set[str] = set()
        self.robot: Robot | None = None
        # A trial, before the arm is set free; it also settles the joints for every take.
        trial = client.call("recorder/start", dataset=dataset, joints=joints, context=self._context)
        client.call("recorder/stop", discard=True)
        self.dataset, self.joints = dataset, list(trial.joint_names)
        node = _listener(client)
        self._states = JointStates(node, GAP_SECONDS)
        self._weighing = Weighing(TopicSignal(node, "scale", time.monotonic), time.monotonic)

    def take(self) -> Recorded | None:
        """Record and store one take; None if the arm was not moved."""
        self._warned.clear()
        self._settle()
        self._client.call(
            "recorder/start", dataset=self.dataset, joints=self.joints, context=self._context
        )
        watch = TakeWatch(self._rest_seconds)
        try:
            self._follow(watch)
        except NotReady as error:
            self._warn(str(error))
        except BaseException:
            self._client.call("recorder/stop", discard=True, check=False)
            raise
        stopped = self._client.call("recorder/stop", discard=not watch.started)
        if not watch.started:
            return None
        self._console.say("The take has ended.", bell=True)
        self._client.wait(self._weighing.weigh(), MAX_WAIT)
        grams, warnings = self._weighing.grams, list(stopped.warnings)
        contents = Contents.of(self.robot.cup if self.robot else None)
        if grams is not None and (reason := contents.impossible(grams)):
            grams = None
            warnings.append(f"The take is not weighed: {reason}.")
        return Recorded(stopped.name, stopped.duration, grams, warnings)

    def _settle(self) -> None:
        watch, began = TakeWatch(self._rest_seconds), time.monotonic()
        self._states.poll()
        self._weighing.poll()
        for _ in self._updates(watch):
            if watch.still_seconds >= min(STEADY_SECONDS, self._rest_seconds):
                break
            if time.monotonic() - began > 2.0:
                self._warn("Hold the arm still at the start.")
        self._client.wait(self._weighing.tare(), MAX_WAIT)

    def _follow(self, watch: TakeWatch) -> None:
        began, announced = time.monotonic(), False
        updates = self._updates(watch)
        while not watch.still_seconds:  # the first pose must be known before the arm leaves it
            next(updates)
        self._console.forget()
        self._console.say("Ready: move the arm.", bell=True)
        for _ in updates:
            if watch.started and not announced:
                self._console.say("Recording. Rest the arm, or press Enter, to end the take.")
                announced = True
            idle = not watch.started and time.monotonic() - began > IDLE_SECONDS
            if watch.ended or idle or self._console.pressed():
                return

    def _updates(self, watch: TakeWatch) -> Iterator[None]:
        """Feed the watch and give warnings, once for each step of the caller's loop."""
        began = heard = time.monotonic()
        while True:
            time.sleep(POLL_SECONDS)
            self._states.poll()
            self._weighing.poll()
            try:
                pose = self._states.pose(self.joints)
            except NotReady:
                watch.interrupt()
                if time.monotonic() - heard > LOST_SECONDS:
                    raise
                if heard > began:
                    self._warn("The joint states have a gap.")
            else:
                heard = time.monotonic()
                tilted = self.robot is not None and cup_is_tilted(self.robot, pose)
                watch.update(heard, np.array(list(pose.values())), tilted=tilted)
                for warning in limit_warnings(self.robot, pose) if self.robot else ():
                    self._warn(warning)
            yield

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._console.say(f"Warning: {text}", bell=True)


def _listener(client: Client) -> Node:
    """A node whose `joint_states` and `scale` are the topics that the launch gave our nodes."""
    read = topics_read_by(client, "executor") | topics_read_by(client, "recorder")
    arguments = ["--ros-args"]
    for name, kind in (("joint_states", JointState), ("scale", Float64)):
        arguments += ["-r", f"{name}:={read.get(kind, name)}"]
    return rclpy.create_node(
        f"{client.node.get_name()}_listener",
        context=client.node.context,
        namespace=client.node.get_namespace(),
        cli_args=arguments,
        start_parameter_services=False,
        enable_rosout=False,
    )
