"""Laws of the repair of stamps."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from primos_ros.demos.samples.timeline import sample_times


@settings(max_examples=300)
@given(st.lists(st.sampled_from([0, 0, 1, 2, 3, 3.5, 4, 50, 51, 1.7e9, 1.7e9 + 1, -4]), min_size=2))
def test_any_stamps_give_every_sample_a_finite_time_of_its_own(stamps):
    times = sample_times(np.array(stamps, float), np.arange(len(stamps)) + 1.0, [])
    assert np.isfinite(times).all()
    assert len(set(times)) == len(stamps)


def test_an_overtaken_message_keeps_its_stamp():
    stamps = 100 + np.array([0, 1, 3, 2, 4, 7, 5, 6, 8]) / 100
    np.testing.assert_allclose(sample_times(stamps, np.arange(9.0), []), stamps)


def test_a_gap_survives_the_repair_of_a_repeat():
    stamps = np.array([1, 2, 2, 4, 5, 6, 100, 101, 102.0])
    assert sample_times(stamps, None, []).tolist() == [1, 2, 3, 4, 5, 6, 100, 101, 102]


def test_an_unset_first_stamp_is_not_a_gap_of_fifty_years():
    stamps = np.r_[0, 1.7e9 + np.arange(1, 9)]
    np.testing.assert_array_equal(np.diff(sample_times(stamps, np.arange(9.0), [])), 1)
