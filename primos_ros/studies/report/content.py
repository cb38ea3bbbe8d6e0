"""One self-contained HTML page about a model."""

import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.model.evaluation import Errors, held_out
from primos_ros.model.timing import BEYOND, pace_ramps

MOST_DRAWN = 100
MOST_HELD_OUT = 200
SWEEP = np.linspace(-3, 3, 25)


def report_html(model: PriMo) -> str:
    """The page. It loads nothing, and its script writes users' names only as text."""
    parts = files("primos_ros.studies") / "page"
    html, style, charts, script = (
        (parts / name).read_text("utf-8")
        for name in ("report.html", "report.css", "charts.js", "report.js")
    )
    # Without "<", no name can end the element that holds the data.
    data = json.dumps(report_data(model), allow_nan=False).replace("<", "\\u003c")
    return Template(html).substitute(style=style, script=charts + script, data=data)


def report_data(model: PriMo) -> dict[str, Any]:
    """Everything that the page shows. Curves are (d, N) at even phases or times, in rad."""
    phases = np.linspace(0, 1, model.settings.samples)
    features, timing, summary = model.basis(phases), model.space.timing, model.summary()
    errors, remark = _held_out(model)
    by_interest = sorted(
        range(len(model.demo_names)), key=lambda i: model.demo_names[i] not in summary["outliers"]
    )
    return {
        "summary": summary,
        "mean": _rounded(model.mean_weights @ features.T),
        "std": _rounded(model.band(phases).std.T),
        "components": _rounded(model.directions @ features.T),
        "timing": {
            **{name: values.tolist() for name, values in vars(timing).items()},
            "ramps": _rounded(pace_ramps(phases), 7),
            "beyond": BEYOND,
        },
        "sweep": SWEEP.tolist(),
        "outcomes": _outcome_sweeps(model),
        "held_out": {
            "remark": remark,
            "path": errors and float(errors.path.mean()),
            "in_progress": errors and float(errors.in_progress.mean()),
            "outcomes": list(errors.outcome_rmse().items()) if errors else [],
        },
        "demos": [
            {
                "name": model.demo_names[i],
                "alpha": model.alphas[i].tolist(),
                "duration": float(model.taught.durations[i]),
                "error": float(model.errors[i]),
                "held_out": errors and float(errors.in_progress[i]),
                "outcomes": [None if np.isnan(v[i]) else v[i] for v in model.outcomes.values()],
                "path": _rounded(model.demo_weights[i] @ features.T),
                "recorded": _rounded(model.taught.positions[i].T),
            }
            for i in sorted(by_interest[:MOST_DRAWN])
        ],
    }


def _outcome_sweeps(model: PriMo) -> list[dict[str, Any]]:
    """Each outcome's prediction (c, len(SWEEP)) as one α varies and the others are zero."""
    count = model.n_components
    alphas = (np.eye(count)[:, None] * SWEEP[:, None]).reshape(-1, count)
    return [
        {
            "name": name,
            "mean": mean.reshape(count, -1).tolist(),
            "std": std.reshape(count, -1).tolist(),
        }
        for name, (mean, std) in model.predict_outcomes(alphas).items()
        if np.nanstd(model.outcomes[name]) > 0
    ]


def _held_out(model: PriMo) -> tuple[Errors | None, str]:
    """The errors of refits from the model's compact copies, and how they were measured."""
    demos, settings = model.taught.demonstrations(model.joint_names), model.settings

    def refit(some: Sequence[Demonstration]) -> PriMo:
        count = max(min(model.n_components, len(some) - 1), 1)
        return PriMo.fit(
            some,
            count,
            settings.n_basis,
            trim=False,
            align=settings.align,
            as_published=settings.as_published,
        )

    if len(demos) > MOST_HELD_OUT:
        return None, f"Not measured for more than {MOST_HELD_OUT} demonstrations."
    try:
        return held_out(demos, refit), "Each demonstration, under a model fitted without it."
    except InvalidInput as error:
        return None, f"Not measured, because the model cannot be refitted with fewer. {error}"


def _rounded(values: Array, digits: int = 5) -> Any:
    return np.round(values, digits).tolist()
