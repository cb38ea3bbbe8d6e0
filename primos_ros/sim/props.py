"""The pearls, the hollow cup and the scale, for any physics engine."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.motion.robot.scene import Bowl, Cup
from primos_ros.motion.robot.shapes import MAX_LENGTH, Shape, make_pose

PEARL_COUNT = 100
PEARL_GRAMS = 2.0  # also the step of the scale
PEARL_RADIUS = 0.0068  # m; that many grams of sugar
PEARL_FRICTION = 0.2

_MOST_GRAMS = 1000.0
_STAVES = 16
_FILL = 5 / 6  # of the places in the cup; the gaps make each packing different


def cup_and_bowl(robot: Robot) -> tuple[Cup, Bowl]:
    """What pouring needs. Raises InvalidInput if the robot lacks either."""
    cup, bowl = robot.cup, robot.scene.bowl
    if cup is None or bowl is None:
        raise InvalidInput(
            f"The robot {robot.name} has no cup or no bowl, so it cannot pour. "
            "Use darias, or describe both in its YAML."
        )
    return cup, bowl


def cup_shapes(cup: Cup) -> list[Shape]:
    """Its floor and wall, in the frame of its inner floor's centre."""
    # Engines collide convex shapes only, so the wall is a ring of boxes, like a barrel's staves.
    wall, outer = cup.wall, cup.radius + cup.wall
    disc = np.array([2 * outer, 2 * outer, wall])
    stave = np.array([wall, 2 * outer * math.tan(math.pi / _STAVES), cup.height])
    outwards = make_pose((outer - wall / 2, 0, cup.height / 2))
    angles = np.linspace(0, 2 * math.pi, _STAVES, endpoint=False)
    return [
        Shape("cup", "cylinder", disc, make_pose((0, 0, -wall / 2))),
        *(Shape("cup", "box", stave, make_pose(rpy=(0, 0, angle)) @ outwards) for angle in angles),
    ]


def packing(cup: Cup, random: np.random.Generator, fill: float | None = None) -> Array:
    """(n, 3) centres of `fill` grams of loosely stacked pearls, in the cup's frame.

    By default there are 200 g, or as many as a smaller cup holds.

    Raises:
        InvalidInput: The cup cannot hold that fill.
    """
    if fill is not None:
        check_setting("fill", fill, 0, _MOST_GRAMS)
    wanted = PEARL_COUNT if fill is None else fill / PEARL_GRAMS
    width = 2 * PEARL_RADIUS
    places: list[tuple[float, float, float]] = []
    for height in np.arange(PEARL_RADIUS, cup.height, width):
        for radius in np.arange(cup.radius - PEARL_RADIUS, 0, -width):
            count = int(math.pi / math.asin(PEARL_RADIUS / radius)) if radius > PEARL_RADIUS else 1
            angles = 2 * math.pi * (np.arange(count) + random.random()) / count
            places += [(radius * math.cos(a), radius * math.sin(a), height) for a in angles]
        if len(places) * _FILL >= wanted:
            break
    count = min(round(wanted), round(len(places) * _FILL))
    if fill is not None and count < round(wanted):
        raise InvalidInput(f"The cup holds {count * PEARL_GRAMS:g} g of pearls, not {fill:g} g.")
    return np.reshape(random.permutation(places)[:count], (count, 3))


def inside(vessel: Cup | Bowl, points: Array) -> NDArray[np.bool_]:
    """(n,) whether (n, 3) points, measured from its inner floor's centre, are in a vessel."""
    within = np.hypot(points[:, 0], points[:, 1]) < vessel.radius + vessel.wall / 2
    return within & (points[:, 2] > -vessel.wall) & (points[:, 2] < vessel.height)


def with_bowl_moved(robot: Robot, offset: ArrayLike) -> Robot:
    """The same robot with its bowl moved by (x, y) or (x, y, z) in m.

    Raises:
        InvalidInput: The offset is not two or three lengths, or there is no bowl to move.
    """
    bowl = robot.scene.bowl
    try:
        shift = np.asarray(offset, dtype=float)
    except (TypeError, ValueError):
        shift = np.empty(0)
    if shift.shape not in ((2,), (3,)) or not (np.abs(shift) <= MAX_LENGTH).all():
        raise InvalidInput(f"bowl_offset must be x and y in metres, and perhaps z, not {offset!r}.")
    if not shift.any():
        return robot
    if bowl is None:
        raise InvalidInput(f"The robot {robot.name} has no bowl to move. Leave bowl_offset out.")
    moved = replace(bowl, position=bowl.position + np.pad(shift, (0, 3 - len(shift))))
    return replace(robot, scene=replace(robot.scene, bowl=moved))


def check_setting(name: str, value: object, least: float, most: float) -> None:
    """Raise InvalidInput unless the value is a number in this range."""
    if not (isinstance(value, Real) and least <= float(value) <= most):
        raise InvalidInput(f"{name} must be from {least:g} to {most:g}, not {value!r}.")


def seeded(seed: int) -> np.random.Generator:
    """A generator. Raises InvalidInput unless the seed is a whole number from 0 up."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InvalidInput(f"A seed is a whole number from 0 up, not {seed!r}.")
    return np.random.default_rng(seed)
