import numpy as np
import pytest
from scipy.optimize import brentq

from benchmarks.safety.oracle import Oracle, controller_curve
from benchmarks.safety.scenarios import darias_pours, holding, robot_from, through
from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner

ZERO = np.zeros(3)


@pytest.fixture(scope="module")
def oracle(pouring):
    return Oracle(pouring.robot, pouring.joint_names)


def approach_of(plan):
    return controller_curve(plan.trajectory)(np.linspace(0, plan.approach_duration, 300))


def test_the_cup_stays_upright_where_a_straight_move_would_tip_it(pouring, oracle, home, judge):
    poses = np.random.default_rng(0).uniform(-2, 2, (500, 7))
    view = oracle.view(poses)
    upright = poses[(view.tilt < 0.4) & (view.distance > 0.02)][:12]
    tipping = [q for q in upright if oracle.view(np.linspace(q, home, 20)).tilt.max() > 0.9]
    assert len(tipping) >= 3
    for start in tipping[:5]:
        plan = pouring.plan(ZERO, start)
        assert oracle.view(approach_of(plan)).tilt.max() < np.radians(31)
        assert judge(pouring, plan, start) == []


def test_it_goes_round_an_obstacle_the_same_way_each_time(darias, home, judge):
    wall = "{xyz: [0.62, -0.64, 1.0], size: [0.2, 0.01, 0.2]}"
    planner = Planner(
        robot_from(f"extends: darias\nscene: {{boxes: {{wall: {wall}}}}}"), darias_pours()
    )
    start = holding(darias, [0.55, -0.8, 1.1], 0, home)
    straight = Oracle(planner.robot, planner.joint_names).view(np.linspace(start, home))
    assert straight.distance.min() < 0
    plan = planner.plan(ZERO, start)
    assert judge(planner, plan, start) == []
    assert np.array_equal(plan.trajectory.positions, planner.plan(ZERO, start).trajectory.positions)


def test_a_start_within_a_joints_margin_can_be_left(swinging, lwr, judge):
    start = np.where(np.arange(7) == 4, swinging.limits.upper, lwr.home)
    assert judge(swinging, swinging.plan(ZERO, start), start) == []


def test_a_start_past_a_limit_is_refused(swinging, lwr):
    with pytest.raises(
        UnsafeMotion, match=r"right_arm_1_joint stands at 34.38 rad, past its limit"
    ):
        swinging.plan(ZERO, np.degrees(lwr.home))


@pytest.mark.parametrize(
    ("clear", "touching", "gap"),
    [
        ([0.62, -0.45, 1.0], [0.62, -0.45, 0.87], 0.001),
        ([0.62, -0.45, 1.0], [0.62, -0.45, 0.87], 0.009),
        ([0.6, -0.25, 0.93], [0.62, -0.12, 0.93], 0.006),
        ([0.68, 0.03, 1.0], [0.68, 0.03, 0.9], 0.006),
    ],
)
def test_a_start_within_the_clearance_can_be_left(
    pouring, oracle, home, judge, clear, touching, gap
):
    first, last = (holding(pouring.robot, mouth, 0, home) for mouth in (clear, touching))
    share = brentq(lambda s: oracle.view([first + s * (last - first)]).distance[0] - gap, 0, 1)
    start = first + share * (last - first)
    assert judge(pouring, pouring.plan_park(start), start) == []
    with pytest.raises(UnsafeMotion, match=r"touches \w+ at the start pose"):
        pouring.plan_park(last)


def test_parking_works_after_a_stop_anywhere_in_a_pour(pouring, oracle, home, judge):
    trajectory = pouring.plan([1, 0, 0], home).trajectory
    stops = controller_curve(trajectory)(np.linspace(0, trajectory.times[-1], 25))
    assert oracle.view(stops).tilt.max() > 1.2
    for start in stops:
        plan = pouring.plan_park(start)
        assert judge(pouring, plan, start) == []
        assert plan.trajectory.positions[-1] == pytest.approx(
            pouring.model.decode(ZERO).positions[0]
        )


def test_a_cup_tipped_over_the_bowl_is_righted_there_before_the_next_pour(pouring, oracle, home):
    start = holding(pouring.robot, [0.65, 0, 0.97], 1.7, home)
    view = oracle.view(approach_of(pouring.plan(ZERO, start)))
    assert view.off_bowl[view.tilt > np.radians(31)].max() < -0.1


def test_a_cup_tipped_elsewhere_must_be_parked_first(pouring, home, judge):
    start = home + np.array([0, 0, 0, 0, 0, 0, 1.8])
    with pytest.raises(UnsafeMotion, match="Park first"):
        pouring.plan(ZERO, start)
    assert judge(pouring, pouring.plan_park(start), start) == []


def test_without_any_way_it_says_what_bars_the_plainest(lwr):
    robot = robot_from(
        "extends: lwr\nscene: {boxes: {post: {xyz: [-0.4, 0, 0.5], size: [0.1, 0.1, 1]}}}"
    )
    demos = [through([[k], [k + 0.5]], [0, 1], lwr.joint_names[:1]) for k in (1.0, 1.1, 1.2)]
    with pytest.raises(UnsafeMotion, match=r"No safe way .* would collide with post"):
        Planner(robot, PriMo.fit(demos, 1)).plan([0], [-1])
