"""The record of a learning run, as a JSON file that is replaced whole after every step.

It holds attempts, not a learner's state: replaying them restores any learner. The outcomes of a
rollout that is in the rollout log stand there alone, so that the two cannot disagree.
"""

import json
import math
import os
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.store.versions import checksum
from primos_ros.errors import InvalidInput, ModelMismatch, StorageError
from primos_ros.experience.memory import finite_values
from primos_ros.files import atomic_write
from primos_ros.learning.backend import Rollout, Status
from primos_ros.model import PriMo
from primos_ros.tasks.goal import Goal

FORMAT = "primos-learning"
VERSION = 2


class Candidate(NamedTuple):
    """What is sent to a backend: (c,) α, and (d·f,) weights added to α's or None."""

    alpha: Array
    offset: Array | None

    def to_dict(self) -> dict[str, Any]:
        """The same, ready for JSON, without an offset where there is none."""
        return {key: array.tolist() for key, array in self._asdict().items() if array is not None}

    def same_as(self, other: "Candidate") -> bool:
        """Equal but for rounding."""
        offsets = [0.0 if offset is None else offset for offset in (self.offset, other.offset)]
        pairs = ((self.alpha, other.alpha), offsets)
        return all(np.allclose(a, b, rtol=0, atol=1e-6) for a, b in pairs)


class Attempt(NamedTuple):
    """What was asked for, and what came of it."""

    asked: Candidate
    rollout: Rollout

    @property
    def executed(self) -> Candidate:
        return Candidate(self.rollout.alpha, self.rollout.offset)


@dataclass
class Checkpoint:
    """A run so far.

    Attributes:
        model_id: The model that gives every α here its meaning.
        settings: Goal, strategy, seed, place and set-up; a run resumes only with the same.
        attempts: In order, refused and interrupted ones included.
        pending: A movement that was sent and has not come back.
        reached: Whether the run has ended at its goal.
        pending_context: The context of the pending movement.
        context_names: The part of the context that the task's resets draw.
        last_logged: The id of the last rollout in the log when that movement was sent.
        earlier: How many rollouts the log held when the run began.
    """

    model_id: str
    settings: dict[str, Any]
    attempts: list[Attempt] = field(default_factory=list)
    pending: Candidate | None = None
    reached: bool = False
    pending_context: dict[str, float] = field(default_factory=dict)
    context_names: list[str] = field(default_factory=list)
    last_logged: str = ""
    earlier: int = 0

    def save(self, path: str | os.PathLike[str], logged: Container[str] = ()) -> None:
        """Replace the file, so that a crash leaves the old or the new one.

        Args:
            logged: The ids of the rollouts whose outcomes the rollout log keeps.
        """
        content = {
            "format": FORMAT,
            "version": VERSION,
            **vars(self),
            "pending": self.pending and self.pending.to_dict(),
            "attempts": [
                {"asked": asked.to_dict(), "rollout": _entry(rollout, rollout.id in logged)}
                for asked, rollout in self.attempts
            ],
        }
        with atomic_write(path, overwrite=True) as file:
            file.write(json.dumps(content | {"crc": checksum(content)}).encode() + b"\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str], model: PriMo) -> "Checkpoint":
        """Read the checkpoint of a run with `model`.

        Raises:
            StorageError: The file cannot be read.
            InvalidInput: It is no checkpoint, damaged, or from a newer version.
            ModelMismatch: It belongs to another model.
        """
        try:
            content = json.loads(Path(path).read_bytes())
            _check_header(content, path, model)
            if content["version"] == 1:
                content = _from_version_1(content)
            return cls(
                model.id,
                dict(content["settings"]),
                [
                    Attempt(_movement(entry["asked"], model), _rollout(entry["rollout"], model))
                    for entry in content["attempts"]
                ],
                None if content["pending"] is None else _movement(content["pending"], model),
                content["reached"] is True,
                _values(content["pending_context"]),
                [str(name) for name in content["context_names"]],
                str(content["last_logged"]),
                abs(int(content["earlier"])),
            )
        except OSError as error:
            raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
        except (
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InvalidInput(
                f"{path} is damaged or no learning checkpoint: {cause}. It was left as it is; "
                "mend it, or name another file."
            ) from error


def _check_header(content: Any, path: str | os.PathLike[str], model: PriMo) -> None:
    if content["format"] != FORMAT:
        raise ValueError(f"its format is not {FORMAT!r}")
    if "crc" in content and content.pop("crc") != checksum(content):
        raise ValueError('its checksum is wrong (after an edit on purpose, delete its "crc")')
    if not isinstance(content["version"], int | float) or content["version"] < 1:
        raise ValueError("its version is not a number from 1 up")
    if content["version"] > VERSION:
        raise InvalidInput(
            f"{path} is a checkpoint of version {content['version']}, and this release reads "
            f"up to version {VERSION}. Update primos_ros."
        )
    if content["model_id"] != model.id:
        raise ModelMismatch(
            f"{path} belongs to model {content['model_id']}, not {model.id}, so its α mean other "
            "movements. Use that model, or name another checkpoint."
        )


def _movement(entry: Any, model: PriMo) -> Candidate:
    entry = dict(entry)
    alpha, offset = entry["alpha"], entry.get("offset")
    return Candidate(
        _numbers(alpha, model.n_components, "an α"),
        None if offset is None else _numbers(offset, model.mean_weights.size, "an offset"),
    )


def _numbers(values: Any, size: int, what: str) -> Array:
    if len(values) != size or not all(map(math.isfinite, values)):
        raise ValueError(f"{what} is not {size} finite numbers")
    return np.array(values, dtype=float)


def _values(named: Any) -> dict[str, float]:
    if not all(map(math.isfinite, dict(named).values())):
        raise ValueError("an outcome is not finite")
    return dict(named)


def _entry(rollout: Rollout, logged: bool) -> dict[str, Any]:
    fields = rollout.to_dict() | {"outcomes": finite_values(rollout.outcomes)}
    kept = ("status", "alpha", "offset", "reason", "slowing", "duration", "id", "context")
    return {key: fields[key] for key in (kept if logged else (*kept, "outcomes"))}


def _rollout(entry: Any, model: PriMo) -> Rollout:
    alpha, offset = _movement(entry, model)
    outcomes, context = (_values(entry.get(key, {})) for key in ("outcomes", "context"))
    slowing, duration = _numbers([entry["slowing"], entry["duration"]], 2, "a timing").tolist()
    status, reason, name = Status(entry["status"]), str(entry["reason"]), str(entry["id"])
    return Rollout(
        status, alpha, offset, outcomes, reason, slowing, duration, name, context=context
    )


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew only pouring's goal, and named no set-up."""
    old = content["settings"]
    try:
        goal = Goal.of(old["target"], old["tolerance"], mishaps={"spilt": old["max_spilt"]})
    except InvalidInput as error:
        raise ValueError(error) from error
    settings = {key: old[key] for key in ("learner", "widen", "sampling", "seed")} | {
        "goal": goal.to_dict(),
        "space": None,
        "place": "simulation" if old["place"].startswith("simulation {") else old["place"],
        "setup": None,
    }
    return vars(Checkpoint("", {})) | content | {"settings": settings}
