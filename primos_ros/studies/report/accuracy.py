"""The model's errors, each beside the error of guessing the mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.model.evaluation import Errors, held_out, path_error

MOST_HELD_OUT = 200


def accuracy(model: PriMo) -> tuple[dict[str, Any], Array | None]:
    """Pairs of an error and its yardstick, and each demonstration's (n,) held-out error.

    The yardstick guesses the mean of the other demonstrations of the same style.
    """
    errors, remark = _held_out(model)
    positions = model.taught.positions[..., model.arm]
    guesses = _others_mean(model, positions)
    missed = float(np.sqrt(np.mean((guesses - positions) ** 2, axis=(1, 2))).mean())
    result: dict[str, Any] = {
        "remark": remark,
        "fitted": [float(model.errors.mean()), missed],
        "in_progress": None,
        "path": None,
        "outcomes": [],
    }
    if errors is None:
        return result, None
    paths = list(map(path_error, positions, guesses))
    result["in_progress"] = [float(errors.in_progress.mean()), missed]
    result["path"] = [float(errors.path.mean()), float(np.mean(paths))]
    for name, rmse in errors.outcome_rmse().items():
        values = model.outcomes[name][np.isfinite(model.outcomes[name])]
        result["outcomes"].append([name, rmse, values.std() * len(values) / (len(values) - 1)])
    return result, errors.in_progress


def _others_mean(model: PriMo, rows: Array) -> Array:
    means = np.empty_like(rows)
    for style in model.styles:
        own = rows[style.members]
        means[style.members] = (own.sum(axis=0) - own) / (len(own) - 1)
    return means


def _held_out(model: PriMo) -> tuple[Errors | None, str]:
    """The errors of refits from the model's compact copies, or why there are none."""
    demos, settings = model.taught.demonstrations(model.joint_names), model.settings

    def refit(some: Sequence[Demonstration]) -> PriMo:
        return PriMo.fit(
            some,
            max(min(model.n_components, len(some) - 1), 1),
            settings.n_basis,
            trim=False,
            align=settings.align,
            as_published=settings.as_published,
            grippers=model.grippers,
        )

    if len(demos) > MOST_HELD_OUT:
        return None, f"Not measured for more than {MOST_HELD_OUT} demonstrations."
    try:
        return held_out(demos, refit), ""
    except InvalidInput as error:
        return None, f"Not measured, because the model cannot be refitted with fewer. {error}"
