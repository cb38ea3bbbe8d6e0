"""The demo on one sheet: what was taught, what was executed, and what was learnt."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.files import atomic_write
from primos_ros.model import PriMo
from primos_ros.optional import needs


def plot_demo(
    title: str,
    demos: Sequence[Demonstration],
    model: PriMo,
    executions: Sequence[dict[str, Any]],
    learning: dict[str, Any] | None,
    path: Path,
) -> None:
    """Draw the joint that moves most, then grams or tracking error, then any learning curve."""
    with needs("matplotlib", "The demo's plot"):
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(13 if learning else 9, 4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    curves, results, *rest = figure.subplots(1, 3 if learning else 2)
    name = demos[0].joint_names[int(np.ptp(demos[0].positions, axis=0).argmax())]
    for number, demo in enumerate(demos):
        values = demo.positions[:, demo.joint_names.index(name)]
        curves.plot(demo.times, values, color="0.8", label=None if number else "demonstrations")
    for number, execution in enumerate(executions):
        movement = model.decode(execution["alpha"])
        values = movement.positions[:, model.joint_names.index(name)]
        curves.plot(movement.times, values, label=None if number else "movements of the α sent")
    curves.set_xlabel("time (s)")
    curves.set_ylabel(f"{name} (rad)", parse_math=False)
    curves.legend(loc="lower right", fontsize="small")

    for number, execution in enumerate(executions, start=1):
        color, grams = f"C{number - 1}", execution["outcomes"].get("grams")
        if grams is None:
            results.bar(number, 1e3 * execution["tracking_error"], color=color)
            results.set_ylabel("largest tracking error (mrad)")
        else:
            results.bar(number, grams, color=color)
            if expected := execution["predicted"].get("grams"):
                results.errorbar(number, expected["mean"], expected["std"], fmt="ko", capsize=4)
            results.set_ylabel("grams poured (bar) and predicted (dot)")
    results.set_xlabel("execution")
    results.xaxis.set_major_locator(MaxNLocator(integer=True))

    if learning:
        rest[0].plot(range(1, len(learning["grams"]) + 1), learning["grams"], "o-", label="poured")
        rest[0].axhline(learning["target"], color="tab:green", linestyle="--", label="target")
        rest[0].set(xlabel="rollout", ylabel="grams", ylim=(0, 200))
        rest[0].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        rest[0].legend()
    with atomic_write(path, overwrite=True) as file:
        figure.savefig(file, format="png", dpi=110)
