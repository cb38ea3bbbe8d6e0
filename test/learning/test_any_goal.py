"""Goals other than an amount, context, styles, absurd readings, and the truth of a claim."""

import numpy as np
import pytest
from learning.formula_pour import FormulaPour, taught_model
from support.sketches import POST_RADIUS, detours, hits_the_post

from primos_ros.learning import Goal, Rollout, Status, Strategy, learn
from primos_ros.model import PriMo
from primos_ros.tasks import Task

MODEL = taught_model()
BLIND = taught_model(weighed=False)


class Formula(FormulaPour):
    """Any task: `measure(positions, context)`, after `draw(rng)` has given the context."""

    task = Task()

    def __init__(self, model, measure, draw=lambda rng: {}):
        super().__init__(model)
        self.measure, self.draw = measure, draw
        self.alpha_bounds = np.outer([-3.0, 3.0], np.ones(model.n_components))

    def reset(self, seed=None):
        super().reset(seed)
        self.context = self.draw(self.rng)
        return self.context

    def run(self, alpha, offset=None):
        self.runs += 1
        path = self.model.basis(np.linspace(0, 1, 21)) @ self.model.weights(alpha, offset).T
        outcomes = self.measure(path, self.context)
        return Rollout(Status.DONE, np.array(alpha), offset, outcomes, context=self.context)


def peak(path, context):
    tilt, reach, _ = path[10]
    return {"tilt": tilt, "reach": reach, "bump": -((tilt - 1.4) ** 2) - (reach - 0.55) ** 2}


def test_each_outcome_keeps_its_own_tolerance():
    goal = Goal.of({"tilt": 1.25, "reach": 0.56}, {"tilt": 0.02, "reach": 0.0005})
    result = learn(Formula(BLIND, peak), goal)
    assert result.reached
    assert result.rollouts <= 10
    assert result.outcomes["reach"] == pytest.approx(0.56, abs=0.0005)
    assert result.summary()["tolerance"] == {"tilt": 0.02, "reach": 0.0005}


def test_without_outcomes_the_first_movements_spread_out_to_show_the_slopes():
    for seed in range(3):
        result = learn(
            Formula(BLIND, peak), Goal.of({"tilt": 1.25, "reach": 0.56}, 0.005), seed=seed
        )
        first, *others = (each.alpha for each in result.history[:3])
        assert np.linalg.svd(np.array(others) - first, compute_uv=False).min() > 0.7
        assert result.reached


def test_limits_alone_are_a_goal():
    goal = Goal.of(at_least={"tilt": 1.5}, at_most={"reach": 0.45})
    result = learn(Formula(BLIND, peak), goal)
    assert result.reached
    assert result.outcomes["tilt"] >= 1.5
    assert result.outcomes["reach"] <= 0.45


def test_a_maximum_inside_the_bounds_is_found_and_ends_the_run():
    result = learn(Formula(BLIND, peak), Goal.of(maximise="bump"))
    assert result.outcomes["bump"] > -(0.05**2)
    assert result.rollouts < 25
    assert "stopped improving" in result.message


@pytest.mark.parametrize(("learner", "least"), [("outcome", 1.17), ("cmaes", 1.22)])
def test_a_minimum_keeps_the_limits(learner, least):
    goal = Goal.of(minimise="tilt", at_least={"bump": -(0.25**2)})
    result = learn(Formula(BLIND, peak), goal, strategy=Strategy(learner))
    assert result.reached
    assert 1.15 <= result.outcomes["tilt"] < least


def test_an_impossible_limit_is_not_claimed():
    goal = Goal.of(maximise="tilt", at_least={"bump": 1.0})
    assert not learn(Formula(BLIND, peak), goal, max_rollouts=8).reached


@pytest.mark.parametrize(("learner", "most"), [("outcome", 12), ("reps", 200)])
def test_the_movement_follows_a_context_that_changes_every_time(learner, most):
    backend = Formula(
        BLIND,
        lambda path, context: {"miss": path[10, 0] - context["wanted"]},
        lambda rng: {"wanted": rng.uniform(1.15, 1.45)},
    )
    goal = Goal.of({"miss": 0.0}, 0.02)
    result = learn(backend, goal, strategy=Strategy(learner), max_rollouts=most)
    assert result.reached
    assert all(abs(each.outcomes["miss"]) <= 0.02 for each in result.history[-3:])
    assert result.context == result.history[-1].context


@pytest.mark.parametrize("learner", ["outcome", "reps", "cmaes", "power", "groups"])
def test_no_learner_tries_the_gap_between_two_styles(learner):
    model = PriMo.fit(detours())
    backend = Formula(model, lambda path, context: {"swerve": path[10, 1]})
    result = learn(
        backend, Goal.of({"swerve": 0}, 0.05), strategy=Strategy(learner), max_rollouts=8
    )
    assert not result.reached
    assert not any(model.gap_at(each.alpha) for each in result.history)
    assert not hits_the_post(model, result.history[0].alpha)


@pytest.mark.parametrize("learner", ["outcome", "groups"])
def test_no_offset_leads_into_the_gap_between_two_styles(learner):
    backend = Formula(PriMo.fit(detours()), lambda path, context: {"swerve": path[10, 1]})
    strategy = Strategy(learner, widen=True)
    result = learn(backend, Goal.of({"swerve": 0}, 0.05), strategy=strategy, max_rollouts=20)
    assert any(each.offset is not None for each in result.history)
    assert min(abs(each.outcomes["swerve"]) for each in result.history) > POST_RADIUS


class Bumped(FormulaPour):
    def __init__(self, model, when, reading):
        super().__init__(model, lag=0.1)
        self.when, self.reading = when, reading

    def run(self, alpha, offset=None):
        rollout = super().run(alpha, offset)
        if self.runs == self.when:
            rollout.outcomes["grams"] = self.reading
        return rollout


@pytest.mark.parametrize("reading", [-500.0, -60.0, 4000.0, 1e200])
@pytest.mark.parametrize("when", [1, 2])
def test_one_absurd_reading_costs_little(when, reading):
    backend = Bumped(MODEL, when, reading)
    result = learn(backend, {"grams": 100})
    assert backend.succeeds(result)
    assert result.rollouts <= 6
    assert max(backend.expected(each.alpha)["grams"] for each in result.history) < 125


@pytest.mark.parametrize("learner", ["outcome", "power"])
def test_one_absurd_reading_is_not_the_maximum(learner):
    backend = Bumped(MODEL, 3, 4000.0)
    result = learn(backend, Goal.of(maximise="grams"), strategy=Strategy(learner), max_rollouts=10)
    assert 130 < result.outcomes["grams"] < 220


def test_claims_hold_where_the_tolerance_is_below_the_scatter():
    backend = FormulaPour(MODEL, lag=0.04, scatter=4)
    results = [learn(backend, Goal.of({"grams": 40}, 3), seed=seed) for seed in range(12)]
    misses = [backend.expected(each.alpha)["grams"] - 40 for each in results if each.reached]
    assert len(misses) >= 11
    assert max(map(abs, misses)) <= 3


def test_a_tolerance_that_the_scatter_puts_out_of_reach_is_named_early():
    result = learn(FormulaPour(MODEL, scatter=5), Goal.of({"grams": 40}, 0.3))
    assert not result.reached
    assert "tolerance of 0.3 out of reach" in result.message
    assert result.rollouts < 20
