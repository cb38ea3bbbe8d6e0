"""Reconstruction error over numbers of basis functions and components: sections 3.2 and 3.3."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration
from primos_ros.model.baselines import JointSpacePCA, ParameterPCA, ProMP
from primos_ros.model.basis import Basis
from primos_ros.model.evaluation import folds
from primos_ros.model.fitting.components import principal_axes
from primos_ros.model.fitting.moments import Moments
from primos_ros.model.fitting.preparation import resample
from primos_ros.model.fitting.settings import FitSettings

BASIS_SIZES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 25, 30)
MOST_COMPONENTS = 45

WEIGHTED = "PriMo, weighted"
PUBLISHED = "PriMo as published"
PARAMETER_PCA = "Parameter-space PCA"
JOINT_PCA = "Joint-space PCA"
METHODS = (WEIGHTED, PUBLISHED, PARAMETER_PCA, JOINT_PCA)


@dataclass(frozen=True, eq=False)
class Grid:
    """Each method's RMSE in rad, averaged over the demonstrations, by (f, c).

    Nothing is trimmed or aligned. "Weighted" is this package's model with both switched off.

    Attributes:
        errors: (len(BASIS_SIZES), MOST_COMPONENTS) by method; NaN where c exceeds the rank.
    """

    errors: dict[str, Array]

    def frontier(self, method: str) -> tuple[Array, Array]:
        """Rising numbers of parameters a movement, and the least error with at most that many."""
        counts = np.tile(np.arange(1.0, MOST_COMPONENTS + 1), (len(BASIS_SIZES), 1))
        if method == JOINT_PCA:
            counts *= np.array(BASIS_SIZES)[:, None]
        known = np.isfinite(self.errors[method])
        order = np.argsort(counts[known], kind="stable")
        return counts[known][order], np.minimum.accumulate(self.errors[method][known][order])

    def parameters_for(self, method: str, error: float) -> int | None:
        """The fewest parameters that bring the RMSE down to `error`; None if none do."""
        counts, errors = self.frontier(method)
        enough = counts[errors <= error]
        return int(enough[0]) if len(enough) else None


def error_grids(demos: Sequence[Demonstration]) -> tuple[Grid, Grid]:
    """The grids in sample and held out, for checked demonstrations."""
    everyone = list(range(len(demos)))
    splits = [(everyone, everyone), *folds(len(demos))]
    joint_pcas = [JointSpacePCA([demos[index] for index in training]) for training, _ in splits]
    sums = np.zeros((2, len(METHODS), len(BASIS_SIZES), MOST_COMPONENTS))
    for row, size in enumerate(BASIS_SIZES):
        published = Moments.as_recorded(demos, Basis.published(size))
        settings = FitSettings(size, trim=False, align=False, as_published=False)
        narrow = Moments.as_recorded(demos, settings.basis)
        positions = resample(demos, settings.samples, trim=False)[0]
        features = settings.basis(np.linspace(0, 1, settings.samples))
        for number, ((training, test), joint_pca) in enumerate(
            zip(splits, joint_pcas, strict=True)
        ):
            tables = (
                _weighted(Moments.on_grid(features, positions[training]), narrow.select(test)),
                *_published(published.select(training), published.select(test), joint_pca),
            )
            for total, table in zip(sums[min(number, 1), :, row], tables, strict=True):
                total[: table.shape[1]] += table.sum(axis=0)
                total[table.shape[1] :] = np.nan
    inside, outside = (Grid(dict(zip(METHODS, part / len(demos), strict=True))) for part in sums)
    return inside, outside


def _weighted(training: Moments, test: Moments) -> Array:
    """(n, c) errors of the components that `PriMo.fit(trim=False, align=False)` finds."""
    weights, root = training.weights(0.0), np.linalg.cholesky(training.gram[0])
    mean = weights.mean(axis=0)
    axes = principal_axes((weights - mean) @ root)[1][:MOST_COMPONENTS]
    return test.nested_rmse(mean, axes @ np.linalg.inv(root))


def _published(training: Moments, test: Moments, joint_pca: JointSpacePCA) -> list[Array]:
    """(n, c) errors of PriMo as published and of both PCAs."""
    pca, weights = ParameterPCA(training), ProMP(test).weights
    tables = [test.nested_rmse(pca.mean, pca.axes[:MOST_COMPONENTS])]
    for method in (pca, joint_pca):
        counts = range(1, min(len(method.axes), MOST_COMPONENTS) + 1)
        tables.append(np.column_stack([test.rmse(method.reconstruct(weights, c)) for c in counts]))
    return tables
