import numpy as np
import pytest
from support.arms import crane, paddle

from primos_ros.demos import Trajectory
from primos_ros.motion import Robot, Stroke
from primos_ros.sim.world import World


def move(world, goal, seconds=2.0):
    """The largest tracking error, and all that touched."""
    ends, touched = np.array([world.positions, goal], float), set()
    world.observers.append(lambda: touched.update(world.contacts))
    times = np.array([0, seconds])
    return world.follow(Trajectory(times, ends, 0 * ends, 0 * ends, world.joint_names)), touched


def test_meshes_pass_where_only_their_hulls_would_meet(tmp_path):
    error, touched = move(World(paddle(tmp_path, gap=0.011)), [2, 0])
    assert error < 0.002
    assert not touched


def test_meshes_that_meet_stop_the_arm(tmp_path):
    world = World(paddle(tmp_path, gap=0.011))
    world.reset(positions=[0.8, 0.04])
    error, touched = move(world, [1.1, 0.04])
    assert touched == {frozenset({"base", "fork"})}
    assert error > 0.02


def test_fingers_follow_their_strokes_and_a_reset(tmp_path):
    world = World(crane(tmp_path))

    def opening():
        return world.data.body("left").xpos[1] - world.data.body("right").xpos[1]

    world.mechanics.fingers.play([Stroke("finger", 0.5, 1.5, 0, 0.04)])
    move(world, [0, 0.1, 0], seconds=1.0)
    assert opening() == pytest.approx(0.04, abs=1e-3)
    assert move(world, [0, 0, 0], seconds=1.0)[0] < 0.002
    assert opening() == pytest.approx(0.08, abs=1e-4)
    world.reset()
    assert opening() == pytest.approx(0)


def test_an_unfinished_inertia_is_guessed_and_named(tmp_path):
    crane(tmp_path)
    file = tmp_path / "crane.urdf"
    boom = '<link name="boom">'
    file.write_text(file.read_text().replace(boom, f'{boom}<inertial><mass value="2"/></inertial>'))
    robot = Robot.load(tmp_path / "crane.yaml")
    world = World(robot)
    assert world.model.body("boom").mass == pytest.approx(2)
    assert move(world, [1, 0.3, 0])[0] < 0.002
    assert "lacks the inertia of mast, boom" in robot.simulation_note
    assert Robot.load("darias").simulation_note == Robot.load("lwr").simulation_note == ""
