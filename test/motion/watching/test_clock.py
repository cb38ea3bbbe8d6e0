"""A controller's time is read from what it commands, whatever it says of it."""

import numpy as np
import pytest

from primos_ros.motion import Spline
from primos_ros.motion.watching.clock import ControllerClock, StampOffset

# Out, a pause of 0.3 s, and back along the same line.
KNOTS = np.array([0.0, 1.0, 1.3, 2.3])
PATH = Spline(KNOTS, np.outer([0, 1, 1, 0], [0.8, -0.3]), np.zeros((4, 2)), np.zeros((4, 2)))
TELLING = {
    "its time": lambda time: time,
    "nothing": lambda time: 0.0,
    "the next waypoint's time": lambda time: KNOTS[min(KNOTS.searchsorted(time), 3)],
}


def readings(scaling, telling, velocities=True):
    """The clock after feedback at 20 Hz, and the true times. `scaling` depends on the stamp."""
    clock, stamp, truth = ControllerClock(PATH), 0.0, [0.0]
    while truth[-1] < KNOTS[-1]:
        truth.append(truth[-1] + 0.05 * scaling(stamp))
        stamp += 0.05
        positions, speeds, _ = PATH(truth[-1])
        told = TELLING[telling](truth[-1])
        assert clock.read(100 + stamp, stamp, positions, speeds if velocities else None, told)
    return clock, np.array(truth[1:])


@pytest.mark.parametrize("telling", TELLING)
@pytest.mark.parametrize("factor", [0.1, 0.75, 1.0])
def test_a_steady_factor_is_found_and_is_the_slowing(telling, factor):
    clock, truth = readings(lambda stamp: factor, telling)
    assert np.abs(clock.times - truth).max() < 0.01
    assert clock.slowing(0.5, 2.3) == (1.0 if factor == 1 else pytest.approx(1 / factor, rel=0.01))


@pytest.mark.parametrize("telling", TELLING)
def test_a_standstill_counts_only_in_the_part_that_it_falls_in(telling):
    clock, truth = readings(lambda stamp: 0.0 if 0.49 < stamp < 1.49 else 1.0, telling)
    assert np.abs(clock.times - truth).max() < 0.01
    assert clock.slowing(0.1, 2.1) == pytest.approx(1.5, rel=0.01)
    assert clock.slowing(0.7, 2.1) == 1.0


def test_a_command_that_is_not_on_the_curve_gives_no_reading():
    clock = ControllerClock(PATH)
    assert not clock.read(100.0, 0.5, np.array([0.4, 0.4]), None, 0.5)
    assert clock.rate is None


def test_stamps_of_another_clock_are_placed_by_their_quickest_message():
    offset = StampOffset(shared=False)
    for stamp, now in [(5.0, 105.03), (5.05, 105.051), (5.1, 105.4)]:
        offset.note(stamp, now)
    assert offset.seconds == pytest.approx(100.001)


def test_a_change_of_the_factor_between_two_readings_is_placed_exactly():
    clock = ControllerClock(PATH)

    def true_time(stamp):
        return 0.2 * stamp + 0.7 * np.maximum(stamp - 0.53, 0)

    for stamp in np.arange(0.05, 0.7, 0.05):
        clock.read(stamp, stamp, PATH(true_time(stamp))[0], None, true_time(stamp))
    moments = np.linspace(0.4, 0.7, 61)
    assert clock.at(moments) == pytest.approx(true_time(moments), abs=1e-9)
