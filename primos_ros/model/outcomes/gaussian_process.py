"""Gaussian process regression whose kernel is a sum of terms with fitted variances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from primos_ros.arrays import Array

MOST_WHITENED = 200

Kernel: TypeAlias = Callable[[Array, Array], Array]
"""Inputs (..., k) and (..., k), which broadcast against each other, to covariances (...)."""


class Prediction(NamedTuple):
    """A Gaussian belief: scalars for one input, (m,) arrays for m inputs."""

    mean: Array
    std: Array


class Term(NamedTuple):
    """One summand of the kernel, with a log-normal prior on its size.

    Attributes:
        kernel: Its shape.
        scale: The prior's median standard deviation, in units of the values' spread.
        log_std: The prior's standard deviation of log(scale).
    """

    kernel: Kernel
    scale: float = 1.0
    log_std: float = 1.0


def constant(a: Array, b: Array) -> Array:
    """The kernel of an unknown level."""
    return np.ones(np.broadcast_shapes(a.shape[:-1], b.shape[:-1]))


def linear(columns: slice) -> Kernel:
    """The kernel of a plane over some input columns, of variance one for unit inputs."""
    return partial(_linear, columns)


def squared_exponential(columns: slice, axes: Array) -> Kernel:
    """The kernel of a function of k input columns that is smooth in their product with (k, m)."""
    return partial(_squared_exponential, columns, axes)


def _linear(columns: slice, a: Array, b: Array) -> Array:
    a, b = a[..., columns], b[..., columns]
    return np.asarray(np.einsum("...k,...k", a, b) / max(a.shape[-1], 1))


def _squared_exponential(columns: slice, axes: Array, a: Array, b: Array) -> Array:
    difference = a[..., columns] @ axes - b[..., columns] @ axes
    return np.asarray(np.exp(-0.5 * np.einsum("...k,...k", difference, difference)))


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A fitted regression. Make one with `fit`.

    Attributes:
        noise: The standard deviation of one measurement about the function.
        scales: Each term's fitted standard deviation, in the values' unit.
    """

    terms: tuple[Term, ...]
    scales: Array
    noise: float
    _inputs: Array
    _level: float
    _whitener: Array
    _coefficients: Array

    @classmethod
    def fit(
        cls,
        inputs: Array,
        values: Array,
        terms: Sequence[Term],
        *,
        noise: float = 0.3,
        noise_log_std: float = 0.7,
        spread: float | None = None,
    ) -> "GaussianProcess":
        """Choose the most probable sizes of the terms and of the noise.

        Args:
            inputs: (n, k), finite, of about unit size.
            values: (n,), finite.
            terms: The kernel.
            noise: The prior's median noise, in units of `spread`.
            noise_log_std: The prior's standard deviation of log(noise).
            spread: The size of the values' variation; by default their standard deviation.
        """
        level = float(values.mean())
        spread = spread or float(values.std()) or 1.0
        grams = np.stack(
            [*(term.kernel(inputs[:, None], inputs[None]) for term in terms), np.eye(len(values))]
        )
        scales = spread * most_probable_scales(
            grams,
            (values - level) / spread,
            np.log([*(term.scale for term in terms), noise]),
            np.array([*(term.log_std for term in terms), noise_log_std]),
        )
        whitener = np.linalg.inv(np.linalg.cholesky(np.tensordot(scales**2, grams, 1)))
        coefficients = whitener.T @ (whitener @ (values - level))
        return cls(
            tuple(terms), scales[:-1], scales[-1], inputs.copy(), level, whitener, coefficients
        )

    def predict(self, inputs: Array) -> Prediction:
        """The function, without measurement noise, at inputs (m, k) or (k,)."""
        cross = self._kernel(inputs[..., None, :], self._inputs)
        explained = np.square(cross @ self._whitener.T).sum(axis=-1)
        variance = np.maximum(self._kernel(inputs, inputs) - explained, 0.0)
        return Prediction(self._level + cross @ self._coefficients, np.sqrt(variance))

    def numbers(self) -> dict[str, Any]:
        """What `predict` computes with, ready for JSON.

        The whitener grows with n², so it is left out where so many values leave only the noise.
        """
        return {
            "inputs": self._inputs.tolist(),
            "level": self._level,
            "coefficients": self._coefficients.tolist(),
            "whitener": self._whitener.tolist() if len(self._inputs) <= MOST_WHITENED else None,
            "scales": self.scales.tolist(),
            "noise": self.noise,
        }

    def _kernel(self, a: Array, b: Array) -> Array:
        parts = zip(self.scales, self.terms, strict=True)
        return np.asarray(sum(scale**2 * term.kernel(a, b) for scale, term in parts))


def most_probable_scales(
    grams: Array, values: Array, medians: Array, log_stds: Array, precision: float = 1e-3
) -> Array:
    """Maximise marginal likelihood times prior over the log scales, by Fisher scoring.

    Args:
        grams: (t, n, n), each term's covariance at scale 1, and the noise's last.
        values: (n,), centred and of about unit size.
        medians: (t,) the prior's log scales,
        log_stds: and their standard deviations.
        precision: The step in the log scales at which to stop.
    """
    logs = medians.copy()
    for iteration in range(60):
        parts = np.exp(2 * logs)[:, None, None] * grams
        inverse = np.linalg.inv(parts.sum(axis=0))
        solved, shares = inverse @ values, inverse @ parts
        gradient = parts @ solved @ solved - np.trace(shares, axis1=1, axis2=2)
        gradient -= (logs - medians) / log_stds**2
        traces = shares.reshape(len(logs), -1) @ shares.swapaxes(1, 2).reshape(len(logs), -1).T
        information = 2 * traces + np.diag(log_stds**-2.0)
        step = np.linalg.solve(information, gradient)
        # Scoring can overshoot for ever; shrinking steps cannot.
        logs += np.clip(step, -0.5, 0.5) * 0.95**iteration
        logs[-1] = max(logs[-1], logs.max() - 9)  # keeps the covariance invertible
        if np.abs(step).max() < precision:
            break
    return np.exp(logs)
