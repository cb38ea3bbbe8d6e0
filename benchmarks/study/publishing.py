"""The study's tables and figures."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from runs import Case
from scenes import BUDGETS
from scipy.stats import binom, binomtest

LEARNERS = {"outcome": "Outcome learner", "reps": "REPS", "cmaes": "CMA-ES", "groups": "GrouPS"}
SPACES = {"alpha": "α", "joint-pca": "joint-space PCA", "weights": "weights", "default": "default"}

Rows = dict[Case, list[dict]]


def publish(found: dict[Case, dict], figures: Path | None) -> None:
    rows: Rows = defaultdict(list)
    for case, result in found.items():
        rows[case._replace(seed=0)].append(result)
    for task in dict.fromkeys(row.task for row in rows):
        print(f"\n{task}\n\n| Learner | Space | Solved | Median | 95% interval | Setting |")
        print("|---" * 6 + "|")
        for row, runs in rows.items():
            if row.task == task:
                print("|", " | ".join(cells(row, runs)), "|")
    if figures:
        curves(rows).savefig(figures / "study_curves.png", dpi=80)
        factors(rows).savefig(figures / "study_factors.png", dpi=80)


def counts(runs: list[dict]) -> np.ndarray:
    return np.sort([run["solved"] or np.inf for run in runs])


def cells(row: Case, runs: list[dict]) -> list[str]:
    """The interval of the median lies between two order statistics, so it assumes nothing."""

    def said(count: float) -> str:
        return f"{count:g}" if np.isfinite(count) else f"over {BUDGETS[row.task]}"

    ordered = counts(runs)
    rank = int(binom.ppf(0.025, len(runs), 0.5)) - 1
    solved = f"{np.isfinite(ordered).sum()} of {len(runs)}"
    if row.stops_itself:
        solved += f" claimed, {sum(run.get('true', False) for run in runs)} confirmed"
    interval = f"{said(ordered[rank])} to {said(ordered[-1 - rank])}" if rank >= 0 else "too few"
    setting = ", ".join(f"{value:g}" for value in row.sampling or ())
    names = [LEARNERS[row.learner], SPACES[row.space]]
    return [*names, solved, said(np.median(ordered)), interval, setting]


def curves(rows: Rows) -> Figure:
    """The share of seeds that are solved after so many rollouts, with Wilson's 95% interval."""
    tasks = list(dict.fromkeys(row.task for row in rows))
    figure = Figure(figsize=(12, 3.2 * len(tasks)), layout="constrained")
    panels = figure.subplots(len(tasks), len(LEARNERS), sharey=True, squeeze=False)
    for row, runs in rows.items():
        if row.stops_itself:
            continue
        panel = panels[tasks.index(row.task), list(LEARNERS).index(row.learner)]
        rollouts = np.arange(1, BUDGETS[row.task] + 1)
        solved = counts(runs).searchsorted(rollouts, side="right")
        band = np.array([binomtest(k, len(runs)).proportion_ci(method="wilson") for k in solved])
        colour = f"C{list(SPACES).index(row.space)}"
        panel.step(
            rollouts, solved / len(runs), where="post", color=colour, label=SPACES[row.space]
        )
        panel.fill_between(rollouts, *band.T, step="post", color=colour, alpha=0.12, linewidth=0)
        panel.set(title=f"{LEARNERS[row.learner]}: {row.task}", xlabel="rollouts", xscale="log")
    for first in panels[:, 0]:
        first.set_ylabel("share of seeds solved")
    panels[0, 0].legend(loc="upper left")
    return figure


def factors(rows: Rows) -> Figure:
    """GrouPS's factors on the weights, at the start and at the end of each task's longest run."""
    chosen = {
        row.task: max(runs, key=lambda run: len(run["costs"]))
        for row, runs in rows.items()
        if "factors" in runs[0]
    }
    figure = Figure(figsize=(9, 3 * len(chosen)), layout="constrained")
    panels = figure.subplots(len(chosen), 2, sharey="row", squeeze=False)
    for pair, (task, run) in zip(panels, chosen.items(), strict=True):
        loadings = 1000 * np.array(run["factors"])
        titles = "at the start", f"after {len(run['costs'])} rollouts"
        for panel, values, title in zip(pair, loadings, titles, strict=True):
            image = panel.imshow(values, vmin=0, cmap="Blues", aspect="auto")
            panel.set(title=f"{task}, {title}", xlabel="factor")
            panel.set_xticks(range(values.shape[1]), range(1, values.shape[1] + 1))
            panel.set_yticks(range(len(values)), run["joints"])
            figure.colorbar(image, label="RMS loading (mrad)")
    return figure
