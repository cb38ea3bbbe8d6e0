"""Beliefs about α: a Gaussian that keeps to one style, and a mixture of those."""

from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.region import Region

REDRAWS = 20
UNCONFINED = Region.everything(0)


@dataclass(frozen=True, eq=False)
class Distribution:
    """A Gaussian over α, with `mean` (c,) and `covariance` (c, c), confined to `region`."""

    mean: Array
    covariance: Array
    region: Region = UNCONFINED

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Array:
        """(n, c) draws."""
        generator = np.random.default_rng(seed)
        draws, outside = np.empty((n, len(self.mean))), np.arange(n)
        for _ in range(REDRAWS):
            draws[outside] = generator.multivariate_normal(
                self.mean, self.covariance, len(outside), method="eigh"
            )
            if not len(outside := outside[~self.region.contains(draws[outside])]):
                break
        for row in outside:
            draws[row] = self.region.nearest(draws[row], self.covariance)
        return draws

    def log_density(self, alpha: Array) -> float:
        """The natural logarithm of the Gaussian's density at α (c,)."""
        return gaussian_log_density(alpha - self.mean, self.covariance)


@dataclass(frozen=True, eq=False, kw_only=True)
class Mixture(Distribution):
    """One of the styles' `parts`, chosen by their `shares`.

    Mean, covariance and region are those of the first, since the mean of all may lie in a gap.
    """

    parts: tuple[Distribution, ...]
    shares: Array

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Array:
        generator = np.random.default_rng(seed)
        counts = generator.multinomial(n, self.shares)
        draws = [part.sample(k, generator) for part, k in zip(self.parts, counts, strict=True)]
        return generator.permutation(np.vstack(draws))

    def log_density(self, alpha: Array) -> float:
        densities = [part.log_density(alpha) for part in self.parts]
        return float(np.logaddexp.reduce(np.log(self.shares) + densities))


def gaussian_log_density(away: Array, covariance: Array) -> float:
    """Of a point that is `away` (k,) from the mean."""
    volume = np.linalg.slogdet(2 * np.pi * covariance)[1]
    return float(-0.5 * (away @ np.linalg.solve(covariance, away) + volume))
