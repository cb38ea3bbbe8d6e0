"""The recorder: joint states in, demonstrations in a named data set out."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from primos_ros.demos.store.data_dir import checked_name
from primos_ros.demos.store.demonstration_files import Entry
from primos_ros.demos.store.recording_session import Session, check_joints, recover
from primos_ros.demos.store.rescue import rescue
from primos_ros.errors import Busy, InvalidInput, NotReady, StorageError
from primos_ros.msg import StoredDemonstration
from primos_ros.nodes.common.base import PrimosNode, run_node
from primos_ros.nodes.common.bowl_topic import BowlTopic
from primos_ros.nodes.common.messages import outcome_messages, outcomes_by_name, seconds
from primos_ros.nodes.recorder.joint_state_input import JointStateInput
from primos_ros.srv import ListDemonstrations, Relabel, StartRecording, StopRecording

MATCH_SECONDS = 0.1
START_SECONDS = 3.0
IN_FLIGHT_SECONDS = 0.05  # a sample may reach us after the stop that was sent after it
ROLL_CALL_SECONDS = 0.1  # for every publisher to be heard, when no joints are named
BOWL = ("bowl_x", "bowl_y", "bowl_z")
POLL_SECONDS = 0.005


class Recorder(PrimosNode):
    """Serves `start`, `stop`, `list` and `relabel`, one request at a time."""

    exit_status = 0

    def __init__(self) -> None:
        super().__init__("recorder")
        self._store = self.store()
        self._joints = self.names_parameter("joints", "The joints to record; empty for all.")
        check_joints(self._joints)
        self._max_seconds = self.parameter(
            "max_duration", 1200.0, "A recording is cut off after so many seconds.", (0.1, 86400.0)
        )
        self._session: Session | None = None
        self._input = JointStateInput(self, "joint_states")
        self._bowl = BowlTopic(self, self.now)
        self._next_match = 0.0
        self._held = False
        for report in recover(self._store):
            self.get_logger().warning(report)
        self.service(StartRecording, "start", self._start)
        self.service(StopRecording, "stop", self._stop)
        self.service(ListDemonstrations, "list", self._list)
        self.service(Relabel, "relabel", self._relabel)

    def tick(self) -> None:
        """Move the queue's content into the recording, or drop it unread."""
        self._collect()
        if time.monotonic() > self._next_match:
            self._next_match = time.monotonic() + MATCH_SECONDS
            self._input.match_publishers(idle=self._session is None)
            self._bowl.poll()
        if self._session:
            trouble = self._session.trouble
            self._session.tick(time.monotonic())
            if self._session.trouble not in ("", trouble):
                self.get_logger().error(self._session.trouble)

    def health(self) -> tuple[bool, str]:
        """Unwell without joint states, or while the disk refuses."""
        if self._session and self._session.trouble:
            return False, self._session.trouble
        if time.monotonic() - self._input.heard > 1.0:
            return False, f"No joint states on {self._input.topic_name}."
        return True, f"Recording into {self._session.dataset}." if self._session else "Ready."

    def wind_down(self) -> bool:
        """Leave a complete journal, which the next start recovers, or else store the take."""
        if self._session:
            self._collect(last=True)
            self._session.end(time.monotonic())
            if self._held or not self._session.journaled:
                safe, report = rescue(self._session, stopped=self._held)
                self.get_logger().warning(report)
                Recorder.exit_status = int(not safe)
        return True

    def _start(self, request: Any, response: Any) -> None:
        dataset = checked_name("data set", request.dataset)
        check_joints(request.joints)
        context = outcomes_by_name(request.context)
        if self._session:
            raise Busy(f"A recording into {self._session.dataset} is under way. Call `stop` first.")
        joints = list(request.joints) or self._joints or self._joints_of(dataset)
        response.joint_names = self._await_samples(joints)
        doubt = ""
        try:
            if (place := self._bowl.position()) is not None:
                context = dict(zip(BOWL, place.tolist(), strict=True)) | context
        except NotReady as error:
            doubt = f" {error} The take is stored without it."
            self.get_logger().warning(doubt.strip())
        self._session = Session(
            self._store, dataset, joints, self._max_seconds, time.monotonic(), context
        )
        self._held = False
        response.status.message = f"Recording. Call `stop` to keep or discard it.{doubt}"

    def _stop(self, request: Any, response: Any) -> None:
        session = self._session
        if session is None:
            raise NotReady("Nothing is being recorded. Call `start` first.")
        outcomes = outcomes_by_name(request.outcomes)
        response.dataset = session.dataset
        if request.discard:
            self._session = None
            session.discard()
            response.status.message = "Discarded."
            return
        self._collect()
        for _ in _polls(IN_FLIGHT_SECONDS):
            self._collect()
        self._collect(last=True)
        session.end(time.monotonic())
        session.label(outcomes)
        try:
            take = session.take()
        except InvalidInput as error:
            self._session = None
            raise InvalidInput(f"{error} {session.give_up()}; check the publisher.") from error
        try:
            response.name = session.keep(take)
        except StorageError as error:
            self._held = True
            raise StorageError(f"{error} The recording is held: call `stop` again.") from error
        self._session = None
        response.joint_names = list(take.demo.joint_names)
        response.samples, response.duration = len(take.demo.times), take.demo.duration
        response.gaps, response.warnings = len(take.gaps), take.warnings
        response.longest_gap = max((gap.seconds for gap in take.gaps), default=0.0)
        response.status.message = " ".join([f"Kept as {response.name}.", *take.warnings])

    def _list(self, request: Any, response: Any) -> None:
        response.datasets = self._store.datasets()
        response.data_dir = str(self._store.data_dir.resolve())
        response.recording = self._session.dataset if self._session else ""
        if request.dataset:
            response.demonstrations = list(map(_described, self._store.entries(request.dataset)))

    def _relabel(self, request: Any, response: Any) -> None:
        uses = {request.UNCHANGED: None, request.EXCLUDE: True, request.INCLUDE: False}
        if request.use not in uses:
            raise InvalidInput(f"`use` is UNCHANGED, EXCLUDE or INCLUDE, not {request.use}.")
        entry = self._store.relabel(
            request.dataset,
            request.name,
            outcomes=outcomes_by_name(request.outcomes),
            excluded=uses[request.use],
        )
        response.demonstration = _described(entry)

    def _joints_of(self, dataset: str) -> list[str]:
        with suppress(InvalidInput):  # a new or damaged data set is no reason to lose a take
            for entry in self._store.entries(dataset):
                if not (entry.excluded or entry.damage):
                    return list(entry.joint_names)
        return []

    def _await_samples(self, joints: list[str]) -> list[str]:
        """The joints, or all that are heard, once their samples flow."""
        heard: dict[str, None] = {}

        def listen() -> None:
            self._input.match_publishers(idle=False)
            for message, *_ in self._input.drain():
                if len(message.position) == len(message.name):
                    heard.update(dict.fromkeys(message.name))

        for _ in _polls(START_SECONDS):
            listen()
            if heard and heard.keys() >= set(joints):
                for _ in _polls(0 if joints else ROLL_CALL_SECONDS):
                    listen()
                check_joints(joints or list(heard))
                return joints or list(heard)
        topic = self._input.topic_name
        if not heard:
            raise NotReady(f"No joint states arrive on {topic}. Start the robot's driver.")
        missing = ", ".join(joint for joint in joints if joint not in heard)
        raise NotReady(f"{topic} has no positions of {missing}. It has: {', '.join(heard)}.")

    def _collect(self, *, last: bool = False) -> None:
        if self._session is None:
            self._input.discard()
            return
        for message, _, received in self._input.drain(last=last):
            stamp = seconds(message.header.stamp)
            self._session.add(message.name, message.position, stamp, received)


def _polls(duration: float) -> Iterator[None]:
    """Pauses that add up to `duration`. Blocking the node keeps its requests in order."""
    deadline = time.monotonic() + duration
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        yield


def _described(entry: Entry) -> StoredDemonstration:
    return StoredDemonstration(
        name=entry.name,
        joint_names=list(entry.joint_names),
        samples=entry.samples,
        duration=entry.duration,
        outcomes=outcome_messages(entry.outcomes),
        context=outcome_messages(entry.context),
        excluded=entry.excluded,
        warnings=[*entry.notes, *filter(None, [entry.damage])],
    )


def main() -> int:
    """Run the node."""
    return run_node(Recorder) or Recorder.exit_status
