"""What via-points leave of the distribution of α."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model.arguments import finite_numbers
from primos_ros.model.distribution import Distribution
from primos_ros.model.space import Space

REACHED = 3.0  # a via-point counts as met within this many of its standard deviations
USUAL = 4.0  # how many standard deviations of α still resemble the demonstrations
DETOUR = 2.0  # how many are spent on a via-point that lies between styles


class ViaPoint(NamedTuple):
    """A pose to pass through.

    Attributes:
        phase: Where on the path, from 0 (start) to 1 (end).
        positions: In rad: by joint name for any subset of joints, or (d,) for all.
        std: How exactly, in rad.
    """

    phase: float
    positions: Mapping[str, float] | ArrayLike
    std: float = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class Conditioned(Distribution):
    """The distribution of α given via-points.

    Attributes:
        residuals: For each via-point, the mean's position minus the wanted one, in rad by joint.
        reached: Every residual is within three of its via-point's standard deviations.
        unusual: The mean is over four standard deviations from the demonstrations' in some α.
        message: The same in words.
    """

    residuals: list[dict[str, float]]
    reached: bool
    unusual: bool
    message: str


def condition(
    space: Space,
    joint_names: Sequence[str],
    priors: Sequence[Distribution],
    points: Sequence[ViaPoint],
) -> Conditioned:
    """Condition on via-points, which are linear in α, within the style that suits them best.

    Raises:
        InvalidInput: A via-point has an unknown joint, or a value that is out of range.
    """
    if not points:
        raise InvalidInput("Give at least one via-point.")
    results = [_within(prior, space, joint_names, points) for prior in priors]
    if len(results) == 1:
        return results[0]

    def cost(index: int) -> float:
        pairs = zip(points, results[index].residuals, strict=True)
        misses = sum((miss / point.std) ** 2 for point, row in pairs for miss in row.values())
        return misses / 2 - priors[index].log_density(results[index].mean)

    return results[min(range(len(results)), key=cost)]


def _within(
    prior: Distribution, space: Space, joint_names: Sequence[str], points: Sequence[ViaPoint]
) -> Conditioned:
    precision, pull = np.linalg.inv(prior.covariance), np.zeros(len(prior.mean))
    equations = []
    for point in points:
        names, wanted = _checked(point, joint_names)
        features = space.basis(point.phase)
        slopes, mean = space.directions @ features, space.mean @ features
        if names is not joint_names:
            joints = [joint_names.index(name) for name in names]
            slopes, mean = slopes[:, joints], mean[joints]
        missing = wanted - mean - prior.mean @ slopes
        weighted = slopes / point.std**2
        precision += weighted @ slopes.T
        pull += weighted @ missing
        equations.append((names, slopes, missing))
    covariance = np.linalg.inv(precision)
    mean, region, spreads = (
        prior.mean + covariance @ pull,
        prior.region,
        np.sqrt(prior.covariance.diagonal()),
    )
    if in_gap := len(region.limits) and not region.contains(mean):
        # The walls alone would leave ways around them that are like no demonstration.
        region = region.within(prior.mean - DETOUR * spreads, prior.mean + DETOUR * spreads)
        mean = region.nearest(mean, covariance)
    change = mean - prior.mean
    residuals = [
        dict(zip(names, (change @ slopes - missing).tolist(), strict=True))
        for names, slopes, missing in equations
    ]
    misses = _misses(points, residuals)
    distance = float(np.abs(change / spreads).max())
    message = " ".join(misses) or "Every via-point is reached."
    if misses and in_gap:
        message += " Coming closer would lead into the gap between two styles."
    if distance > USUAL:
        message += f" This α is {distance:.1f} standard deviations from the demonstrations' mean."
    return Conditioned(
        mean,
        covariance,
        region,
        residuals=residuals,
        reached=not misses,
        unusual=distance > USUAL,
        message=message,
    )


def _checked(point: ViaPoint, joint_names: Sequence[str]) -> tuple[Sequence[str], Array]:
    names, positions = joint_names, point.positions
    if isinstance(positions, Mapping):
        names, positions = list(positions), list(positions.values())
        for name in names:
            if name not in joint_names:
                raise NotFound.among("joint", name, joint_names)
    wanted = finite_numbers("A via-point", positions)
    if not names or wanted.shape != (len(names),):
        raise InvalidInput(
            f"A via-point takes positions by joint name, or all {len(joint_names)} in "
            f"order, not {point.positions}."
        )
    if not (0 <= point.phase <= 1 and 1e-6 <= point.std < np.inf):
        raise InvalidInput(
            "A via-point takes a phase from 0 to 1 and a std of at least 1e-6 rad, "
            f"not {point.phase} and {point.std}."
        )
    return names, wanted


def _misses(points: Sequence[ViaPoint], residuals: Sequence[dict[str, float]]) -> list[str]:
    misses = []
    for point, residual in zip(points, residuals, strict=True):
        size, joint = max(zip(map(abs, residual.values()), residual, strict=True))
        if size > REACHED * point.std:
            misses.append(
                f"The via-point at phase {point.phase:g} cannot be reached: {joint} misses it by "
                f"{residual[joint]:+.4f} rad. Fix fewer joints, or fit more components."
            )
    return misses
