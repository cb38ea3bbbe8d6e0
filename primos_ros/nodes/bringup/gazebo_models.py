"""The robot, its scene and the pearls as Gazebo reads them. Nothing is downloaded."""

from collections.abc import Iterable
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion import Robot
from primos_ros.motion.robot.scene import Scene
from primos_ros.motion.robot.shapes import Shape, make_pose, rpy_of
from primos_ros.motion.robot.urdf import joints_of, links_of
from primos_ros.nodes.bringup.control import GAZEBO_HARDWARE, Control
from primos_ros.nodes.bringup.elements import tag, words
from primos_ros.nodes.bringup.lab import Lab
from primos_ros.sim import props

WORLD = "primos"
SCENE = "scene"
POSES_TOPIC = f"/world/{WORLD}/dynamic_pose/info"
# Steps a second, of physics and controllers alike. A step with pearls takes Bullet several ms.
STEP_RATE, STEP_RATE_WITH_PEARLS = 250, 100
# The share of the error that a joint closes in a step. The default, 0.1, lags by ten steps; 1.0
# turns every late message on /clock into a jolt.
GAIN = 0.3
ROTOR_INERTIA = 0.1  # kg m²
# Bullet multiplies the two coefficients of a contact; with this the pearls pour about as MuJoCo's.
PEARL_FRICTION = 0.21
# DART, the default, takes ten times as long over the pearls.
PHYSICS_ENGINE = "gz-physics-bullet-featherstone-plugin"
_GROUND = Shape("ground", "box", np.array([40.0, 40.0, 1.0]), make_pose((0, 0, -0.5)))


def step_rate(robot: Robot) -> int:
    """In Hz."""
    return STEP_RATE_WITH_PEARLS if robot.cup and robot.scene.bowl else STEP_RATE


def gazebo_control(robot: Robot) -> Control:
    """Every arm on gz_ros2_control. A lab's names and drivers do not apply."""
    lab = replace(Lab(robot, {}).simulated(), update_rate=step_rate(robot))
    return Control(lab, GAZEBO_HARDWARE, tuple(robot.arms))


def gazebo_description(control: Control, parameter_file: str, namespace: str) -> Element:
    """The URDF with the plugin that hosts the controller manager, and with an open cup."""
    description = control.description()
    plugin = tag(
        "plugin",
        tag("parameters", parameter_file),
        tag("position_proportional_gain", GAIN),
        tag("ros", tag("namespace", namespace), tag("remapping", "/clock:=clock")),
        filename="gz_ros2_control-system",
        name="gz_ros2_control::GazeboSimROS2ControlPlugin",
    )
    description.append(tag("gazebo", plugin))
    links = links_of(description)
    for joint in joints_of(description).values():
        if joint.name in control.lab.robot.joint_names:
            _add_rotor(links[joint.child])
    # Bullet's motors turn the effort limit into an impulse as if each step took 1 ms.
    for limit in description.findall("joint/limit[@effort]"):
        limit.set("effort", str(float(limit.attrib["effort"]) * 1000 / control.lab.update_rate))
    if (cup := control.lab.robot.cup) is not None:
        link = links[cup.link]
        glass = tag("material", tag("color", rgba="0.6 0.8 1 0.5"), name="cup")
        for shape in props.cup_shapes(cup):
            pose = cup.pose @ shape.pose
            origin = tag("origin", xyz=words(pose[:3, 3]), rpy=words(rpy_of(pose)))
            solid = tag("geometry", tag(shape.kind, **_dimensions(shape)))
            link.extend([tag("collision", origin, solid), tag("visual", origin, solid, glass)])
    return description


def _add_rotor(link: Element) -> None:
    """Bullet's solver lets a light wrist creep under load, and Gazebo drops massless links."""
    if link.find("inertial") is None:
        zeros = dict.fromkeys(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), 0)
        link.append(tag("inertial", tag("mass", value=1), tag("inertia", **zeros)))
    for inertia in link.findall("inertial/inertia"):
        for axis in ("ixx", "iyy", "izz"):
            inertia.set(axis, str(float(inertia.get(axis, 0)) + ROTOR_INERTIA))


def pearl_centres(
    robot: Robot, q: Array, random: np.random.Generator, fill: float | None = None
) -> dict[str, Array]:
    """The models of `fill` grams of pearls, each with its place in the cup at the pose q.

    There are none without a cup and a bowl.
    """
    if robot.cup is None or robot.scene.bowl is None:
        return {}
    cup = robot.kinematics.cup_pose(q)
    centres = props.packing(robot.cup, random, fill) @ cup[:3, :3].T + cup[:3, 3]
    return {f"pearl_{index}": centre for index, centre in enumerate(centres)}


def waiting_places(robot: Robot) -> dict[str, Array]:
    """The models of all pearls, each with its place in a row on the ground."""
    names, radius = pearl_centres(robot, robot.home, np.random.default_rng(0)), props.PEARL_RADIUS
    return {name: np.array([-5, 3 * radius * k, radius]) for k, name in enumerate(names)}


def world(robot: Robot, speed: float, pose_rate: int) -> Element:
    """The world before the robot is spawned; the pearls wait in a row on the ground.

    The scale, and Gazebo's window, get `pose_rate` sets of poses a second of wall time.
    """
    content = [
        tag(
            "physics",
            tag("max_step_size", 1 / step_rate(robot)),
            tag("real_time_factor", speed),
            name="physics",
            type="ignored",
        ),
        tag("light", tag("direction", "-0.5 0.2 -0.9"), type="directional", name="sun"),
        _system("physics", "Physics"),
        _system("user-commands", "UserCommands"),
        _system("scene-broadcaster", "SceneBroadcaster", tag("dynamic_pose_hertz", pose_rate)),
        *scene_model(robot.scene),
    ]
    if pearls := waiting_places(robot):
        ground = tag("link", *_solids([_GROUND], "0.8 0.8 0.8 1"), name="link")
        content.append(tag("model", tag("static", "true"), ground, name="ground"))
        content += [_pearl(name, place) for name, place in pearls.items()]
    return tag("sdf", tag("world", *content, name=WORLD), version="1.9")


def scene_model(scene: Scene) -> Element:
    """Table, bowl and boxes."""
    link = tag("link", *_solids(scene.obstacles, "0.75 0.65 0.5 1"), name="link")
    return tag("sdf", tag("model", tag("static", "true"), link, name=SCENE), version="1.9")


def _system(file: str, name: str, *content: Element) -> Element:
    names = {"filename": f"gz-sim-{file}-system", "name": f"gz::sim::systems::{name}"}
    return tag("plugin", *content, **names)


def _pearl(name: str, place: Array) -> Element:
    radius = props.PEARL_RADIUS
    sphere = Shape(name, "sphere", np.full(3, 2 * radius), np.eye(4))
    collision, visual = _solids([sphere], "0.9 0.2 0.3 1")
    friction = tag("bullet", tag("friction", PEARL_FRICTION))
    collision.append(tag("surface", tag("friction", friction)))
    mass = props.PEARL_GRAMS / 1000
    moments = (tag(axis, 0.4 * mass * radius**2) for axis in ("ixx", "iyy", "izz"))
    inertial = tag("inertial", tag("mass", mass), tag("inertia", *moments))
    link = tag("link", inertial, collision, visual, name="link")
    return tag("model", _pose(make_pose(place)), link, name=name)


def _solids(shapes: Iterable[Shape], rgba: str) -> list[Element]:
    elements = []
    colour = tag("material", tag("ambient", rgba), tag("diffuse", rgba))
    for index, shape in enumerate(shapes):
        dimensions = (tag(key, value) for key, value in _dimensions(shape).items())
        placed = _pose(shape.pose), tag("geometry", tag(shape.kind, *dimensions))
        elements.append(tag("collision", *placed, name=f"collision_{index}"))
        elements.append(tag("visual", *placed, colour, name=f"visual_{index}"))
    return elements


def _dimensions(shape: Shape) -> dict[str, str]:
    """By the names that URDF and SDF share."""
    if shape.kind == "box":
        return {"size": words(shape.size)}
    radius = {"radius": words(shape.size[0] / 2)}
    return radius if shape.kind == "sphere" else radius | {"length": words(shape.size[2])}


def _pose(pose: Array) -> Element:
    return tag("pose", words(pose[:3, 3], rpy_of(pose)))
