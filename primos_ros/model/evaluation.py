"""How well a model describes demonstrations, above all ones that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.model.fitting.fit import in_terms_of
from primos_ros.model.fitting.preparation import interpolate, lengths
from primos_ros.model.primo import PriMo

PATH_POINTS = 200
LEAVE_ONE_OUT_UP_TO = 20
FOLDS = 10


def folds(n: int) -> Iterator[tuple[list[int], list[int]]]:
    """Indices to fit on and to test on: leave one out, or a tenth where there are over twenty."""
    count = n if n <= LEAVE_ONE_OUT_UP_TO else FOLDS
    for fold in range(count):
        yield [index for index in range(n) if index % count != fold], list(range(fold, n, count))


def path_error(a: Array, b: Array) -> float:
    """The RMS joint difference in rad between paths (T, d) and (S, d), whatever their timing.

    Both are resampled at equal arc lengths and matched by dynamic time warping.
    """
    a, b = _by_arc_length(a), _by_arc_length(b)
    squares = np.maximum(lengths(a)[:, None] ** 2 + lengths(b) ** 2 - 2 * a @ b.T, 0)
    totals = np.full((PATH_POINTS + 1, PATH_POINTS + 1), np.inf)
    totals[0, 0] = 0
    for row, costs in enumerate(squares):
        # A running minimum settles all the steps along one row at once.
        along = np.cumsum(costs)
        entering = np.minimum(totals[row, :-1], totals[row, 1:]) + costs
        totals[row + 1, 1:] = along + np.minimum.accumulate(entering - along)
    cell, steps = (PATH_POINTS, PATH_POINTS), 0
    while cell != (0, 0):
        i, j = cell
        cell, steps = min((i - 1, j - 1), (i - 1, j), (i, j - 1), key=totals.item), steps + 1
    return float(np.sqrt(max(totals[-1, -1], 0) / steps / a.shape[1]))


def _by_arc_length(path: Array) -> Array:
    distance = np.cumsum(lengths(np.diff(path, axis=0, prepend=path[:1])))
    return interpolate(distance, path, np.linspace(0, distance[-1], PATH_POINTS))


@dataclass(frozen=True, eq=False)
class Errors:
    """For each of n demonstrations, how far the arm's movement at its α is from it, as RMS in rad.

    The two errors against time count idle ends, so they are for trimmed demonstrations.

    Attributes:
        path: (n,) by `path_error`.
        in_seconds: (n,) at equal times from the start; a shorter movement holds its last pose.
        in_progress: (n,) at equal shares of the duration.
        outcomes: (n,) predicted minus measured, by name; NaN where either is missing.
    """

    path: Array
    in_seconds: Array
    in_progress: Array
    outcomes: dict[str, Array]

    @classmethod
    def of(cls, models: Sequence[PriMo], demos: Sequence[Demonstration]) -> "Errors":
        """Encode and decode each demonstration with its model."""
        table = np.empty((len(demos), 3))
        outcomes: dict[str, Array] = {}
        for index, (model, demo) in enumerate(zip(models, demos, strict=True)):
            alpha, recorded = model.encode(demo), in_terms_of(model, demo).positions[:, model.arm]
            decoded, times = model.decode(alpha), demo.times - demo.times[0]
            path = decoded.positions[:, model.arm]
            table[index, 0] = path_error(recorded, path)
            for column, stretch in enumerate((1, decoded.times[-1] / demo.duration), start=1):
                positions = interpolate(decoded.times, path, times * stretch)
                table[index, column] = np.sqrt(np.mean((positions - recorded) ** 2))
            for name, prediction in model.predict_outcomes(alpha, demo.context).items():
                misses = outcomes.setdefault(name, np.full(len(demos), np.nan))
                misses[index] = prediction.mean - demo.outcomes.get(name, np.nan)
        return cls(table[:, 0], table[:, 1], table[:, 2], outcomes)

    def outcome_rmse(self) -> dict[str, float]:
        """The root mean square miss of each outcome that could be checked."""
        return {
            name: float(np.sqrt(np.nanmean(misses**2)))
            for name, misses in self.outcomes.items()
            if np.isfinite(misses).any()
        }


def held_out(demos: Sequence[Demonstration], fit: Callable[[list[Demonstration]], PriMo]) -> Errors:
    """Each demonstration's errors under a model that `fit` made without it."""
    models: dict[int, PriMo] = {}
    for training, test in folds(len(demos)):
        models |= dict.fromkeys(test, fit([demos[index] for index in training]))
    return Errors.of([models[index] for index in range(len(demos))], demos)
