"""A run in words, with each number to the precision that its goal needs."""

from collections.abc import Mapping, Sequence

import numpy as np

from primos_ros.experience import Memory
from primos_ros.experience.regression.evidence import demonstrations
from primos_ros.learning.backend import Rollout, Status
from primos_ros.learning.result import Result
from primos_ros.model import PriMo
from primos_ros.model.precision import to_precision
from primos_ros.tasks.goal import Goal, Near


def starting_point(model: PriMo, goal: Goal, remembered: Sequence[Memory]) -> list[str]:
    """Sentences on what is known before the first rollout."""
    used = sum(not goal.conditions.keys().isdisjoint(each.outcomes) for each in remembered)
    sentences = [f"Using {used} earlier rollout{'s' * (used != 1)} of this set-up."]
    if used:
        sentences[0] += " If something has changed since, --fresh sets them aside."
    known = [*demonstrations(model), *remembered]
    for name in goal.required:
        values = [each.outcomes[name] for each in known if name in each.outcomes]
        if not values:
            sentences.append(f"Nothing has measured {name!r} yet, so the search starts blind.")
        elif name in goal.target and not min(values) <= goal.target[name] <= max(values):
            sentences.append(
                f"The target lies beyond the {min(values):.4g} to {max(values):.4g} seen so far."
            )
    return sentences


def progress(goal: Goal, number: int, rollout: Rollout) -> str:
    """One line on a rollout."""
    if rollout.status is Status.REFUSED:
        return f"Refused, and nothing moved: {rollout.reason}"
    outcomes = listed(rollout.outcomes, goal) if rollout.status is Status.DONE else "interrupted"
    if rollout.status is Status.DONE and outcomes and not goal.measured_in(rollout.outcomes):
        outcomes += "".join(
            f", no {name}" for name in goal.required if name not in rollout.outcomes
        )
    alpha = f"α = {np.round(rollout.alpha, 2).tolist()}{' + offset' * (rollout.offset is not None)}"
    name = f" ({rollout.id})" if rollout.id else ""
    return (
        f"Rollout {number}{name}: {outcomes or 'not measured'} at {alpha}. {rollout.reason}".strip()
    )


def conclusion(result: Result) -> list[str]:
    """Lines on a run's answer."""
    lines = [result.message]
    if result.alpha is not None:
        alpha = " ".join(f"{value:.4f}" for value in result.alpha)
        lead = "α" if result.reached else "The best α tried"
        where = f", with {listed(result.context)}" if result.context else ""
        lines.append(
            f"{lead} = {alpha} gave {listed(result.outcomes, result.goal)} on average{where}."
        )
        unchecked = [name for name in result.goal.conditions if name not in result.outcomes]
        lines += [f"Nothing measured {name}, so its limit was not checked." for name in unchecked]
    return lines


def listed(values: Mapping[str, float], goal: Goal | None = None) -> str:
    """Such as "x=0.4013, y=-0.55": four digits, or more where a tolerance needs them."""

    def number(name: str, value: float) -> str:
        condition = goal and goal.conditions.get(name)
        if isinstance(condition, Near) and condition.tolerance < abs(value) / 100:
            return to_precision(value, condition.tolerance)
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:.7g}"

    return ", ".join(f"{name}={number(name, value)}" for name, value in sorted(values.items()))
