"""Each message once and in order, though a reliable publisher reaches both subscriptions."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from primos_ros.nodes.recorder.copies import Sample, Stream


def passed_on(arrivals, stream=None):
    """`arrivals` are words such as r3 and b3: message 3, by the reliable or best-effort way."""
    stream, due = stream or Stream(), []
    for word in arrivals.split():
        add = stream.add_reliable if word[0] == "r" else stream.add_best_effort
        due += add(Sample(None, int(word[1:]), 0.0))
    return [sample.sent for sample in due]


@pytest.mark.parametrize(
    ("arrivals", "expected"),
    [
        pytest.param("b1 b2 b3", [1, 2, 3], id="a best-effort publisher"),
        pytest.param("r1 b1 b4 b5 r2 r3 r4 r5", [1, 2, 3, 4, 5], id="lost and sent again"),
        pytest.param("b3 b4 r1 r2 r3 r4 r5 b5", [3, 4, 5], id="a backlog from before"),
        pytest.param("r1 b1 b2 b3 r4 b4", [1, 2, 3, 4], id="two publishers of the same joints"),
        pytest.param("b8 r8 r9 b9 r1 b1 b2 r2", [8, 9, 1, 2], id="a clock that is set back"),
    ],
)
def test_each_message_is_passed_on_once(arrivals, expected):
    assert passed_on(arrivals) == expected


@given(st.data())
def test_a_reliable_publisher_keeps_its_order_whatever_the_other_way_loses(data):
    reliable = [f"r{number}" for number in range(2, 12)]
    lossy = [f"b{number}" for number in sorted(data.draw(st.sets(st.integers(1, 11))))]
    turns = data.draw(st.permutations([reliable] * len(reliable) + [lossy] * len(lossy)))
    arrivals = ["r1", *(way.pop(0) for way in turns)]
    assert passed_on(" ".join(arrivals)) == list(range(1, 12))


def test_what_was_held_for_a_publisher_that_fell_silent_is_not_lost():
    stream = Stream()
    assert passed_on("r1 b2 b3", stream) == [1]
    assert stream.give_up(before=0.0) == []
    assert [sample.sent for sample in stream.give_up(before=math.inf)] == [2, 3]
    assert passed_on("b4 r3 r4 r5", stream) == [4, 5]
