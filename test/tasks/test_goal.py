import math

import pytest

from primos_ros.errors import InvalidInput
from primos_ros.tasks.goal import AtLeast, AtMost, Goal, Minimise, Mishap, Near


def test_plain_numbers_give_one_condition_for_each_outcome():
    goal = Goal.of(
        {"x": 0.4, "y": 0.1},
        {"x": 0.02},
        at_most={"force": 20, "z": 3},
        at_least={"speed": 2, "z": 1},
        minimise="time",
        usual_tolerance={"x": 9, "y": 0.05},
        mishaps={"lost": 4},
    )
    assert goal.conditions == {
        "x": Near(0.4, 0.02),
        "y": Near(0.1, 0.05),
        "force": AtMost(20, 1.0),
        "z": Near(2, 1),
        "speed": AtLeast(2, 0.1),
        "time": Minimise(),
        "lost": Mishap(4),
    }
    assert (goal.optimised, goal.required[-1]) == ("time", "time")


@pytest.mark.parametrize(
    ("outcomes", "met", "reward"),
    [
        ({"x": 1.0, "force": 5}, True, 0.0),
        ({"x": 0.75, "force": 20, "lost": 2}, True, -1.0),
        ({"x": 2.0, "force": 5}, False, -2.0),
        ({"x": 1.0, "force": 23}, False, -3.0),
        ({"x": 1.0, "force": 5, "lost": 6}, False, -1.5),
    ],
)
def test_misses_count_in_tolerances(outcomes, met, reward):
    goal = Goal({"x": Near(1, 0.5), "force": AtMost(20), "lost": Mishap(4)})
    assert (goal.met_by(outcomes), goal.reward(outcomes)) == (met, reward)


def test_a_mishap_must_be_measured_only_if_its_limit_was_asked_for():
    usual = Goal.of({"x": 1}, 1, mishaps={"lost": 4})
    asked = Goal.of({"x": 1}, 1, at_most={"lost": 2}, mishaps={"lost": 4})
    assert usual.measured_in({"x": 0})
    assert not asked.measured_in({"x": 0})
    assert not asked.met_by({"x": 1, "lost": 3})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mishaps": {"lost": 4}}, "at least one"),
        ({"target": {"x": 1}}, "'x' has no default tolerance"),
        ({"target": {"x": math.inf}, "tolerance": 1}, "finite"),
        ({"target": {"x": "1"}, "tolerance": 1}, "finite number"),
        ({"target": {"x": 1}, "tolerance": -1}, "must be positive"),
        ({"target": {"x": 1}, "tolerance": {"x": 1, "z": 1}}, "z has a tolerance, but no"),
        ({"target": {"x": 1}, "tolerance": 1, "maximise": "x"}, "one condition for x"),
        ({"maximise": "x", "minimise": "y"}, "one outcome"),
        ({"at_most": {"x": 1}, "at_least": {"x": 2}}, "at least 2 and at most 1"),
        ({"at_most": {"x": math.nan}}, "finite"),
    ],
)
def test_a_senseless_goal_is_refused(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        Goal.of(**arguments)
