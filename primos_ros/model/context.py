"""Context is what is known before a movement. This is how it and α went together in teaching."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.model.distribution import Distribution, gaussian_log_density
from primos_ros.model.styles.grouping import Indices
from primos_ros.model.styles.style import Style

BEYOND = 1.0  # how far past the taught range a trend is followed, as a share of that range
LEAST_SHARE = 1e-3  # of a variance, which no regression is trusted to explain


class Contexts:
    """The demonstrations' contexts.

    Args:
        alphas: (n, c).
        values: (n,) by name, NaN where missing.

    Attributes:
        names: The k that varied. Only these can say anything about α or the outcomes.
        table: (n, k), their values standardised; a missing one is the mean.
    """

    def __init__(self, alphas: Array, values: Mapping[str, Array]) -> None:
        self._alphas = alphas
        self._means = {name: float(np.nanmean(column)) for name, column in values.items()}
        self._ranges = {
            name: (float(np.nanmin(column)), float(np.nanmax(column)))
            for name, column in values.items()
        }
        self.names = [
            name for name, ends in self._ranges.items() if not math.isclose(*ends, abs_tol=1e-9)
        ]
        columns = np.reshape([values[name] for name in self.names], (-1, len(alphas))).T
        self._centre, self._scale = np.nanmean(columns, axis=0), np.nanstd(columns, axis=0)
        self.table = np.nan_to_num((columns - self._centre) / self._scale)
        self._by_alpha = _slopes(alphas - alphas.mean(axis=0), self.table, 1)

    def meant_for(self, alpha: Array) -> dict[str, float]:
        """The context in which the teacher would have shown the movement of α (c,)."""
        values = self._centre + self._scale * self.standardised(alpha, {})
        return self._means | dict(zip(self.names, values.tolist(), strict=True))

    def standardised(self, alpha: Array, context: Mapping[str, float]) -> Array:
        """([m,] k) like `table`. What the context leaves open is what suits α ([m,] c)."""
        rows: Array = (alpha - self._alphas.mean(axis=0)) @ self._by_alpha
        columns, values = self._given(context)
        rows[..., columns] = values
        return rows

    def conditioned(
        self, styles: Sequence[Style], context: Mapping[str, float]
    ) -> list[tuple[Distribution, float]]:
        """For each style, α's distribution in the context, and the log odds of that style."""
        columns, values = self._given(context)
        if not len(columns):
            return [(style.distribution, math.log(len(style.members))) for style in styles]
        table = self.table[:, columns]
        known, alphas = (_centred(rows, styles) for rows in (table, self._alphas))
        slopes = _slopes(known, alphas, len(styles))
        spread = known.T @ known / len(known) + LEAST_SHARE * np.eye(len(columns))
        left = alphas - known @ slopes
        covariance = left.T @ left / max(len(left) - len(styles) - len(columns), 1)
        results = []
        for style in styles:
            usual, own = table[style.members].mean(axis=0), style.distribution
            unexplained = covariance + LEAST_SHARE * own.covariance
            mean = own.region.nearest(own.mean + (values - usual) @ slopes, unexplained)
            odds = math.log(len(style.members)) + gaussian_log_density(values - usual, spread)
            results.append((replace(own, mean=mean, covariance=unexplained), odds))
        return results

    def beyond(self, context: Mapping[str, float]) -> list[str]:
        """A sentence for each value that lies outside the range over which it was varied."""
        return [
            f"The context {name} = {context[name]:g} is beyond the demonstrations "
            f"({low:g} to {high:g})."
            for name, (low, high) in self._ranges.items()
            if name in self.names
            and (context.get(name, low) < low or context.get(name, low) > high)
        ]

    def numbers(self) -> dict[str, Any]:
        """What `standardised` computes with, ready for JSON."""
        left = self.table - self.standardised(self._alphas, {})
        contexts = [
            {
                "name": name,
                "centre": self._centre[k],
                "scale": self._scale[k],
                "range": self._ranges[name],
                "slopes": self._by_alpha[:, k].tolist(),
                "unexplained": max(left[:, k].var(), LEAST_SHARE),
            }
            for k, name in enumerate(self.names)
        ]
        return {
            "contexts": contexts,
            "origin": self._alphas.mean(axis=0).tolist(),
            "beyond": BEYOND,
        }

    def _given(self, context: Mapping[str, float]) -> tuple[Indices, Array]:
        for name, value in context.items():
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InvalidInput(f"The context {name!r} must be a finite number, not {value!r}.")
        columns = np.flatnonzero([name in context for name in self.names])
        values = np.array([context[self.names[column]] for column in columns], dtype=float)
        low, high = self.table[:, columns].min(axis=0), self.table[:, columns].max(axis=0)
        room = BEYOND * (high - low)
        standard = (values - self._centre[columns]) / self._scale[columns]
        return columns, standard.clip(low - room, high + room)


def _centred(rows: Array, styles: Sequence[Style]) -> Array:
    return np.vstack([rows[style.members] - rows[style.members].mean(axis=0) for style in styles])


def _slopes(inputs: Array, outputs: Array, n_means: int) -> Array:
    """Least squares on centred rows, less what chance alone would show (James and Stein)."""
    n, count = inputs.shape
    slopes = np.linalg.solve(inputs.T @ inputs + LEAST_SHARE * np.eye(count), inputs.T @ outputs)
    fitted = inputs @ slopes
    noise = np.sum((outputs - fitted) ** 2, axis=0) / max(n - n_means - count, 1)
    return np.asarray(slopes * np.maximum(1 - count * noise / (np.sum(fitted**2, 0) + 1e-18), 0))
