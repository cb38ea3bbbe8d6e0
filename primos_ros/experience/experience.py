"""What the rollouts of one set-up add to a model's demonstrations."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.errors import NotFound, PrimosError
from primos_ros.experience.carrying_over import Translation
from primos_ros.experience.choosing import Choice, choose, expected
from primos_ros.experience.kept_models import KeptModels
from primos_ros.experience.memory import Memory, finite_values
from primos_ros.experience.regression.evidence import FEW, Evidence
from primos_ros.experience.regression.hand import Hand
from primos_ros.model import Prediction, PriMo
from primos_ros.model.arguments import checked_offset
from primos_ros.model.outcomes.outcome_model import MIN_MEASURED
from primos_ros.tasks.goal import Goal

MAX_REMEMBERED = 2000  # the latest ones
RECENT = 8  # rollouts, which may share a change that nobody announced

AsTaught: TypeAlias = Callable[[PriMo, Mapping[str, float]], Mapping[str, float]]


class Forecast(NamedTuple):
    """What one more rollout would give, by outcome, and how many earlier rollouts say so."""

    predicted: dict[str, Prediction]
    rollouts: int


class Experience:
    """Writes rollouts to the log, and predicts from those of its own set-up.

    It follows the file, so it also sees reports and the rollouts of other processes.

    Args:
        setup: From `setup_name`. It may be assigned to when the set-up changes.
        log: Without one nothing is kept, and the demonstrations alone predict.
        mishaps: Limits on the amounts that `choose` keeps low, as in `Goal.of`.
        hand: The robot's, where it is known.
        as_taught: The task's. Remembered contexts pass through it, as the asked ones have.
    """

    def __init__(
        self,
        model: PriMo,
        setup: str,
        log: RolloutLog | None = None,
        mishaps: Mapping[str, float] | None = None,
        hand: Hand | None = None,
        as_taught: AsTaught | None = None,
    ) -> None:
        self.model, self.setup, self.log = model, setup, log
        self._mishaps, self._hand = mishaps or {}, hand
        self._as_taught = as_taught
        self._translations: dict[str, Translation | None] = {}
        self._fitted: Evidence | None = None
        self._read_as: tuple[str, int] | None = None
        self._read_to = 0
        self._memories: dict[str, Memory] = {}

    def sent(self, record: Mapping[str, Any]) -> None:
        """Log a movement just before it is sent, so that a crash leaves its trace."""
        if self.log:
            self.log.sent({**record, "model_id": self.model.id, "setup": self.setup})

    def ended(self, record: Mapping[str, Any]) -> None:
        """Log how a request ended.

        Args:
            record: It is evidence if it has an "id", its "result" is "OK" and "altered" is not
                true. Then "alpha", "offset", "context" and "outcomes" are read.
        """
        if self.log:
            self.log.add({**record, "model_id": self.model.id, "setup": self.setup})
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
        alpha, context = self.model.check_alpha(alpha), context or {}
        predicted = self.model.predict_outcomes(alpha, context) if offset is None else {}
        if fresh or not (evidence := self._evidence()):
            return Forecast(predicted, 0)
        if offset is not None:
            offset = checked_offset(offset, self.model.mean_weights.shape).ravel()
        for name in sorted({name for each in evidence.rollouts for name in each.outcomes}):
            if prediction := expected(evidence, name, alpha, offset, context):
                predicted[name] = prediction
        return Forecast(predicted, len(evidence.rollouts))

    def choose(
        self,
        target: Mapping[str, float],
        context: Mapping[str, float] | None = None,
        *,
        fresh: bool = False,
    ) -> Choice:
        """The movement that is predicted to give `target`. Raises as `PriMo.alpha_for` does."""
        evidence = None if fresh else self._evidence()
        tried = Counter(
            name for each in (evidence.rollouts if evidence else ()) for name in each.outcomes
        )
        if evidence and tried.keys() & target.keys():
            Goal.of(target, 1.0)  # refuses what is not finite
            if choice := choose(evidence, target, context or {}, self._mishaps):
                return choice
        for name in target:
            if name not in self.model.outcomes and tried[name] < MIN_MEASURED:
                known = [each for each in tried if tried[each] >= MIN_MEASURED]
                known = sorted({*self.model.outcomes, *known})
                raise NotFound(
                    f"{NotFound.among('outcome in this model', name, known)} An outcome needs "
                    f"{MIN_MEASURED} demonstrations, or rollouts in this set-up, that measured it. "
                    "`primos learn` makes such rollouts."
                )
        found = self.model.alpha_for(target, context)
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
        elif kind == "rollout" and _is_evidence(record):
            memory: Memory | None = Memory.from_dict(record)
            if memory and record["model_id"] != self.model.id:
                translate = self._translation(record["model_id"])
                memory = translate(memory) if translate else None
            if memory and self._as_taught:
                memory = replace(memory, context=dict(self._as_taught(self.model, memory.context)))
            if memory:
                self._memories[memory.id] = memory
            if len(self._memories) > MAX_REMEMBERED:
                del self._memories[next(iter(self._memories))]

    def _translation(self, model_id: str) -> Translation | None:
        if model_id not in self._translations and self.log:
            self._translations[model_id] = None
            try:
                old = KeptModels(self.log.path.parent).load(model_id)
                if set(old.joint_names) == set(self.model.joint_names):
                    self._translations[model_id] = Translation(old, self.model)
            except PrimosError as error:
                warnings.warn(
                    f"The rollouts of model {model_id} are left out. {error}", stacklevel=2
                )
        return self._translations[model_id]

    def _evidence(self) -> Evidence | None:
        """Fitted anew when the rollouts have changed, or are so few that a target has a say."""
        measured = [memory for memory in self.recall() if memory.outcomes]
        if not measured:
            return None
        if not self._fitted or self._fitted.rollouts != measured or len(measured) < 2 * FEW:
            self._fitted = Evidence(self.model, measured, RECENT, self._hand)
        return self._fitted


def _is_evidence(record: Mapping[str, Any]) -> bool:
    return bool(record["id"]) and record.get("result") == "OK" and not record.get("altered")
