"""The method as published, against the thesis's equations written out in full."""

import numpy as np
import pytest
from support.sketches import rms

from primos_ros.model import Distribution, PriMo
from primos_ros.model.baselines import JointSpacePCA, ParameterPCA, ProMP
from primos_ros.model.basis import Basis
from primos_ros.model.fitting.moments import Moments

F = 8


def features(samples):
    h = 1 / (F * np.sqrt(2 * F))
    centres = np.linspace(-2 * h, 1 + 2 * h, F)
    bumps = np.exp(-((np.linspace(0, 1, samples)[:, None] - centres) ** 2) / (2 * h))
    return bumps / bumps.sum(axis=1, keepdims=True)


def block_problem(demo):
    return np.kron(np.eye(3), features(len(demo.times))), demo.positions.T.ravel()


def ridge_weights(demo):
    phi, y = block_problem(demo)
    return np.linalg.solve(phi.T @ phi + len(demo.times) / 3 * 1e-6 * np.eye(3 * F), phi.T @ y)


def test_published_fit_is_the_thesis_with_its_block_matrices(demos):
    weights = np.stack([ridge_weights(demo) for demo in demos])
    values, vectors = np.linalg.eigh(np.cov(weights.T))
    scaled = (vectors * np.sqrt(np.abs(values))).T[:-4:-1]
    phi, y = block_problem(demos[0])
    alpha = np.linalg.lstsq(phi @ scaled.T, y - phi @ weights.mean(axis=0), rcond=None)[0]

    model = PriMo.fit(demos, 3, F, as_published=True)
    encoded = model.encode(demos[0])
    np.testing.assert_allclose(np.abs(encoded), np.abs(alpha), rtol=1e-5)
    decoded = model.decode(encoded, len(demos[0].times)).positions.T.ravel()
    np.testing.assert_allclose(decoded, phi @ (weights.mean(axis=0) + alpha @ scaled), atol=1e-4)


@pytest.mark.parametrize("n_basis", [3, 8, 20])
@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_primo_is_never_worse_than_parameter_space_pca(demos, n_basis, n_components):
    model = PriMo.fit(demos, n_components, n_basis, as_published=True)
    moments = Moments.as_recorded(demos, model.basis)
    pca = moments.rmse(ParameterPCA(moments).reconstruct(ProMP(moments).weights, n_components))
    primo = moments.rmse(np.stack([model.weights(alpha) for alpha in model.alphas]))
    assert np.all(primo <= pca + 1e-9)
    assert primo.mean() < pca.mean()


def test_variance_is_the_promps_at_full_rank_and_less_below(demos):
    phases, basis = np.linspace(0, 1, 50), Basis.published(F)
    promp = ProMP(Moments.as_recorded(demos, basis)).band(basis(phases))
    full, one = (PriMo.fit(demos, c, F, as_published=True) for c in (11, 1))
    of_scores = full.band(phases, Distribution(np.zeros(11), np.eye(11)))
    np.testing.assert_allclose(of_scores, promp, atol=1e-7)
    # The α of (2.4) undo a little of the weights' ridge, so their band is close but not equal.
    assert rms(full.band(phases).std - promp.std) < 0.02 * rms(promp.std)
    assert rms(one.band(phases).std) < 0.95 * rms(promp.std)


def test_joint_space_pca_is_a_promp_of_the_projected_poses(demos):
    poses = np.concatenate([demo.positions for demo in demos])
    mean = poses.mean(axis=0)
    axis = np.linalg.svd(poses - mean, full_matrices=False)[2][:1]
    phi, y = features(len(demos[0].times)), demos[0].positions
    expected = mean + phi @ np.linalg.lstsq(phi, (y - mean) @ axis.T, rcond=None)[0] @ axis
    moments = Moments.as_recorded(demos, Basis.published(F))
    errors = moments.rmse(JointSpacePCA(demos).reconstruct(ProMP(moments).weights, 1))
    assert errors[0] == pytest.approx(rms(expected - y), rel=1e-3)


@pytest.mark.parametrize("basis", [Basis.published(20), Basis.narrow(20), Basis.narrow(2)])
@pytest.mark.parametrize("order", [1, 2])
def test_basis_derivatives_agree_with_finite_differences(basis, order):
    phases = np.linspace(0, 1, 33)
    difference = (basis(phases + 1e-6, order - 1) - basis(phases - 1e-6, order - 1)) / 2e-6
    np.testing.assert_allclose(basis(phases, order), difference, atol=1e-5)
