import numpy as np
import pytest
from scipy.stats import multivariate_normal
from support.sketches import sketch

from primos_ros.errors import InvalidInput
from primos_ros.model import ViaPoint


def pose(model, alpha, phase):
    return model.weights(alpha) @ model.basis(phase)


def test_the_band_is_the_spread_of_sampled_paths(model):
    phases = np.linspace(0, 1, 21)
    weights = np.stack([model.weights(a) for a in model.distribution.sample(3000, seed=0)])
    paths, band = model.basis(phases) @ weights.swapaxes(1, 2), model.band(phases)
    np.testing.assert_allclose(band.mean, paths.mean(axis=0), atol=0.01)
    np.testing.assert_allclose(band.std, paths.std(axis=0), rtol=0.06, atol=1e-9)


def test_via_points_on_some_joints_give_the_gaussian_posterior(model):
    points = [ViaPoint(0.5, {"wrist": 1.5}, 0.01), ViaPoint(0.3, {"shoulder": 1.05}, 0.02)]
    result = model.condition(points)

    def observed(alpha):
        return np.array([pose(model, alpha, 0.5)[1], pose(model, alpha, 0.3)[0]])

    origin = observed(np.zeros(3))
    slopes = np.column_stack([observed(axis) - origin for axis in np.eye(3)])
    gain = slopes.T @ np.linalg.inv(slopes @ slopes.T + np.diag([0.01, 0.02]) ** 2)
    np.testing.assert_allclose(result.mean, gain @ ([1.5, 1.05] - origin), atol=1e-8)
    np.testing.assert_allclose(result.covariance, np.eye(3) - gain @ slopes, atol=1e-8)
    assert result.reached
    assert not result.unusual
    assert model.band([0.5], result).std[0, 1] < 0.01


def test_a_full_pose_of_the_model_is_reached(model):
    wanted = pose(model, [1, -1, 0.5], 0.4)
    result = model.condition(ViaPoint(0.4, wanted))
    np.testing.assert_allclose(pose(model, result.mean, 0.4), wanted, atol=1e-4)


def test_a_via_point_out_of_reach_is_reported_with_its_residual(model):
    result = model.condition(ViaPoint(0.5, {"finger": 0.8}))
    assert not result.reached
    assert result.residuals[0]["finger"] == pytest.approx(-0.5, abs=1e-3)
    assert "finger misses it by -0.5000 rad" in result.message


def test_a_via_point_far_from_the_demonstrations_says_so(model):
    result = model.condition(ViaPoint(0.5, {"wrist": 3.0}))
    assert result.unusual
    assert "standard deviations from" in result.message


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([], "at least one"),
        (ViaPoint(0.5, {"elbow": 0}), "no joint named 'elbow'"),
        (ViaPoint(0.5, [0, 0]), "all 3 in order"),
        (ViaPoint(0.5, {"wrist": np.nan}), "not finite"),
        (ViaPoint(1.5, {"wrist": 0}), "phase from 0 to 1"),
        (ViaPoint(0.5, {"wrist": 0}, 0), "std of at least"),
    ],
)
def test_bad_via_points_are_refused(model, points, message):
    with pytest.raises(InvalidInput, match=message):
        model.condition(points)


def test_the_density_of_alpha_is_gaussian(model):
    belief = model.condition(ViaPoint(0.5, {"wrist": 1.5}, 0.05))
    expected = multivariate_normal(belief.mean, belief.covariance).logpdf(np.ones(3))
    assert belief.log_density(np.ones(3)) == pytest.approx(expected)


def test_likelihood_falls_from_a_usual_pour_to_an_extreme_one_to_a_foreign_one(model):
    usual, extreme = sketch(hold=0.7), sketch(tilt=2.0, hold=0.7)
    foreign = sketch(tilt=-1.4, reach=0.1, hold=4)
    first, second, third = map(model.log_likelihood, (usual, extreme, foreign))
    assert first > second > third
