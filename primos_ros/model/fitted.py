"""What a fit finds, under the names that the rest of the package uses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.errors import NotFound
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.grippers import is_worked
from primos_ros.model.fitting.preparation import STILL
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """The numbers of a model of n demonstrations, d joints, f basis functions and c components.

    Attributes:
        explained_variance: (c,) each component's share of the demonstrations' variance.
        why_components: The reason for c.
        grippers: The channels among the joints that ride on the arm's phase, in their own unit.
        one_style: The fit was told not to look for styles.
    """

    joint_names: tuple[str, ...]
    settings: FitSettings
    space: Space
    taught: Taught
    explained_variance: Array
    why_components: str
    grippers: tuple[str, ...] = ()
    one_style: bool = False

    def __post_init__(self) -> None:
        # Checked plans and the id rely on these staying as they are.
        for part in (self, self.space, self.space.timing, self.taught):
            for value in (*vars(part).values(), *self.outcomes.values(), *self.contexts.values()):
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False

    @property
    def n_components(self) -> int:
        """c, the length of α."""
        return len(self.space.directions)

    @property
    def n_basis(self) -> int:
        """f."""
        return self.settings.n_basis

    @property
    def basis(self) -> Basis:
        """`basis(phases, order=0)` is (T, f); the path is `basis(phases) @ weights.T`."""
        return self.space.basis

    @property
    def mean_weights(self) -> Array:
        """(d, f) in rad, the weights at α = 0."""
        return self.space.mean

    @property
    def directions(self) -> Array:
        """(c, d, f) in rad, the weights that one unit of each α adds."""
        return self.space.directions

    @property
    def demo_names(self) -> tuple[str, ...]:
        """The n demonstrations."""
        return self.taught.names

    @property
    def demo_weights(self) -> Array:
        """(n, d, f) in rad, each demonstration's own weights."""
        return self.taught.weights

    @property
    def alphas(self) -> Array:
        """(n, c), each demonstration's α."""
        return self.taught.alphas

    @property
    def outcomes(self) -> dict[str, Array]:
        """(n,) measured values by name, NaN where missing."""
        return dict(self.taught.outcomes)

    @property
    def contexts(self) -> dict[str, Array]:
        """(n,) values that were known before each demonstration, by name; NaN where missing."""
        return dict(self.taught.contexts)

    @property
    def arm(self) -> NDArray[np.bool_]:
        """(d,) which of the joints are not grippers."""
        return np.array([name not in self.grippers for name in self.joint_names])

    @property
    def still_joints(self) -> tuple[str, ...]:
        """The joints that hold one position throughout, and the grippers that no take works."""
        return tuple(
            name
            for name, takes in zip(self.joint_names, self.taught.positions.T, strict=True)
            if (
                not any(map(is_worked, takes.T)) if name in self.grippers else np.ptp(takes) < STILL
            )
        )

    def taught_range(self, joint: str) -> tuple[float, float]:
        """The lowest and the highest position of a joint in any demonstration."""
        if joint not in self.joint_names:
            raise NotFound.among("joint", joint, self.joint_names)
        positions = self.taught.positions[..., self.joint_names.index(joint)]
        return float(positions.min()), float(positions.max())
