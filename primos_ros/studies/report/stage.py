"""The robot, its cup and its scene as triangles, and the chain of joints that moves them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.motion.channels import Channels
from primos_ros.motion.robot.scene import Bowl, Cup
from primos_ros.motion.robot.shapes import Shape, make_pose

SIDES = 16

Surface = tuple[Array, NDArray[np.intp]]


def stage(model: PriMo, robot: Robot) -> dict[str, Any]:
    """What the page's view of the robot needs. Body j is turned by joint j; the last is the world.

    Raises:
        InvalidInput: The model's joints are not the robot's.
    """
    kinematics, world = robot.kinematics, len(robot.joint_names)
    channels = Channels.match(robot, model, {})
    rows = dict(zip(channels.joint_names, channels.rows.tolist(), strict=True))
    at_home = kinematics.body_poses(robot.home)

    def part(role: str, link: str | None, pose: Array, surface: Surface) -> dict[str, Any]:
        body, place = kinematics.locate(link)
        place = at_home[body] @ place @ pose
        while body > world:  # a finger is drawn as it stands at home
            body = kinematics.parents[body]
        place = np.linalg.solve(at_home[body], place)
        vertices = (surface[0] @ place[:3, :3].T + place[:3, 3]).round(4).tolist()
        return {"role": role, "body": int(body), "vertices": vertices, "faces": surface[1].tolist()}

    cup, bowl = robot.cup, robot.scene.bowl
    parts = [part("robot", s.link, s.pose, _surface(s)) for s in robot.shapes if s.name != "cup"]
    parts += [
        part("floor" if shape.name == "floor" else "scene", None, shape.pose, _surface(shape))
        for shape in robot.scene.obstacles
        if shape.name != "bowl"
    ]
    if cup:
        parts.append(part("cup", cup.link, cup.pose, _vessel(cup, cup.wall)))
    if bowl:
        stands = _vessel(bowl, bowl.wall + bowl.scale_height)
        parts.append(part("bowl", None, make_pose(bowl.floor), stands))

    # A joint's transform is A + B sin q + C (1 - cos q), so three angles tell all three.
    poses = kinematics.body_poses(np.outer([0, np.pi / 2, np.pi], np.ones(world)))
    a, quarter, half = np.linalg.solve(poses[kinematics.parents[:world]], poses[:world]).swapaxes(
        0, 1
    )
    terms = np.stack([a, quarter - (a + half) / 2, (half - a) / 2], axis=1)
    depths = kinematics.carries[:world].sum(axis=1)
    tools = []
    for arm, point in robot.tool_path(robot.joint_names, robot.home[None]).items():
        if rows.keys() & set(robot.arms[arm].joint_names):
            body = max(map(robot.joint_names.index, robot.arms[arm].joint_names), key=depths.item)
            local = np.linalg.solve(at_home[body], np.append(point, 1))[:3]
            tools.append({"body": body, "point": local.tolist()})
    return {
        "name": robot.name,
        "joints": [
            {
                "body": int(body),
                "parent": int(kinematics.parents[body]),
                "terms": terms[body, :, :3].reshape(3, 12).round(9).tolist(),
                "row": rows.get(robot.joint_names[body]),
                "home": robot.home[body],
            }
            for body in np.argsort(depths)
        ],
        "parts": parts,
        "tools": tools,
        "bowl": bowl and bowl.position.tolist(),
    }


def _surface(shape: Shape) -> Surface:
    if shape.mesh:
        return shape.mesh.outline()
    if shape.kind == "sphere":
        angles = np.linspace(0, np.pi, SIDES // 2 + 1)
        vertices, faces = _lathe(list(zip(np.sin(angles), -np.cos(angles), strict=True)))
    else:
        radius, sides = (2**0.5, 4) if shape.kind == "box" else (1, SIDES)
        vertices, faces = _lathe([(0, -1), (radius, -1), (radius, 1), (0, 1)], sides)
    return vertices * shape.size / 2, faces


def _vessel(vessel: Cup | Bowl, base: float) -> Surface:
    """About the centre of its inner floor."""
    inner, outer, rim = vessel.radius, vessel.radius + vessel.wall, vessel.height
    return _lathe([(0, -base), (outer, -base), (outer, rim), (inner, rim), (inner, 0), (0, 0)])


def _lathe(profile: Sequence[tuple[float, float]], sides: int = SIDES) -> Surface:
    """The surface that points (radius, z) sweep about the z axis."""
    radii, heights = np.array(profile, dtype=float).T[..., None]
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    rings = np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights)
    here = np.arange(len(profile) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    faces = [(here[:-1], beside[:-1], beside[1:]), (here[:-1], beside[1:], here[1:])]
    return np.stack(rings, -1).reshape(-1, 3), np.vstack(
        [np.stack(f, -1).reshape(-1, 3) for f in faces]
    )
