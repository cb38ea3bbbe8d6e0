"""The choices that a fit makes, and the limits on them."""

from dataclasses import dataclass

from primos_ros.model.arguments import whole_number
from primos_ros.model.basis import Basis

MAX_BASIS = 200


@dataclass(frozen=True)
class FitSettings:
    """See `PriMo.fit`."""

    n_basis: int
    trim: bool
    align: bool
    as_published: bool

    @classmethod
    def chosen(cls, n_basis: int, trim: bool, align: bool, as_published: bool) -> "FitSettings":
        """Checked settings. The thesis neither trims nor aligns."""
        return cls(
            whole_number("n_basis", n_basis, 2, MAX_BASIS),
            bool(trim and not as_published),
            bool(align and not as_published),
            bool(as_published),
        )

    @property
    def basis(self) -> Basis:
        """The basis functions."""
        return Basis.published(self.n_basis) if self.as_published else Basis.narrow(self.n_basis)

    @property
    def samples(self) -> int:
        """How many evenly spaced samples stand for a movement."""
        return max(101, 5 * self.n_basis + 1)

    @property
    def stride(self) -> int:
        """Fine samples for each of `samples`. Alignment reads between those, so it needs more."""
        return 3 if self.align else 1

    @property
    def fine_samples(self) -> int:
        """How many samples are taken from a recording."""
        return self.stride * (self.samples - 1) + 1
