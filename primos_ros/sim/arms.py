"""The robot's arms as a MuJoCo model: its own description, servos, the cup and the obstacles."""

from dataclasses import replace
from itertools import combinations
from typing import Any
from xml.etree import ElementTree

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput
from primos_ros.motion import Robot
from primos_ros.motion.robot.meshes import Faces
from primos_ros.sim.engine import TIMESTEP, add_shape, mujoco, placement
from primos_ros.sim.props import cup_shapes

SCENE = "scene/"  # keeps our bodies' names apart from the description's
CUP = SCENE + "cup"
SOLID = "solid/"  # with its place among the robot's shapes and then the obstacles, a geom's name
DAMPING_SECONDS = 0.02  # a servo's damping over its stiffness

_SERVO_RATE = 100.0  # rad/s; critically damped at the home pose
_ROTOR_INERTIA = 0.5  # kg m², as seen through the gears
_FINGER_INERTIA = 1e6  # so that nothing moves a finger from where it is put
_FARTHEST = 1e4  # rad; MuJoCo would take a huge command for zero
_HIDDEN_GROUP = 3
_COLOURS = {
    "table": (0.76, 0.62, 0.44, 1),
    "bowl": (0.2, 0.42, 0.7, 1),
    "cup": (0.75, 0.88, 1, 0.25),
}
_GREY = (0.6, 0.6, 0.6, 1)
_LIGHT_GREY = (0.85, 0.85, 0.85, 1)


def build_arms(robot: Robot) -> Any:
    """The MjModel. Actuator k is the position servo of `robot.joint_names[k]`.

    With a cup, its only sensor is an accelerometer in the cup's frame.

    Raises:
        InvalidInput: MuJoCo cannot load the description.
    """
    try:
        spec = mujoco.MjSpec.from_string(_forgiving(robot.urdf))
        spec.option.timestep = TIMESTEP
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        _dress(spec)
        _add_links(spec, robot)
        _add_scene(spec, robot)
        _exclude_contacts(spec, robot)
        _add_servos(spec, robot)
        model = spec.compile()
    except ValueError as error:
        raise InvalidInput(
            f"MuJoCo cannot load the description of {robot.name}: {error}"
        ) from error
    _tune_servos(model, robot)
    return model


def _forgiving(urdf: str) -> str:
    """The description without its solids and meshes, and with leave for impossible inertias."""
    robot = ElementTree.fromstring(urdf)
    robot[:] = [child for child in robot if child.tag in ("link", "joint", "material")]
    for link in robot.findall("link"):
        meshes = link.find("visual/geometry/mesh") is not None
        link[:] = [c for c in link if c.tag == "inertial" or (c.tag == "visual" and not meshes)]
    for joint in robot.findall("joint"):
        joint[:] = [child for child in joint if child.tag != "mimic"]
    compiler = ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler")
    compiler.attrib.update(boundmass="1e-3", boundinertia="1e-6", balanceinertia="true")
    compiler.attrib.update(fusestatic="false", discardvisual="false")
    return ElementTree.tostring(robot, encoding="unicode")


def _add_links(spec: Any, robot: Robot) -> None:
    """Their collision shapes, which are shown only for a link without visual ones."""
    drawn = {body.name for body in spec.bodies if body.geoms}
    for index, shape in enumerate(robot.shapes):
        if shape.name == shape.link:
            name = f"{SOLID}{index}"
            looks: dict[str, Any] = {"group": _HIDDEN_GROUP if shape.link in drawn else 0}
            if shape.mesh:
                _add_mesh(spec, name, *shape.mesh.hull)
                _add_mesh(spec, f"{name}/drawn", *shape.mesh.outline())
                if shape.link not in drawn:
                    ghost = {"contype": 0, "conaffinity": 0, "mass": 0, "rgba": _LIGHT_GREY}
                    add_shape(spec.body(shape.link), shape, meshname=f"{name}/drawn", **ghost)
                looks = {"group": _HIDDEN_GROUP, "meshname": name}
            add_shape(spec.body(shape.link), shape, name=name, **looks)


def _add_mesh(spec: Any, name: str, vertices: Array, faces: Faces) -> None:
    mesh = spec.add_mesh(name=name, uservert=vertices.ravel(), userface=faces.ravel())
    mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # needs no closed surface


def _dress(spec: Any) -> None:
    """Light the scene."""
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = (0.4,) * 3, (0.6,) * 3
    spec.add_texture(
        name=SCENE + "sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=(1, 1, 1),
        rgb2=(0.7, 0.75, 0.82),
        width=32,
        height=32,
    )


def _add_scene(spec: Any, robot: Robot) -> None:
    bodies: dict[str, Any] = {}
    for index, shape in enumerate(robot.scene.obstacles, len(robot.shapes)):
        if shape.name not in bodies:
            bodies[shape.name] = spec.worldbody.add_body(name=SCENE + shape.name)
        colour = _COLOURS.get(shape.name, _GREY)
        add_shape(bodies[shape.name], shape, name=f"{SOLID}{index}", rgba=colour)
    cup = robot.cup
    if cup is not None:
        body = spec.body(cup.link).add_body(name=CUP, **placement(cup.pose))
        solid = replace(cup.envelope, pose=np.linalg.inv(cup.pose) @ cup.envelope.pose)
        add_shape(
            body, solid, name=f"{SOLID}{len(robot.shapes) - 1}", mass=0.2, group=_HIDDEN_GROUP
        )
        for shape in cup_shapes(cup):
            add_shape(body, shape, mass=0, contype=0, conaffinity=0, rgba=_COLOURS["cup"])
        body.add_site(name=CUP, group=_HIDDEN_GROUP)
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_ACCELEROMETER,
            objtype=mujoco.mjtObj.mjOBJ_SITE,
            objname=CUP,
        )


def _exclude_contacts(spec: Any, robot: Robot) -> None:
    """MuJoCo lets neighbours overlap, but not when one of them is fixed to the world."""
    kinematics = robot.kinematics
    links = {shape.name: shape.link for shape in robot.shapes}
    names = {name: name if name == link else CUP for name, link in links.items()}
    names |= {shape.name: SCENE + shape.name for shape in robot.scene.obstacles}
    moved = {name: kinematics.carries[kinematics.locate(link)[0]] for name, link in links.items()}
    for a, b in combinations(names, 2):
        neighbours = a in moved and b in moved and (moved[a] != moved[b]).sum() <= 1
        if neighbours or {a, b} in robot.ignored:
            spec.add_exclude(bodyname1=names[a], bodyname2=names[b])


def _add_servos(spec: Any, robot: Robot) -> None:
    for body in spec.bodies[1:]:
        body.gravcomp = 1  # as the robot's own controller does
    for name in robot.kinematics.finger_names:
        spec.joint(name).armature = _FINGER_INERTIA
        spec.joint(name).limited = mujoco.mjtLimited.mjLIMITED_FALSE
    for name in robot.joint_names:
        spec.joint(name).armature = _ROTOR_INERTIA
        spec.add_actuator(
            target=name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            ctrlrange=(-_FARTHEST, _FARTHEST),
        )


def _tune_servos(model: Any, robot: Robot) -> None:
    """Stiffness follows the inertia that each joint moves, so any arm tracks alike."""
    data, joints = mujoco.MjData(model), model.actuator_trnid[:, 0]
    data.qpos[joints] = robot.home
    mujoco.mj_forward(model, data)
    torque = np.empty(model.nv)
    for servo, joint in enumerate(joints):
        mujoco.mj_mulM(model, data, torque, np.eye(model.nv)[joint])
        stiffness = torque[joint] * _SERVO_RATE**2
        model.actuator_gainprm[servo, 0] = stiffness
        model.actuator_biasprm[servo, 1:3] = -stiffness, -stiffness * DAMPING_SECONDS
