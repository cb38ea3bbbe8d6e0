"""What a fit finds, under the names that the rest of the package uses."""

from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """The numbers of a model of n demonstrations, d joints, f basis functions and c components.

    Attributes:
        explained_variance: (c,) each component's share of the demonstrations' variance.
        why_components: The reason for c.
    """

    joint_names: tuple[str, ...]
    settings: FitSettings
    space: Space
    taught: Taught
    explained_variance: Array
    why_components: str

    def __post_init__(self) -> None:
        # Checked plans and the id rely on these staying as they are.
        for part in (self, self.space, self.space.timing, self.taught):
            for value in (*vars(part).values(), *self.outcomes.values()):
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
