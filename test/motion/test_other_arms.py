"""Endless joints, styles, and the doubts about a model that may belong to another arm."""

import math

import numpy as np
import pytest
from support.arms import ARM, COMMANDED, crane, picks
from support.sketches import detours, hits_the_post

from benchmarks.safety.scenarios import through
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner

ZERO = np.zeros(2)


@pytest.fixture(scope="module")
def behind():
    """Turns from 3.14 to about 3.94 rad."""
    return PriMo.fit(picks(closed=0.04, turned=3.14), 2)


def limited(folder, end):
    return crane(
        folder, f"{COMMANDED}\nlimits: {{joints: {{turn: {{lower: -{end}, upper: {end}}}}}}}"
    )


@pytest.mark.parametrize("turn", [3.14, -3.1415, 3.14 + 3 * math.tau])
def test_an_endless_joint_moves_on_the_turn_where_it_stands(tmp_path, behind, judge, turn):
    planner, start = Planner(crane(tmp_path), behind), np.array([turn, 0, 0])
    plan = planner.plan(ZERO, start)
    turned = plan.trajectory.positions[:, 0] - turn
    assert -0.02 < turned.min() < 0.7 < turned.max() < 0.9
    assert judge(planner, plan, start) == []
    assert np.ptp(planner.plan_park(start).trajectory.positions[:, 0]) < 0.02
    assert plan.doubts == ()


def test_limits_in_the_yaml_decide_among_the_turns(tmp_path, behind):
    def first(end, turn):
        plan = Planner(limited(tmp_path, end), behind).plan(ZERO, [turn, 0, 0])
        return plan.trajectory.positions[plan.trajectory.times >= plan.approach_duration][0, 0]

    assert first(6.3, -3.1415) == pytest.approx(3.14 - math.tau, abs=0.02)
    assert first(6.3, 3.0) == pytest.approx(3.14, abs=0.02)
    assert first(3.5, 3.0) == pytest.approx(3.14 - math.tau, abs=0.02)
    with pytest.raises(UnsafeMotion, match=r"turn would reach a position of 3\.9"):
        first(3.0, 0.0)


def test_the_nearest_alpha_is_found_on_another_turn(tmp_path, behind):
    plan = Planner(limited(tmp_path, 3.5), behind).plan([9, 0], [-3.1, 0, 0], nearest=True)
    assert plan.alpha[0] > 2


def test_a_start_far_from_the_arm_is_doubted(tmp_path, behind):
    (doubt,) = Planner(crane(tmp_path), behind).plan(ZERO, [0.5, 0, 0]).doubts
    assert "turn has to turn from 0.50 to 3.1" in doubt


@pytest.mark.parametrize(
    ("names", "pose", "sign"),
    [
        (ARM[:2], [0, 0], "it lacks roll"),
        ((*ARM, "wrist"), [0, 0, 0, 0], "it also has wrist"),
        (ARM, [0, -2, 0], "its nod went to -2.00 rad"),
    ],
)
def test_a_model_that_only_shares_names_is_doubted(tmp_path, names, pose, sign):
    reach = np.eye(len(pose))[0]
    demos = [through(np.array([pose, pose + k * reach]), [0, 2], names) for k in (0.5, 0.6, 0.7)]
    (doubt,) = Planner(crane(tmp_path), PriMo.fit(demos, 1)).doubts
    assert "another arm than crane" in doubt
    assert sign in doubt


def test_no_plan_lies_between_styles(lwr):
    model = PriMo.fit(detours())
    names = dict(zip(model.joint_names, lwr.joint_names, strict=False))
    planner = Planner(lwr, model, joint_map=names)
    between = np.mean([style.distribution.mean for style in model.styles], axis=0)
    start = planner.start_of(model.typical_alpha())
    assert hits_the_post(model, between)
    with pytest.raises(UnsafeMotion, match="between"):
        planner.plan(between, start)
    nearest = planner.plan(between, start, nearest=True).alpha
    assert nearest == pytest.approx(model.style_of(between).region.nearest(between), abs=0.02)
    assert not hits_the_post(model, nearest)
    assert not model.gap_at(planner.plan_park(start).alpha)
