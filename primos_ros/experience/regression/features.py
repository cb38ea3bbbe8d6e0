"""What an outcome may depend on, as blocks of numbers of about unit size."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.experience.regression.hand import Hand
from primos_ros.model import PriMo

JOINT_SHIFT = 0.05  # rad on one joint that count as a unit of offset: about 3 cm at the hand
HAND_SHIFT = 0.01  # m: the least that counts as a unit of the hand's place
CONTEXT_RESOLUTION = 0.05  # of a context's size: less variation is a sensor's jitter

Rows: TypeAlias = NDArray[np.intp] | NDArray[np.bool_]


class Features(NamedTuple):
    """Blocks with one row for each of m movements.

    Attributes:
        alpha: α, by which every taught way of varying counts alike.
        path: The joints' paths, by which large variations count more than small ones.
        poses: The joints where the movement reaches furthest, and where it ends.
        offset: The path of the offset alone.
        context: What was known before it.
        hand_at_end: The hand's place. Without a robot it has no columns, nor has the next.
        hand_on_way: Its places half-way and where the movement reaches furthest, and its axes.
    """

    alpha: Array
    path: Array
    poses: Array
    offset: Array
    context: Array
    hand_at_end: Array
    hand_on_way: Array

    def rows(self, chosen: Rows) -> "Features":
        """Some of the movements."""
        return Features(*(block[chosen] for block in self))


class Encoder:
    """Turns movements of `model`, and contexts like those `seen`, into Features."""

    def __init__(
        self, model: PriMo, seen: Sequence[Mapping[str, float]], hand: Hand | None
    ) -> None:
        self._model, self._hand = model, hand
        basis = model.basis(np.linspace(0, 1, 2 * model.n_basis + 1))
        mean = basis @ model.mean_weights.T
        furthest = int(np.linalg.norm(mean - mean[0], axis=1).argmax())
        # With this root, the distance between weights is the RMS distance between their paths.
        self._root = np.linalg.qr(basis / len(basis) ** 0.5)[1].T
        self._path, self._poses = (
            reader / max(float(np.linalg.norm(model.directions @ reader)), JOINT_SHIFT)
            for reader in (self._root, basis[[furthest, -1]].T / 2**0.5)
        )
        self._key_phases = basis[[model.n_basis, furthest, -1]]
        taught = self._hand_blocks(model.space.weights(model.alphas))
        self._hand_units = [
            (block.mean(axis=0), max(float(block.var(axis=0).sum()) ** 0.5, HAND_SHIFT))
            for block in taught
        ]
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
        blocks = self._hand_blocks(moved.reshape(count, -1, model.n_basis) + model.mean_weights)
        hand = [(b - at) / size for b, (at, size) in zip(blocks, self._hand_units, strict=True)]
        alphas = alphas / model.n_components**0.5
        return Features(alphas, path, poses, offset / JOINT_SHIFT, context, *hand)

    def _hand_blocks(self, weights: Array) -> tuple[Array, Array]:
        count = len(weights)
        if self._hand is None:
            return np.empty((count, 0)), np.empty((count, 0))
        places, axes = self._hand(self._key_phases @ weights.swapaxes(1, 2))
        on_way = np.hstack([places[:, :2].reshape(count, -1), axes[:, 1:].reshape(count, -1)])
        return places[:, 2], on_way
