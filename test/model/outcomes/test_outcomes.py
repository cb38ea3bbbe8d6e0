import pickle

import numpy as np
import pytest
from support.sketches import JOINTS, rms, sketches

from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.model.outcomes.gaussian_process import GaussianProcess, Term, linear
from primos_ros.model.outcomes.outcome_model import OutcomeModel


def test_a_linear_kernel_is_bayesian_linear_regression():
    random = np.random.default_rng(0)
    inputs, tests = random.normal(size=(60, 2)), random.normal(size=(5, 2))
    inputs -= inputs.mean(axis=0)
    values = inputs @ [3, -1] + random.normal(0, 0.5, 60)
    process = GaussianProcess.fit(inputs, values, [Term(linear(slice(2)))])
    precision = inputs.T @ inputs / process.noise**2 + 2 * np.eye(2) / process.scales[0] ** 2
    slopes = np.linalg.solve(precision, inputs.T @ values / process.noise**2)
    mean, std = process.predict(tests)
    np.testing.assert_allclose(mean, values.mean() + tests @ slopes)
    np.testing.assert_allclose(std**2, np.diag(tests @ np.linalg.inv(precision) @ tests.T))
    assert process.noise == pytest.approx(0.5, rel=0.2)


def test_error_bars_match_the_errors_of_a_noisy_curved_outcome():
    random, scores = np.random.default_rng(0), []
    for _ in range(30):
        alphas = random.normal(size=(40, 3))
        grams = 100 * np.tanh(alphas @ [0.7, 0.3, 0]) + random.normal(0, 8, 40)
        mean, std = OutcomeModel(alphas[:15], {"g": grams[:15]}).predict(alphas[15:])["g"]
        scores += list((grams[15:] - mean) / std)
    assert 0.7 < rms(scores) < 1.2
    assert np.mean(np.abs(scores) < 2) > 0.9


def test_a_bend_along_one_direction_of_many_is_learned_from_twenty_demonstrations():
    random, misses, plane_misses = np.random.default_rng(0), [], []
    for _ in range(20):
        alphas = random.normal(size=(50, 5))
        values = 60 * np.tanh(alphas @ [0.8, 0.5, 0, -0.6, 0]) + random.normal(0, 3, 50)
        predicted = OutcomeModel(alphas[:20], {"g": values[:20]}).predict(alphas[20:])["g"].mean
        inputs = np.column_stack([alphas, np.ones(50)])
        plane = inputs[20:] @ np.linalg.lstsq(inputs[:20], values[:20], rcond=None)[0]
        misses += list(predicted - values[20:])
        plane_misses += list(plane - values[20:])
    assert rms(misses) < 0.7 * rms(plane_misses)


def test_a_trend_predicts_no_negative_amount():
    alphas = np.linspace(-1, 1, 9)[:, None]
    values = 50 + 45 * alphas[:, 0]
    predicted = OutcomeModel(alphas, {"grams": values, "x": values}).predict(np.array([-3.0]))
    assert predicted["grams"].mean == 0
    assert predicted["x"].mean < -50


def test_unseen_outcomes_are_predicted(model):
    for demo in sketches(5, seed=1):
        predicted = model.predict_outcomes(model.encode(demo))["grams"]
        assert predicted.mean == pytest.approx(demo.outcomes["grams"], abs=3)


def test_the_alpha_for_an_amount_moves_so_as_to_pour_it(model):
    solution = model.alpha_for({"grams": 50})
    path = model.decode(solution.alpha)
    tilt, hold = path.positions[:, 1].max(), path.times[-1] - 4.1
    assert 200 * (tilt - 1.1) + 10 * hold == pytest.approx(50, abs=4)
    assert solution.predicted["grams"].mean == pytest.approx(50, abs=0.1)
    assert not solution.beyond_demonstrations


@pytest.mark.parametrize(("grams", "words"), [(115, "extrapolation"), (1000, "No α like")])
def test_a_target_beyond_the_demonstrations_says_so(model, grams, words):
    solution, usual = (model.alpha_for({"grams": target}) for target in (grams, 60))
    assert solution.beyond_demonstrations
    assert words in solution.message
    assert np.abs(solution.alpha).max() <= 3
    assert solution.predicted["grams"].std > usual.predicted["grams"].std


def test_missing_and_constant_outcomes_are_handled(demos):
    labels = [{"grams": demo.outcomes["grams"], "spilt": 0} for demo in demos]
    labels[0] = {"rare": 1}
    pours = zip(demos, labels, strict=True)
    model = PriMo.fit(Demonstration(d.times, d.positions, JOINTS, label) for d, label in pours)
    solution = model.alpha_for({"grams": 60, "spilt": 0})
    means = {name: prediction.mean for name, prediction in solution.predicted.items()}
    assert means == pytest.approx({"grams": 60, "spilt": 0}, abs=0.1)
    with pytest.raises(InvalidInput, match="'rare' takes at least 3"):
        model.alpha_for({"rare": 1})


@pytest.mark.parametrize(
    ("targets", "message"),
    [({}, "at least one"), ({"litres": 1}, "Available: grams"), ({"grams": np.nan}, "finite")],
)
def test_bad_targets_are_refused(model, targets, message):
    with pytest.raises(InvalidInput, match=message):
        model.alpha_for(targets)


def test_a_model_that_has_predicted_can_go_to_another_process(model):
    expected = model.predict_outcomes(np.ones(3))
    assert pickle.loads(pickle.dumps(model)).predict_outcomes(np.ones(3)) == expected
