"""`primos robot init` on what makers' descriptions hold, and with recordings."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.arms import ARM, CRANE, write_boxes

from benchmarks.safety.scenarios import through
from primos_ros.cli.main import main
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot

DUMMY = """<link name="{0}_dummy"/><joint name="{0}_stiffness" type="revolute">
<parent link="{1}"/><child link="{0}_dummy"/><limit lower="0" upper="2000" velocity="9"/></joint>"""
LEVEL = CRANE.replace('xyz="0 1 0"/><limit lower="-1.5"', 'xyz="0 0 1"/><limit lower="-1.5"')
BOOM = '<box size=".4 .03 .03"/>'


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(capsys, *arguments):
    status = main([*map(str, arguments), "--json"])
    printed = capsys.readouterr()
    assert status == 0, printed.err
    return json.loads(printed.out)


def init(capsys, description, *arguments):
    Path("crane.urdf").write_text(description)
    return run(capsys, "robot", "init", "crane.urdf", *arguments), Robot.load("crane.yaml")


def record(poses, names=ARM):
    Path("takes").mkdir()
    for n, change in enumerate(np.random.default_rng(0).normal(0, 0.02, (5, *np.shape(poses)))):
        demo = through(poses + change, 2.0 * np.arange(len(poses)), names)
        rows, header = np.c_[demo.times, demo.positions], ",".join(["time", *names])
        np.savetxt(f"takes/{n}.csv", rows, delimiter=",", header=header, comments="")


def test_fingers_become_a_gripper_and_dummies_are_locked(capsys):
    dummies = map(DUMMY.format, ARM, ("base", "mast", "boom"))
    shown, robot = init(capsys, CRANE.replace("</robot>", f"{''.join(dummies)}</robot>"))
    assert [arm.joint_names for arm in robot.arms.values()] == [ARM]
    assert shown["grippers"] == {"gripper": ["finger"]}
    assert shown["joints"][0]["lower"] is None
    assert "turn_stiffness, nod_stiffness, roll_stiffness" in shown["caveats"][-1]


def test_a_jaw_at_the_end_of_the_chain_is_no_part_of_the_arm(capsys):
    one_jaw = CRANE[: CRANE.index('<joint name="finger_2"')].replace("prismatic", "revolute")
    fixed = '<joint name="f" type="fixed"><parent link="hand"/><child link="right"/></joint>'
    _, robot = init(capsys, f"{one_jaw}{fixed}</robot>".replace('"hand"', '"gripper_link"'))
    assert (robot.joint_names, list(robot.gripper_joints)) == (ARM, ["finger"])


def test_links_that_meet_at_most_poses_are_still_checked(capsys):
    wall = """<link name="base"><collision><origin xyz="0 0 .15"/>
      <geometry><box size="2 .7 2"/></geometry></collision></link>"""
    _, robot = init(capsys, CRANE.replace('<link name="base"/>', wall))
    assert {"base", "boom"} in robot.ignored  # it never leaves the wall
    assert {"base", "left"} not in robot.ignored


def test_links_that_are_built_close_and_can_meet_keep_a_small_clearance(capsys):
    """A disc lies 5 mm under the boom, with a pin on it."""
    disc = """<link name="base">
      <collision><origin xyz="0 0 .27"/><geometry><cylinder radius=".3" length=".02"/></geometry>
      </collision><collision><origin xyz="0 .1 .3"/><geometry><box size=".1 .02 .02"/></geometry>
      </collision></link>"""
    _, robot = init(capsys, LEVEL.replace('<link name="base"/>', disc))
    assert robot.close == {frozenset({"base", "boom"}): 0.002}
    demos = [through(np.array([[0, 0, 0], [-k, 0, 0]]), [0, 2], ARM) for k in (0.5, 0.6, 0.7)]
    planner = Planner(robot, PriMo.fit(demos, 1))
    planner.plan([0], np.zeros(3))
    with pytest.raises(UnsafeMotion, match=r"base.*boom|boom.*base"):
        planner.plan([0], np.zeros(3), offset=np.outer([1.8, 0, 0], np.ones(planner.model.n_basis)))


@pytest.mark.parametrize(("gap", "close"), [(0.009, [0.008]), (0.007, [])])
def test_links_that_often_pass_just_too_near_are_close(capsys, gap, close):
    """A shelf lies under half of the boom's circle."""
    shelf = f"""<link name="base"><collision><origin xyz="0 .2 {0.275 - gap}"/>
      <geometry><box size=".5 .2 .02"/></geometry></collision></link>"""
    _, robot = init(capsys, LEVEL.replace('<link name="base"/>', shelf))
    assert (list(robot.close.values()), robot.ignored) == (close, set())


@pytest.mark.parametrize(
    "address",
    [
        "package://crane_description/boom.obj",
        "file://$(find crane_description)/boom.obj",
        "file:///home/maker/install/share/crane_description/boom.obj",
    ],
)
def test_a_package_is_found_in_a_clone_that_was_never_built(capsys, address):
    Path("Maker_ROS2/urdf").mkdir(parents=True)
    Path("Maker_ROS2/package.xml").write_text("<package><name>crane_description</name></package>")
    write_boxes(Path("Maker_ROS2/boom.obj"), [[[-0.2, 0, 0], [0.2, 0.03, 0.03]]])
    (file := Path("Maker_ROS2/urdf/crane.xacro")).write_text(
        CRANE.replace(BOOM, f'<mesh filename="{address}"/>')
    )
    assert "guess" not in str(run(capsys, "robot", "init", file)["caveats"])
    assert "mesh" in {shape.kind for shape in Robot.load("crane.yaml").shapes}


def test_a_link_with_only_a_visual_mesh_is_checked_by_it(capsys):
    write_boxes(Path("boom.obj"), [[[-0.2, 0, 0], [0.2, 0.03, 0.03]]])
    drawn = CRANE.replace(BOOM, '<mesh filename="boom.obj"/>').replace("collision>", "visual>")
    _, robot = init(capsys, drawn)
    assert [shape.kind for shape in robot.shapes] == ["cylinder", "mesh", "box", "box", "box"]


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1"])
def test_any_text_is_read_whatever_the_locale(encoding):
    declared = f'<?xml version="1.0" encoding="{encoding}"?>'
    Path("crane.urdf").write_text(f"{declared}<!-- Würth, 90° -->{CRANE}", encoding)
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "primos_ros.cli", "robot", "init", "crane.urdf"]
    environment = os.environ | ascii_only | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


def test_recordings_of_a_pour_give_a_scene_that_pours(capsys):
    record(np.array([[0.2, -0.2, 0], [1, 0, 0], [1, 0, 2], [1, 0, 2], [1, 0, 0]]))
    _, robot = init(capsys, CRANE, "--recordings", "takes")
    assert robot.home == pytest.approx([0.2, -0.2, 0], abs=0.05)
    assert robot.kinematics.cup_tilt(robot.home) < 0.05
    assert not robot.scene_measured
    assert "cup, bowl are guesses" in " ".join(robot.caveats)
    run(capsys, "fit", "takes", "-o", "m.npz")
    poured = run(capsys, "execute", "--sim", "--model", "m.npz", "--robot", "crane.yaml", "--mean")
    assert poured["outcomes"]["grams"] > 150
    assert poured["outcomes"]["spilt"] <= 6


def test_recordings_that_do_not_tip_give_no_cup_and_may_lower_the_floor(capsys):
    record(np.array([[0, 0.4, 0], [1, 0.8, 0]]), ("q_1", "q_2", "q_3"))
    shown, robot = init(capsys, CRANE, "--recordings", "takes")
    assert (robot.cup, robot.scene.bowl, robot.joint_names) == (None, None, ("q_1", "q_2", "q_3"))
    assert "q_2 is nod" in " ".join(shown["notes"])
    run(capsys, "fit", "takes", "-o", "m.npz")
    run(capsys, "execute", "--sim", "--model", "m.npz", "--robot", "crane.yaml", "--mean")


def test_recordings_of_another_arm_are_refused(capsys):
    record(np.array([[0, 0.4], [1, 0.8]]), ("shoulder", "elbow"))
    Path("crane.urdf").write_text(CRANE)
    assert main(["robot", "init", "crane.urdf", "--recordings", "takes"]) == 1
    assert "The recordings have shoulder, elbow" in capsys.readouterr().err
