"""Fitting the space of movements to demonstrations."""

from collections.abc import Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model.basis import PUBLISHED_RIDGE, fit_weights
from primos_ros.model.preparation import moving_span, resample
from primos_ros.model.settings import Settings
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught
from primos_ros.model.timing import N_PACES, Timing


def _span(demo: Demonstration, settings: Settings) -> tuple[float, float]:
    return moving_span(demo) if settings.trim else (0.0, demo.duration)


def encode(space: Space, demo: Demonstration, settings: Settings) -> Array:
    """The α whose movement is nearest to the demonstration."""
    positions = resample(demo, _span(demo, settings), settings.samples)
    features = space.basis(np.linspace(0, 1, settings.samples))
    design = (space.directions @ features.T).reshape(len(space.directions), -1).T
    return np.linalg.lstsq(design, (positions.T - space.mean @ features.T).ravel(), rcond=None)[0]


def fit(
    demos: Sequence[Demonstration], n_components: int | None, settings: Settings
) -> tuple[Space, Taught, Array, str]:
    """The space, the demonstrations in it, the explained variance, and why that many components."""
    n = len(demos)
    if n < 2:
        raise InvalidInput(f"A model needs at least 2 demonstrations, not {n}. Record more.")
    demos = [demo.with_joints(demos[0].joint_names) for demo in demos]
    spans = [_span(demo, settings) for demo in demos]
    positions = np.stack(
        [resample(demo, span, settings.samples) for demo, span in zip(demos, spans, strict=True)]
    )
    durations = np.diff(spans)[:, 0]
    features = settings.basis(np.linspace(0, 1, settings.samples))
    weights = fit_weights(features, positions, PUBLISHED_RIDGE if settings.as_published else 1e-10)
    centred = weights - weights.mean(axis=0)
    left, sizes, _ = np.linalg.svd((centred @ features.T).reshape(n, -1), full_matrices=False)
    rank = int((sizes > 1e-7).sum())
    shares = sizes**2 / max((sizes**2).sum(), 1e-300)
    c = n_components or min(int((np.cumsum(shares) < 0.97).sum()) + 1, 6, max(rank, 1))
    if not 1 <= c <= rank:
        raise InvalidInput(f"These {n} demonstrations give at most {rank} components, not {c}.")
    alphas = left[:, :c] * np.sqrt(n)
    logs = np.column_stack([np.log(durations), np.zeros((n, N_PACES))])
    timing = Timing(logs.mean(axis=0), alphas.T @ logs / n, np.ones(1 + N_PACES))
    space = Space(
        settings.basis, weights.mean(axis=0), np.tensordot(alphas.T, centred, 1) / n, timing
    )
    outcomes = {
        name: np.array([demo.outcomes.get(name, np.nan) for demo in demos])
        for name in sorted({name for demo in demos for name in demo.outcomes})
    }
    names = tuple(demo.name or f"demonstration {i}" for i, demo in enumerate(demos))
    taught = Taught(names, positions, durations, weights, alphas, outcomes)
    return space, taught, shares[:c], "as asked" if n_components else "97% of the variance"
