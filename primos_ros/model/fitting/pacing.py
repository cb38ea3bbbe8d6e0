"""Fitting duration and pace as functions of α."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.fitting.alignment import Warped, limited
from primos_ros.model.fitting.preparation import lengths
from primos_ros.model.timing import N_PACES, Timing, pace_ramps

RIDGE = 1.3  # as if this many more demonstrations had shown no dependence on α
EVENNESS = (0.06, 0.15)  # pulls the pace towards an even one, without shrinkage and with it
ROUNDS = 6
SCEPTICISM = 3.0  # against durations that follow α by chance
STRIDE = 4  # samples; over fewer, noise would count as speed


def fit_timing(
    alphas: Array, durations: Array, paces: Array | None = None, expected: Array | None = None
) -> Timing:
    """The timing that suits the demonstrations.

    Args:
        alphas: (n, c), centred.
        durations: (n,) in s.
        paces: From `fit_paces`; by default even.
        expected: (c,) slopes of the log duration to shrink towards; by default zero.
    """
    n, count = alphas.shape
    if expected is None:
        expected = np.zeros(count)
    logs = np.log(durations)
    centred = logs - logs.mean() - alphas @ expected
    plain = np.linalg.lstsq(alphas, centred, rcond=None)[0]
    # The ridge that suits a Gaussian prior on the slopes: noise over signal, for each slope.
    noise = np.sum((centred - alphas @ plain) ** 2) / max(n - 1 - count, 1)
    signal = max(centred.var(ddof=1) - noise, 0.2 * noise) + 1e-18
    ridge = (SCEPTICISM * count * noise / signal + 1e-9) * np.eye(count)
    slopes = expected + np.linalg.solve(alphas.T @ alphas + ridge, alphas.T @ centred)
    if paces is None:
        paces = np.zeros((1 + count, N_PACES))
    table = np.column_stack([np.append(logs.mean(), slopes), paces])
    return Timing.within(alphas, table)


def expected_slopes(
    alphas: Array, paths: Array, paces: Array, positions: Array, durations: Array
) -> Array:
    """The (c,) slopes of the log duration that follow from how the teacher keeps to a top speed.

    Some take longer over a longer way or after a wait; others hurry to finish in the same time.
    One number says which, and a few demonstrations give it far better than they give c slopes.
    The arguments are those of `fit_paces`, its result, and the durations (n,) in s.
    """
    taught = _log_top_speeds(positions)
    share = np.clip(taught @ np.log(durations) / (taught @ taught + 1e-12), 0, 1)
    ramps = pace_ramps(np.linspace(0, 1, positions.shape[1]))
    modelled = _log_top_speeds(Warped.of(paths, paces[0] + alphas @ paces[1:], ramps).values)
    return np.asarray(share * np.linalg.lstsq(alphas, modelled, rcond=None)[0])


def _log_top_speeds(positions: Array) -> Array:
    """(n,) soft maxima for movements (n, N, d) if they all took the same time, centred."""
    steps = lengths(np.diff(positions[:, ::STRIDE], axis=1))
    logs = np.log(np.linalg.norm(steps, 8, axis=1) + 1e-12)
    return np.asarray(logs - logs.mean())


def fit_paces(
    alphas: Array, paths: Array, positions: Array, shrinkage: float, smoothness: float
) -> Array:
    """The log paces' mean and slopes (1 + c, N_PACES) that best put each path on time.

    Args:
        alphas: (n, c), centred.
        paths: (n, T, d), what the model makes of each demonstration, at even phases.
        positions: (n, N, d), the demonstrations at even times.
        shrinkage: From 0 to 1: how much to shrink the slopes and to even the pace.
        smoothness: The penalty on changes of pace.
    """
    n, count = alphas.shape
    inputs = np.column_stack([np.ones(n), alphas])
    pairs = inputs[:, :, None] * inputs[:, None]
    ramps = pace_ramps(np.linspace(0, 1, positions.shape[1]))
    changes = np.diff(np.eye(N_PACES), axis=0)
    evenness = np.interp(shrinkage, (0, 1), EVENNESS)
    regularity = np.kron(
        np.eye(1 + count), evenness * np.eye(N_PACES) + smoothness * changes.T @ changes
    )
    table = np.zeros((1 + count, N_PACES))
    for _ in range(ROUNDS):
        warped = Warped.of(paths, inputs @ table, ramps)
        # Minimise the sum of errors, not of their squares: one odd take must not set the pace.
        errors = lengths((warped.values - positions).reshape(n, -1))
        trust = 1 / (errors + 0.1 * errors.mean() + 1e-12)
        matrices, gradients = warped.normal_equations(positions, trust[:, None])
        typical = matrices.mean(axis=0)
        penalty = np.kron(np.diag([0] + [RIDGE * shrinkage] * count), typical)
        penalty += (n * np.trace(typical) / N_PACES + 1e-12) * regularity
        normal = np.tensordot(pairs, matrices, (0, 0)).swapaxes(1, 2).reshape(penalty.shape)
        gradient = (inputs.T @ gradients).ravel() + penalty @ table.ravel()
        table -= limited(np.linalg.solve(normal + penalty, gradient)).reshape(table.shape)
    return table
