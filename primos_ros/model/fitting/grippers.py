"""Gripper channels, which ride on the arm's phase and have no say in the arm's fit.

They come in any unit, from metres to 0–255, and move in steps. Among the arm's joints they would
take over the components, the alignment and the pace.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.channels import is_gripper
from primos_ros.demos.demonstration import Demonstration
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model.basis import Basis

LEAST_TRAVEL = 2e-3
LEAST_SHARE = 0.05  # of its values; a gripper that changes less within a take only flickers
LEAST_STEP, FEWEST_SAMPLES = 0.5, 10  # of a flag without a telling name
NOISE = 8.0  # times the usual second difference: more than noise alone spans
UNDER_WAY = 0.1  # of its travel
RIDGE = 1.0  # as if this many more demonstrations had shown no dependence on α


def find_grippers(demos: Sequence[Demonstration], asked: Iterable[str] | None) -> tuple[str, ...]:
    """The channels that are asked for, or else those that are named or move like a gripper.

    Raises:
        InvalidInput: An asked name is no joint, or no joint would be left for the arm.
    """
    names = demos[0].joint_names
    if asked is not None:
        chosen = [asked] if isinstance(asked, str) else list(asked)
        for name in chosen:
            if name not in names:
                raise NotFound.among("joint", name, names)
        if set(chosen) == set(names):
            raise InvalidInput("Every joint is named as a gripper. Leave at least one to the arm.")
        return tuple(name for name in names if name in chosen)
    glance = np.sort(demos[0].positions[:: max(len(demos[0].times) // 20, 1)], axis=0)
    two_valued = np.count_nonzero(np.diff(glance, axis=0), axis=0) < 2
    found = []
    for column, name in enumerate(names):
        if is_gripper(name) or two_valued[column]:
            values = np.concatenate([demo.positions[:, column] for demo in demos])
            if np.ptp(values) > LEAST_TRAVEL if is_gripper(name) else _is_flag(values, len(demos)):
                found.append(name)
    arm = np.isin(names, found, invert=True)
    # Without an arm that moves, the hand is all there is to model.
    moves = found and np.ptp(demos[0].positions[:, arm], axis=0).max(initial=0) > LEAST_TRAVEL
    return tuple(found) if moves else ()


def _is_flag(values: Array, n_demos: int) -> bool:
    low, high = values.min(), values.max()
    long_enough = len(values) >= FEWEST_SAMPLES * n_demos
    return bool(long_enough and high - low >= LEAST_STEP and np.isin(values, (low, high)).all())


def is_worked(channel: Array) -> bool:
    """Whether a gripper opens or closes in one take's (T,) values."""
    glance = channel[:: max(len(channel) // 50, 1)]  # neighbours may share their noise
    noise = NOISE * np.median(np.abs(np.diff(glance, 2))) if len(glance) > FEWEST_SAMPLES else 0
    return bool(np.ptp(channel) > max(LEAST_TRAVEL, LEAST_SHARE * np.abs(channel).max(), noise))


def working_times(demo: Demonstration, grippers: Sequence[str]) -> list[float]:
    """When each gripper first and last moves, in seconds since the first sample."""
    moments = []
    for name in grippers:
        channel = demo.positions[:, demo.joint_names.index(name)]
        if is_worked(channel):
            first, last = (
                np.flatnonzero(np.abs(channel - end) > UNDER_WAY * np.ptp(channel))
                for end in channel[[0, -1]]
            )
            moments += list(demo.times[[first[0] - 1, last[-1] + 1]] - demo.times[0])
    return moments


def gripper_weights(basis: Basis, channels: Array, progress: Array) -> Array:
    """(n, g, f) for channels (n, T, g) at even times, given the progress (n, N) at even phases.

    Each weight is the mean around its own centre. Least squares would overshoot a step and ring,
    and so loosen a grip.
    """
    around = np.linspace(-0.5, 0.5, 11) * (basis.centres[1] - basis.centres[0])
    phases = basis.centres[:, None] + around
    even, fine = np.linspace(0, 1, progress.shape[1]), np.linspace(0, 1, channels.shape[1])
    return np.array(
        [
            [np.interp(np.interp(phases, even, when), fine, row).mean(axis=1) for row in take.T]
            for take, when in zip(channels, progress, strict=True)
        ]
    )


def follow_alpha(weights: Array, alphas: Array) -> tuple[Array, Array]:
    """The weights (g, f) at α = 0 and their directions (c, g, f), by regression on α (n, c)."""
    centred = alphas - alphas.mean(axis=0)
    solver = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(alphas.shape[1]), centred.T)
    directions = np.tensordot(solver, weights - weights.mean(axis=0), 1)
    return weights.mean(axis=0) - np.tensordot(alphas.mean(axis=0), directions, 1), directions
