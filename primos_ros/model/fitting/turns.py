"""An endless joint reports the same pose on any turn. A model needs one turn for all."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration

# A joint with limits near ±π also has poses that are most of a turn apart, so whole turns are
# taken off only if that brings a demonstration this close to the others.
CLOSE = 1.0  # rad


def on_one_turn(demos: Sequence[Demonstration], angles: NDArray[np.bool_]) -> list[Demonstration]:
    """The demonstrations, with the (d,) marked joints on the turn that most of them are on."""
    if np.ptp([demo.positions[0] for demo in demos], axis=0).max() < math.pi:
        return list(demos)
    centres = np.array([_centre(demo.positions) for demo in demos])
    turns = np.zeros(centres.shape)
    for joint in np.flatnonzero(angles & (np.ptp(centres, axis=0) > math.tau - CLOSE)):
        turns[:, joint] = _turns(centres[:, joint])
    return [_turned(demo, row) for demo, row in zip(demos, turns, strict=True)]


def on_turn_of(taught: Array, demo: Demonstration, angles: NDArray[np.bool_]) -> Demonstration:
    """A demonstration, with the marked joints on the turn of taught positions (n, N, d)."""
    centres, own = taught.mean(axis=1), _centre(demo.positions)
    turns = np.round((own - np.median(centres, axis=0)) / math.tau)
    before, after = (np.abs(centres - at).min(axis=0) for at in (own, own - math.tau * turns))
    return _turned(demo, turns * (angles & (after < CLOSE) & (before > CLOSE)))


def _centre(positions: Array) -> Array:
    """(d,) the mean of a few of the poses (T, d)."""
    return np.asarray(positions[:: max(len(positions) // 20, 1)].mean(axis=0))


def _turns(centres: Array) -> Array:
    """(n,) whole turns by which one joint's centres differ from the majority's."""
    middle = np.angle(np.exp(1j * centres).sum())
    turns = np.round((centres - middle) / math.tau)
    counts = [(np.sum(turns == turn), -abs(middle + math.tau * turn), turn) for turn in set(turns)]
    turns -= max(counts)[2]
    moved = centres - math.tau * turns
    together = np.ptp(moved) < math.pi and np.diff(np.sort(moved)).max() < CLOSE
    return np.asarray(turns * together)


def _turned(demo: Demonstration, turns: Array) -> Demonstration:
    if not turns.any():
        return demo
    positions = demo.positions - math.tau * turns
    return Demonstration(
        demo.times, positions, demo.joint_names, demo.outcomes, demo.name, context=demo.context
    )
