"""Small synthetic arms: a crane with two fingers, and a paddle whose meshes are concave."""

import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.motion import Robot

# It turns about z and nods about y. At zero its fingers point along x, from 0.5 to 0.56 m at a
# height of 0.3 m; each is 0.01 m thick, and they open along y.
CRANE = """<robot name="crane"><link name="base"/>
<link name="mast"><collision><origin xyz="0 0 .15"/>
  <geometry><cylinder radius=".03" length=".2"/></geometry></collision></link>
<link name="boom"><collision><origin xyz=".25 0 0"/>
  <geometry><box size=".4 .03 .03"/></geometry></collision></link>
<link name="hand"><collision><origin xyz=".02 0 0"/>
  <geometry><box size=".04 .03 .03"/></geometry></collision></link>
<link name="left"><collision><origin xyz=".03 .005 0"/>
  <geometry><box size=".06 .01 .02"/></geometry></collision></link>
<link name="right"><collision><origin xyz=".03 -.005 0"/>
  <geometry><box size=".06 .01 .02"/></geometry></collision></link>
<joint name="turn" type="continuous"><parent link="base"/><child link="mast"/>
  <axis xyz="0 0 1"/><limit velocity="3" effort="90"/></joint>
<joint name="nod" type="revolute"><parent link="mast"/><child link="boom"/><origin xyz="0 0 .3"/>
  <axis xyz="0 1 0"/><limit lower="-1.5" upper="1.5" velocity="3" effort="90"/></joint>
<joint name="roll" type="revolute"><parent link="boom"/><child link="hand"/><origin xyz=".46 0 0"/>
  <axis xyz="1 0 0"/><limit lower="-3" upper="3" velocity="3" effort="90"/></joint>
<joint name="finger" type="prismatic"><parent link="hand"/><child link="left"/>
  <origin xyz=".04 0 0"/><axis xyz="0 1 0"/><limit lower="0" upper=".04" velocity=".2" effort="9"/>
</joint>
<joint name="finger_2" type="prismatic"><parent link="hand"/><child link="right"/>
  <origin xyz=".04 0 0"/><axis xyz="0 1 0"/><limit lower="-.04" upper="0" velocity=".2" effort="9"/>
  <mimic joint="finger" multiplier="-1"/></joint>
</robot>"""
ARM = ("turn", "nod", "roll")
COMMANDED = "grippers: {hand: {command: hand/gripper_cmd, joints: [finger]}}"
CLOSES, OPENS = 1.4, 3.6  # s at which `picks` is half way through its strokes


def crane_file(folder, yaml=COMMANDED):
    (folder / "crane.urdf").write_text(CRANE)
    (file := folder / "crane.yaml").write_text(
        "urdf: crane.urdf\nhome: {turn: 0, nod: 0, roll: 0}\n"
        f"arms: {{arm: {{controller: arm_controller, joints: [turn, nod, roll]}}}}\n{yaml}"
    )
    return file


def crane(folder, yaml=COMMANDED):
    return Robot.load(crane_file(folder, yaml))


def picks(name="finger", opened=0.04, closed=0.01, seconds=0.3, turned=0.0):
    """Pick at turn = 0 and place near turn = 0.8. The arm rests from 1 to 1.8 s and 3.2 to 4 s."""
    times, random, demos = np.linspace(0, 5, 251), np.random.default_rng(0), []

    def step(middle, length):
        share = np.clip((times - middle) / length + 0.5, 0, 1)
        return share * share * (3 - 2 * share)

    for far, low in random.uniform([0.7, 0.25], [0.9, 0.35], (6, 2)):
        down = step(0.5, 1) - step(2.15, 0.7) + step(2.85, 0.7) - step(4.5, 1)
        grip = opened + (closed - opened) * (step(CLOSES, seconds) - step(OPENS, seconds))
        positions = np.c_[turned + far * step(2.5, 1.4), low * down, 0 * times, grip]
        demos.append(Demonstration(times, positions, (*ARM, name)))
    return demos


def write_boxes(file, boxes):
    """One OBJ mesh of boxes, each given by its lowest and its highest corner."""
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4]])
    quads, lines = np.vstack([quads, [1, 5, 7, 3]]), []
    for n, ends in enumerate(np.array(boxes)):
        lines += [
            "v {} {} {}".format(*ends[at, [0, 1, 2]]) for at in map(list, np.ndindex(2, 2, 2))
        ]
        lines += ["f {} {} {} {}".format(*quad) for quad in quads + 8 * n + 1]
    file.write_text("\n".join(lines))


def paddle(folder, gap):
    """A fork that swings about z past a fixed blade at 1 rad, `gap` m from each prong.

    The blade is a mesh too, held from outside. The fork's hull would hit it.
    """
    z = 0.002 + gap
    prongs = [[[0.1, -0.02, s * z], [0.4, 0.02, s * (z + 0.01)]] for s in (-1, 1)]
    write_boxes(folder / "fork.obj", [*prongs, [[0.1, -0.02, -z], [0.12, 0.02, z]]])
    write_boxes(folder / "blade.obj", [[[0.3, -0.01, -0.002], [0.6, 0.01, 0.002]]])
    (folder / "paddle.urdf").write_text(
        """<robot name="paddle">
        <link name="base"><collision><origin rpy="0 0 1"/>
          <geometry><mesh filename="blade.obj"/></geometry></collision></link>
        <link name="hub"><collision><geometry><sphere radius=".02"/></geometry></collision></link>
        <link name="fork"><collision><geometry><mesh filename="fork.obj"/></geometry></collision>
        </link>
        <joint name="swing" type="revolute"><parent link="base"/><child link="hub"/>
          <axis xyz="0 0 1"/><limit lower="-3" upper="3" velocity="3" effort="50"/></joint>
        <joint name="lift" type="revolute"><parent link="hub"/><child link="fork"/>
          <axis xyz="0 1 0"/><limit lower="-1" upper="1" velocity="3" effort="50"/></joint>
        </robot>"""
    )
    (folder / "paddle.yaml").write_text(
        "urdf: paddle.urdf\nhome: {swing: 0, lift: 0}\n"
        "arms: {arm: {controller: arm_controller, joints: [swing, lift]}}"
    )
    return Robot.load(folder / "paddle.yaml")
