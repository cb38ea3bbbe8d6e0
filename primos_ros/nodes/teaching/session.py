"""A guided teaching session: free the arm, record and review takes, make it stiff again."""

import math
from dataclasses import dataclass
from typing import Any

from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import InvalidInput, NotFound, PrimosError
from primos_ros.motion import Robot
from primos_ros.nodes.bringup.grippers import recorded_joints
from primos_ros.nodes.client import Client
from primos_ros.nodes.common.console import Console
from primos_ros.nodes.common.messages import outcome_messages
from primos_ros.nodes.teaching.advice import dataset_warnings
from primos_ros.nodes.teaching.free_arm import hand_guiding
from primos_ros.nodes.teaching.take import Recorded, TakeRecorder
from primos_ros.pouring.task import typed_grams
from primos_ros.srv import Relabel

EXECUTOR_SECONDS = 3.0  # it is optional, and by then the recorder has been discovered
REVIEW = "Enter keeps it; a number keeps it with so many grams; r redoes it; d discards it."


@dataclass(frozen=True)
class Lesson:
    """What to teach, and how. `primos teach --help` describes each."""

    dataset: str
    joints: list[str]
    arm: str | None
    robot: str | None
    takes: int | None
    countdown: float | None
    rest: float
    context: dict[str, float]


class Teaching:
    """One session.

    Attributes:
        kept: The outcomes of each take that was kept, by its name.
        folder: The data set's folder on the recorder's computer.
    """

    def __init__(self, client: Client, lesson: Lesson) -> None:
        self._client, self._lesson, self._console = client, lesson, Console()
        self._store = Store(client.call("recorder/list").data_dir)
        self.folder = self._store.dataset_dir(lesson.dataset)
        self.kept: dict[str, dict[str, float]] = {}
        present = client.offers("executor/describe", EXECUTOR_SECONDS)
        self._executor: Any = client.call("executor/describe") if present else None
        robot = self._robot()
        self._take_recorder = TakeRecorder(
            client, self._console, lesson.dataset, self._joints(robot), lesson.rest, lesson.context
        )
        if robot is None or set(robot.joint_names).isdisjoint(self._take_recorder.joints):
            self._console.say("No robot with these joints is known; --robot adds limits and cup.")
        else:
            self._take_recorder.robot = robot

    def run(self) -> None:
        """Record until enough takes are kept, or the teacher ends it."""
        say, again = self._console.say, False
        say(f"Recording {', '.join(self._take_recorder.joints)} into {self.folder}.")
        with hand_guiding(self._client, self._console, self._executor, self._arms()):
            while len(self.kept) < (self._lesson.takes or math.inf) and self._armed(again):
                recorded = self._take_recorder.take()
                again = recorded is not None and self._review(recorded)
                if recorded is None:
                    say("The arm was not moved.")
                    if self._lesson.countdown is not None:
                        return

    def _robot(self) -> Robot | None:
        if self._lesson.robot:
            return Robot.load(self._lesson.robot)
        try:
            return Robot.load(self._executor.robot) if self._executor else None
        except InvalidInput as error:  # the executor's file may be on another computer
            self._console.say(f"The executor's robot cannot be read here: {error}")
            return None

    def _joints(self, robot: Robot | None) -> list[str]:
        arm = self._lesson.arm
        if arm is None:
            return self._lesson.joints
        if robot is None:
            raise InvalidInput("--arm needs --robot, or a running executor.")
        if arm not in robot.arms:
            raise NotFound.among("arm", arm, robot.arms)
        return recorded_joints(robot, arm)

    def _arms(self) -> list[str] | None:
        """Those with a joint that is recorded; None if the robot is not known."""
        robot, recorded = self._take_recorder.robot, set(self._take_recorder.joints)
        if robot is None:
            return None
        return [name for name, arm in robot.arms.items() if recorded & set(arm.joint_names)]

    def _armed(self, again: bool) -> bool:
        """Whether the teacher wants another take."""
        countdown = self._lesson.countdown
        take = f"Take {len(self.kept) + 1}{' again' * again}: refill and go to the start."
        if countdown is None:
            return self._console.ask(f"\n{take} Enter arms it; q ends.") not in ("q", None)
        question = f"\n{take} It is armed in {countdown:g} s, or by Enter; q ends."
        return self._console.ask(question, countdown) != "q"

    def _review(self, take: Recorded) -> bool:
        """Label, then keep or exclude; True for a redo. The take is safe on disk throughout."""
        grams = take.grams
        self._label(take, grams)
        self._console.say(f"{take.name}: {take.duration:.1f} s, {_weight(grams)}.")
        warned = self._warn(take.warnings, [])
        while True:
            # Nobody is hurried who has to type an amount.
            seconds = math.inf if grams is None else self._lesson.countdown or math.inf
            answer = self._console.ask(REVIEW, seconds)
            if answer in ("r", "d"):
                self._relabel(take, use=Relabel.Request.EXCLUDE)
                del self.kept[take.name]
                self._console.say(f"{take.name} is excluded; `primos datasets` can take it back.")
                return answer == "r"
            if answer and answer != "k":
                try:
                    grams = typed_grams(answer)
                except ValueError:
                    self._console.say(f"{answer!r} is no amount, such as 54.5.")
                    continue
                self._label(take, grams)
                self._warn([], warned)
            self._console.say(f"Kept {take.name}, {_weight(grams)}.")
            return False

    def _label(self, take: Recorded, grams: float | None) -> None:
        self.kept[take.name] = {} if grams is None else {"grams": grams}
        self._relabel(take, outcomes=outcome_messages(self.kept[take.name]))

    def _relabel(self, take: Recorded, **fields: Any) -> None:
        self._client.call(
            "recorder/relabel", dataset=self._lesson.dataset, name=take.name, **fields
        )

    def _warn(self, own: list[str], given: list[str]) -> list[str]:
        """Give the take's own warnings and the data set's, except those `given` before."""
        try:
            warnings = [*own, *dataset_warnings(self._store.load(self._lesson.dataset))]
        except PrimosError as error:
            warnings = [*own, f"The take cannot be compared with the others here: {error}"]
        for warning in warnings:
            if warning not in given:
                self._console.say(f"Warning: {warning}", bell=True)
        return warnings


def _weight(grams: float | None) -> str:
    return "not weighed" if grams is None else f"{grams:g} g"
