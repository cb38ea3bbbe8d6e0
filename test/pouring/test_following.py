"""A pour that was taught at one place, or at several, goes to wherever the bowl stands."""

import numpy as np
import pytest
from support.pouring import DARIAS, pouring_model, taught_pours

from primos_ros.demos import Demonstration
from primos_ros.errors import UnsafeMotion
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.model import PriMo
from primos_ros.motion import Spline
from primos_ros.pouring import Pouring
from primos_ros.sim.props import with_bowl_moved
from primos_ros.sim.teacher import teach
from primos_ros.tasks import Request

EIGHTY = Request(target={"grams": 80})


def renamed(demo, name, context):
    recorded = demo.times, demo.positions, demo.joint_names, demo.outcomes
    return Demonstration(*recorded, name, context=context)


def cup_path(bowl_offset, model=None, robot=DARIAS):
    """The duration, and the tilts and the places of the mouth at even times."""
    model = model or pouring_model()
    backend = SimBackend(model, robot, bowl_offset=bowl_offset)
    _, plan = backend.plan(Request(np.zeros(model.n_components)))
    times = np.linspace(plan.approach_duration, plan.trajectory.times[-1], 101)
    q = np.c_[Spline.through(plan.trajectory).positions(times), np.tile(DARIAS.home[7:], (101, 1))]
    mouths = DARIAS.kinematics.cup_pose(q) @ (0, 0, DARIAS.cup.height, 1)
    return times[-1] - times[0], DARIAS.kinematics.cup_tilt(q), mouths[:, :3]


@pytest.mark.parametrize("shift", [(-0.15, 0.1, 0), (0, -0.2, 0), (-0.05, 0.1, 0.12)])
def test_tilt_rhythm_and_ends_stay_and_the_place_of_the_pour_moves(shift):
    (taught_duration, taught_tilts, taught), (duration, tilts, mouths) = map(
        cup_path, [(0, 0), shift]
    )
    assert duration == pytest.approx(taught_duration, rel=0.01)
    np.testing.assert_allclose(tilts, taught_tilts, atol=np.radians(1))
    np.testing.assert_allclose(mouths[[0, -1]], taught[[0, -1]], atol=0.005)
    assert np.abs((mouths - taught)[tilts > 1] - shift).max() < 0.02


@pytest.mark.parametrize("shift", [(0.17, 0.09), (-0.16, -0.12), (0.1, -0.1, 0.1)])
def test_the_amount_arrives_even_at_the_end_of_the_arms_reach(shift):
    outcomes = SimBackend(pouring_model(), bowl_offset=shift).execute(EIGHTY).checked().outcomes
    assert outcomes == {"grams": pytest.approx(80, abs=18), "spilt": pytest.approx(0, abs=2)}


def test_a_bowl_out_of_reach_is_refused_with_the_reason():
    with pytest.raises(UnsafeMotion, match=r"out of reach: it stands \(0.35, 0.10, 0.00\) m"):
        cup_path((0.35, 0.1))


def test_following_can_be_turned_off():
    backend = SimBackend(pouring_model(), task=Pouring(follow_bowl=False), bowl_offset=(0, 0.18))
    with pytest.raises(UnsafeMotion, match="cup"):
        backend.plan(EIGHTY)


def test_a_model_knows_its_place_and_one_that_does_not_was_taught_at_the_yamls():
    edited = with_bowl_moved(DARIAS, (0, -0.15))
    expected = cup_path((0, -0.15))[2]
    np.testing.assert_allclose(cup_path((0, 0), robot=edited)[2], expected, atol=1e-6)
    placeless = PriMo.fit([renamed(demo, demo.name, {}) for demo in taught_pours()])
    np.testing.assert_allclose(cup_path((0, -0.15), placeless)[2], expected, atol=1e-6)


@pytest.mark.parametrize("others", [[(-0.1, -0.15)], [(-0.1, -0.15), (-0.12, 0.05)]])
def test_pours_taught_at_several_places_reach_a_new_one(others):
    demos = list(taught_pours())
    for seed, place in enumerate(others, 1):
        taught = teach(with_bowl_moved(DARIAS, place), 6, seed)
        demos += [renamed(demo, f"{demo.name}_{seed}", demo.context) for demo in taught]
    model = PriMo.fit(demos)
    for place in [(-0.09, -0.12), (0.05, -0.15), (-0.05, 0.18), (0.1, 0.1)]:
        outcomes = SimBackend(model, bowl_offset=place).execute(EIGHTY).checked().outcomes
        assert outcomes == {"grams": pytest.approx(80, abs=20), "spilt": pytest.approx(0, abs=2)}
