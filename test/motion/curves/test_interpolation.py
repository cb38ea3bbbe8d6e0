import numpy as np
import pytest
from scipy.interpolate import BPoly

from primos_ros.motion import Spline

RANDOM = np.random.default_rng(0)
TIMES = np.cumsum(RANDOM.uniform(0.05, 1, 8))
STATES = RANDOM.normal(size=(3, 8, 2))
DENSE = np.linspace(TIMES[0], TIMES[-1], 4001)


@pytest.mark.parametrize("given", [1, 2, 3], ids=["linear", "cubic", "quintic"])
def test_it_is_the_hermite_spline_of_what_the_waypoints_give(given):
    spline = Spline(TIMES, *STATES[:given])
    reference = BPoly.from_derivatives(TIMES, STATES[:given].swapaxes(0, 1))
    for order in range(3):
        assert spline(DENSE)[order] == pytest.approx(reference(DENSE, order), abs=1e-8)
        assert spline(1.7)[order] == pytest.approx(reference(1.7, order), abs=1e-8)


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize(("time", "end"), [(-1.0, 0), (99.0, -1)])
def test_it_stands_still_outside_its_times(count, time, end):
    spline = Spline(TIMES[:count], *STATES[:, :count])
    still = np.array([STATES[0, :count][end], [0, 0], [0, 0]])
    assert np.array(spline(time)) == pytest.approx(still)
    assert np.array(spline([time]))[:, 0] == pytest.approx(still)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_its_bounds_hold_between_the_waypoints_and_are_tight(order):
    least, most = Spline(TIMES, *STATES).bounds(order)
    reference = BPoly.from_derivatives(TIMES, STATES.swapaxes(0, 1))
    values = reference(np.linspace(TIMES[:-1], TIMES[1:] - 1e-12, 500), order)
    excess = np.array([values.min(axis=0) - least, most - values.max(axis=0)])
    assert excess.min() > -1e-8
    assert (excess < 0.06 * np.ptp(values, axis=0)).all()
