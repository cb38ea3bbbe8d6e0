"""Rollouts of an earlier model, in the α of the model that was fitted since."""

from dataclasses import replace

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos import Demonstration
from primos_ros.experience.memory import Memory
from primos_ros.model import PriMo

SAMPLES = 30
LIKE = 2.0  # times the error with which the models give their own demonstrations
LEAST_ERROR = 0.01  # rad


class Translation:
    """Takes α from `old` to `new`, by a plane through the encodings of a few movements."""

    def __init__(self, old: PriMo, new: PriMo) -> None:
        self._old, self._new = old, new
        self._columns = [old.joint_names.index(name) for name in new.joint_names]
        probes = np.vstack(
            [style.distribution.mean + _star(style.distribution.covariance) for style in old.styles]
        )
        encoded = [new.encode(self._demonstration(alpha)) for alpha in probes]
        self._plane = np.linalg.lstsq(np.c_[probes, np.ones(len(probes))], encoded, rcond=None)[0]
        phases = np.linspace(0, 1, 2 * max(old.n_basis, new.n_basis))
        self._rebase = np.linalg.lstsq(new.basis(phases), old.basis(phases), rcond=None)[0].T
        self._allowed = LIKE * max(old.errors.mean(), new.errors.mean(), LEAST_ERROR)

    def __call__(self, memory: Memory) -> Memory | None:
        """The rollout in the new α, or None if the new model has no movement like it."""
        alpha = np.append(memory.alpha, 1) @ self._plane
        before = self._old.decode(memory.alpha, SAMPLES).positions[:, self._columns]
        error = np.sqrt(np.mean((self._new.decode(alpha, SAMPLES).positions - before) ** 2))
        if error > self._allowed:
            return None
        offset = memory.offset
        if offset is not None:
            offset = (offset.reshape(-1, self._old.n_basis)[self._columns] @ self._rebase).ravel()
        return replace(memory, alpha=alpha, offset=offset, carried_over=True)

    def _demonstration(self, alpha: Array) -> Demonstration:
        movement = self._old.decode(alpha, 200)
        return Demonstration(movement.times, movement.positions, movement.joint_names)


def _star(covariance: Array) -> Array:
    """Steps of one standard deviation to either side along each axis, and none."""
    steps = np.diag(np.sqrt(np.diag(covariance)))
    return np.vstack([steps, -steps, np.zeros(len(steps))])
