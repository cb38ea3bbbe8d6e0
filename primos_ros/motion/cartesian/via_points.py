"""Cartesian via-points: bend a movement as little as it takes for links to pass given places."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model.arguments import finite_numbers
from primos_ros.motion.cartesian.path import CUP, POSITION_TOLERANCE, BodyPoint, Path, step_share
from primos_ros.motion.cartesian.tracking import sampled
from primos_ros.motion.planner import Planner
from primos_ros.motion.robot.shapes import MAX_LENGTH

MAX_VIA_POINTS = 32

_REACH = 0.1  # of the phase: about how far to either side a via-point bends the path
_MOST_STEPS = 40
_HOLD = 1e4  # how much dearer a change is at a phase that is to stay as it is
_DAMPING = 1e-5


class LinkTarget(NamedTuple):
    """A place that a link is to pass.

    Attributes:
        link: A link of the description, whose origin is meant; or "cup", for the centre of the
            cup's inner floor.
        phase: Where on the path, from 0 (start) to 1 (end).
        position: (3,) in m, in the frame of the scene.
    """

    link: str
    phase: float
    position: Sequence[float] | Array


def through(
    planner: Planner,
    alpha: ArrayLike,
    via_points: Sequence[LinkTarget],
    *,
    offset: ArrayLike | None = None,
    others: Mapping[str, float] | None = None,
) -> Array:
    """The offset with which the movement of `alpha` passes the via-points, to within 3 mm.

    The timing stays as it is. So do both ends, the tilt of a cup and the stretch in which it tips,
    except near a via-point. Nothing is checked until the offset is planned.

    Args:
        offset: One that the movement has already. The result includes it.
        others: As for `Planner.plan`.

    Raises:
        InvalidInput: A via-point has an unknown link, one that the model does not move, or a
            number that is out of range.
        UnsafeMotion: A via-point is out of reach.
    """
    if not 1 <= len(via_points) <= MAX_VIA_POINTS:
        raise InvalidInput(f"Give 1 to {MAX_VIA_POINTS} via-points, not {len(via_points)}.")
    path = Path(planner, alpha, offset, others)
    points, places = zip(*(_checked(path, via) for via in via_points), strict=True)
    phases = np.array([via.phase for via in via_points], dtype=float)
    features = planner.model.basis(phases)
    # A cup keeps its tilt: these rows ask that of it at every via-point's phase.
    cup = BodyPoint.of(planner.robot, CUP) if planner.robot.cup else None
    ups = path.poses(features)[cup.body, :, 2, :3] if cup else None
    bumps = features @ np.linalg.inv(_stiffness(path, phases))
    overlaps = bumps @ features.T
    scale = overlaps.max()
    for _ in range(_MOST_STEPS):
        errors, jacobians = _linearise(path, path.poses(features), points, places, cup, ups)
        misses = np.linalg.norm(errors, axis=1)
        if misses.max() < POSITION_TOLERANCE / 10:
            break
        eased = jacobians * path.freedom(features).min(axis=0)
        system = np.einsum("iad,jbd,ij->iajb", jacobians, eased, overlaps / scale)
        system = system.reshape(errors.size, -1) + _DAMPING * np.eye(errors.size)
        pulls = np.linalg.solve(system, errors.ravel()).reshape(errors.shape)
        step = np.einsum("iad,ia,if->df", eased, pulls, bumps / scale)
        path.weights += step_share(misses) * step / max(1.0, np.abs(step).max())
    if misses.max() > POSITION_TOLERANCE:
        via = via_points[int(misses.argmax())]
        raise UnsafeMotion(
            f"The via-point of {via.link} at phase {via.phase:g} is out of reach, or contradicts "
            f"another: the arm stays {misses.max():.3f} m from it.",
            subject=via.link,
            value=float(misses.max()),
            bound=POSITION_TOLERANCE,
        )
    return path.offset


def _checked(path: Path, via: LinkTarget) -> tuple[BodyPoint, Array]:
    point = BodyPoint.of(path.planner.robot, via.link)
    if not path.moves(point.body):
        raise InvalidInput(f"No joint of the model moves {via.link}, so it can have no via-point.")
    if not 0 <= via.phase <= 1:
        raise InvalidInput(f"A via-point's phase must be from 0 to 1, not {via.phase}.")
    place = finite_numbers("A via-point's position", via.position)
    if place.shape != (3,) or np.abs(place).max() > MAX_LENGTH:
        raise InvalidInput(f"A via-point's position must be x, y and z in metres, not {place}.")
    return point, place


def _stiffness(path: Path, via_phases: Array) -> Array:
    """(f, f) the cost of changing a joint's weights: for bending, for straying, and where held."""
    basis, robot = path.planner.model.basis, path.planner.robot
    phases, features, _ = sampled(basis)
    held = (phases == 0) | (phases == 1)
    if robot.cup is not None:
        tilts = robot.kinematics.cup_tilt(path.stance.complete(features @ path.weights.T))
        held |= tilts > robot.cup.tipping_tilt
    held &= np.abs(phases[:, None] - via_phases).min(axis=1) > _REACH
    bends = _REACH**2 * basis(phases, 2)
    stiffness: Array = bends.T @ bends + (features.T * (1 + _HOLD * held)) @ features
    return stiffness + 1e-6 * np.eye(basis.size)


def _linearise(
    path: Path,
    poses: Array,
    points: Sequence[BodyPoint],
    places: Sequence[Array],
    cup: BodyPoint | None,
    ups: Array | None,
) -> tuple[Array, Array]:
    """Errors (n, 3 or 5) and their Jacobians: each via-point's place, and the cup's tilt then."""
    rows = [
        path.linearise(poses[:, [k]], point, place, None)
        for k, (point, place) in enumerate(zip(points, places, strict=True))
    ]
    errors, jacobians = (np.concatenate(each) for each in zip(*rows, strict=True))
    if cup is None:
        return errors, jacobians
    leans, turns = path.linearise(poses, cup, cup.places(poses), ups)
    return np.hstack([errors, leans[:, 3:]]), np.hstack([jacobians, turns[:, 3:]])
