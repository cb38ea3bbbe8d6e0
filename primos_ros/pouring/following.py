"""The movement follows the bowl: the same tilt and rhythm, at another place."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner
from primos_ros.motion.cartesian.path import CUP, TILT_LEVER, BodyPoint, Path
from primos_ros.motion.cartesian.tracking import sampled, track

BOWL_CONTEXT = ("bowl_x", "bowl_y", "bowl_z")

_TIPPED = math.radians(45)  # from here on the cup must be at the bowl
_UNMOVED = 0.002  # m; a camera's noise
_TOLERANCE = 0.01  # m
_TILT_TOLERANCE = math.radians(2)
_DETOUR_SPEED = 0.3  # m/s on average, added to the taught way to the bowl
_CLIMB = 0.6  # of the way to the bowl, by which the cup has risen to a higher one


def bowl_context(position: Array) -> dict[str, float]:
    """A bowl's place (3,) as a demonstration's or a rollout's context has it."""
    return dict(zip(BOWL_CONTEXT, position.tolist(), strict=True))


def nearest_taught(model: PriMo, context: Mapping[str, float]) -> dict[str, float]:
    """The context with its bowl at the nearest taught place, if the model was taught at several.

    The shift covers the rest of the way exactly, where α would have to extrapolate.
    """
    if not all(axis in context and axis in model.contexts for axis in BOWL_CONTEXT):
        return dict(context)
    places = np.column_stack([model.contexts[axis] for axis in BOWL_CONTEXT])
    places = places[np.isfinite(places).all(axis=1)]
    if not len(places) or np.ptp(places, axis=0).max() < _UNMOVED:
        return dict(context)
    distances = np.linalg.norm(places - [context[axis] for axis in BOWL_CONTEXT], axis=1)
    return {**context, **bowl_context(places[distances.argmin()])}


def cup_tilts(planner: Planner, positions: Array) -> Array:
    """(T,) in rad, at (T, d) positions of the planner's joints."""
    return planner.robot.kinematics.cup_tilt(planner.stance().complete(positions))


def shifted_pour(
    planner: Planner,
    alpha: ArrayLike,
    shift: Array,
    offset: ArrayLike | None = None,
    *,
    peak_tilt: float | None = None,
) -> Array | None:
    """The offset with which the movement of `alpha` pours `shift` (3,) away, in m.

    Both ends of the movement stay where they are, if there is time for the longer way.

    Args:
        offset: One that the movement has already. The result includes it.
        peak_tilt: If given, the cup also tips on about its lip until it leans this far, in rad.

    Returns:
        None if the movement needs no change, or tips no cup.

    Raises:
        UnsafeMotion: That place is out of the arm's reach.
    """
    robot, cup, bowl = planner.robot, planner.robot.cup, planner.robot.scene.bowl
    if not (cup and bowl) or (peak_tilt is None and np.linalg.norm(shift) < _UNMOVED):
        return None
    path = Path(planner, alpha, offset)
    phases, features, _ = sampled(planner.model.basis)
    body, link = robot.kinematics.locate(cup.link)
    frame, poses = (link @ cup.pose)[:3, :3], path.poses(features)
    ups = poses[body, :, 2, :3] @ frame  # the vertical, as the cup sees it
    tilts = np.arccos(ups[:, 2].clip(-1, 1))
    tipped = tilts > min(_TIPPED, cup.tipping_tilt)
    if not (path.moves(body) and tipped.any()):
        return None
    if peak_tilt is not None:
        beyond = (tilts - tilts[tipped].min()).clip(0)
        tilts = tilts + max(0.0, peak_tilt - tilts.max()) * (beyond / max(beyond.max(), 1e-9)) ** 2
        sideways = ups[:, :2] / np.hypot(*ups[:, :2].T).clip(1e-9)[:, None]
        ups = np.column_stack([sideways * np.sin(tilts)[:, None], np.cos(tilts)])
    # The pearls fall past a point about one radius before the mouth.
    stream = BodyPoint.of(robot, CUP, (0, 0, cup.height + cup.radius))
    places = stream.places(poses) + _shifts(path, phases, tipped, shift)
    errors = track(path, stream, frame[:, 2], places, ups @ frame.T)[tipped]
    aside, off_height = np.hypot(*errors[:, :2].T).max(), np.abs(errors[:, 2]).max()
    leaning = np.hypot(*errors[:, 3:].T).max() / TILT_LEVER
    # At the end of its reach the arm pours from higher up, into the bowl's near side.
    room = max(bowl.radius - cup.radius, _TOLERANCE)
    if not (aside <= room and off_height <= bowl.radius and leaning <= _TILT_TOLERANCE):
        x, y, z = shift.round(2) + 0.0  # no minus before a zero
        raise UnsafeMotion(
            f"The bowl is out of reach: it stands ({x:.2f}, {y:.2f}, {z:.2f}) m from where the "
            f"pour was taught, and the tipped cup would stay {math.hypot(aside, off_height):.3f} m "
            f"and {math.degrees(leaning):.0f}° from its pose there. Move the bowl closer, or "
            "teach a pour at that place.",
            subject="bowl",
            value=float(aside),
            bound=room,
        )
    return path.offset


def _shifts(path: Path, phases: Array, tipped: Array, shift: Array) -> Array:
    """(T, 3) all of `shift` wherever the cup tips, fading smoothly towards both ends."""
    model = path.planner.model
    times = np.linspace(0, model.movement(path.alpha).duration, len(phases))
    times = np.interp(phases, model.phases(path.alpha, times), times)
    first, last = np.flatnonzero(tipped)[[0, -1]]
    there, back = times[max(first - 1, 0)], times[-1] - times[min(last + 1, len(times) - 1)]
    # Seconds from the nearer end of the movement, and from that end to the tipping.
    early = np.arange(len(times)) <= first
    gone, way = np.where(early, times, times[-1] - times), np.where(early, there, back)
    u = (gone / way.clip(1e-9))[:, None] / (1, 1, _CLIMB if shift[2] > 0 else 1)
    u = u.clip(max=1)
    # What there is no time for is left to the approach.
    fading = (_DETOUR_SPEED * way / max(float(np.linalg.norm(shift)), 1e-9)).clip(max=1)
    shifts: Array = shift * (1 - fading[:, None] * (1 - u**2 * (3 - 2 * u)))
    return shifts
