"""What is poured follows from contact physics."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from support.pouring import DARIAS

from primos_ros.demos import Trajectory
from primos_ros.errors import InvalidInput
from primos_ros.sim import pearls, props
from primos_ros.sim.teacher import scripted_pours
from primos_ros.sim.world import World


def peak_tilt(pour):
    q = np.tile(DARIAS.home, (len(pour.times), 1))
    q[:, :7] = pour.positions
    return DARIAS.kinematics.cup_tilt(q).max()


@pytest.fixture(scope="module")
def pours():
    """A small, a middling and a large one."""
    return sorted(scripted_pours(DARIAS, 9), key=peak_tilt)[::4]


def poured(world, pour, seed=0):
    world.reset(seed)
    world.follow(pour)
    return world.scale_grams


def test_a_packing_has_100_pearls_apart_from_each_other_and_from_the_wall():
    centres, cup = props.packing(DARIAS.cup, np.random.default_rng(0)), DARIAS.cup
    assert centres.shape == (100, 3)
    assert pdist(centres).min() > 2 * props.PEARL_RADIUS - 1e-9
    assert np.hypot(*centres[:, :2].T).max() < cup.radius - props.PEARL_RADIUS + 1e-9
    assert centres[:, 2].max() < cup.height


@pytest.mark.parametrize(("radius", "counts"), [(0.005, [0]), (0.02, range(20, 60)), (0.2, [100])])
def test_a_cup_holds_as_many_pearls_as_fit(radius, counts):
    world = World(replace(DARIAS, cup=replace(DARIAS.cup, radius=radius)))
    assert len(world.pearls.positions) in counts
    assert (world.scale_grams, world.spilt_grams) == (0, 0)


def test_more_tilt_pours_more_and_the_scale_counts_what_lies_in_the_bowl(pours):
    world = World(DARIAS)
    little, some, much = (poured(world, pour) for pour in pours)
    assert 0 < little < some - 20 < much - 40
    assert 2 * (world.pearls.positions[:, 2] < DARIAS.scene.bowl.rim[2]).sum() == much
    assert world.spilt_grams == 0
    assert not world.contacts


def test_equal_seeds_give_equal_pours_whatever_came_before(pours):
    used, fresh = World(DARIAS, seed=5), World(DARIAS)
    poured(used, pours[2], seed=1)
    assert poured(used, pours[1], seed=2) == poured(fresh, pours[1], seed=2)
    np.testing.assert_array_equal(used.pearls.positions, fresh.pearls.positions)


def test_a_copy_pours_like_the_original_and_leaves_it_alone(pours):
    world = World(DARIAS)
    twin = deepcopy(world)
    twin.follow(pours[2])
    assert world.scale_grams == 0
    world.follow(pours[2])
    assert twin.scale_grams == pytest.approx(world.scale_grams, abs=10)


def test_each_reset_draws_another_packing():
    world = World(DARIAS)
    first = world.pearls.positions
    world.reset()
    assert np.abs(world.pearls.positions - first).max() > 0.01


def test_rougher_pearls_pour_less(pours):
    smooth, rough = World(DARIAS), World(DARIAS, pearl_friction=0.6)
    assert poured(rough, pours[2]) < poured(smooth, pours[2]) - 10


def test_pearls_that_miss_the_bowl_are_spilt(pours):
    world = World(DARIAS, bowl_offset=(0, 0.4))
    assert poured(world, pours[2]) == 0
    assert world.spilt_grams > 120
    np.testing.assert_allclose(world.bowl_position, (0.65, 0.4))


def test_a_reset_can_move_the_bowl_and_change_the_pearls_and_later_ones_keep_that(pours):
    changes = {"bowl_offset": (0.02, 0.03, 0.01), "fill": 160, "pearl_friction": 0.4}
    built, changed = World(DARIAS, **changes), World(DARIAS, bowl_offset=(0, 0.3))
    changed.reset(**changes)
    assert 0 < poured(changed, pours[2]) == poured(built, pours[2])
    assert len(changed.pearls.positions) == 80
    np.testing.assert_allclose(changed.robot.scene.bowl.position, (0.67, 0.03, 0.81))
    np.testing.assert_allclose(changed.data.body("scene/bowl").xpos, changes["bowl_offset"])


@pytest.mark.parametrize(
    ("fill", "message"), [(400, "holds 2"), (-2, "from 0"), (np.nan, "from 0")]
)
def test_a_fill_that_the_cup_cannot_hold_is_refused_and_changes_nothing(fill, message):
    world = World(DARIAS)
    with pytest.raises(InvalidInput, match=message):
        world.reset(bowl_offset=(0.1, 0), fill=fill)
    assert len(world.pearls.positions) == 100
    assert world.robot is DARIAS


def test_the_scale_shows_an_earlier_weight(pours):
    world, history = World(DARIAS, scale_lag=1.0), []
    world.observers.append(lambda: history.append((world.scale_grams, world.scale_reading)))
    world.follow(pours[1])
    true, shown = np.array(history[19::20]).T
    assert true.max() > 50
    np.testing.assert_array_equal(shown[10:], true[:-10])


def test_looking_at_the_pearls_changes_nothing_in_a_second_pour(pours):
    watched, alone = World(DARIAS), World(DARIAS)
    watched.observers.append(lambda: watched.pearls.positions)
    for world in (watched, alone):
        world.follow(pours[0])
        world.follow(pours[2])
    np.testing.assert_array_equal(watched.pearls.positions, alone.pearls.positions)


def test_a_jerk_throws_pearls_out_of_an_upright_cup():
    world = World(DARIAS)
    up = np.linalg.pinv(DARIAS.kinematics.jacobian("R_grip", DARIAS.home))[:, 2]
    rest = np.zeros((2, 14))
    drop = np.array([DARIAS.home + 0.1 * up, DARIAS.home - 0.12 * up])
    world.reset(positions=drop[0])
    highest = []
    world.observers.append(lambda: highest.append(world.spilt_grams))
    world.follow(Trajectory(np.array([0, 0.2]), drop, rest, rest, DARIAS.joint_names))
    assert max(highest) > 0


def test_the_shortcuts_pour_what_a_converged_solver_pours_without_resting(pours, monkeypatch):
    world = World(DARIAS)
    fast = [poured(world, pours[2], seed) for seed in range(2)]
    monkeypatch.setattr(pearls, "_CALM_COSINE", 2.0)
    monkeypatch.setattr(pearls.Pearls, "_contained", lambda self: False)
    world.pearls._model.opt.iterations = 100
    exact = [poured(world, pours[2], seed) for seed in range(2)]
    assert np.mean(fast) == pytest.approx(np.mean(exact), abs=8)
