"""The movement for some targets, from demonstrations and remembered rollouts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.experience.beliefs import Beliefs
from primos_ros.experience.regression.evidence import Evidence
from primos_ros.experience.search import Span, most_promising
from primos_ros.model import Prediction
from primos_ros.model.outcomes.outcome_model import MIN_MEASURED, floor_of
from primos_ros.model.precision import with_error
from primos_ros.tasks.goal import Goal

OVERSTEP = 0.5  # how far past the α that were taught or tried a choice may lie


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


def expected(
    evidence: Evidence, name: str, alpha: Array, offset: Array | None, context: Mapping[str, float]
) -> Prediction | None:
    """What one more rollout would give, its scatter included; None if nothing can be said."""
    if not (fit := evidence.fit(name)) or len(fit.values) < MIN_MEASURED:
        return None
    features = evidence.features(alpha[None], None if offset is None else offset[None], context)
    (mean,), (std,) = fit.process.at(features)
    mean = np.maximum(mean, floor_of(name, fit.values))
    return Prediction(mean, np.hypot(std, fit.process.scatter(0.75)))


def choose(
    evidence: Evidence,
    target: Mapping[str, float],
    context: Mapping[str, float],
    mishaps: Mapping[str, float],
) -> Choice | None:
    """The best known movement that is predicted to give `target`, if every outcome is known."""
    found = {name: evidence.fit(name, [value]) for name, value in target.items()}
    fits = {name: fit for name, fit in found.items() if fit and len(fit.values) >= MIN_MEASURED}
    if len(fits) < len(target):
        return None
    tolerance = {
        name: max(fit.process.scatter() / 2, fit.process.spread / 50) for name, fit in fits.items()
    }
    others = {name: limit for name, limit in mishaps.items() if name not in target}
    beliefs = Beliefs(evidence, Goal.of(target, tolerance, mishaps=others), context)
    known, offsets = evidence.known_movements()
    least, most = known.min(axis=0), known.max(axis=0)
    bounds = (
        np.maximum(least - OVERSTEP, least.clip(max=-3)),
        np.minimum(most + OVERSTEP, most.clip(3)),
    )
    span = (Span.with_shifts if offsets.any() else Span.of)(evidence.model)
    rng = np.random.default_rng(0)
    alpha, offset = span.movement(most_promising(beliefs, span, bounds, rng, exact=True))

    used = sum(not target.keys().isdisjoint(each.outcomes) for each in evidence.rollouts)
    sentences, beyond = [f"Using {used} earlier rollout{'s' * (used != 1)}."], False
    for name, fit in fits.items():
        mean, std = map(float, expected(evidence, name, alpha, offset, context) or ())
        sentences.append(f"Expect {name} = {with_error(mean, std)}.")
        low, high = fit.values.min(), fit.values.max()
        if not low - std <= target[name] <= high + std:
            beyond = True
            sentences.append(
                f"The target {target[name]:g} is beyond the demonstrations and rollouts "
                f"({low:.4g} to {high:.4g}), so this is an extrapolation: use `primos learn`."
            )
        if abs(mean - target[name]) > max(std, tolerance[name]):
            beyond = True
            sentences.append(f"No movement like theirs is predicted to give {target[name]:g}.")
    return Choice(alpha, offset, beyond, " ".join(sentences), used)
