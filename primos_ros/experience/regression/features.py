"""What an outcome may depend on, as blocks of numbers of about unit size."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model import PriMo

JOINT_SHIFT = 0.05  # rad on one joint that count as a unit of offset: about 3 cm at the hand
CONTEXT_RESOLUTION = 0.05  # of a context's size: less variation is a sensor's jitter


class Features(NamedTuple):
    """Blocks with one row for each of m movements.

    Attributes:
        alpha: α, by which every taught way of varying counts alike.
        path: The joints' paths, by which large variations count more than small ones.
        poses: The joints where the movement reaches furthest, and where it ends.
        offset: The path of the offset alone.
        context: What was known before it.
    """

    alpha: Array
    path: Array
    poses: Array
    offset: Array
    context: Array

    def rows(self, chosen: Array) -> "Features":
        """Some of the movements."""
        return Features(*(block[chosen] for block in self))


class Encoder:
    """Turns movements of `model`, and contexts like those `seen`, into Features."""

    def __init__(self, model: PriMo, seen: Sequence[Mapping[str, float]]) -> None:
        self._model = model
        basis = model.basis(np.linspace(0, 1, 2 * model.n_basis + 1))
        mean = basis @ model.mean_weights.T
        furthest = int(np.linalg.norm(mean - mean[0], axis=1).argmax())
        # With this root, the distance between weights is the RMS distance between their paths.
        self._root = np.linalg.qr(basis / len(basis) ** 0.5, mode="r").T
        self._path, self._poses = (
            reader / max(float(np.linalg.norm(model.directions @ reader)), JOINT_SHIFT)
            for reader in (self._root, basis[[furthest, -1]].T / 2**0.5)
        )
        self._contexts: dict[str, tuple[float, float]] = {}
        for name in sorted({name for context in seen for name in context}):
            values = np.array([context[name] for context in seen if name in context])
            if np.ptp(values) > 0:
                centre = float(values.mean())
                spread = max(values.std(), np.ptp(values) / 3, CONTEXT_RESOLUTION * abs(centre))
                self._contexts[name] = centre, spread

    def __call__(
        self, alphas: Array, offsets: Array | None, contexts: Sequence[Mapping[str, float]]
    ) -> Features:
        """For (m, c) α, (m, d·f) offsets, and m contexts or one for all."""
        model, count = self._model, len(alphas)
        added = np.zeros((count, model.mean_weights.size)) if offsets is None else offsets
        moved = alphas @ model.directions.reshape(model.n_components, -1) + added
        known = np.array(
            [
                [(each.get(name, at) - at) / size for name, (at, size) in self._contexts.items()]
                for each in contexts
            ]
        )
        path, poses, offset = (
            (weights.reshape(-1, model.n_basis) @ reader).reshape(count, -1)
            for weights, reader in ((moved, self._path), (moved, self._poses), (added, self._root))
        )
        context = np.broadcast_to(known / max(known.shape[1], 1) ** 0.5, (count, known.shape[1]))
        return Features(
            alphas / model.n_components**0.5, path, poses, offset / JOINT_SHIFT, context
        )
