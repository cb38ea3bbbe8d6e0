"""What is wanted of a movement: one condition on each outcome, to hold on average."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, TypeAlias

from primos_ros.errors import InvalidInput


@dataclass(frozen=True)
class Near:
    """Within `tolerance` of `value`, both in the outcome's unit."""

    value: float
    tolerance: float

    @property
    def bounds(self) -> tuple[float, float]:
        return self.value - self.tolerance, self.value + self.tolerance

    def cost(self, outcome: float) -> float:
        return abs(outcome - self.value) / self.tolerance


@dataclass(frozen=True)
class AtMost:
    """No more than `value`. To a reward, an excess of `tolerance` weighs as a target's miss."""

    value: float
    tolerance: float = 1.0

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf, self.value

    def cost(self, outcome: float) -> float:
        return max(outcome - self.value, 0.0) / self.tolerance


@dataclass(frozen=True)
class AtLeast:
    """No less than `value`. To a reward, a lack of `tolerance` weighs as a target's miss."""

    value: float
    tolerance: float = 1.0

    @property
    def bounds(self) -> tuple[float, float]:
        return self.value, math.inf

    def cost(self, outcome: float) -> float:
        return max(self.value - outcome, 0.0) / self.tolerance


@dataclass(frozen=True)
class Mishap:
    """An amount that should be 0, such as a loss, and may average `limit`.

    It binds only where it is measured, unless it is `required`.
    """

    limit: float
    required: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf, self.limit

    def cost(self, outcome: float) -> float:
        return max(outcome, 0.0) / self.limit


@dataclass(frozen=True)
class Maximise:
    """As large as possible. A gain below `tolerance` is not worth another rollout."""

    tolerance: float | None = None
    sign = 1.0
    bounds = -math.inf, math.inf

    def cost(self, outcome: float) -> float:
        return -self.sign * outcome / (self.tolerance or 1.0)


@dataclass(frozen=True)
class Minimise(Maximise):
    """As small as possible. A gain below `tolerance` is not worth another rollout."""

    sign = -1.0


Condition: TypeAlias = Near | AtMost | AtLeast | Mishap | Maximise
Tolerance: TypeAlias = float | Mapping[str, float] | None


@dataclass(frozen=True)
class Goal:
    """Conditions by outcome, such as Goal({"x": Near(0.4, 0.02), "force": AtMost(20)}).

    Raises:
        InvalidInput: Nothing is asked for, a number is unusable, or two outcomes are optimised.
    """

    conditions: Mapping[str, Condition]

    def __post_init__(self) -> None:
        for name, condition in self.conditions.items():
            _check(name, condition)
        if not self.required:
            raise InvalidInput(
                "Give at least one target, limit, or outcome to maximise or minimise."
            )
        if sum(isinstance(each, Maximise) for each in self.conditions.values()) > 1:
            raise InvalidInput("Maximise or minimise one outcome, and give limits for the others.")

    @classmethod
    def of(
        cls,
        target: Mapping[str, float] | None = None,
        tolerance: Tolerance = None,
        *,
        at_most: Mapping[str, float] | None = None,
        at_least: Mapping[str, float] | None = None,
        maximise: str | None = None,
        minimise: str | None = None,
        usual_tolerance: Mapping[str, float] | None = None,
        mishaps: Mapping[str, float] | None = None,
    ) -> "Goal":
        """A goal from plain numbers, such as Goal.of({"x": 0.4}, 0.02, at_most={"force": 20}).

        Args:
            tolerance: One for all outcomes, or one for each by name.
            at_most: With `at_least` for the same outcome, it gives a range.
            usual_tolerance: A task's tolerances, for the outcomes that `tolerance` leaves out.
            mishaps: A task's limits on amounts that should be 0. `at_most` replaces them.
        """
        target, at_most, at_least = dict(target or {}), dict(at_most or {}), dict(at_least or {})
        names = [*target, *(at_most | at_least), *filter(None, (maximise, minimise))]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InvalidInput(f"Give one condition for {', '.join(twice)}, not two.")
        if not isinstance(tolerance, Mapping):
            tolerance = {} if tolerance is None else dict.fromkeys(names, tolerance)
        if unknown := sorted(set(tolerance) - set(names)):
            raise InvalidInput(f"{', '.join(unknown)} has a tolerance, but no target or limit.")
        allowed, mishaps = {**(usual_tolerance or {}), **tolerance}, mishaps or {}
        conditions: dict[str, Condition] = {}
        for name, value in target.items():
            if name in mishaps:
                raise InvalidInput(f"{name} is always kept low: give its limit, not a target.")
            if name not in allowed:
                raise InvalidInput(
                    f"{name!r} has no default tolerance. Give one, or check the name."
                )
            conditions[name] = Near(value, allowed[name])
        for name in at_most | at_least:
            low, high = at_least.get(name, -math.inf), at_most.get(name, math.inf)
            if name in mishaps and name not in at_least:
                conditions[name] = Mishap(high, required=True)
            else:
                conditions[name] = _between(name, low, high, allowed.get(name))
        if maximise:
            conditions[maximise] = Maximise(tolerance.get(maximise))
        if minimise:
            conditions[minimise] = Minimise(tolerance.get(minimise))
        usual = {name: Mishap(limit) for name, limit in mishaps.items() if name not in conditions}
        return cls(conditions | usual)

    @property
    def target(self) -> dict[str, float]:
        """The values that outcomes should be near."""
        return {name: c.value for name, c in self.conditions.items() if isinstance(c, Near)}

    @property
    def required(self) -> list[str]:
        """The outcomes without which a rollout cannot be judged."""
        conditions = self.conditions.items()
        return [name for name, c in conditions if not isinstance(c, Mishap) or c.required]

    @property
    def optimised(self) -> str | None:
        """The outcome to maximise or minimise, if there is one."""
        return next((name for name, c in self.conditions.items() if isinstance(c, Maximise)), None)

    def measured_in(self, outcomes: Mapping[str, float]) -> bool:
        """Whether `outcomes` can be judged at all."""
        return all(name in outcomes for name in self.required)

    def met_by(self, outcomes: Mapping[str, float]) -> bool:
        """Whether the outcomes, as far as they were measured, keep every target and limit."""
        return all(
            condition.bounds[0] <= outcomes[name] <= condition.bounds[1]
            for name, condition in self.conditions.items()
            if name in outcomes
        )

    def reward(self, outcomes: Mapping[str, float]) -> float:
        """Minus the sum of the measured outcomes' misses, each in units of its tolerance."""
        conditions = self.conditions.items()
        return -float(sum(c.cost(outcomes[name]) for name, c in conditions if name in outcomes))

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """The conditions, ready for JSON."""
        return {
            name: {"kind": type(c).__name__, **asdict(c)} for name, c in self.conditions.items()
        }


def _between(name: str, low: float, high: float, tolerance: float | None) -> Condition:
    if low >= high:
        raise InvalidInput(f"{name} cannot be at least {low:g} and at most {high:g}.")
    if low > -math.inf and high < math.inf:
        return Near((low + high) / 2, (high - low) / 2)
    kind, limit = (AtMost, high) if low == -math.inf else (AtLeast, low)
    return kind(limit, (abs(limit) / 20 or 1.0) if tolerance is None else tolerance)


def _check(name: str, condition: Condition) -> None:
    if not isinstance(condition, Condition):
        raise InvalidInput(
            f"The condition on {name!r} must be such as Near(0.4, 0.02), not {condition!r}. "
            "`Goal.of` takes plain numbers."
        )
    for field, number in asdict(condition).items():
        if field == "required" or (number is None and isinstance(condition, Maximise)):
            continue
        if not isinstance(number, Real) or not abs(float(number)) < 1e100:
            raise InvalidInput(f"The {field} for {name} must be a finite number, not {number!r}.")
        if field != "value" and not float(number) > 1e-100:
            raise InvalidInput(f"The {field} must be positive, not {number}, for {name}.")
