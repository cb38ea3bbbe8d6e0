"""A scene's boxes as messages, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from primos_ros.errors import InvalidInput
from primos_ros.motion.robot.scene import Scene
from primos_ros.motion.robot.shapes import MAX_ANGLE, MAX_LENGTH, MIN_SIZE, Shape, make_pose, rpy_of
from primos_ros.msg import Box


def box_messages(scene: Scene) -> list[Box]:
    """The table, the floor and every other box."""
    return [
        Box(name=box.name, xyz=box.pose[:3, 3].copy(), rpy=rpy_of(box.pose), size=box.size.copy())
        for box in (scene.table, *scene.boxes)
        if box is not None
    ]


def box_of(message: Box) -> Shape:
    """Raises InvalidInput unless its numbers are finite metres and radians."""
    xyz, rpy, size = np.array(message.xyz), np.array(message.rpy), np.array(message.size)
    if not (
        (np.abs(xyz) <= MAX_LENGTH).all()
        and (np.abs(rpy) <= MAX_ANGLE).all()
        and ((size >= MIN_SIZE) & (size <= MAX_LENGTH)).all()
    ):
        raise InvalidInput(
            f"The box {message.name[:64]!r} needs a finite xyz and a positive size in metres, and "
            f"rpy in radians, not {xyz.tolist()}, {size.tolist()} and {rpy.tolist()}."
        )
    return Shape(message.name, "box", size, make_pose(xyz, rpy))


def described_scene(configured: Scene, described: Any) -> Scene:
    """The scene of a `describe` response. The bowl's size and the clearance are `configured`'s."""
    boxes = {box.name: box_of(box) for box in described.boxes}
    bowl = configured.bowl if len(described.bowl_position) else None
    return replace(
        configured,
        table=boxes.pop("table", None),
        bowl=bowl and replace(bowl, position=np.array(described.bowl_position)),
        boxes=tuple(boxes.values()),
    )
