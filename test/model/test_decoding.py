import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BPoly

from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.model.basis import Basis

ALPHA = np.array([1.0, -1.5, 0.5])
SERIES = ("times", "positions", "velocities", "accelerations")


@pytest.mark.parametrize("size", [2, 3, 17, 20, 32, 36, 37, 80, 200])
@pytest.mark.parametrize("make", [Basis.narrow, Basis.published])
def test_curves_are_the_weighted_gaussians_for_few_phases_and_for_many(make, size):
    basis, random = make(size), np.random.default_rng(size)
    centres = np.linspace(-basis.overhang, 1 + basis.overhang, size)
    for count in (1, 40):
        weights, phases = random.normal(size=(count, 3, size)), random.random((count, 30))
        phases[:, :2] = 0, 1
        gaussians = np.exp(-((phases[:, None] - centres[:, None]) ** 2) / (2 * basis.variance))
        expected = weights @ gaussians / gaussians.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(basis.curves(weights, phases), expected, atol=1e-11)


@pytest.mark.parametrize("as_published", [False, True])
def test_derivatives_are_in_real_seconds(demos, as_published):
    path = PriMo.fit(demos, 3, as_published=as_published).decode(ALPHA, 5000)
    for values, slopes in (path.positions, path.velocities), (path.velocities, path.accelerations):
        differences = np.gradient(values, path.times, axis=0, edge_order=2)
        np.testing.assert_allclose(slopes, differences, atol=1e-3)


@pytest.mark.parametrize("n_samples", [2, 7, 500, 503])
def test_a_batch_a_single_decode_and_the_movement_agree(model, n_samples):
    batch = model.decode(model.alphas, n_samples)
    for row, alpha in enumerate(model.alphas):
        single = model.decode(alpha, n_samples)
        exact = model.movement(alpha).at(single.times)
        for name in SERIES:
            np.testing.assert_allclose(getattr(batch, name)[row], getattr(single, name), atol=1e-9)
            np.testing.assert_allclose(getattr(exact, name), getattr(single, name), atol=1e-9)


@pytest.mark.parametrize("n_basis", [2, 20, 41])
def test_samples_are_exact_however_far_apart_they_lie(demos, n_basis):
    model = PriMo.fit(demos, 3, n_basis)
    for n_samples in range(2, 40):
        decoded = model.decode(ALPHA, n_samples)
        exact = model.movement(ALPHA).at(decoded.times)
        np.testing.assert_allclose(decoded.positions, exact.positions, atol=1e-9)


def test_an_empty_batch_decodes_to_nothing(model):
    assert model.decode(np.empty((0, 3)), 10).positions.shape == (0, 10, 3)


def test_the_movement_stays_on_the_linear_path(model):
    decoded = model.decode(ALPHA, 77)
    path = model.basis(model.phases(ALPHA, decoded.times)) @ model.weights(ALPHA).T
    np.testing.assert_allclose(decoded.positions, path, atol=5e-4)


def test_quintic_waypoints_at_the_knots_are_exact(model):
    movement, dense = model.movement(ALPHA), model.decode(ALPHA)
    at = movement.at(movement.knots)
    states = np.stack([at.positions, at.velocities, at.accelerations], axis=1)
    assert len(at.times) <= 60
    quintic = BPoly.from_derivatives(at.times, states)
    np.testing.assert_allclose(quintic(dense.times), dense.positions, atol=1e-9)


@given(st.lists(st.floats(-1e15, 1e15), min_size=3, max_size=3))
def test_any_alpha_has_a_sane_duration_and_finite_states(model, alpha):
    path, taught = model.decode(alpha, 20), model.taught.durations
    assert taught.min() / 2 < path.times[-1] < 2 * taught.max()
    assert all(np.isfinite(getattr(path, name)).all() for name in SERIES)


def test_an_equal_offset_to_a_joints_weights_shifts_that_joint(model):
    offset, times = np.zeros((3, 20)), np.linspace(0, 4, 9)
    offset[1] = 0.2
    shifted, plain = (model.movement(ALPHA, o).at(times).positions for o in (offset.ravel(), None))
    np.testing.assert_allclose(shifted - plain, [[0, 0.2, 0]] * 9, atol=1e-9)


def test_another_duration_keeps_the_path_and_scales_the_derivatives(model):
    plain = model.decode(ALPHA)
    seconds = 2 * plain.times[-1]
    stretched = model.movement(ALPHA).with_duration(seconds).at(2 * plain.times)
    for slow in (model.decode(ALPHA, duration=seconds), stretched):
        for name, factor in zip(SERIES, (2, 1, 1 / 2, 1 / 4), strict=True):
            expected = factor * getattr(plain, name)
            np.testing.assert_allclose(getattr(slow, name), expected, atol=1e-9)


def test_a_blend_lies_between_two_movements_or_fades_from_one_to_the_other(model):
    def poses(movement):
        return movement.at(np.linspace(0, movement.duration, 41)).positions

    a, b = model.movement(ALPHA), model.movement(-ALPHA)
    np.testing.assert_allclose(poses(a.blend(b, 0.25)), 0.75 * poses(a) + 0.25 * poses(b))
    assert a.blend(b).duration == pytest.approx((a.duration + b.duration) / 2)
    fade = poses(a.blend(b, lambda progress: np.clip(5 * progress - 2, 0, 1)))
    np.testing.assert_allclose(fade[:12], poses(a)[:12], atol=1e-12)
    np.testing.assert_allclose(fade[-12:], poses(b)[-12:], atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.decode([0, 0]), "takes 3 values, not 2"),
        (lambda m: m.movement(np.zeros((2, 3))), "wrong length"),
        (lambda m: m.decode([0, np.nan, 0]), "NaN"),
        (lambda m: m.decode([0, 1e300, 0]), "too large"),
        (lambda m: m.decode(["a", 0, 0]), "must be numbers"),
        (lambda m: m.decode(ALPHA, 1), "n_samples"),
        (lambda m: m.decode(np.zeros((10_000, 3)), 50_000), "n_samples"),
        (lambda m: m.decode(ALPHA, duration=0), "positive number of seconds"),
        (lambda m: m.weights(ALPHA, np.zeros(7)), "3 joints × 20 weights"),
        (lambda m: m.movement(ALPHA).blend(m.movement(ALPHA), 2), "from 0 to 1"),
    ],
)
def test_refusals_name_the_cause(model, call, message):
    with pytest.raises(InvalidInput, match=message):
        call(model)
