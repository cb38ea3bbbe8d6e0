"""Dosing and weighing with real pearls, and with a scale that fails in many ways."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.pouring import DARIAS, pouring_model

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.execution import Status
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.motion import Spline
from primos_ros.pouring.dosing import doser
from primos_ros.sim.rig import SimRig
from primos_ros.tasks import Request


class FaultyScale:
    """`fault` turns the true reading into the one that is sent, or into None for silence."""

    def __init__(self, world, fault):
        self._world, self._fault = world, fault

    @property
    def alive(self):
        return bool(self.drain())

    def drain(self):
        grams = self._fault(self._world.scale_reading, self._world)
        return [] if grams is None else [(self._world.time, grams)]


@pytest.fixture
def with_scale(monkeypatch):
    def make(fault, **scene):
        backend, signal = SimBackend(pouring_model(), **scene), SimRig.signal
        scale = FaultyScale(backend.world, fault)
        monkeypatch.setattr(
            SimRig, "signal", lambda rig, name: scale if name == "scale" else signal(rig, name)
        )
        return backend

    return make


def dose(grams):
    return Request(target={"grams": grams}, dose=True)


def upright(backend):
    return DARIAS.kinematics.cup_tilt(backend.world.positions) < 0.05


@pytest.mark.parametrize(
    "scene",
    [
        {"pearl_friction": 0.1, "bowl_offset": (-0.1, 0.15)},
        {"pearl_friction": 0.5, "fill": 150, "bowl_offset": (0.1, -0.1)},
        {"fill": 170, "scale_lag": 2.0},
    ],
)
def test_the_amount_arrives_whatever_the_pearls_and_the_scale(scene):
    backend, misses = SimBackend(pouring_model(), **scene), []
    for grams in (50, 135):
        rollout = backend.execute(dose(grams)).checked()
        assert "Dosed in" in rollout.message
        assert rollout.outcomes["spilt"] <= 2
        assert rollout.outcomes["grams"] == backend.world.scale_grams
        assert upright(backend)
        misses.append(abs(rollout.outcomes["grams"] - grams))
    assert np.mean(misses) <= 6


def test_the_arm_keeps_to_the_checked_path_and_to_the_limits_in_short_goals(monkeypatch):
    backend, goals, move = SimBackend(pouring_model(), bowl_offset=(0, 0.1)), [], SimRig.move
    monkeypatch.setattr(SimRig, "move", lambda rig, goal: goals.append(goal) or move(rig, goal))
    checked = backend.plan(dose(70))[1].trajectory
    path = KDTree(Spline.through(checked).positions(np.linspace(0, checked.times[-1], 50_000)))
    backend.execute(dose(70)).checked()
    limits, last = backend.planner.limits, checked.positions[0]
    assert len(goals) > 3
    assert max(goal.times[-1] for goal in goals[1:-1]) < 1.5
    for goal in goals:
        positions, velocities, accelerations = Spline.through(goal)(
            np.arange(0, goal.times[-1], 2e-3)
        )
        assert path.query(positions)[0].max() < 5e-4
        assert (np.abs(velocities) <= limits.velocity).all()
        assert (np.abs(accelerations) <= limits.acceleration).all()
        np.testing.assert_allclose([goal.positions[0] - last, goal.velocities[0]], 0, atol=1e-9)
        assert not goal.velocities[-1].any()
        last = goal.positions[-1]


def test_a_cup_that_runs_empty_is_righted_and_named():
    backend = SimBackend(pouring_model(), fill=60)
    rollout = backend.execute(dose(120))
    assert "gave up at 60 of 120 g" in rollout.message
    assert "cup is empty" in rollout.message
    assert rollout.outcomes["grams"] == 60
    assert upright(backend)


def test_less_than_a_pearl_ends_after_one_careful_pulse():
    rollout = SimBackend(pouring_model()).execute(dose(1)).checked()
    assert "Dosed in 1 pulse." in rollout.message
    assert rollout.outcomes["grams"] <= 8


def test_time_runs_out(monkeypatch):
    monkeypatch.setattr(doser, "TIME_LIMIT", 5.0)
    backend = SimBackend(pouring_model())
    assert "its 5 s ran out" in backend.execute(dose(130)).message
    assert upright(backend)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda grams, _: None, "went silent"),
        (lambda grams, _: np.nan, "went silent"),
        (lambda grams, _: grams - 500, "tared or bumped"),
        (lambda grams, _: grams + 4000, "lies on it"),
        (lambda grams, world: grams + 8 * world.time, "does not settle"),
    ],
)
def test_dosing_ends_upright_and_without_an_outcome_when_the_scale_fails(
    with_scale, fault, message
):
    backend = with_scale(lambda grams, world: fault(grams, world) if grams > 10 else grams)
    rollout = backend.execute(dose(130))
    assert message in rollout.message
    assert "grams" not in rollout.outcomes
    assert backend.world.scale_grams < 90
    assert upright(backend)


def test_a_last_digit_that_flickers_does_not_disturb_dosing(with_scale):
    random = np.random.default_rng(0)
    backend = with_scale(lambda grams, _: grams + 2 * random.integers(2))
    assert "Dosed in" in backend.execute(dose(90)).message
    assert backend.world.scale_grams == pytest.approx(90, abs=8)


def test_a_balance_that_creeps_up_to_the_weight_is_waited_for(with_scale):
    backend, shown = with_scale(lambda *_: round(shown[0], 1), scale_lag=0), [0.0]

    def filter_():
        shown[0] += (backend.world.scale_reading - shown[0]) * backend.world.timestep / 0.4

    backend.world.observers.append(filter_)
    assert backend.execute(dose(100)).outcomes["grams"] == pytest.approx(100, abs=8)


def test_without_a_scale_nothing_moves(with_scale):
    rollout = with_scale(lambda *_: None).execute(dose(80))
    assert rollout.status is Status.REFUSED
    assert isinstance(rollout.error, NotReady)
    assert "scale, which is silent" in rollout.message


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request(target={"spilt": 0}, dose=True), "needs a target in grams"),
        (dose(0), "Cannot dose 0 g"),
        (dose(4000), "Cannot dose 4000 g"),
    ],
)
def test_what_cannot_be_dosed_is_refused(request_, message):
    with pytest.raises(InvalidInput, match=message):
        SimBackend(pouring_model()).plan(request_)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda grams, _: -500 * (grams > 0), "fell by 500 g. It was probably tared"),
        (lambda grams, _: 4000 * (grams > 0), "rose by 4000 g"),
        (lambda grams, _: grams / 1000, "kilograms"),
    ],
)
def test_a_reading_that_the_cup_cannot_explain_is_no_outcome(with_scale, fault, cause):
    rollout = with_scale(fault).execute(Request(target={"grams": 80}))
    assert rollout.status is Status.DONE
    assert "grams" not in rollout.outcomes
    assert cause in rollout.message
