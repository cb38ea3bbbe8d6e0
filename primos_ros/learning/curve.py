"""The learning curve as a picture."""

import math
from pathlib import Path

from primos_ros.errors import InvalidInput
from primos_ros.files import atomic_write
from primos_ros.learning.run import Result
from primos_ros.optional import needs

SUFFIXES = (".png", ".svg", ".pdf")


def picture_format(path: Path) -> str:
    """The format that the suffix names, or InvalidInput."""
    if path.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"Cannot draw to {path}: end its name with {', '.join(SUFFIXES)}.")
    return path.suffix.lower()[1:]


def plot_curve(result: Result, path: Path) -> None:
    """Draw each targeted outcome, and the spills, against the rollout's number."""
    with needs("matplotlib", "The learning curve"):
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

    bands = result.goal.bands
    if not any("spilt" in rollout.outcomes for rollout in result.history):
        del bands["spilt"]
    figure = Figure(figsize=(6.4, 1 + 2 * len(bands)), layout="constrained")
    panels = figure.subplots(len(bands), sharex=True, squeeze=False)[:, 0]
    for panel, (name, (at, allowed)) in zip(panels, bands.items(), strict=True):
        values = [rollout.outcomes.get(name, math.nan) for rollout in result.history]
        panel.plot(range(1, result.rollouts + 1), values, "o-", label="measured")
        panel.axhspan(
            0 if name == "spilt" else at - allowed,
            at + allowed,
            color="tab:green",
            alpha=0.2,
            label="goal",
        )
        panel.set_ylabel(name, parse_math=False)
    panels[0].legend()
    panels[0].set_title("Target reached" if result.reached else "Target not reached")
    panels[-1].set_xlabel("rollout")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    with atomic_write(path, overwrite=True) as file:
        figure.savefig(file, format=picture_format(path))
