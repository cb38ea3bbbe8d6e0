"""Fitting the space of movements to demonstrations, and finding a demonstration in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model.fitted import Fitted
from primos_ros.model.fitting import components, gentleness
from primos_ros.model.fitting.alignment import align_together, by_travel, emphasis_of
from primos_ros.model.fitting.encoding import encode_aligned, speed_of
from primos_ros.model.fitting.moments import PUBLISHED_RIDGE, Moments
from primos_ros.model.fitting.pacing import expected_slopes, fit_paces, fit_timing
from primos_ros.model.fitting.preparation import STILL, lengths, resample
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.movement import sample_evenly
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught

LATENESS = 0.1  # what the distance covered in a delay counts towards a component


class _Sampled(NamedTuple):
    """Demonstrations at even times (n, N, d), their durations, and the finer samples between."""

    positions: Array
    durations: Array
    fine: Array


class _Components(NamedTuple):
    mean: Array
    directions: Array
    scores: Array
    explained_variance: Array
    why: str
    shrinkage: float


def fit(demos: Sequence[Demonstration], n_components: int | None, settings: FitSettings) -> Fitted:
    """Fit checked demonstrations: weights, their components, the timing, and each one's α."""
    sampled = _sample(demos, settings)
    fit_space = _fit_aligned if settings.align else _fit_in_time
    space, weights, alphas, found = fit_space(demos, sampled, n_components, settings)
    if not settings.as_published:
        space, alphas = _standardised(space, alphas)
    taught = Taught.of(demos, sampled.positions, sampled.durations, weights, alphas)
    return Fitted(
        demos[0].joint_names, settings, space, taught, found.explained_variance, found.why
    )


def encode(model: Fitted, demo: Demonstration) -> tuple[Array, Array]:
    """A demonstration's α (c,), and the positions (N, d) at even times that it stands for."""
    space, settings, demo = model.space, model.settings, demo.with_joints(model.joint_names)
    positions, durations, fine = _sample([demo], settings)
    if not settings.align:
        alphas = _moments([demo], positions, settings).alphas(space.mean, space.directions)
    else:
        alphas = encode_aligned(space, by_travel(fine), positions, durations)
        alphas = _unbiased(space, alphas, demo.joint_names, settings)
    return alphas[0], positions[0]


def _unbiased(
    space: Space, alphas: Array, joint_names: Sequence[str], settings: FitSettings
) -> Array:
    """α (n, c) less the error that trimming and aligning make on their own movements."""
    moves = sample_evenly(*space.splines(alphas, space.weights(alphas)), settings.fine_samples, ())
    if lengths(moves.positions - moves.positions[:, :1]).max(axis=1).min() < 2 * STILL:
        return alphas  # a movement that stands still cannot be trimmed
    echoes = [
        Demonstration(times, positions, joint_names)
        for times, positions in zip(moves.times, moves.positions, strict=True)
    ]
    positions, durations, fine = _sample(echoes, settings)
    return 2 * alphas - encode_aligned(space, by_travel(fine), positions, durations)


def _sample(demos: Sequence[Demonstration], settings: FitSettings) -> _Sampled:
    fine, durations = resample(demos, settings.fine_samples, settings.trim)
    return _Sampled(np.ascontiguousarray(fine[:, :: settings.stride]), durations, fine)


def _moments(demos: Sequence[Demonstration], positions: Array, settings: FitSettings) -> Moments:
    if settings.as_published:
        return Moments.as_recorded(demos, settings.basis)
    return Moments.on_grid(settings.basis(np.linspace(0, 1, settings.samples)), positions)


def _fit_in_time(
    demos: Sequence[Demonstration],
    sampled: _Sampled,
    n_components: int | None,
    settings: FitSettings,
) -> tuple[Space, Array, Array, _Components]:
    """The phase is each demonstration's own progress in time."""
    moments, published = _moments(demos, sampled.positions, settings), settings.as_published
    weights = moments.weights(PUBLISHED_RIDGE if published else 0.0)
    metric = np.eye(settings.n_basis) if published else moments.gram[0]
    found = _components(demos, weights, metric, n_components, steady=False)
    # The thesis has no timing: there, every α takes the typical duration.
    timing = fit_timing(
        np.zeros_like(found.scores) if published else found.scores, sampled.durations
    )
    space = Space(
        settings.basis, found.mean, found.directions, timing, np.linspace(0, 1, settings.samples)
    )
    return space, weights, moments.alphas(space.mean, space.directions), found


def _fit_aligned(
    demos: Sequence[Demonstration],
    sampled: _Sampled,
    n_components: int | None,
    settings: FitSettings,
) -> tuple[Space, Array, Array, _Components]:
    """The phase is shared. Time joins the joints, so that a longer pause can be a component."""
    positions, durations, curves = sampled.positions, sampled.durations, by_travel(sampled.fine)
    features = settings.basis(np.linspace(0, 1, settings.samples))
    aligned, travelled = align_together(curves, settings.samples)
    mean = aligned[..., :-1].mean(axis=0)
    aligned[..., -1] *= (LATENESS * speed_of(mean) * durations / np.median(durations))[:, None]
    moments = Moments.on_grid(features, aligned)
    weights = moments.weights(0.0)
    metric = features.T * emphasis_of(travelled) @ features / settings.samples
    found = _components(demos, weights, metric, n_components, steady=True)

    fine = settings.basis(np.linspace(0, 1, curves.shape[1]))
    peaks = gentleness.taught_peaks(settings.basis, positions, durations)
    for smoothing in gentleness.SMOOTHINGS:
        mean = smoothing.of_weights(found.mean[:-1], moments.gram[0])
        directions = smoothing.of_weights(found.directions[:, :-1], moments.gram[0])
        paths = fine @ (mean + np.tensordot(found.scores, directions, 1)).swapaxes(1, 2)
        paces = fit_paces(found.scores, paths, positions, found.shrinkage, smoothing.pace)
        expected = expected_slopes(found.scores, paths, paces, positions, durations)
        timing = fit_timing(found.scores, durations, paces, expected)
        space = Space(settings.basis, mean, directions, timing, travelled)
        alphas = encode_aligned(space, curves, positions, durations)
        ratios = gentleness.speed_ratios(space, alphas, peaks)
        if ratios.max() <= gentleness.JOLTING:
            break
    if ratios.max() > gentleness.ALLOWED_SPEED_RATIO:
        space = gentleness.slowed(space, alphas, ratios)
        alphas = encode_aligned(space, curves, positions, durations)
    alphas = _unbiased(space, alphas, demos[0].joint_names, settings)
    return space, weights[:, :-1].copy(), alphas, found


def _components(
    demos: Sequence[Demonstration], weights: Array, metric: Array, asked: int | None, steady: bool
) -> _Components:
    """PCA of weights (n, d, f), with lengths measured by `metric` (f, f), scaled as in (2.2)."""
    mean, root = weights.mean(axis=0), np.linalg.cholesky(metric)
    centred = (weights - mean) @ root
    variances, axes = components.principal_axes(centred)
    if not len(variances):
        raise InvalidInput(
            f"All {len(demos)} demonstrations are identical ({demos[0].name!r}, "
            f"{demos[1].name!r}, ...), so α has nothing to describe. Record ones that differ."
        )
    count, why = components.choose_count(variances, len(demos), asked)
    shrinkage = components.shrinkage(variances, count)
    axes = components.steadied_axes(centred, axes, count, shrinkage) if steady else axes[:count]
    scores = np.tensordot(centred, axes, ([1, 2], [1, 2]))
    spreads = scores.std(axis=0, ddof=1)
    directions = axes @ np.linalg.inv(root)
    scales = spreads * components.signs(directions)
    explained = spreads**2 / variances.sum()
    return _Components(
        mean, directions * scales[:, None, None], scores / scales, explained, why, shrinkage
    )


def _standardised(space: Space, alphas: Array) -> tuple[Space, Array]:
    """Shift and stretch α as little as gives the demonstrations zero mean and unit covariance."""
    origin = alphas.mean(axis=0)
    variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(alphas, rowvar=False)))
    axes = vectors * np.sqrt(np.maximum(variances, 1e-6)) @ vectors.T
    return space.rebased(origin, axes), np.linalg.solve(axes, (alphas - origin).T).T
