import dataclasses

import numpy as np
import pytest
from learning.formula_pour import FormulaPour, taught_model

from primos_ros.errors import InvalidInput, NotFound
from primos_ros.experience import Memory
from primos_ros.experience.beliefs import Knowledge
from primos_ros.learning.backend import Rollout, Status
from primos_ros.learning.loop import learn
from primos_ros.learning.stopping import Referee, Verdict
from primos_ros.learning.strategy import Strategy

MODEL = taught_model()


def verdict_on(pours):
    """Each pour is the amount that its movement was taught to give, and its outcomes."""
    knowledge = Knowledge(MODEL, FormulaPour.task.goal({"grams": 100}))
    for grams, outcomes in pours:
        knowledge.add(Memory(MODEL.alpha_for({"grams": grams}).alpha, None, outcomes))
    return Referee(knowledge, budget=30).verdict()


class Troubled(FormulaPour):
    """Passes each rollout through `trouble(number of the run, rollout)`."""

    def __init__(self, trouble, **world):
        super().__init__(MODEL, **world)
        self.trouble = trouble

    def run(self, alpha, offset=None):
        rollout = super().run(alpha, offset)
        return self.trouble(self.runs, rollout)


@pytest.mark.parametrize("grams", [25, 90, 175])
def test_the_demonstrations_make_a_few_rollouts_enough(grams):
    backend = FormulaPour(MODEL)
    result = learn(backend, {"grams": grams})
    assert backend.succeeds(result)
    assert result.rollouts == backend.runs <= 5
    assert "offset" not in result.summary()


def test_it_corrects_for_a_change_since_teaching():
    backend = FormulaPour(MODEL, lag=0.12)
    result = learn(backend, {"grams": 100})
    assert abs(result.history[0].outcomes["grams"] - 100) > 30
    assert backend.succeeds(result)
    assert result.rollouts <= 6


def test_it_learns_from_demonstrations_that_nobody_weighed():
    backend = FormulaPour(taught_model(weighed=False))
    assert backend.succeeds(learn(backend, {"grams": 140}))


def test_it_moves_away_from_spills_within_the_span():
    backend = FormulaPour(MODEL, bowl=(0.62, 0), bowl_radius=0.07)
    result = learn(backend, {"grams": 100})
    assert result.history[0].outcomes["spilt"] > 4
    assert backend.succeeds(result)


def test_it_leaves_the_span_only_if_allowed_and_only_after_stalling():
    backend = FormulaPour(MODEL, bowl=(0.5, 0.15), bowl_radius=0.1)
    confined = learn(backend, {"grams": 100}, max_rollouts=10)
    assert not confined.reached
    assert "not reached in 10 rollouts" in confined.message
    assert all(rollout.offset is None for rollout in confined.history)

    widened = learn(backend, {"grams": 100}, strategy=Strategy(widen=True))
    assert backend.succeeds(widened)
    assert all(rollout.offset is None for rollout in widened.history[:3])
    assert len(widened.summary()["offset"]) == MODEL.mean_weights.size


@pytest.mark.parametrize("widen", [False, True])
@pytest.mark.parametrize("learner", ["reps", "cmaes", "power", "groups"])
def test_every_learner_pours_under_the_same_rule(learner, widen):
    backend = FormulaPour(MODEL, lag=0.08)
    result = learn(backend, {"grams": 100}, strategy=Strategy(learner, widen), max_rollouts=100)
    assert backend.succeeds(result)
    assert (result.offset is not None) == widen


def test_refusals_cost_no_refill_and_steer_the_search():
    def wall(_, rollout):
        allowed = abs(rollout.alpha[1]) > 0.7
        return rollout if allowed else Rollout(Status.REFUSED, rollout.alpha, reason="A wall.")

    backend = Troubled(wall)
    result = learn(backend, {"grams": 100})
    assert backend.succeeds(result)
    assert result.refused > 0
    assert backend.resets == result.rollouts == backend.runs - result.refused


def test_endless_refusals_end_with_the_reason():
    backend = Troubled(lambda _, rollout: Rollout(Status.REFUSED, rollout.alpha, reason="A wall."))
    result = learn(backend, {"grams": 100}, strategy=Strategy("reps"))
    assert (result.reached, result.rollouts, result.summary()["alpha"]) == (False, 0, None)
    assert "A wall." in result.message


def test_the_answer_is_the_alpha_that_was_executed():
    class Projecting(FormulaPour):
        def run(self, alpha, offset=None):
            return super().run([alpha[0], max(alpha[1], 1.0)], offset)

    backend = Projecting(MODEL)
    result = learn(backend, {"grams": 120})
    assert backend.succeeds(result)
    assert result.alpha[1] >= 1.0


@pytest.mark.parametrize(
    "change", [{"outcomes": {}}, {"status": Status.INTERRUPTED, "outcomes": {"grams": 0.0}}]
)
def test_an_unweighed_or_interrupted_rollout_counts_but_teaches_nothing(change):
    def first_fails(run, rollout):
        return dataclasses.replace(rollout, **change) if run == 1 else rollout

    backend = Troubled(first_fails)
    result = learn(backend, {"grams": 100})
    assert backend.succeeds(result)
    assert result.rollouts == backend.runs
    assert backend.expected(result.history[1].alpha)["grams"] == pytest.approx(100, abs=8)


def test_a_silent_scale_ends_the_run_after_three_rollouts():
    backend = Troubled(lambda _, rollout: dataclasses.replace(rollout, outcomes={}))
    result = learn(backend, {"grams": 100})
    assert (result.reached, result.rollouts) == (False, 3)
    assert "Check the scale" in result.message


def test_a_scale_alone_is_enough():
    def no_spills(_, rollout):
        return dataclasses.replace(rollout, outcomes={"grams": rollout.outcomes["grams"]})

    result = learn(Troubled(no_spills, lag=0.1), {"grams": 100})
    assert result.reached
    assert "spilt" not in result.outcomes


@pytest.mark.parametrize(
    ("pours", "verdict"),
    [
        ([(100, 0)], Verdict.REPEAT),
        ([(102, 0), (98, 2)], Verdict.STOP),
        ([(104, 0), (120, 0)], Verdict.SEARCH),
        ([(108, 0), (106, 0)], Verdict.REPEAT),
        ([(100, 0), (100, 10)], Verdict.SEARCH),
        ([(100, 10), (100, 0)], Verdict.SEARCH),
        ([(80, 0), (120, 0)], Verdict.REPEAT),
    ],
)
def test_only_repeated_good_pours_end_a_search(pours, verdict):
    assert verdict_on((100, {"grams": g, "spilt": spilt}) for g, spilt in pours) is verdict


@pytest.mark.parametrize(
    ("first", "verdict"), [(88, Verdict.STOP), (112, Verdict.SEARCH), (None, Verdict.REPEAT)]
)
def test_an_earlier_pour_counts_by_what_it_says_of_the_last_movement(first, verdict):
    earlier = [(88, {"grams": first})] if first else []
    assert verdict_on([*earlier, (100, {"grams": 102})]) is verdict


def test_a_run_ends_only_on_a_movement_that_was_seen_to_meet_the_goal():
    def one_wild_pour(run, rollout):
        return dataclasses.replace(rollout, outcomes={"grams": {1: 93, 2: 111}.get(run, 100)})

    result = learn(Troubled(one_wild_pour), {"grams": 100})
    assert result.reached
    assert result.outcomes == {"grams": 100}


def test_noisy_pours_take_more_rollouts_and_mostly_still_succeed():
    def runs(scatter):
        backend = FormulaPour(MODEL, lag=0.03, scatter=scatter)
        results = [learn(backend, {"grams": 100}, seed=seed) for seed in range(12)]
        return sum(each.rollouts for each in results), sum(map(backend.succeeds, results))

    (few, steady_successes), (many, noisy_successes) = runs(1), runs(8)
    assert few < 3 * 12 < many
    assert steady_successes == 12
    assert noisy_successes >= 10


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({}, "at least one"),
        ({"grams": np.nan}, "finite"),
        ({"grams": -5}, "Cannot pour"),
        ({"spilt": 0}, "limit"),
        ({"gram": 50}, "tolerance"),
    ],
)
def test_a_senseless_target_is_refused_before_the_arm_moves(target, message):
    backend = FormulaPour(MODEL)
    with pytest.raises(InvalidInput, match=message):
        learn(backend, target)
    assert backend.resets == 0


def test_an_unknown_learner_lists_the_known_ones():
    with pytest.raises(NotFound, match="outcome, reps"):
        Strategy("sac")
