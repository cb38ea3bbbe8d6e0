"""`primos robot init`, on an arm with meshes, a continuous joint and mimicking fingers."""

import json
from pathlib import Path

import numpy as np
import pinocchio
import pytest
import yaml
from scipy.spatial import ConvexHull

from benchmarks.safety.scenarios import through
from primos_ros.cli.main import main
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot

XACRO = """<robot name="toy" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="0.3"/>
  <xacro:macro name="part" params="name parent type axis z limits:=1 mimic:=''">
    <link name="${name}"><collision><geometry>
      <mesh filename="package://toy/horn.obj" scale="${'1 1 1' if z > 0.1 else '.1 .1 .1'}"/>
    </geometry></collision></link>
    <joint name="${name}_joint" type="${type}">
      <parent link="${parent}"/><child link="${name}"/>
      <origin xyz="0 0 ${z}"/><axis xyz="${axis}"/>
      <xacro:if value="${limits}"><limit lower="-1" upper="1.4" velocity="2" effort="9"/></xacro:if>
      <xacro:if value="${mimic != ''}"><mimic joint="${mimic}" multiplier="-1"/></xacro:if>
    </joint>
  </xacro:macro>
  <link name="base"/>
  <xacro:part name="turn" parent="base" type="continuous" axis="0 0 1" z="0.2" limits="0"/>
  <xacro:part name="upper" parent="turn" type="revolute" axis="0 1 0" z="0.3"/>
  <xacro:part name="lower" parent="upper" type="revolute" axis="0 1 0" z="$(arg length)"/>
  <xacro:part name="left" parent="lower" type="prismatic" axis="0 1 0" z="0.1"/>
  <xacro:part name="right" parent="lower" type="prismatic" axis="0 1 0" z="0.1" mimic="left_joint"/>
</robot>"""
POINTS = np.random.default_rng(0).uniform([-0.05, -0.05, 0], [0.05, 0.05, 0.25], (60, 3))
POINTS[:, :2] *= 1.2 - 4 * POINTS[:, 2:]
FACES = ConvexHull(POINTS).simplices


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The description's path, with its mesh in a package elsewhere."""
    monkeypatch.chdir(tmp_path)
    Path("packages/toy").mkdir(parents=True)
    lines = [f"v {x} {y} {z}" for x, y, z in POINTS] + [f"f {a} {b} {c}" for a, b, c in FACES + 1]
    Path("packages/toy/horn.obj").write_text("\n".join(lines))
    Path("toy.urdf.xacro").write_text(XACRO)
    return Path("toy.urdf.xacro")


def init(capsys, *arguments):
    status = main(["robot", "init", *map(str, arguments), "--json"])
    printed = capsys.readouterr()
    return status, json.loads(printed.out) if printed.out else printed.err


def edit(**changes):
    file = Path("toy.yaml")
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | changes))


def test_the_arm_can_then_be_planned_for(toy, capsys, judge):
    status, result = init(capsys, toy, "--packages", "packages", "--xacro", "length:=0.35")
    assert status == 0
    assert "turn_joint has no velocity limit" in result["notes"][0]
    assert "left_joint" in result["caveats"][-1]
    robot = Robot.load("toy.yaml")
    assert robot.joint_names == ("turn_joint", "upper_joint", "lower_joint")
    assert robot.kinematics.link_pose("lower", np.zeros(3))[2, 3] == pytest.approx(0.85)
    assert {shape.kind for shape in robot.shapes} == {"mesh"}
    assert "shapes" not in yaml.safe_load(Path("toy.yaml").read_text())
    assert not robot.scene_measured
    random = np.random.default_rng(0)
    demos = [through(random.normal(0, 0.3, (3, 3)), [0, 1, 2], robot.joint_names) for _ in range(4)]
    planner = Planner(robot, PriMo.fit(demos, 2))
    assert judge(planner, planner.plan([1, 0], robot.home), robot.home) == []


def test_a_mimicking_finger_is_locked_with_its_leader(toy, capsys):
    init(capsys, toy)
    edit(locked={"left_joint": 0.04})
    robot = Robot.load("toy.yaml")
    sides = [robot.kinematics.link_pose(link, np.zeros(3))[1, 3] for link in ("left", "right")]
    assert sides == pytest.approx([0.04, -0.04])


def test_shapes_guessed_for_missing_meshes_keep_a_real_robot_from_moving(toy, capsys):
    _, result = init(capsys, toy)
    assert "5 meshes were not found" in result["notes"][-1]
    assert "turn, upper, lower, left, right are guesses" in result["caveats"][1]
    edit(cup=None, scene={"table": None, "bowl": None})
    assert not Robot.load("toy.yaml").scene_measured
    edit(guessed=[])
    assert Robot.load("toy.yaml").scene_measured


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shapes": {}}, "turn cannot be checked. The mesh package://toy/horn.obj was not found"),
        ({"limits": {}}, "turn_joint.velocity is missing.* without limits is never moved"),
        ({"locked": {}}, "locked.left_joint is missing"),
    ],
)
def test_what_cannot_be_checked_is_refused(toy, capsys, changes, message):
    init(capsys, toy)
    edit(**changes)
    with pytest.raises(InvalidInput, match=message):
        Robot.load("toy.yaml")


def test_links_without_geometry_are_guessed_or_named(toy, capsys):
    toy.write_text(XACRO.replace("<collision>", "<!--").replace("</collision>", "-->"))
    status, result = init(capsys, toy)
    assert status == 0
    assert "turn, upper, lower are guesses" in result["caveats"][1]
    edit(shapes={})
    with pytest.raises(InvalidInput, match="has no collision shape, so it could hit anything"):
        Robot.load("toy.yaml")


def test_a_hard_stop_is_never_guessed(toy, capsys):
    toy.write_text(XACRO.replace('"continuous"', '"revolute"'))
    status, result = init(capsys, toy)
    assert status == 1
    assert "turn_joint.lower is missing" in result["error"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "", "Cannot read the robot description"),
        ('parent="upper"', 'parent="lower"', "one tree"),
        ('axis="0 0 1"', 'axis="0 0 0"', "zero axis"),
        ('axis="0 0 1"', 'axis="0,0,1"', "needs 3 number"),
        ('"continuous"', '"floating"', "its type is 'floating'"),
        ("<mesh ", "<capsule ", "shape of the kind capsule"),
    ],
)
def test_a_broken_description_is_refused_and_nothing_is_written(toy, capsys, old, new, message):
    toy.write_text(XACRO.replace(old, new))
    status, error = init(capsys, toy)
    assert status == 1
    assert message in error
    assert not Path("toy.yaml").exists()


def test_nothing_is_overwritten_unasked(toy, capsys):
    Path("toy.yaml").write_text("measured")
    assert "exists" in init(capsys, toy)[1]
    assert "the description itself" in init(capsys, toy, "-o", toy, "--overwrite")[1]
    assert Path("toy.yaml").read_text() == "measured"
    assert init(capsys, toy, "--overwrite")[0] == 0


def test_the_published_darias_becomes_two_arms_with_locked_hands(
    shared_data, tmp_path, capsys, darias
):
    assert init(capsys, shared_data / "darias.urdf", "-o", tmp_path / "real.yaml")[0] == 0
    robot = Robot.load(tmp_path / "real.yaml")
    assert robot.joint_names == darias.joint_names
    assert pinocchio.buildModelFromXML(robot.urdf).nq == 14
