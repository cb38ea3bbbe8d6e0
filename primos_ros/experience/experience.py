"""What the rollouts of one set-up add to a model's demonstrations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.experience.kept_models import KeptModels
from primos_ros.experience.memory import Memory, finite_values
from primos_ros.model import Prediction, PriMo

MAX_REMEMBERED = 2000  # the latest ones


class Forecast(NamedTuple):
    """What one more rollout would give, by outcome, and how many earlier rollouts say so."""

    predicted: dict[str, Prediction]
    rollouts: int


@dataclass(frozen=True, eq=False)
class Choice:
    """The movement for some targets.

    Attributes:
        offset: (d·f,) weights added to α's, only where remembered rollouts had some.
        beyond_demonstrations: Nothing taught or tried gave such outcomes.
        message: What to expect, in words.
        rollouts: How many earlier rollouts were used.
    """

    alpha: Array
    offset: Array | None
    beyond_demonstrations: bool
    message: str
    rollouts: int


class Experience:
    """Writes rollouts to the log, and predicts from those of its own set-up.

    It follows the file, so it also sees reports and the rollouts of other processes.

    Args:
        setup: From `setup_name`. It may be assigned to when the set-up changes.
        log: Without one nothing is kept, and the demonstrations alone predict.
    """

    def __init__(self, model: PriMo, setup: str, log: RolloutLog | None = None) -> None:
        self.model, self.setup, self.log = model, setup, log
        self._read_as: tuple[str, int] | None = None
        self._read_to = 0
        self._memories: dict[str, Memory] = {}

    def sent(self, record: Mapping[str, Any]) -> None:
        """Log a movement just before it is sent, so that a crash leaves its trace."""
        if self.log:
            self.log.sent({"model_id": self.model.id, **record, "setup": self.setup})

    def ended(self, record: Mapping[str, Any]) -> None:
        """Log how a request ended.

        Args:
            record: It is evidence if it has an "id", its "result" is "OK" and "altered" is not
                true. Then "alpha", "offset", "context" and "outcomes" are read.
        """
        if self.log:
            self.log.add({"model_id": self.model.id, **record, "setup": self.setup})
            if _is_evidence(record):
                KeptModels(self.log.path.parent).keep(self.model)

    def forget(self) -> None:
        """Start afresh in this set-up. The rollouts stay in the log, and no longer count."""
        if self.log:
            self.log.forget(self.setup)

    def recall(self) -> list[Memory]:
        """The set-up's rollouts in order, with their reports applied."""
        if not self.log or not self.log.path.is_file():
            return []
        status = self.log.path.stat()
        if self._read_as != (self.setup, status.st_ino) or status.st_size < self._read_to:
            self._read_as, self._read_to, self._memories = (self.setup, status.st_ino), 0, {}
        if status.st_size > self._read_to:
            end = status.st_size
            for record, end in self.log.records(self._read_to):  # noqa: B007
                self._take(record)
            self._read_to = end
        return list(self._memories.values())

    def predict(
        self,
        alpha: ArrayLike,
        offset: ArrayLike | None = None,
        context: Mapping[str, float] | None = None,
        *,
        fresh: bool = False,
    ) -> Forecast:
        """What to expect of a movement. With `fresh`, from the demonstrations alone."""
        return Forecast(self.model.predict_outcomes(alpha) if offset is None else {}, 0)

    def choose(
        self,
        target: Mapping[str, float],
        context: Mapping[str, float] | None = None,
        *,
        fresh: bool = False,
    ) -> Choice:
        """The movement that is predicted to give `target`. Raises as `PriMo.alpha_for` does."""
        found = self.model.alpha_for(target)
        return Choice(found.alpha, None, found.beyond_demonstrations, found.message, 0)

    def _take(self, record: Mapping[str, Any]) -> None:
        kind, known = record["kind"], self._memories.get(record["id"])
        if kind == "report" and known:
            outcomes = {**known.outcomes, **finite_values(record["outcomes"])}
            self._memories[known.id] = replace(known, outcomes=outcomes)
        elif record.get("setup") != self.setup:
            return
        elif kind == "forget":
            self._memories.clear()
        elif kind == "rollout" and _is_evidence(record) and record["model_id"] == self.model.id:
            self._memories[record["id"]] = Memory.from_dict(record)
            if len(self._memories) > MAX_REMEMBERED:
                del self._memories[next(iter(self._memories))]


def _is_evidence(record: Mapping[str, Any]) -> bool:
    return bool(record["id"]) and record.get("result") == "OK" and not record.get("altered")
