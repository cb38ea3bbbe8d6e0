import numpy as np
import pytest
from support import two_arms

from primos_ros.errors import InvalidInput
from primos_ros.learning.learners import Exploration, GrouPS
from primos_ros.learning.learners.group_factors import Gamma, GroupFactorFit, Priors

FOUR_GROUPS = np.arange(12) // 3
PATTERN = np.array([[1, 1, 0], [1, 1, 0], [1, 0, 1], [1, 0, 1]], dtype=bool)
VAGUE = Priors(100.0, Gamma(1e-3, 1e-3), Gamma(1e-3, 1e-3))


def planted(rng, n):
    loadings = rng.choice([-1, 1], (12, 3)) * rng.uniform(0.5, 1.5, (12, 3)) * PATTERN[FOUR_GROUPS]
    return loadings, rng.normal(size=(n, 3)) @ loadings.T + rng.normal(0, 0.3, (n, 12))


def fit_from_random_start(rng, outputs, inputs, weights):
    mean, factors = np.zeros((12, inputs.shape[1])), rng.normal(size=(12, 6))
    return GroupFactorFit(outputs, inputs, weights, FOUR_GROUPS, mean, factors, np.ones(4), VAGUE)


def test_five_sweeps_give_the_reference_bound_and_precisions():
    n = np.arange(1.0, 7.0)
    fit = GroupFactorFit(
        outputs=np.sin(np.outer(n, [1, 2, 3])),
        inputs=np.column_stack([np.cos(n), np.sin(n)]),
        weights=n / 2,
        groups=[0, 0, 1],
        mean=np.zeros((3, 2)),
        factors=np.ones((3, 1)),
        precision=np.ones(2),
        priors=Priors(1.0, Gamma(1.0, 1.0), Gamma(1.0, 1.0)),
    )
    fit.run(5, rotate=False)
    assert fit.bound() == pytest.approx(-39.678389, abs=1e-6)
    assert fit.precision.mean == pytest.approx([3.049933, 1.867217], abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_no_single_update_lowers_the_bound(seed):
    rng = np.random.default_rng(seed)
    outputs, inputs = planted(rng, 40)[1], rng.normal(size=(40, 4))
    fit = fit_from_random_start(rng, outputs, inputs, rng.uniform(0.05, 2, 40))
    fit.run(1, rotate=False)
    sweep = [fit.update_mean, fit.update_latents, fit.update_factors]
    sweep += [fit.rotate, fit.update_sparsity, fit.update_precision]
    first = bound = fit.bound()
    for update in sweep * 12:
        update()
        assert fit.bound() >= bound - 1e-9 * (1 + abs(bound)), update.__name__
        bound = fit.bound()
    assert bound > first + 10


@pytest.mark.parametrize("seed", range(2))
def test_planted_factors_are_found_with_their_groups(seed):
    rng = np.random.default_rng(seed)
    loadings, outputs = planted(rng, 1000)
    fits = [
        fit_from_random_start(rng, outputs, np.ones((1000, 1)), np.ones(1000)) for _ in range(5)
    ]
    for fit in fits:
        fit.run(50, rotate=True)
    factors = max(fits, key=GroupFactorFit.bound).factors

    active = np.sqrt(np.mean(factors.reshape(4, 3, 6) ** 2, axis=1)) > 0.15
    used = active.any(axis=0)
    assert used.sum() == 3
    found = factors[:, used] / np.linalg.norm(factors[:, used], axis=0)
    cosines = np.abs((loadings / np.linalg.norm(loadings, axis=0)).T @ found)
    assert cosines.max(axis=1).min() > 0.99
    assert np.array_equal(active[:, used][:, cosines.argmax(axis=1)], PATTERN)


def two_arm_cost(seed, rollouts, **options):
    start = two_arms.factored_start(6, seed)
    learner = GrouPS(start, two_arms.GROUPS, two_arms.FEATURES, seed=seed, **options)
    for _ in range(rollouts):
        parameters = learner.ask()
        learner.tell(parameters, -two_arms.cost(learner.actions(parameters)))
    return two_arms.cost(learner.actions(learner.recommend()))


def test_the_two_arm_task_starts_at_its_reference_cost():
    assert two_arm_cost(0, 0) == pytest.approx(3.7487, abs=1e-4)


def test_two_arms_reach_a_median_cost_under_0_3():
    assert np.median([two_arm_cost(seed, 3000) for seed in range(10)]) < 0.3


@pytest.mark.parametrize("options", [{"redraw": True}, {"rotate": True}])
def test_it_also_learns_with_noise_at_every_step_and_with_rotation(options):
    assert two_arm_cost(0, 600, **options) < 3.7487 / 2


def test_a_zero_feature_vector_is_refused():
    with pytest.raises(InvalidInput, match="feature vector"):
        GrouPS(Exploration(np.zeros(2), 1.0), [0, 1], [[1.0, 0.0], [0.0, 0.0]])
