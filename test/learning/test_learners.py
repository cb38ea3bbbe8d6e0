import numpy as np
import pytest
from scipy.stats import entropy

from primos_ros.errors import InvalidInput
from primos_ros.learning.learners import CMAES, REPS, Exploration, GrouPS, PoWER
from primos_ros.learning.learners.reps import reps_weights

OPTIMUM = np.array([1.0, -1.0, 0.5, 0.0])
START = Exploration(np.zeros(4), 0.7, np.array([[0.5], [-0.5], [0.0], [0.2]]))


@pytest.fixture(params=["reps", "power", "cmaes", "groups"])
def make(request):
    return {
        "reps": lambda seed=0: REPS(START, seed=seed),
        "power": lambda seed=0: PoWER(START, seed=seed),
        "cmaes": lambda seed=0: CMAES(START, seed=seed),
        "groups": lambda seed=0: GrouPS.on_primitive(START, [0, 0, 1, 1], seed=seed),
    }[request.param]


def search(learner, rollouts, executed=lambda asked: asked):
    for _ in range(rollouts):
        parameters = executed(learner.ask())
        learner.tell(parameters, -np.linalg.norm(parameters - OPTIMUM))
    return learner.recommend()


def test_each_learner_closes_in_on_an_optimum(make):
    assert np.linalg.norm(search(make(), 200) - OPTIMUM) < 0.2


def test_each_learner_fits_what_was_executed_not_what_it_asked(make):
    best = search(make(), 200, lambda asked: np.clip(asked, -0.6, 0.6))
    assert best == pytest.approx(np.clip(OPTIMUM, -0.6, 0.6), abs=0.2)


def test_the_seed_alone_decides_a_search(make):
    assert np.array_equal(search(make(1), 35), search(make(1), 35))
    assert not np.array_equal(search(make(1), 35), search(make(2), 35))


def test_a_whole_batch_may_be_asked_before_it_is_told(make):
    learner = make()
    for _ in range(20):
        for parameters in [learner.ask() for _ in range(10)]:
            learner.tell(parameters, -np.linalg.norm(parameters - OPTIMUM))
    assert np.linalg.norm(learner.recommend() - OPTIMUM) < 0.2


def test_equal_rewards_for_one_repeated_movement_leave_a_usable_policy(make):
    learner = make()
    for _ in range(40):
        learner.tell(OPTIMUM, -3.0)
    assert np.isfinite(learner.ask()).all()
    assert learner.recommend() == pytest.approx(OPTIMUM, abs=0.05)


@pytest.mark.parametrize(
    ("parameters", "reward", "message"),
    [(OPTIMUM, np.nan, "finite"), (OPTIMUM[:3], 0, "shape"), (OPTIMUM + np.inf, 0, "finite")],
)
def test_an_unusable_trial_is_refused_and_not_kept(make, parameters, reward, message):
    learner = make()
    with pytest.raises(InvalidInput, match=message):
        learner.tell(parameters, reward)
    assert not learner.trials


@pytest.mark.parametrize("epsilon", [0.1, 0.5, 1.0])
def test_reps_weights_meet_the_divergence_bound_and_keep_the_contexts(epsilon):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(50, 2))
    rewards = 1e4 * (features @ [3, -1] + rng.normal(size=50))
    weights = reps_weights(rewards, features, epsilon)
    assert entropy(weights, np.ones(50)) == pytest.approx(epsilon, abs=1e-3)
    assert weights @ features == pytest.approx(features.mean(axis=0), abs=1e-3)
    assert weights @ rewards > rewards.mean()


def test_contextual_reps_serves_a_context_that_it_never_saw():
    def optimum(context):
        return OPTIMUM * (context[0] - 100) / 50

    rng = np.random.default_rng(0)
    learner = REPS(START, context_size=2, batch=40)
    for _ in range(800):
        context = [rng.uniform(50, 150), 0.65]
        parameters = learner.ask(context)
        learner.tell(parameters, -np.linalg.norm(parameters - optimum(context)), context=context)
    for context in ([60, 0.65], [160, 0.65]):
        assert learner.recommend(context) == pytest.approx(optimum(context), abs=0.1)
    with pytest.raises(InvalidInput, match="context"):
        learner.ask()
