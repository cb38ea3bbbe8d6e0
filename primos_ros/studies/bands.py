"""PriMo's variance bands beside the ProMP's: section 3.4."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration
from primos_ros.model import Prediction, PriMo
from primos_ros.model.baselines import ParameterPCA, ProMP
from primos_ros.model.basis import Basis
from primos_ros.model.evaluation import folds
from primos_ros.model.fitting.moments import Moments
from primos_ros.model.fitting.preparation import resample

BASIS = Basis.published(12)  # as in the thesis's figure
PHASES = np.linspace(0, 1, 101)
WIDTH = 1.96  # standard deviations that hold 95% of a Gaussian


@dataclass(frozen=True, eq=False)
class Bands:
    """The bands at PHASES, by label.

    Attributes:
        positions: (n, T, d) of the demonstrations.
        bands: Mean and standard deviation, each (T, d).
        coverage: The share of positions inside the 95% band: in sample, and held out.
    """

    positions: Array
    bands: dict[str, Prediction]
    coverage: dict[str, tuple[float, float]]


def variance_bands(demos: Sequence[Demonstration], n_components: int) -> Bands:
    """For one component, for `n_components`, for all of them, and for the ProMP."""
    positions = resample(demos, len(PHASES), trim=False)[0]
    moments = Moments.as_recorded(demos, BASIS)

    def bands_of(rows: list[int]) -> dict[str, Prediction]:
        seen, rank = [demos[row] for row in rows], len(ParameterPCA(moments.select(rows)).axes)
        counts = {"c = 1": 1, f"c = {n_components}": min(n_components, rank), "full rank": rank}
        return {
            f"PriMo, {label}": PriMo.fit(seen, c, BASIS.size, as_published=True).band(PHASES)
            for label, c in counts.items()
        } | {"ProMP": ProMP(moments.select(rows)).band(BASIS(PHASES))}

    def covered(band: Prediction, rows: list[int]) -> float:
        inside = np.abs(positions[rows] - band.mean) <= WIDTH * band.std
        return float(inside.sum() / positions.size)

    everyone = list(range(len(demos)))
    bands = bands_of(everyone)
    outside = dict.fromkeys(bands, 0.0)
    for training, test in folds(len(demos)):
        for label, band in bands_of(training).items():
            outside[label] += covered(band, test)
    coverage = {label: (covered(band, everyone), outside[label]) for label, band in bands.items()}
    return Bands(positions, bands, coverage)
