import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.safety.oracle import controller_curve, dense_times
from primos_ros.motion import Planner, brake
from primos_ros.motion.curves.braking import brake_scaled, remainder


@pytest.mark.parametrize("speed_scale", [1.0, 0.3])
def test_it_continues_the_trajectory_then_rests_on_its_path_within_limits(
    swinging, lwr, speed_scale
):
    planner = Planner(lwr, swinging.model, speed_scale=speed_scale)
    trajectory, limits = planner.plan([1, -1, 0], lwr.home).trajectory, planner.limits
    curve, end = controller_curve(trajectory), trajectory.times[-1]
    path, knots = KDTree(curve(np.linspace(0, end, 200_000))), trajectory.times
    for time in [*np.linspace(0, end, 41), *knots[:-1] + 1.9e-3, knots[20], knots[20] + 1e-7]:
        braked = brake(trajectory, time, limits)
        new, times = controller_curve(braked), dense_times(braked)
        before = times[times <= time]
        assert np.abs(new(before) - curve(before)).max() < 1e-7
        assert np.abs(new(before, 1) - curve(before, 1)).max() < 1e-5
        assert path.query(new(times[times >= time - 0.1]))[0].max() < 2e-4
        assert (np.abs(new(times, 1)) <= limits.velocity + 1e-6).all()
        assert (np.abs(new(times, 2)) <= limits.acceleration + 1e-3).all()
        assert not braked.velocities[-1].any()
        assert not braked.accelerations[-1].any()
        assert braked.times[-1] - time < 0.7
        assert np.diff(braked.times).min() > 1e-3


def test_after_the_end_nothing_changes_and_before_the_start_nothing_moves(swinging, lwr):
    trajectory = swinging.plan([0, 0, 0], lwr.home).trajectory
    assert brake(trajectory, 99.0, swinging.limits) is trajectory
    assert np.abs(brake(trajectory, -1.0, swinging.limits).positions - lwr.home).max() < 1e-3


def test_it_gives_up_where_the_limits_allow_no_timely_stop(pouring, home):
    trajectory = pouring.plan([0, 0, 0], home).trajectory
    assert brake(trajectory, 1.5, pouring.limits.scaled(0.001)) is None


@pytest.mark.parametrize("scaling", [0.05, 0.3, 0.9])
def test_under_speed_scaling_a_stop_is_as_short_and_gentler(swinging, lwr, scaling):
    trajectory = swinging.plan(np.zeros(swinging.model.n_components), lwr.home).trajectory
    time = trajectory.times[np.abs(trajectory.velocities).max(axis=1).argmax()] + 0.013
    braking = remainder(brake_scaled(trajectory, time, scaling, lwr.limits()), time - 0.01)
    curve, whole = controller_curve(braking), controller_curve(trajectory)
    joined = np.linspace(time - 0.01, time, 20)
    for order, bound in enumerate([1e-8, 1e-6, 1e-3]):
        assert np.abs(curve(joined, order) - whole(joined, order)).max() < bound
    times = np.linspace(time, braking.times[-1], 500)
    assert (scaling**2 * np.abs(curve(times, 2)) <= scaling * lwr.limits().acceleration).all()
    assert np.ptp(times) / scaling < 0.7
    assert not braking.velocities[-1].any()
