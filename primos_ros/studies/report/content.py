"""The numbers that the page shows and computes with."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.experience.memory import finite_values
from primos_ros.model import PriMo
from primos_ros.model.timing import BEYOND, pace_ramps
from primos_ros.motion import Robot
from primos_ros.motion.planner import ALPHA_LIMIT
from primos_ros.studies.report.accuracy import accuracy
from primos_ros.studies.report.feasibility import survey
from primos_ros.studies.report.stage import stage

MOST_DRAWN = 100
MOST_ROLLOUTS = 500


def report_data(
    model: PriMo, robot: Robot | None = None, rollouts: Iterable[Mapping[str, Any]] = ()
) -> dict[str, Any]:
    """Everything that the page shows. Curves are (d, N) at even phases or times, in rad."""
    phases = np.linspace(0, 1, model.settings.samples)
    features, summary = model.basis(phases), model.summary()
    judged, held_out = accuracy(model)
    style_of = {i: k for k, style in enumerate(model.styles) for i in style.members.tolist()}
    drawn = _drawn(model, summary["outliers"])
    return {
        "summary": summary,
        "mean": _rounded(model.mean_weights @ features.T),
        "components": _rounded(model.directions @ features.T),
        "bounds": _rounded(
            [
                np.minimum(-ALPHA_LIMIT, model.alphas.min(axis=0)),
                np.maximum(ALPHA_LIMIT, model.alphas.max(axis=0)),
            ]
        ),
        "timing": {
            **{name: values.tolist() for name, values in vars(model.space.timing).items()},
            "ramps": _rounded(pace_ramps(phases), 7),
            "beyond": BEYOND,
        },
        "styles": [
            {
                "size": len(style.members),
                "mean": style.distribution.mean.tolist(),
                "covariance": style.distribution.covariance.tolist(),
                "std": _rounded(model.band(phases, style.distribution).std.T),
                "normals": style.region.normals.tolist(),
                "limits": style.region.limits.tolist(),
            }
            for style in model.styles
        ],
        "regression": model.outcome_model.numbers(),
        "held_out": judged,
        "demos": [
            {
                "name": model.demo_names[i],
                "style": style_of[i],
                "alpha": model.alphas[i].tolist(),
                "duration": float(model.taught.durations[i]),
                "error": float(model.errors[i]),
                "held_out": None if held_out is None else float(held_out[i]),
                "outcomes": _row(model.outcomes, i),
                "context": _row(model.contexts, i),
                "path": _rounded(model.demo_weights[i] @ features.T),
                "recorded": _rounded(model.taught.positions[i].T),
            }
            for i in drawn
        ],
        "rollouts": _rollouts(model, rollouts),
        "feasibility": robot and survey(model, robot, model.alphas[drawn]),
        "stage": robot and stage(model, robot),
    }


def _drawn(model: PriMo, outliers: list[str]) -> list[int]:
    """The outliers, and then as many from each style as there is room for."""
    ranks = {i: rank for style in model.styles for rank, i in enumerate(style.members.tolist())}
    by_interest = sorted(ranks, key=lambda i: (model.demo_names[i] not in outliers, ranks[i]))
    return sorted(by_interest[:MOST_DRAWN])


def _rollouts(model: PriMo, records: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    performed = [
        record
        for record in records
        if (record.get("model_id"), record.get("result")) == (model.id, "OK")
        and len(record.get("alpha", ())) == model.n_components
    ]
    return [
        {
            "alpha": _rounded(record["alpha"]),
            "outcomes": list(finite_values(record["outcomes"]).items()),
            "time": str(record.get("time", ""))[:19].replace("T", " "),
            "where": "".join(re.findall(r"where=(\S+)", record.get("setup", ""))),
            "adapted": bool(record.get("offset") or record.get("altered")),
        }
        for record in performed[-MOST_ROLLOUTS:]
    ]


def _row(columns: Mapping[str, Array], index: int) -> list[float | None]:
    return [None if np.isnan(values[index]) else values[index] for values in columns.values()]


def _rounded(values: Any, digits: int = 5) -> Any:
    return np.round(values, digits).tolist()
