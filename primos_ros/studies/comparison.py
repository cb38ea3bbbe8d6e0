"""Chapter 3 of the thesis on any data set, with held-out errors and the default model added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.demos.channels import is_angle
from primos_ros.errors import InvalidInput, MissingDependency
from primos_ros.model import PriMo
from primos_ros.model.arguments import whole_number
from primos_ros.model.evaluation import Errors, folds, held_out
from primos_ros.model.fitting.grippers import find_grippers
from primos_ros.model.fitting.preparation import checked, trimmed
from primos_ros.model.fitting.turns import on_one_turn
from primos_ros.studies.bands import Bands, variance_bands
from primos_ros.studies.grid import METHODS, Grid, error_grids

FEWEST, MOST = 3, 500
USUAL_COMPONENTS = 3
NRMSE_BOUNDS = (0.3, 0.2, 0.15, 0.1, 0.05, 0.02)
SPLITS = ("in_sample", "held_out")


@dataclass(frozen=True, eq=False)
class Comparison:
    """The results.

    Attributes:
        pooled_std: The thesis's σ_D: the standard deviation of all values, in rad.
        spread: The RMS of the demonstrations about their mean movement, in rad.
        grids: By split.
        models: The mean errors of the default and the published model, by model and split.
        autoencoder: By the size of the code, the errors of "pca" and "autoencoder" in each split.
            It is empty without scikit-learn.
    """

    joint_names: tuple[str, ...]
    n_components: int
    pooled_std: float
    spread: float
    grids: dict[str, Grid]
    bands: Bands
    models: dict[str, dict[str, dict[str, Any]]]
    autoencoder: dict[int, dict[str, tuple[float, float]]]

    def summary(self) -> dict[str, Any]:
        """The main figures, ready for JSON."""
        return {
            "demonstrations": len(self.bands.positions),
            "joint_names": list(self.joint_names),
            "n_components": self.n_components,
            "pooled_std": self.pooled_std,
            "spread": self.spread,
            "models": self.models,
            "parameters_for_nrmse": {
                method: {
                    split: {
                        str(bound): grid.parameters_for(method, bound * self.pooled_std)
                        for bound in NRMSE_BOUNDS
                    }
                    for split, grid in self.grids.items()
                }
                for method in METHODS
            },
            "autoencoder": {
                str(size): {
                    name: dict(zip(SPLITS, pair, strict=True)) for name, pair in row.items()
                }
                for size, row in self.autoencoder.items()
            },
            "band_coverage": {
                label: dict(zip(SPLITS, shares, strict=True))
                for label, shares in self.bands.coverage.items()
            },
        }


def compare(
    demos: Sequence[Demonstration],
    n_components: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Comparison:
    """Compare PriMo with the baselines.

    Args:
        demos: From 3 to 500.
        n_components: For the two models and the bands. By default 3, or what the data allows.
        progress: Told of each step as it begins.

    Raises:
        InvalidInput: The demonstrations cannot be fitted, also with some of them held out.
    """
    if not FEWEST <= len(demos) <= MOST:
        raise InvalidInput(
            f"A comparison takes from {FEWEST} to {MOST} demonstrations, not {len(demos)}."
        )
    demos = checked(demos)
    demos = on_one_turn(demos, np.array([is_angle(name) for name in demos[0].joint_names]))
    most = min(len(training) for training, _ in folds(len(demos))) - 1
    count = min(USUAL_COMPONENTS, most) if n_components is None else n_components
    whole_number("With some demonstrations held out, the number of components", count, 1, most)
    progress("Holding out demonstrations from the default and the published model")
    models = {
        name: model_errors(demos, partial(PriMo.fit, n_components=count, as_published=published))
        for name, published in (("default", False), ("as_published", True))
    }
    progress("Varying the numbers of basis functions and components")
    grids = dict(zip(SPLITS, error_grids(demos), strict=True))
    progress("Comparing the variance bands")
    bands = variance_bands(demos, count)
    return Comparison(
        demos[0].joint_names,
        count,
        float(np.concatenate([demo.positions for demo in demos]).std()),
        float(np.sqrt(bands.positions.var(axis=0).mean())),
        grids,
        bands,
        models,
        _autoencoder(demos, count, progress),
    )


def _autoencoder(
    demos: Sequence[Demonstration], count: int, progress: Callable[[str], None]
) -> dict[int, dict[str, tuple[float, float]]]:
    try:
        from primos_ros.studies.autoencoder import autoencoder_errors
    except MissingDependency as error:
        progress(f"Note: the autoencoder is left out. {error}")
        return {}
    progress("Training autoencoders")
    return autoencoder_errors(demos, sorted({1, count}))


def model_errors(
    demos: Sequence[Demonstration], fit: Callable[[Sequence[Demonstration]], PriMo]
) -> dict[str, dict[str, Any]]:
    """Mean errors by split: of path and outcomes as recorded, and against time after trimming."""
    grippers = find_grippers(demos, None)
    recorded, moving = (
        (Errors.of([fit(some)] * len(some), some), held_out(some, fit))
        for some in (demos, [trimmed(demo, grippers) for demo in demos])
    )
    return {
        split: {
            "path": float(whole.path.mean()),
            "in_seconds": float(cut.in_seconds.mean()),
            "in_progress": float(cut.in_progress.mean()),
            "outcomes": whole.outcome_rmse(),
        }
        for split, whole, cut in zip(SPLITS, recorded, moving, strict=True)
    }
