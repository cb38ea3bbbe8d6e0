"""Fitting the space of movements to demonstrations, and finding a demonstration in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model.fitted import Fitted
from primos_ros.model.fitting import components, gentleness
from primos_ros.model.fitting.alignment import align_together, by_travel, emphasis_of
from primos_ros.model.fitting.encoding import encode_aligned, speed_of
from primos_ros.model.fitting.grippers import follow_alpha, gripper_weights
from primos_ros.model.fitting.moments import PUBLISHED_RIDGE, Moments
from primos_ros.model.fitting.pacing import expected_slopes, fit_paces, fit_timing
from primos_ros.model.fitting.preparation import STILL, lengths, resample
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.fitting.turns import on_one_turn, on_turn_of
from primos_ros.model.movement import sample_evenly
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught

LATENESS = 0.1  # what the distance covered in a delay counts towards a component


class _Sampled(NamedTuple):
    """Demonstrations at even times (n, N, d), their durations, and the finer samples between."""

    positions: Array
    durations: Array
    fine: Array

    def of_joints(self, joints: NDArray[np.bool_]) -> "_Sampled":
        if joints.all():
            return self
        positions, fine = (rows.compress(joints, axis=-1) for rows in (self.positions, self.fine))
        return _Sampled(positions, self.durations, fine)


class _Components(NamedTuple):
    mean: Array
    directions: Array
    scores: Array
    explained_variance: Array
    why: str
    shrinkage: float


class _ArmFit(NamedTuple):
    """The arm's part of a fit. `progress` (n, N) is each one's share of its time at even phases."""

    space: Space
    weights: Array
    alphas: Array
    progress: Array
    components: _Components


def fit(
    demos: Sequence[Demonstration],
    n_components: int | None,
    settings: FitSettings,
    grippers: tuple[str, ...],
) -> Fitted:
    """Fit checked demonstrations: weights, their components, the timing, and each one's α."""
    names = demos[0].joint_names
    arm = np.isin(names, grippers, invert=True)
    if not settings.as_published:
        demos = on_one_turn(demos, arm)
    sampled = _sample(demos, settings, grippers)
    fit_arm = _fit_aligned if settings.align else _fit_in_time
    space, weights, alphas, progress, found = fit_arm(
        demos, sampled.of_joints(arm), n_components, settings
    )
    if grippers:
        own = gripper_weights(settings.basis, sampled.fine[..., ~arm], progress)
        mean, directions = follow_alpha(own, alphas)
        weights, mean = _merged(arm, weights, own), _merged(arm, space.mean, mean)
        space = replace(space, mean=mean, directions=_merged(arm, space.directions, directions))
    if settings.align:
        alphas = _unbiased(space, alphas, names, grippers, settings)
    if not settings.as_published:
        space, alphas = _standardised(space, alphas)
    taught = Taught.of(demos, sampled.positions, sampled.durations, weights, alphas)
    return Fitted(names, settings, space, taught, found.explained_variance, found.why, grippers)


def in_terms_of(model: Fitted, demo: Demonstration) -> Demonstration:
    """A demonstration with the model's joints, in its order and on its turns."""
    demo = demo.with_joints(model.joint_names)
    if model.settings.as_published:
        return demo
    return on_turn_of(model.taught.positions, demo, model.arm)


def encode(model: Fitted, demo: Demonstration) -> tuple[Array, Array]:
    """A demonstration's α (c,), and the positions (N, d) at even times that it stands for."""
    settings, demo = model.settings, in_terms_of(model, demo)
    sampled, space = _sample([demo], settings, model.grippers), model.space.of_joints(model.arm)
    positions, durations, fine = sampled.of_joints(model.arm)
    if not settings.align:
        alphas = _moments([demo], positions, settings).alphas(space.mean, space.directions)
    else:
        alphas = encode_aligned(space, by_travel(fine), positions, durations)
        alphas = _unbiased(model.space, alphas, demo.joint_names, model.grippers, settings)
    return alphas[0], sampled.positions[0]


def _merged(arm: NDArray[np.bool_], of_arm: Array, of_grippers: Array) -> Array:
    """Weights (..., d, f) in the joints' own order."""
    weights = np.empty((*of_arm.shape[:-2], len(arm), of_arm.shape[-1]))
    weights[..., arm, :], weights[..., ~arm, :] = of_arm, of_grippers
    return weights


def _unbiased(
    space: Space,
    alphas: Array,
    joint_names: Sequence[str],
    grippers: Sequence[str],
    settings: FitSettings,
) -> Array:
    """α (n, c) less the error that trimming and aligning make on their own movements."""
    arm = np.isin(joint_names, grippers, invert=True)
    moves = sample_evenly(*space.splines(alphas, space.weights(alphas)), settings.fine_samples, ())
    if lengths((moves.positions - moves.positions[:, :1]) * arm).max(axis=1).min() < 2 * STILL:
        return alphas  # a movement that stands still cannot be trimmed
    echoes = [
        Demonstration(times, positions, joint_names)
        for times, positions in zip(moves.times, moves.positions, strict=True)
    ]
    positions, durations, fine = _sample(echoes, settings, grippers).of_joints(arm)
    return 2 * alphas - encode_aligned(space.of_joints(arm), by_travel(fine), positions, durations)


def _sample(
    demos: Sequence[Demonstration], settings: FitSettings, grippers: Sequence[str]
) -> _Sampled:
    fine, durations = resample(demos, settings.fine_samples, settings.trim, grippers)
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
) -> _ArmFit:
    """The phase is each demonstration's own progress in time."""
    moments, published = _moments(demos, sampled.positions, settings), settings.as_published
    weights = moments.weights(PUBLISHED_RIDGE if published else 0.0)
    metric = np.eye(settings.n_basis) if published else moments.gram[0]
    found = _components(demos, weights, metric, n_components, steady=False)
    # The thesis has no timing: there, every α takes the typical duration.
    timing = fit_timing(
        np.zeros_like(found.scores) if published else found.scores, sampled.durations
    )
    even = np.linspace(0, 1, settings.samples)
    space = Space(settings.basis, found.mean, found.directions, timing, even)
    alphas = moments.alphas(space.mean, space.directions)
    return _ArmFit(space, weights, alphas, np.tile(even, (len(demos), 1)), found)


def _fit_aligned(
    demos: Sequence[Demonstration],
    sampled: _Sampled,
    n_components: int | None,
    settings: FitSettings,
) -> _ArmFit:
    """The phase is shared. Time joins the joints, so that a longer pause can be a component."""
    positions, durations, curves = sampled.positions, sampled.durations, by_travel(sampled.fine)
    features = settings.basis(np.linspace(0, 1, settings.samples))
    aligned, travelled = align_together(curves, settings.samples)
    mean, progress = aligned[..., :-1].mean(axis=0), aligned[..., -1].copy()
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
    return _ArmFit(space, weights[:, :-1].copy(), alphas, progress, found)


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
    plain, axes = axes, axes[:count]
    if steady:
        axes = components.steadied_axes(centred, plain, count, shrinkage)
        if asked is None and components.falls_short(centred, axes, plain[:count]):
            axes = plain[:count]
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
