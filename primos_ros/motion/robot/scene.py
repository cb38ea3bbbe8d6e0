"""The cup in the hand, and what stands around the robot."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.robot.shapes import MAX_LENGTH, Shape, make_pose, read_pose
from primos_ros.motion.robot.yaml_field import Field

_VESSEL_KEYS = ("xyz", "radius", "height", "wall")
_STAVES = 12


def _vessel_sizes(field: Field) -> tuple[float, float, float]:
    return (
        field["radius"].number(None, 0.005, 1.0),
        field["height"].number(None, 0.005, 1.0),
        field["wall"].number(0.004, 0.0005, 0.1),
    )


@dataclass(frozen=True, eq=False)
class Cup:
    """An open cylinder, fixed to a link. Lengths in m, angles in rad.

    Attributes:
        link: The link that holds it.
        pose: (4, 4) of the centre of its inner floor in that link; z points to the mouth.
        radius: Inside.
        height: From the inner floor to the rim.
        wall: The thickness of side and floor.
        carrying_tilt: How far it may lean on the way to a movement.
        tipping_tilt: How far it may lean in a movement unless it is over the bowl.
    """

    link: str
    pose: Array
    radius: float
    height: float
    wall: float
    carrying_tilt: float
    tipping_tilt: float

    @classmethod
    def read(cls, field: Field, links: Collection[str]) -> "Cup":
        """The cup of a robot's YAML, held by one of `links`."""
        field.entries(("link", *_VESSEL_KEYS, "rpy", "carrying_tilt", "tipping_tilt"))
        carrying = field["carrying_tilt"].number(math.radians(30), 0.1, math.pi / 2)
        tipping = field["tipping_tilt"].number(max(math.radians(45), carrying), carrying, math.pi)
        link = field["link"].text(links)
        return cls(link, read_pose(field), *_vessel_sizes(field), carrying, tipping)

    @property
    def envelope(self) -> Shape:
        """The solid cylinder that is checked for collisions."""
        width = 2 * (self.radius + self.wall)
        centre = self.pose @ make_pose((0, 0, (self.height - self.wall) / 2))
        size = np.array([width, width, self.height + self.wall])
        return Shape("cup", "cylinder", size, centre, self.link)


@dataclass(frozen=True, eq=False)
class Bowl:
    """An upright open cylinder on a scale that is no wider than it. Lengths in m.

    Attributes:
        position: (3,) the point of the table under its centre.
        radius: Inside.
        height: From the inner floor to the rim.
        wall: The thickness of side and floor.
        scale_height: From the table to the bowl's underside.
    """

    position: Array
    radius: float
    height: float
    wall: float
    scale_height: float

    @classmethod
    def read(cls, field: Field) -> "Bowl":
        """The bowl of a robot's YAML."""
        field.entries((*_VESSEL_KEYS, "scale_height"))
        position = field["xyz"].vector(-MAX_LENGTH, MAX_LENGTH)
        return cls(position, *_vessel_sizes(field), field["scale_height"].number(0.0, 0.0, 1.0))

    @property
    def rim(self) -> Array:
        """(3,) the centre of its opening."""
        rim: Array = self.position + np.array([0, 0, self.scale_height + self.wall + self.height])
        return rim

    @property
    def floor(self) -> Array:
        """(3,) the centre of its inner floor."""
        return self.rim - (0, 0, self.height)

    @property
    def solids(self) -> tuple[Shape, ...]:
        """A disc for scale and floor, and staves that enclose the wall; a cup may dip inside."""
        outer, base = self.radius + self.wall, self.scale_height + self.wall
        disc = make_pose(self.position + np.array([0, 0, base / 2]))
        half = math.pi / _STAVES
        inner = self.radius * math.cos(half)
        size = np.array([outer - inner, 2 * outer * math.sin(half), self.height])
        out = make_pose(((outer + inner) / 2, 0, -self.height / 2))
        turns = (make_pose(self.rim, (0, 0, 2 * half * k)) for k in range(_STAVES))
        return (
            Shape("bowl", "cylinder", np.array([2 * outer, 2 * outer, base]), disc),
            *(Shape("bowl", "box", size, turn @ out) for turn in turns),
        )


@dataclass(frozen=True, eq=False)
class Scene:
    """Obstacles in the frame of the description's root link, whose z must point up.

    Attributes:
        table: A box, or None.
        bowl: The bowl on its scale, or None.
        boxes: The user's further obstacles, and the floor if there is one.
        clearance: The distance that bodies keep, in m.
    """

    table: Shape | None
    bowl: Bowl | None
    boxes: tuple[Shape, ...]
    clearance: float

    @classmethod
    def read(cls, field: Field) -> "Scene":
        """The scene of a robot's YAML."""
        field.entries(("table", "bowl", "boxes", "floor", "clearance"))
        boxes = []
        for name, box in field["boxes"].entries().items():
            if name in ("table", "bowl", "floor"):
                raise box.error(f"needs another name: {name} is a key of the scene itself")
            boxes.append(_read_box(box, name))
        if field["floor"].value is not None:
            centre = make_pose((0, 0, field["floor"].number(None, -MAX_LENGTH, MAX_LENGTH) - 1))
            boxes.append(Shape("floor", "box", np.array([MAX_LENGTH, MAX_LENGTH, 2]), centre))
        return cls(
            None if field["table"].value is None else _read_box(field["table"], "table"),
            None if field["bowl"].value is None else Bowl.read(field["bowl"]),
            tuple(boxes),
            field["clearance"].number(0.01, 0.004, 0.5),
        )

    @property
    def obstacles(self) -> tuple[Shape, ...]:
        """Everything that the robot must not touch, as solids."""
        solids = (self.table, *(self.bowl.solids if self.bowl else ()), *self.boxes)
        return tuple(shape for shape in solids if shape is not None)


def _read_box(field: Field, name: str) -> Shape:
    field.entries(("xyz", "rpy", "size"))
    return Shape.read(field, name)
