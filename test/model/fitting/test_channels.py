"""Grippers, joints that never move, and endless joints."""

import numpy as np
import pytest
from support.sketches import ramp

from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.model.evaluation import held_out

PICK, PLACE = 0.6, 1.4


def pick_and_place(seed, shut=None, name="gripper", retreat=True):
    """The gripper shuts while `turn` rests at PICK, and opens while it rests at PLACE."""
    random = np.random.default_rng(seed)
    pace, height = random.uniform(0.8, 1.2), random.uniform(0.3, 0.6)
    times = np.arange(0, 10 * pace, 0.02)
    t = times / pace
    turn = PICK * ramp(t, 0.5, 2) + (PLACE - PICK) * ramp(t, 3.3, 2.5) + retreat * ramp(t, 6.8, 2)
    columns = [turn, height * (ramp(t, 3.3, 1.2) - ramp(t, 4.6, 1.2))]
    if shut is not None:
        closed = (t > 2.9 + random.uniform(-0.1, 0.1)) & (t < (6.3 if retreat else 7.5))
        columns.append(shut * closed)
    return Demonstration(times, np.column_stack(columns), ["turn", "lift", name][: len(columns)])


@pytest.mark.parametrize(("shut", "name"), [(0.04, "finger_joint1"), (255, "Jaw"), (1, "q7")])
@pytest.mark.parametrize("align", [True, False])
def test_a_gripper_works_where_it_did_and_leaves_the_arms_fit_alone(shut, name, align):
    model = PriMo.fit((pick_and_place(seed, shut, name) for seed in range(8)), align=align)
    bare = PriMo.fit((pick_and_place(seed) for seed in range(8)), align=align)
    assert model.grippers == (name,)
    assert model.errors == pytest.approx(bare.errors)
    alpha = model.encode(pick_and_place(20, shut, name))
    assert alpha == pytest.approx(bare.encode(pick_and_place(20)))
    turn, lift, grip = model.decode(alpha).positions.T
    np.testing.assert_allclose(np.c_[turn, lift], bare.decode(alpha).positions, atol=1e-6)
    assert turn[grip > shut / 2][[0, -1]] == pytest.approx([PICK, PLACE], abs=0.02)
    assert (grip.min() / shut, grip.max() / shut) == pytest.approx((0, 1), abs=0.02)


def test_a_release_after_the_arm_has_stopped_is_not_trimmed():
    model = PriMo.fit(pick_and_place(seed, 1, retreat=False) for seed in range(6))
    assert model.decode(model.typical_alpha()).positions[-1, 2] < 0.1


def test_a_brief_grip_gets_the_basis_functions_that_it_needs():
    def pinch(demo):
        shut = np.abs(demo.times / demo.duration - 0.29) < 0.04
        return Demonstration(demo.times, np.c_[demo.positions, shut], ["turn", "lift", "gripper"])

    model = PriMo.fit(pinch(pick_and_place(seed)) for seed in range(6))
    assert model.decode(model.typical_alpha()).positions[:, 2].max() > 0.9


def test_a_flickering_gripper_is_still_and_takes_no_component(demos):
    random = np.random.default_rng(0)
    noisy = PriMo.fit(
        Demonstration(
            d.times,
            np.c_[d.positions, random.integers(200, 203, len(d.times))],
            [*d.joint_names, "gripper"],
        )
        for d in demos
    )
    assert noisy.still_joints == ("finger", "gripper")
    assert noisy.taught_range("gripper") == (200, 202)
    np.testing.assert_allclose(noisy.alphas, PriMo.fit(demos).alphas, atol=1e-6)


def test_grippers_can_be_named_and_are_stored(tmp_path):
    takes = [pick_and_place(seed, 0.3, "claw") for seed in range(4)]
    assert PriMo.fit(takes).grippers == ()
    PriMo.fit(takes, grippers=["claw"]).save(tmp_path / "m.npz")
    assert PriMo.load(tmp_path / "m.npz").grippers == ("claw",)
    with pytest.raises(InvalidInput, match="no joint named 'paw'"):
        PriMo.fit(takes, grippers=["paw"])
    with pytest.raises(InvalidInput, match="at least one to the arm"):
        PriMo.fit(takes, grippers=["turn", "lift", "claw"])


def shifted(demo, by):
    return Demonstration(demo.times, demo.positions + np.array([by, 0]), demo.joint_names)


def test_demonstrations_on_different_turns_give_the_model_of_one_turn():
    takes = [shifted(pick_and_place(seed), 3.14) for seed in range(6)]
    turned = [shifted(t, 2 * np.pi * k) for t, k in zip(takes, [-1, 0, 0, 3, 0, -1], strict=True)]
    model, plain = PriMo.fit(turned), PriMo.fit(takes)
    np.testing.assert_allclose(model.mean_weights, plain.mean_weights, atol=1e-6)
    assert model.encode(turned[3]) == pytest.approx(plain.encode(takes[3]), abs=1e-5)
    errors = [held_out(some, PriMo.fit).path for some in (turned, takes)]
    assert errors[0] == pytest.approx(errors[1], abs=1e-5)


def test_poses_far_apart_on_a_limited_joint_stay_where_they_are():
    model = PriMo.fit(shifted(pick_and_place(seed), (-3.5, 1.5)[seed % 2]) for seed in range(6))
    assert model.taught_range("turn") == pytest.approx((-3.5, 3.9), abs=0.01)
