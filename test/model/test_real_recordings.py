"""Figures from an independent implementation of the thesis, and the default model's goals."""

import warnings
from functools import cache, partial

import numpy as np
import pytest
from support.sketches import rms

from primos_ros.demos import Demonstration, load_demonstrations
from primos_ros.model import PriMo
from primos_ros.model.evaluation import held_out
from primos_ros.model.fitting.preparation import interpolate, trimmed
from primos_ros.motion import Planner, Robot
from primos_ros.studies.grid import JOINT_PCA, error_grids

PUBLISHED_PATH_ERRORS = {"lwr-pour": 0.090, "lwr-pour-obstacle": 0.144, "panda-pour": 0.082}
DEFAULT = partial(PriMo.fit, n_components=3)
PUBLISHED = partial(PriMo.fit, n_components=3, as_published=True)


@cache
def load(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return load_demonstrations(path, **options)


@pytest.fixture
def cmu(shared_data):
    return load(shared_data / "cmu/subject_143.npz", rate=120, angle_unit="rad", unwrap=False)


def mean_rmse(demos, n_components, **settings):
    model = PriMo.fit(demos, n_components, **settings)
    paths = [model.decode(model.encode(demo), len(demo.times)).positions for demo in demos]
    return np.mean([rms(path - demo.positions) for path, demo in zip(paths, demos, strict=True)])


def pooled_std(demos):
    return np.concatenate([demo.positions for demo in demos]).std()


@pytest.mark.parametrize(("c", "expected"), [(1, 0.11787), (3, 0.08191), (5, 0.04539)])
def test_published_errors_on_the_panda(shared_data, c, expected):
    error = mean_rmse(load(shared_data / "panda-pour"), c, as_published=True)
    assert error == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(("c", "expected"), [(5, 0.3076), (10, 0.2430), (20, 0.1672), (41, 0.0803)])
def test_published_errors_on_motion_capture(cmu, c, expected):
    assert pooled_std(cmu) == pytest.approx(1.28041, rel=0.005)
    assert mean_rmse(cmu, c, as_published=True) / 1.28041 == pytest.approx(expected, rel=0.005)


def test_motion_capture_takes_23_parameters_as_published_and_at_most_16_weighted(cmu):
    bound = 0.15 * pooled_std(cmu)
    assert mean_rmse(cmu, 23, as_published=True) <= bound < mean_rmse(cmu, 22, as_published=True)
    assert mean_rmse(cmu, 16, trim=False, align=False) <= bound


def test_motion_capture_takes_70_parameters_in_joint_space(cmu):
    assert error_grids(cmu)[0].parameters_for(JOINT_PCA, 0.15 * pooled_std(cmu)) == 70


def test_default_has_at_most_three_quarters_of_the_published_path_error(shared_data):
    ratios = []
    for name, reference in PUBLISHED_PATH_ERRORS.items():
        default, published = (
            held_out(load(shared_data / name), fit).path.mean() for fit in (DEFAULT, PUBLISHED)
        )
        assert published == pytest.approx(reference, abs=0.0005)  # the reference's last digit
        ratios.append(default / published)
    assert np.prod(ratios) ** (1 / 3) <= 0.75
    assert max(ratios) <= 1.05


def without_slow_ends(demo):
    """Another rule for trimming: up to where the speed passes a twentieth of its peak."""
    grid = np.arange(demo.times[0], demo.times[-1], 0.05)
    speeds = np.linalg.norm(np.diff(interpolate(demo.times, demo.positions, grid), axis=0), axis=1)
    quick = np.flatnonzero(speeds > 0.05 * speeds.max())
    kept = (demo.times >= grid[quick[0]]) & (demo.times <= grid[quick[-1] + 1])
    return Demonstration(demo.times[kept], demo.positions[kept], demo.joint_names)


@pytest.mark.parametrize("trim", [trimmed, without_slow_ends])
@pytest.mark.parametrize("name", PUBLISHED_PATH_ERRORS)
def test_default_is_no_worse_against_time(shared_data, name, trim):
    demos = [trim(demo) for demo in load(shared_data / name)]
    default, published = held_out(demos, DEFAULT), held_out(demos, PUBLISHED)
    assert default.in_seconds.mean() <= published.in_seconds.mean()
    assert default.in_progress.mean() <= published.in_progress.mean()


def test_held_out_grams_are_within_15(shared_data):
    demos = load(shared_data / "panda-pour", outcomes=shared_data / "panda-pour-outcomes.csv")
    assert held_out(demos, PriMo.fit).outcome_rmse()["grams"] <= 15


@pytest.mark.parametrize("n_components", [3, None])
def test_lwr_pours_need_little_slowing(shared_data, n_components):
    model = PriMo.fit(load(shared_data / "lwr-pour"), n_components)
    planner = Planner(Robot.load("lwr"), model)
    for alpha in model.alphas:
        assert planner.plan(alpha, model.decode(alpha).positions[0]).movement_slowing <= 1.1


def test_a_pour_around_an_obstacle_stands_out_among_plain_ones(shared_data):
    plain, detour = load(shared_data / "lwr-pour"), load(shared_data / "lwr-pour-obstacle")[3]
    assert PriMo.fit(plain).summary()["outliers"] == []
    assert PriMo.fit([*plain, detour]).summary()["outliers"] == [detour.name]


@pytest.mark.parametrize("name", ["lwr-pour", "lwr-pour-obstacle", "panda-pour"])
def test_a_decoded_movement_encodes_to_its_alpha(shared_data, name):
    model = DEFAULT(load(shared_data / name))
    for alpha in model.alphas:
        path = model.decode(alpha)
        decoded = Demonstration(path.times, path.positions, path.joint_names)
        assert model.encode(decoded) == pytest.approx(alpha, abs=0.03)


def test_real_pours_are_one_style_and_those_around_an_obstacle_another(shared_data):
    sets = {name: load(shared_data / name) for name in PUBLISHED_PATH_ERRORS}
    assert [len(PriMo.fit(demos).styles) for demos in sets.values()] == [1, 1, 1]
    both = [sets["lwr-pour"], sets["lwr-pour-obstacle"]]
    model = PriMo.fit([*both[0], *both[1]])
    assert model.summary()["styles"] == [[demo.name for demo in demos] for demos in both]
    assert "right_arm_1_joint" in model.gap_at(np.zeros(model.n_components))
