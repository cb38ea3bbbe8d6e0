import math

import numpy as np

from primos_ros.pouring.scale import Scale


def feed(scale, start, readings):
    for number, grams in enumerate(readings):
        scale.add(start + 0.1 * number, grams)


def test_the_outcome_is_the_settled_reading_after_minus_before():
    scale = Scale()
    feed(scale, 0, [310, 312, 310, 310, 310, 310, 310])
    assert scale.tare(since=0)
    feed(scale, 5, [*np.linspace(310, 390, 9), 364, 364, 364])
    assert scale.poured(since=5) is None  # pearls still bounce
    feed(scale, 6.2, [364, math.nan, 364, 364, 364])
    assert scale.poured(since=5) == 54


def test_readings_from_before_the_movement_ended_never_count():
    scale = Scale()
    feed(scale, 0, [0] * 10)
    assert scale.tare(since=0)
    assert scale.poured(since=5) is None


def test_without_a_tare_the_outcome_is_missing_rather_than_the_reading():
    scale = Scale()
    assert not scale.tare(since=0)
    feed(scale, 1, [54] * 10)
    assert scale.poured(since=1) is None


def test_a_clock_that_starts_again_forgets_the_old_readings():
    scale = Scale()
    feed(scale, 100, [80] * 10)
    feed(scale, 0, [0] * 10)
    assert scale.settled(since=0) == 0
