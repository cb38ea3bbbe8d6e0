"""One running recording, from its first message to its place in a data set."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.outcomes import checked_outcomes
from primos_ros.demos.samples.cleaning import repair
from primos_ros.demos.samples.holes import holes
from primos_ros.demos.samples.merging import Gap, select
from primos_ros.demos.samples.recording import Messages, Recording, concatenate
from primos_ros.demos.store.data_dir import Store
from primos_ros.demos.store.journal import Journal
from primos_ros.errors import InvalidInput, PrimosError, StorageError

JOURNAL_SECONDS = 0.25
MIN_GAP_SECONDS = 0.05
SILENT_SECONDS = 1.0  # without samples for this long before the stop, the end is missing
MAX_VALUES = 32_000_000  # samples times (joints + 2): 11 minutes of 44 joints at 1 kHz
MAX_JOINTS = 256
INTERRUPTED = "Recovered from an interrupted recording, so it may be incomplete."
LOST_AND_FOUND = "recovered"  # the data set for a take whose own is not known


class Take(NamedTuple):
    """A finished recording and what was wrong with it. An incomplete one is stored excluded."""

    demo: Demonstration
    gaps: list[Gap]
    warnings: list[str]
    complete: bool


class Session:
    """Collects messages and journals them. `now` is in s, on the clock of the receive times.

    Attributes:
        trouble: Why samples are not reaching the disk, or are no longer taken; "" if they are.

    Raises:
        InvalidInput: The name or the number of joints is not allowed, or the data set is full.
        StorageError: The journal cannot be created.
    """

    def __init__(
        self,
        store: Store,
        dataset: str,
        joints: Sequence[str],
        max_seconds: float,
        now: float,
        context: Mapping[str, float] | None = None,
    ) -> None:
        store.next_name(dataset)
        self.dataset = dataset
        self.trouble = ""
        self._store = store
        self._joints = list(joints)
        self._wanted = frozenset(joints)
        self._seen: set[str] = set()
        self._messages = Messages()
        self._parts: list[Recording] = []
        self._journaled = self._samples = 0
        self._heard = self._flushed = now
        self._deadline = now + max_seconds
        self._ended: float | None = None
        self._cut_off = False
        self._outcomes: dict[str, float] = {}
        self._context = checked_outcomes(context or {})
        self._journal = Journal.create(store.journal_dir, dataset, joints, self._context)

    def add(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, received: float
    ) -> None:
        """Take one message, unless it is about other joints."""
        if self._ended is None and not (self._wanted and self._wanted.isdisjoint(names)):
            self._messages.add(names, positions, stamp, received)

    def tick(self, now: float) -> None:
        """Journal what has come in, when it is time to, and enforce the limits."""
        if now - self._flushed >= JOURNAL_SECONDS:
            self.flush(now)
        too_much = self._samples * (len(self._seen) + 2) > MAX_VALUES
        if self._ended is None and (now > self._deadline or too_much):
            self.end(now)
            self._cut_off = True
            self.trouble = "The recording reached its limit of length, and was cut off there."

    def flush(self, now: float) -> None:
        """Journal everything. While the disk refuses, the samples wait in memory."""
        self._flushed = now
        if self._messages.count:
            part, self._messages = self._messages.recording(), Messages()
            self._parts.append(part)
            self._seen.update(part.joint_names)
            self._samples += len(part.stamps)
            self._heard = float(np.max(np.asarray(part.received)))
        try:
            for part in self._parts[self._journaled :]:
                self._journal.append(part)
                self._journaled += 1
                self.trouble = self.trouble if self._cut_off else ""
        except StorageError as error:
            self.trouble = f"{error} The recording goes on in memory; free some space."

    def end(self, now: float) -> None:
        """Take no more samples."""
        self._ended = now if self._ended is None else self._ended
        self.flush(now)

    @property
    def journaled(self) -> bool:
        """Whether the journal holds all that was flushed."""
        return self._journaled == len(self._parts)

    def label(self, outcomes: Mapping[str, float]) -> None:
        """Add outcomes, which a held take keeps from one `stop` to the next."""
        self._outcomes |= checked_outcomes(outcomes)
        if outcomes and self.journaled:
            with suppress(StorageError):  # storing the take will report it
                self._journal.label(self._outcomes)

    def take(self) -> Take:
        """The recording so far.

        Raises:
            InvalidInput: It has too few samples.
        """
        take = _assemble(self._parts, self._joints, self._outcomes, self._context)
        silence = (self._ended or self._heard) - self._heard
        if silence > max(SILENT_SECONDS, 5 * take.demo.duration / len(take.demo.times)):
            reach = float(np.ptp(take.demo.positions, axis=0).max())
            take.gaps.append(Gap(take.demo.duration, silence, "any joint", reach))
            take.warnings.append(f"There are {take.gaps[-1]}.")
        if holes(take.gaps):
            take.warnings.append("The arm's path has a hole, so the take is excluded from fits.")
        if self._cut_off:
            take.warnings.append(f"{self.trouble} It is excluded from fits.")
        return take._replace(complete=take.complete and not (self._cut_off or holes(take.gaps)))

    def keep(self, take: Take, elsewhere: Store | None = None) -> str:
        """Store the take and return its name. After a StorageError this may be tried again."""
        store = elsewhere or self._store
        name = store.add(self.dataset, take.demo, take.warnings, excluded=not take.complete)
        self.discard()
        return name

    def discard(self) -> None:
        """Let go of the recording."""
        self._journal.delete()

    def give_up(self) -> str:
        """Let go of samples that make no demonstration, and say what became of them."""
        if self._samples < 2:
            self.discard()
            return "Nothing was kept"
        return f"Its samples are in {self._journal.set_aside(self._store.damaged_dir)}"


def check_joints(joints: Sequence[str]) -> None:
    """Raise InvalidInput unless these can be the joints of a recording."""
    if len(joints) > MAX_JOINTS or any(len(joint) > 256 for joint in joints):
        raise InvalidInput(f"Name at most {MAX_JOINTS} joints, of at most 256 characters each.")
    if len(set(joints)) < len(joints) or not all(joints):
        raise InvalidInput("Name each joint once, and leave no name empty.")


def recover(store: Store) -> list[str]:
    """Store what interrupted recorders left behind, excluded, and say what was done."""
    reports = []
    for journal in Journal.abandoned(store.journal_dir):
        try:
            reports += _recovered(store, journal)
        except PrimosError as error:
            reports.append(f"An interrupted recording stays in {journal.path}: {error}")
    return reports


def _recovered(store: Store, journal: Journal) -> list[str]:
    content, reports = journal.read(), []
    if sum(len(part.stamps) for part in content.parts) > 1:
        take = _assemble(content.parts, content.joints, content.outcomes, content.context)
        notes = [INTERRUPTED]
        notes += ["Its journal was damaged."] * (not content.whole)
        dataset = content.dataset or LOST_AND_FOUND
        name = store.add(dataset, take.demo, notes + take.warnings, excluded=True)
        reports.append(
            f"Recovered {take.demo.duration:.1f} s of an interrupted recording. To use "
            f"it, run `primos datasets {dataset} {name} --include`."
        )
    if content.whole:
        journal.delete()
    else:
        kept = journal.set_aside(store.damaged_dir)
        reports.append(f"Part of a journal is damaged or cut off. The file is kept as {kept}.")
    return reports


def _assemble(
    parts: list[Recording],
    joints: list[str],
    outcomes: Mapping[str, float],
    context: Mapping[str, float],
) -> Take:
    if not parts:
        raise InvalidInput("No joint states arrived during the recording.")
    recording = concatenate(parts)
    heard = recording.filled_joints()
    missing = [joint for joint in joints if joint not in heard]
    if missing:
        recording.notes.append(f"No samples of {', '.join(missing)}; it is excluded from fits.")
    select(recording, [joint for joint in joints if joint in heard])
    samples, fault = repair(recording, MIN_GAP_SECONDS)
    if fault:
        recording.notes.append(f"{fault} It is excluded from fits.")
    demo = Demonstration(*samples[:3], outcomes, context=context)
    longest = sorted(sorted(samples.gaps, key=lambda gap: -gap.seconds)[:20])
    warnings = [*(f"There are {gap}." for gap in longest), *dict.fromkeys(recording.notes)]
    return Take(demo, samples.gaps, warnings, not (missing or fault))
