"""What a model remembers of its demonstrations."""

from dataclasses import dataclass

from primos_ros.arrays import Array


@dataclass(frozen=True, eq=False)
class Taught:
    """The n demonstrations, compactly.

    Attributes:
        positions: (n, samples, d) in rad, at even times over the part that was fitted.
        durations: (n,) of that part, in s.
        weights: (n, d, f) of each one's path.
        alphas: (n, c).
        outcomes: (n,) values by name, NaN where missing.
    """

    names: tuple[str, ...]
    positions: Array
    durations: Array
    weights: Array
    alphas: Array
    outcomes: dict[str, Array]
