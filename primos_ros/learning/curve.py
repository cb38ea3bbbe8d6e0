"""The learning curve as a picture."""

import math
from pathlib import Path

import numpy as np

from primos_ros.errors import InvalidInput
from primos_ros.files import atomic_write, signature
from primos_ros.learning.result import Result
from primos_ros.optional import needs

SUFFIXES = (".png", ".svg", ".pdf")


def picture_format(path: Path) -> str:
    """The format that the suffix names, or InvalidInput."""
    if path.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"Cannot draw to {path}: end its name with {', '.join(SUFFIXES)}.")
    return path.suffix.lower()[1:]


def plot_curve(result: Result, path: Path) -> None:
    """Draw each outcome of the goal that was measured against the rollout's number."""
    with needs("matplotlib", "The learning curve"):
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

    measured = {name for rollout in result.history for name in rollout.outcomes}
    names = [name for name in result.goal.conditions if name in {*measured, *result.goal.required}]
    figure = Figure(figsize=(6.4, 1 + 2 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, names, strict=True):
        values = [rollout.outcomes.get(name, math.nan) for rollout in result.history]
        panel.plot(range(1, result.rollouts + 1), values, "o-", label="measured")
        if name != result.goal.optimised:
            bounds = result.goal.conditions[name].bounds
            for bound in filter(math.isfinite, bounds):
                panel.axhline(bound, color="tab:green", linewidth=0.8)
            shown = panel.get_ylim()
            panel.axhspan(*np.clip(bounds, *shown), color="tab:green", alpha=0.2, label="goal")
            panel.set_ylim(shown)
        panel.set_ylabel(name, parse_math=False)
    panels[0].legend()
    panels[0].set_title("Goal reached" if result.reached else "Goal not reached")
    panels[-1].set_xlabel("rollout")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    with atomic_write(path, overwrite=True) as file:
        figure.savefig(file, format=picture_format(path), metadata={"Title": signature("learn")})
