"""An autoencoder in place of the PCA, as section 4.2 proposes. This needs scikit-learn."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import least_squares

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration
from primos_ros.model.basis import Basis
from primos_ros.model.evaluation import folds
from primos_ros.model.fitting.components import principal_axes
from primos_ros.model.fitting.moments import Moments
from primos_ros.model.fitting.preparation import resample
from primos_ros.model.fitting.resolution import USUAL_N_BASIS
from primos_ros.optional import needs

with needs("scikit-learn", "The autoencoder"):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

BASIS = Basis.narrow(USUAL_N_BASIS)
PHASES = np.linspace(0, 1, 101)
HIDDEN = 16
DECAY = 0.01
ITERATIONS = 150
MOST_INPUTS = 45


class Autoencoder:
    """A tanh network that squeezes rows (n, D) through a code of `size` numbers.

    It sees the rows in the coordinates of their own span. That loses nothing of up to 46 rows,
    and leaves it far fewer weights to learn.
    """

    def __init__(self, rows: Array, size: int) -> None:
        self._mean = rows.mean(axis=0)
        variances, axes = principal_axes(rows - self._mean)
        self._axes, self._scale = axes[: max(MOST_INPUTS, size)], np.sqrt(variances.sum())
        hidden, inputs = max(HIDDEN, 2 * size), self._inputs(rows)
        network = MLPRegressor(
            hidden_layer_sizes=(hidden, size, hidden),
            activation="tanh",
            solver="lbfgs",
            alpha=DECAY,
            max_iter=ITERATIONS,
            random_state=0,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is intended
            network.fit(inputs, inputs.squeeze())
        self._layers = list(zip(network.coefs_, network.intercepts_, strict=True))

    def reconstruct(self, rows: Array) -> Array:
        """The (m, D) nearest that the decoder can make.

        As equation (2.4) does for α, each code is fitted to its row; the encoder gives the start.
        """
        codes = inputs = self._inputs(rows)
        for weights, biases in self._layers[:2]:
            codes = np.tanh(codes @ weights + biases)
        fitted = [
            least_squares(self._miss, code, args=(row,), method="lm", ftol=1e-4).x
            for code, row in zip(codes, inputs, strict=True)
        ]
        return np.asarray(self._mean + self._scale * self._decoded(np.array(fitted)) @ self._axes)

    def _inputs(self, rows: Array) -> Array:
        return np.asarray((rows - self._mean) @ self._axes.T / self._scale)

    def _decoded(self, codes: Array) -> Array:
        (first, first_biases), (second, second_biases) = self._layers[2:]
        return np.asarray(np.tanh(codes @ first + first_biases) @ second + second_biases)

    def _miss(self, code: Array, row: Array) -> Array:
        # The slight pull keeps a code that the decoder ignores from running away.
        return np.append(self._decoded(code) - row, 1e-3 * code)


def autoencoder_errors(
    demos: Sequence[Demonstration], sizes: Iterable[int]
) -> dict[int, dict[str, tuple[float, float]]]:
    """By the code's size, the RMSE in rad of "pca" and "autoencoder": in sample, and held out.

    Both reduce the same weights, of recordings that are neither trimmed nor aligned.
    """
    fitted = Moments.on_grid(BASIS(PHASES), resample(demos, len(PHASES), trim=False)[0])
    root, recorded = np.linalg.cholesky(fitted.gram[0]), Moments.as_recorded(demos, BASIS)
    rows = (fitted.weights(0.0) @ root).reshape(len(demos), -1)
    everyone = list(range(len(demos)))

    def summed(size: int, training: list[int], test: list[int]) -> list[float]:
        mean = rows[training].mean(axis=0)
        axes = principal_axes(rows[training] - mean)[1][:size]
        made = (
            mean + (rows[test] - mean) @ axes.T @ axes,
            Autoencoder(rows[training], size).reconstruct(rows[test]),
        )
        weights = np.reshape(made, (2, len(test), -1, BASIS.size)) @ np.linalg.inv(root)
        return [recorded.select(test).rmse(each).sum() for each in weights]

    errors = {}
    for size in sizes:
        held_out = np.sum([summed(size, *fold) for fold in folds(len(demos))], axis=0)
        pca, network = np.column_stack([summed(size, everyone, everyone), held_out]) / len(demos)
        errors[size] = {"pca": tuple(pca), "autoencoder": tuple(network)}
    return errors
