"""The scripted teacher's pours, and the model fitted to them."""

import numpy as np
import pytest
from support.pouring import DARIAS, pouring_model, taught_pours

from primos_ros.errors import InvalidInput
from primos_ros.motion import Planner, Robot, Spline
from primos_ros.sim.props import with_bowl_moved
from primos_ros.sim.teacher import scripted_pours


def test_pours_go_from_rest_at_home_to_rest_at_home_within_the_limits():
    for pour in scripted_pours(DARIAS, 10, seed=3):
        limits = DARIAS.limits(pour.joint_names)
        assert pour.joint_names == DARIAS.arms["right"].joint_names
        assert (np.diff(pour.times) > 0).all()
        np.testing.assert_allclose(pour.positions[[0, -1]], [DARIAS.home[:7]] * 2, atol=1e-9)
        assert not pour.velocities[[0, -1]].any()
        q, v, a = Spline.through(pour)(np.linspace(0, pour.times[-1], 2000))
        assert ((limits.lower < q) & (q < limits.upper)).all()
        assert (np.abs(v) < limits.velocity).all()
        assert (np.abs(a) < limits.acceleration).all()


def test_a_seed_decides_the_pours():
    first, again, other = (scripted_pours(DARIAS, 1, seed)[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.positions, again.positions)
    assert first.times[-1] != other.times[-1]


def test_amounts_are_graded_over_most_of_the_cup_and_little_is_spilt():
    grams = np.sort([demo.outcomes["grams"] for demo in taught_pours()])
    assert 10 <= grams[0] <= 50
    assert 145 <= grams[-1] <= 180
    assert np.diff(grams).max() < 40
    assert sum(demo.outcomes["spilt"] for demo in taught_pours()) <= 4
    assert all(demo.name.startswith("synthetic") for demo in taught_pours())


def test_the_planner_takes_every_taught_alpha_without_slowing():
    model = pouring_model()
    planner = Planner(DARIAS, model)
    for alpha in model.alphas:
        assert planner.plan(alpha, DARIAS.home[:7], allow_slowing=False).movement_slowing == 1


def test_the_teacher_aims_at_the_bowl_where_it_stands():
    robot = with_bowl_moved(DARIAS, (-0.1, -0.1))
    pour = scripted_pours(robot, 1)[0]
    q = np.tile(robot.home, (len(pour.times), 1))
    q[:, :7] = pour.positions
    cup = robot.kinematics.cup_pose(q[robot.kinematics.cup_tilt(q).argmax()])
    mouth = cup @ (0, 0, robot.cup.height, 1)
    assert np.linalg.norm(mouth[:2] - (0.55, -0.1)) < 0.05


@pytest.mark.parametrize(
    ("robot", "n", "message"),
    [
        (Robot.load("lwr"), 1, "no cup or no bowl"),
        (with_bowl_moved(DARIAS, (1, 0)), 1, "Move the bowl closer"),
        (DARIAS, 0, "1 to 1000 pours"),
        (DARIAS, 10**9, "1 to 1000 pours"),
    ],
)
def test_what_cannot_be_taught_is_refused(robot, n, message):
    with pytest.raises(InvalidInput, match=message):
        scripted_pours(robot, n)
