"""The estimate of another node's clock, on made-up streams of stamps."""

import numpy as np
import pytest

from primos_ros.nodes.ros1.clock import RemoteClock

EPOCH, BOOT = 1.8e9, 5000.0


def converted(stamps, arrivals, clock=None):
    clock = clock or RemoteClock()
    pairs = zip(stamps + BOOT, arrivals + EPOCH, strict=True)
    return np.array([clock.observe(round(s * 1e9), round(a * 1e9)) for s, a in pairs]) / 1e9 - EPOCH


def delays(count):
    return 2e-4 + np.random.default_rng(0).exponential(2e-3, count)


@pytest.mark.parametrize("drift", [-1e-4, 0.0, 1e-4])
def test_it_follows_a_drifting_clock_through_jitter(drift):
    times = np.arange(0, 200, 0.01)
    ours = converted(times * (1 + drift), np.maximum.accumulate(times + delays(len(times))))
    assert np.abs(ours - times)[100:].max() < 1e-3
    assert np.diff(ours).min() > 0


def test_a_backlog_keeps_its_stamps():
    times = np.arange(0, 20, 0.01)
    caught_up = np.where(times > 5, 9 + (times - 5) / 2, 0)  # a pause of 4 s, then twice as fast
    assert converted(times, np.maximum(times, caught_up)) == pytest.approx(times, abs=1e-3)


@pytest.mark.parametrize("jump", [-3600.0, -0.5, 0.5, 3600.0])
def test_it_recovers_from_a_jump_of_the_clock(jump):
    times = np.arange(0, 12, 0.01)
    ours = converted(times + jump * (times > 5), times)
    assert ours[times > 10] == pytest.approx(times[times > 10], abs=1e-3)


def test_a_repeated_stamp_stays_old_and_zero_stays_zero():
    times = np.arange(0, 10, 0.01)
    assert converted(np.minimum(times, 1.0), times)[-1] == pytest.approx(1.0, abs=1e-3)
    assert RemoteClock().observe(0, 10**18) == 0


def test_the_offset_stands_still_during_a_goal():
    clock, times = RemoteClock(), np.arange(0, 20, 0.01)
    clock.users.add("a goal")
    ours = converted(times, times + delays(len(times)), clock)
    assert np.ptp(ours - times) < 1e-6
