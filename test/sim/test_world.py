"""The arms in MuJoCo."""

import numpy as np
import pytest
from support.pouring import DARIAS

from primos_ros.demos import Trajectory, load_demonstrations
from primos_ros.errors import InvalidInput, NotFound
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot
from primos_ros.sim.reaching import reach
from primos_ros.sim.world import World

LWR = Robot.load("lwr")
BARE_ARM = """<robot name="bare">
  <link name="base"><collision><geometry><box size="0.2 0.2 0.2"/></geometry></collision></link>
  <link name="upper"><collision><geometry><sphere radius="0.15"/></geometry></collision></link>
  <link name="lower"/>
  <joint name="elbow" type="revolute"><parent link="upper"/><child link="lower"/>
    <origin xyz="0.3 0 0"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" velocity="2" effort="0"/>
  </joint>
  <joint name="shoulder" type="revolute"><parent link="base"/><child link="upper"/>
    <axis xyz="0 1 0"/><limit lower="-2" upper="2" velocity="2" effort="50"/>
  </joint>
</robot>"""


def move(names, start, end, seconds):
    rest = np.zeros((2, len(names)))
    return Trajectory(np.array([0, seconds]), np.array([start, end]), rest, rest, tuple(names))


def test_servos_track_the_real_lwr_pours(shared_data):
    model = PriMo.fit(load_demonstrations(shared_data / "lwr-pour"), n_components=5)
    planner, world = Planner(LWR, model), World(LWR)
    errors = [world.follow(planner.plan(a, world.positions).trajectory) for a in model.alphas]
    assert 0 < max(errors) < 0.005


def test_servos_track_all_joints_at_the_acceleration_limit():
    # A quintic from rest to rest peaks at 5.77 times distance over time squared.
    world = World(LWR)
    assert 0 < world.follow(move(LWR.joint_names, LWR.home, LWR.home + 0.433, 0.5)) < 0.005


def test_a_jump_in_the_command_is_followed_no_faster_than_the_motors_allow():
    world = World(LWR)
    world.step(LWR.home + 0.3, np.zeros(7))
    assert np.abs(world.positions - LWR.home).max() < 0.01
    world.wait(2.0)
    np.testing.assert_allclose(world.positions, LWR.home + 0.3, atol=1e-3)
    np.testing.assert_allclose(world.velocities, 0, atol=1e-3)


def test_a_huge_command_drives_the_joint_into_its_stop():
    world = World(LWR)
    world.step(LWR.home + 1e12 * np.eye(7)[6], np.zeros(7))
    world.wait(2.0)
    np.testing.assert_allclose(world.positions, [*LWR.home[:6], LWR.limits().upper[6]], atol=0.05)


def test_mujoco_and_the_planner_agree_on_where_the_links_are():
    world = World(DARIAS)
    pose = DARIAS.home + np.random.default_rng(0).uniform(-0.2, 0.2, 14)
    world.reset(positions=pose)
    for link in ("R_grip", "L_grip", "R_4_link"):
        expected = DARIAS.kinematics.link_pose(link, pose)[:3, 3]
        np.testing.assert_allclose(world.data.body(link).xpos, expected, atol=1e-9)


def test_the_table_stops_the_arm_and_the_contact_is_named():
    world = World(DARIAS)
    assert not world.contacts
    goal = DARIAS.kinematics.cup_pose(DARIAS.home)
    goal[:3, 3] = 0.45, -0.4, 0.72  # 8 cm into the table
    sunk = reach(DARIAS, DARIAS.cup, goal[None])[0]
    assert world.follow(move(DARIAS.joint_names, DARIAS.home, sunk, 2.0)) > 0.05
    assert world.contacts
    assert all("table" in pair for pair in world.contacts)
    assert DARIAS.kinematics.cup_pose(world.positions)[2, 3] > 0.78


def test_joints_outside_a_trajectory_hold_still():
    world = World(DARIAS)
    world.follow(move(["L_WAA"], [-1.0], [-0.5], 1.0))
    np.testing.assert_allclose(world.positions, DARIAS.pose({"L_WAA": -0.5}), atol=1e-3)


def test_an_arm_without_inertias_whose_joints_are_listed_in_another_order(tmp_path):
    (tmp_path / "bare.urdf").write_text(BARE_ARM)
    (tmp_path / "bare.yaml").write_text(
        "version: 1\nurdf: bare.urdf\narms: {arm: {controller: c, joints: [elbow, shoulder]}}\n"
        "home: {elbow: 0.5, shoulder: 0.0}\nlimits: {acceleration: 10.0}\nshapes: {lower: []}\n"
    )
    world = World(Robot.load(tmp_path / "bare.yaml"))
    assert world.follow(move(["shoulder", "elbow"], [0, 0.5], [1, -0.2], 1.0)) < 0.005
    assert world.data.joint("shoulder").qpos[0] == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(world.positions, [-0.2, 1], atol=1e-3)
    assert not world.contacts


def test_a_robot_without_a_cup_has_no_scale():
    world = World(LWR)
    assert (world.scale_grams, world.spilt_grams, world.bowl_position) == (None, 0, None)


def test_reset_goes_home_and_does_not_rewind_time():
    world = World(LWR)
    world.follow(move(LWR.joint_names, LWR.home, LWR.home + 0.2, 1.0))
    world.reset()
    world.wait(0.5)
    np.testing.assert_allclose(world.positions, LWR.home, atol=1e-9)
    assert world.time == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: World(LWR, bowl_offset=(0.03, 0)), "no bowl to move"),
        (lambda: World(DARIAS, bowl_offset=(np.nan, 0)), "x and y in metres"),
        (lambda: World(DARIAS, pearl_friction=-1), "pearl_friction must be"),
        (lambda: World(LWR, seed=-1), "whole number from 0"),
        (lambda: World(LWR).reset(positions=[0, 0]), "a finite position for each"),
    ],
)
def test_bad_arguments_are_refused(misuse, message):
    with pytest.raises(InvalidInput, match=message):
        misuse()


def test_an_unknown_joint_is_refused():
    with pytest.raises(NotFound, match="'knee'"):
        World(LWR).follow(move(["knee"], [0], [1], 1.0))
