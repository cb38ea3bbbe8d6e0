"""What a model remembers of its demonstrations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration


@dataclass(frozen=True, eq=False)
class Taught:
    """The n demonstrations, compactly.

    Attributes:
        positions: (n, samples, d) in rad, at even times over the part that was fitted.
        durations: (n,) of that part, in s.
        weights: (n, d, f) of each one's path.
        alphas: (n, c).
        outcomes: (n,) values by name, NaN where missing.
        contexts: Likewise.
    """

    names: tuple[str, ...]
    positions: Array
    durations: Array
    weights: Array
    alphas: Array
    outcomes: dict[str, Array]
    contexts: dict[str, Array]

    def demonstrations(self, joint_names: Sequence[str]) -> list[Demonstration]:
        """The compact copies, for refitting and plotting."""
        progress = np.linspace(0, 1, self.positions.shape[1])
        return [
            Demonstration(
                self.durations[index] * progress,
                self.positions[index],
                joint_names,
                {outcome: values[index] for outcome, values in self.outcomes.items()},
                name,
                context={key: values[index] for key, values in self.contexts.items()},
            )
            for index, name in enumerate(self.names)
        ]

    @classmethod
    def of(
        cls,
        demos: Sequence[Demonstration],
        positions: Array,
        durations: Array,
        weights: Array,
        alphas: Array,
    ) -> "Taught":
        """Add the demonstrations' names, outcomes and contexts to what was fitted."""
        names = tuple(demo.name for demo in demos)
        outcomes = _by_name([demo.outcomes for demo in demos])
        contexts = _by_name([demo.context for demo in demos])
        return cls(names, positions, durations, weights, alphas, outcomes, contexts)


def _by_name(rows: Sequence[Mapping[str, float]]) -> dict[str, Array]:
    names = sorted({name for row in rows for name in row})
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}
