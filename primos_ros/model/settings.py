"""The choices that a fit makes, and the limits on them."""

from dataclasses import dataclass

from primos_ros.errors import InvalidInput
from primos_ros.model.basis import Basis

MIN_BASIS, MAX_BASIS = 2, 200


@dataclass(frozen=True)
class Settings:
    """See `PriMo.fit`."""

    n_basis: int
    trim: bool
    align: bool
    as_published: bool

    def __post_init__(self) -> None:
        if not MIN_BASIS <= self.n_basis <= MAX_BASIS:
            raise InvalidInput(
                f"n_basis must be between {MIN_BASIS} and {MAX_BASIS}, not {self.n_basis}."
            )

    @property
    def basis(self) -> Basis:
        """The basis functions."""
        return Basis.published(self.n_basis) if self.as_published else Basis.narrow(self.n_basis)

    @property
    def samples(self) -> int:
        """How many evenly spaced samples stand for a movement."""
        return max(100, 6 * self.n_basis)
