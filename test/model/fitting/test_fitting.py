import pickle

import numpy as np
import pytest
from support.sketches import JOINTS, rms, sketch, sketches

from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo
from primos_ros.model.fitting.preparation import moving_span

SETTINGS = [{}, {"align": False}, {"trim": False}, {"as_published": True}]


def altered(demo, times=None, positions=None):
    times = demo.times if times is None else times
    positions = demo.positions if positions is None else positions
    return Demonstration(times, positions, JOINTS, demo.outcomes, demo.name)


def seconds_at_tilt(path):
    tilt = path.positions[:, 1]
    return np.sum(tilt > 0.9 * tilt.max()) * (path.times[1] - path.times[0])


@pytest.mark.parametrize("settings", SETTINGS[:3])
def test_demonstrations_encode_to_zero_mean_and_unit_covariance(demos, settings):
    model = PriMo.fit(demos, 3, **settings)
    alphas = np.stack([model.encode(demo) for demo in demos])
    np.testing.assert_allclose(alphas, model.alphas, atol=0.01)
    np.testing.assert_allclose(alphas.mean(axis=0), 0, atol=0.01)
    np.testing.assert_allclose(np.cov(alphas.T), np.eye(3), atol=0.01)


def test_an_unseen_pour_keeps_its_tilt_and_its_time_at_tilt(model):
    for demo in sketches(5, seed=1):
        path = model.decode(model.encode(demo))
        assert path.positions[:, 1].max() == pytest.approx(demo.positions[:, 1].max(), abs=0.02)
        assert seconds_at_tilt(path) == pytest.approx(seconds_at_tilt(demo), abs=0.08)


def test_a_pause_that_alone_varies_becomes_the_component():
    model = PriMo.fit([sketch(hold=hold) for hold in np.linspace(0.3, 2.3, 8)], 1)
    for demo in (sketch(hold=0.5), sketch(hold=2.0)):
        path = model.decode(model.encode(demo))
        assert seconds_at_tilt(path) == pytest.approx(seconds_at_tilt(demo), abs=0.1)


def test_a_pause_longer_than_the_movement_is_kept():
    pours = [sketch(tilt=1.2 + 0.05 * (3 * k % 8), hold=5 + k / 2) for k in range(8)]
    model = PriMo.fit(pours, 2)
    for demo, alpha in zip(pours, model.alphas, strict=True):
        path = model.decode(alpha)
        assert seconds_at_tilt(path) == pytest.approx(seconds_at_tilt(demo), abs=0.15)
        assert path.positions[:, 1].max() == pytest.approx(demo.positions[:, 1].max(), abs=0.02)


def test_noise_does_not_buy_more_basis_functions(demos):
    noise = np.random.default_rng(0).normal
    noisy = [altered(d, positions=d.positions + noise(0, 0.02, d.positions.shape)) for d in demos]
    assert PriMo.fit(noisy).n_basis == 20


def test_a_pace_that_alone_varies_becomes_the_component():
    model = PriMo.fit([sketch(pace=pace) for pace in np.linspace(0.7, 1.4, 8)])
    slow, quick = (model.movement(model.encode(sketch(pace=p))).duration for p in (1.3, 0.8))
    assert model.n_components == 1
    assert slow / quick == pytest.approx(1.3 / 0.8, rel=0.02)


@pytest.mark.parametrize(("idle", "noise"), [((1, 2), 0), ((100, 200), 1e-4), ((5, 8), 3e-3)])
def test_idle_ends_are_trimmed(idle, noise):
    demo = sketch(idle=idle)
    shaken = demo.positions + np.random.default_rng(0).normal(0, noise, demo.positions.shape)
    span = moving_span(altered(demo, positions=shaken))
    assert span == pytest.approx((idle[0], idle[0] + 4.5), abs=0.15)


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_order_of_demonstrations_and_joints_changes_no_alpha(demos, settings):
    shuffled = [demos[0], *(demo.with_joints(JOINTS[::-1]) for demo in demos[:0:-1])]
    one, other = (PriMo.fit(some, 3, **settings) for some in (demos, shuffled))
    np.testing.assert_allclose(other.alphas[1:], one.alphas[:0:-1], atol=1e-5)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("flaw", ["epoch", "uneven", "repeated"])
def test_awkward_times_give_the_same_movements(demos, settings, flaw):
    def flawed(demo):
        rows = np.arange(len(demo.times))
        if flaw == "uneven":
            rows = np.union1d(rows[(rows % 7 < 4)], rows[-1:])
        elif flaw == "repeated":
            rows = np.repeat(rows, 1 + (rows % 3 == 0))
        return altered(demo, demo.times[rows] + 1.7e9 * (flaw == "epoch"), demo.positions[rows])

    clean, model = (PriMo.fit(some, 3, **settings) for some in (demos, map(flawed, demos)))
    a, b = clean.decode(clean.alphas), model.decode(model.alphas)
    assert rms(a.positions - b.positions) < 0.005
    np.testing.assert_allclose(a.times, b.times, atol=0.05)


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_joint_that_never_moves_stays_still(demos, settings):
    path = PriMo.fit(demos, 3, **settings).decode([3, -3, 3])
    np.testing.assert_allclose(path.positions[:, 2], 0.3, atol=1e-3)


@pytest.mark.parametrize("joints", [1, 14, 62])
def test_any_number_of_joints(demos, joints):
    mixing = np.random.default_rng(0).normal(size=(3, joints))
    wide = [Demonstration(d.times, d.positions @ mixing, map(str, range(joints))) for d in demos]
    assert PriMo.fit(wide, 3).errors.max() < 0.03 * wide[0].positions.std()


def test_inputs_stay_as_they_were_and_the_model_cannot_be_changed(demos, model):
    unnamed = [Demonstration(demo.times, demo.positions, JOINTS) for demo in demos]
    before, alpha = pickle.dumps(unnamed), np.ones(3)
    PriMo.fit(unnamed).encode(unnamed[0])
    model.decode(alpha)
    assert pickle.dumps(unnamed) == before
    assert alpha.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="read-only"):
        model.mean_weights[0, 0] = 1


@pytest.mark.parametrize(
    ("pours", "count", "why"),
    [
        ([sketch(tilt=tilt) for tilt in np.linspace(1.3, 1.5, 8)], 1, "fewest that explain 99%"),
        (sketches(4), 2, "one for every two demonstrations"),
    ],
)
def test_the_number_of_components_comes_with_its_reason(pours, count, why):
    summary = PriMo.fit(pours).summary()
    assert summary["n_components"] == count
    assert why in summary["why_components"]


@pytest.mark.parametrize(
    ("odd", "finding"),
    [(sketch(tilt=-1, name="odd"), "rad from the median"), (sketch(pace=3, name="odd"), "lasts")],
)
def test_a_demonstration_far_from_the_rest_is_named_and_kept(demos, model, odd, finding):
    summary = PriMo.fit([*demos, odd]).summary()
    assert (summary["outliers"], summary["demonstrations"]) == (["odd"], 13)
    assert finding in summary["warnings"][0]
    assert model.summary()["outliers"] == []


@pytest.mark.parametrize("settings", SETTINGS)
def test_identical_demonstrations_are_named(settings):
    with pytest.raises(InvalidInput, match=r"identical \('a', 'b'"):
        PriMo.fit([sketch(name=name) for name in "abc"], **settings)


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        (Demonstration([0, 1], np.zeros((2, 3)), JOINTS, name="x"), {}, "Nothing moves in 'x'"),
        (Demonstration([0, 1], np.eye(2), JOINTS[:2], name="x"), {}, "'x' .* has finger"),
        (Demonstration([0, 1], 1e200 * np.eye(2, 3), JOINTS, name="x"), {}, "'x' has positions"),
        (sketch(), {"n_components": 13}, "cannot give 13 components"),
        (sketch(), {"n_components": 0}, "n_components must be"),
        (sketch(), {"n_components": 2.5}, "n_components must be"),
        (sketch(), {"n_basis": 10**6}, "n_basis must be"),
    ],
)
def test_refusals_name_the_cause(demos, extra, options, message):
    with pytest.raises(InvalidInput, match=message):
        PriMo.fit([*demos, extra], **options)


@pytest.mark.parametrize("n", [0, 1])
def test_too_few_demonstrations_are_refused(demos, n):
    with pytest.raises(InvalidInput, match=f"at least 2 .* got {n}"):
        PriMo.fit(demos[:n])


def test_the_components_that_are_said_to_explain_99_percent_do():
    random, phases = np.random.default_rng(0), np.linspace(0, 1, 100)
    shapes = np.sin(np.pi * np.arange(1, 5)[:, None] * phases)
    weights = 0.1 * random.normal(size=(10, 4, 3))
    weights += random.normal(size=(10, 1, 1)) * random.normal(size=(4, 3))
    paths = 3 * phases[:, None] + 0.05 * shapes.T @ weights
    summary = PriMo.fit(Demonstration(phases, path, "abc") for path in paths).summary()
    assert "the fewest that explain 99%" in summary["why_components"]
    assert sum(summary["explained_variance"]) >= 0.99
