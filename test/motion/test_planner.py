import pickle

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.safety.oracle import controller_curve
from benchmarks.safety.scenarios import lwr_swings, robot_from, through
from primos_ros.demos import load_demonstrations
from primos_ros.errors import InvalidInput, UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner

ALPHA = np.array([0.5, -1.0, 0.3])
ZERO = np.zeros(3)


def narrowed(joint, **limits):
    robot = robot_from(f"extends: lwr\nlimits: {{joints: {{right_arm_{joint}_joint: {limits}}}}}")
    return Planner(robot, lwr_swings())


def distances_to_path(points, path):
    """From each of the (n, d) points to the polyline."""
    edges, away = np.diff(path, axis=0), points[:, None] - path[:-1]
    shares = ((away * edges).sum(axis=2) / ((edges**2).sum(axis=1) + 1e-30)).clip(0, 1)
    return np.linalg.norm(away - shares[..., None] * edges, axis=2).min(axis=1)


def test_a_pour_takes_about_sixty_waypoints(pouring, home, judge):
    plan = pouring.plan(ZERO, home)
    assert len(plan.trajectory.times) <= 64
    assert judge(pouring, plan, home) == []


@pytest.mark.parametrize("n_basis", [5, 20, 150])
def test_the_curve_follows_the_models_path_from_end_to_end(lwr, n_basis):
    random, times = np.random.default_rng(0), np.linspace(0, 4, 9)
    demos = [through(random.normal(0, 0.2, (9, 7)), times, lwr.joint_names) for _ in range(5)]
    model = PriMo.fit(demos, 3, n_basis)
    plan = Planner(lwr, model).plan(ALPHA, lwr.home)
    moving = np.linspace(plan.approach_duration, plan.trajectory.times[-1], 307)
    followed, path = controller_curve(plan.trajectory)(moving), model.decode(ALPHA, 3000).positions
    assert distances_to_path(followed, path).max() < 1e-4
    assert followed[[0, -1]] == pytest.approx(path[[0, -1]], abs=1e-9)


def test_easing_keeps_the_timing_of_the_middle(swinging, lwr):
    plan, movement = swinging.plan(ZERO, lwr.home), swinging.model.movement(ZERO)
    assert np.abs(movement.at([0, movement.duration]).velocities).max(axis=1).min() > 0.3
    assert plan.movement_slowing == 1
    curve, middle = controller_curve(plan.trajectory), np.linspace(0.2, 0.8) * movement.duration
    wanted = movement.at(middle).positions
    delays = plan.approach_duration + np.arange(12) * movement.knots[1]
    assert min(np.abs(curve(middle + delay) - wanted).max() for delay in delays) < 1e-6


def test_too_fast_is_slowed_just_enough_and_reported_for_each_part(swinging, lwr, judge):
    slow = Planner(lwr, swinging.model, speed_scale=0.2)
    plan, usual = slow.plan(ZERO, lwr.home), swinging.plan(ZERO, lwr.home)
    assert judge(slow, plan, lwr.home) == []
    assert 1 == usual.approach_slowing < plan.approach_slowing < plan.movement_slowing
    assert plan.approach_duration == pytest.approx(usual.approach_duration * plan.approach_slowing)
    times = np.linspace(plan.approach_duration, plan.trajectory.times[-1], 2000)
    assert (np.abs(controller_curve(plan.trajectory)(times, 1)) / slow.limits.velocity).max() > 0.99


@pytest.mark.parametrize("limit", ["velocity", "acceleration"])
def test_too_fast_is_refused_where_slowing_is_not_allowed(limit, lwr):
    with pytest.raises(UnsafeMotion, match=f"right_arm_4_joint would reach an? {limit}") as caught:
        narrowed(4, **{limit: 0.5}).plan(ZERO, lwr.home, allow_slowing=False)
    assert abs(caught.value.value) > abs(caught.value.bound) == 0.5


def test_a_joint_within_its_margin_is_refused_with_time_value_and_bound(lwr):
    path = lwr_swings().decode(ZERO, 2000)
    least = path.positions[:, 3].min()
    narrowed(3, lower=float(least - 0.036)).plan(ZERO, lwr.home)
    with pytest.raises(UnsafeMotion, match="right_arm_3_joint would reach a position") as caught:
        narrowed(3, lower=float(least - 0.034)).plan(ZERO, lwr.home)
    assert caught.value.subject == "right_arm_3_joint"
    assert caught.value.value == pytest.approx(least, abs=2e-4)
    assert caught.value.bound == pytest.approx(least + 0.001)
    assert caught.value.time == pytest.approx(path.times[path.positions[:, 3].argmin()], abs=0.4)


def test_an_offset_moves_the_path_and_passes_the_same_checks(swinging, lwr):
    offset = np.zeros_like(swinging.model.mean_weights)
    offset[1] = 0.1
    plain, moved = (swinging.plan(ZERO, lwr.home, offset=o) for o in (None, offset.ravel()))
    shift = moved.trajectory.positions[-1] - plain.trajectory.positions[-1]
    assert shift == pytest.approx(offset[:, 0], abs=1e-6)
    with pytest.raises(UnsafeMotion, match="right_arm_1_joint"):
        swinging.plan(ZERO, lwr.home, offset=20 * offset)


def test_alpha_is_bounded(swinging, lwr):
    with pytest.raises(UnsafeMotion, match=r"α\[2\] is -3.5, past its bound of -3"):
        swinging.plan([0, 0, -3.5], lwr.home)


def test_the_nearest_alpha_within_joint_limits_is_the_optimum(lwr, judge):
    planner = narrowed(3, lower=-1.7)
    model, limits = planner.model, planner.limits
    slope = [model.decode(alpha).positions[:, 3].min() for alpha in np.eye(3)]
    wanted = -40 * (np.array(slope) - model.decode(ZERO).positions[:, 3].min()).clip(-0.07, 0.07)

    def room(alpha):
        path = model.decode(alpha, 200).positions
        return np.minimum(path - limits.lower, limits.upper - path).min(axis=0) - limits.margin

    assert room(wanted).min() < -0.1
    best = minimize(
        lambda alpha: ((alpha - wanted) ** 2).sum(),
        ZERO,
        constraints={"type": "ineq", "fun": room},
        bounds=[(-3, 3)] * 3,
    )
    plan = planner.plan(wanted, lwr.home, nearest=True)
    assert plan.alpha == pytest.approx(best.x, abs=0.04)
    assert judge(planner, plan, lwr.home) == []


def test_the_nearest_alpha_ends_at_the_edge_of_what_is_refused(pouring, home, judge):
    corners = 3.0 * (2 * np.array(list(np.ndindex(2, 2, 2))) - 1)
    moved = [
        (a, plan)
        for a in corners
        if ((plan := pouring.plan(a, home, nearest=True)).alpha != a).any()
    ]
    assert moved
    for wanted, plan in moved:
        assert judge(pouring, plan, home) == []
        towards = (wanted - plan.alpha) / np.linalg.norm(wanted - plan.alpha)
        with pytest.raises(UnsafeMotion):
            pouring.plan(plan.alpha + 0.2 * towards, home)


def test_a_feasible_alpha_is_its_own_nearest_and_a_huge_one_is_bounded(swinging, lwr):
    assert (swinging.plan(ALPHA, lwr.home, nearest=True).alpha == ALPHA).all()
    assert 1 < swinging.plan([1e12, 0, 0], lwr.home, nearest=True).alpha[0] <= 3


def test_it_says_when_no_alpha_is_feasible(lwr):
    with pytest.raises(UnsafeMotion, match="no feasible one is near"):
        narrowed(0, lower=-0.1, upper=0.1).plan(ZERO, lwr.home, nearest=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpha": [0, 0]}, "length"),
        ({"alpha": [0, np.nan, 0]}, "finite"),
        ({"start": np.zeros(6)}, "one position for each of: R_SFE"),
        ({"start": np.full(7, np.inf)}, "start pose is not finite"),
        ({"start": ["home"]}, "start pose must be numbers"),
        ({"offset": np.zeros(5)}, "offset has the wrong length"),
        ({"offset": np.full(140, np.nan)}, "offset is not finite"),
        ({"offset": np.full(140, 1e9)}, "offset has weights beyond"),
        ({"others": {"L_EB": np.nan}}, "other joints is not finite"),
        ({"others": {"elbow": 0.0}}, "no joint named 'elbow'"),
    ],
)
def test_bad_arguments_are_named(pouring, home, arguments, message):
    with pytest.raises(InvalidInput, match=message):
        pouring.plan(**{"alpha": ZERO, "start": home} | arguments)


def test_a_model_of_other_joints_needs_a_joint_map(darias, swinging):
    model, left = swinging.model, darias.arms["left"].joint_names
    with pytest.raises(
        InvalidInput, match=r"right_arm_0_joint.* are not joints of the robot darias"
    ):
        Planner(darias, model)
    with pytest.raises(InvalidInput, match="two of the model's joints the same name"):
        Planner(darias, model, joint_map=dict.fromkeys(model.joint_names, "L_EB"))
    planner = Planner(
        darias, model, joint_map=dict(zip(model.joint_names, left[::-1], strict=True))
    )
    assert planner.joint_names == left[::-1]
    assert np.degrees(planner.limits.upper[[0, -1]]) == pytest.approx([120, 170])


def test_a_model_may_cover_some_joints_in_any_order(lwr, judge):
    names, random = ("right_arm_5_joint", "right_arm_0_joint"), np.random.default_rng(0)
    demos = [through(random.normal(0, 0.4, (3, 2)), [0, 1, 2], names) for _ in range(4)]
    planner, start = Planner(lwr, PriMo.fit(demos, 2)), np.array([2.0, -2.9])
    plan = planner.plan([1, 1], start)
    assert plan.trajectory.joint_names == names
    assert judge(planner, plan, start) == []


def test_a_copy_in_another_process_would_plan_the_same(pouring, home):
    plans = [p.plan(ZERO, home) for p in (pouring, pickle.loads(pickle.dumps(pouring)))]
    assert np.array_equal(*(plan.trajectory.positions for plan in plans))


def test_all_ten_real_pours_are_accepted(lwr, shared_data, judge):
    model = PriMo.fit(load_demonstrations(shared_data / "lwr-pour"), 5)
    planner = Planner(lwr, model)
    assert [judge(planner, planner.plan(a, lwr.home), lwr.home) for a in model.alphas] == [[]] * 10
