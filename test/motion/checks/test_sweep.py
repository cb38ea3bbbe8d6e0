"""A few hundred of the random requests of benchmarks/safety_sweep.py."""

from collections import Counter

import pytest

from benchmarks.safety.scenarios import planners
from benchmarks.safety.sweep import sweep


def test_no_accepted_plan_is_unsafe_and_feasible_requests_are_served():
    total = Counter()
    for index, planner in enumerate(planners().values()):
        tally, faults = sweep(planner, 100, [1, index])
        assert faults == []
        total += tally
    assert 100 < total["feasible"] < total["accepted"] + 10 < 300
    assert total["served"] >= 0.95 * total["feasible"]


@pytest.mark.parametrize(
    ("removed", "stand_in", "expected"),
    [
        (["prove"], None, {"collision", "clearance", "tilt"}),
        (["check_range", "prove"], None, {"margin"}),
        (["slowing_for", "check_speeds"], 1.0, {"velocity"}),
    ],
)
def test_the_sweep_notices_a_missing_check(monkeypatch, removed, stand_in, expected):
    for name in removed:
        monkeypatch.setattr(f"primos_ros.motion.planner.{name}", lambda *_: stand_in)
    planner = planners()["darias, boxes" if removed == ["prove"] else "lwr"]
    _, faults = sweep(planner, 60, 0)
    assert expected <= {fault.split(": ")[1] for fault in faults}
