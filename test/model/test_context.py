import numpy as np
import pytest
from support.sketches import JOINTS, detour, sketch

from primos_ros.demos import Demonstration
from primos_ros.errors import InvalidInput
from primos_ros.model import PriMo


def pour(tilt, place, fill):
    """The teacher reaches as far as the place. A fuller cup gives more at the same tilt."""
    demo = sketch(tilt=tilt, reach=place)
    outcomes = {"grams": demo.outcomes["grams"] + 0.4 * (fill - 200)}
    context = {"place": place, "fill": fill, "table": 0.8}
    return Demonstration(demo.times, demo.positions, JOINTS, outcomes, context=context)


@pytest.fixture(scope="module")
def model():
    uniform = np.random.default_rng(0).uniform
    places = [0.6, 0.9, 1.2, 1.5] * 4
    return PriMo.fit(pour(uniform(1.3, 1.7), place, uniform(150, 250)) for place in places)


def test_a_prediction_depends_on_the_context(model):
    for fill in (160, 240):
        demo = pour(1.5, 1.0, fill)
        predicted = model.predict_outcomes(model.encode(demo), demo.context)["grams"]
        assert predicted.mean == pytest.approx(demo.outcomes["grams"], abs=2)


@pytest.mark.parametrize(("place", "fill"), [(0.75, 170), (1.35, 230)])
def test_a_target_is_met_in_a_context_that_was_not_taught(model, place, fill):
    solution = model.alpha_for({"grams": 80}, {"place": place, "fill": fill, "unknown": 3})
    reach, tilt, _ = model.decode(solution.alpha).positions.max(axis=0)
    assert reach == pytest.approx(place, abs=0.02)
    assert pour(tilt, place, fill).outcomes["grams"] == pytest.approx(80, abs=3)
    assert not solution.beyond_demonstrations


def test_the_typical_movement_and_its_samples_follow_the_context(model):
    alpha = model.typical_alpha({"place": 1.4})
    alphas = np.vstack([alpha, model.distribution_for({"place": 1.4}).sample(20, seed=0)])
    assert model.decode(alphas).positions[..., 0].max(axis=1) == pytest.approx(1.4, abs=0.04)
    assert model.context_of(alpha)["place"] == pytest.approx(1.4, abs=0.01)
    assert model.context_of(alpha)["table"] == pytest.approx(0.8)


def test_a_context_beyond_the_demonstrations_says_so(model):
    solution = model.alpha_for({"grams": 80}, {"place": 40})
    assert solution.beyond_demonstrations
    assert "place = 40 is beyond the demonstrations (0.6 to 1.5)" in solution.message
    assert np.abs(solution.alpha).max() <= 3


def test_a_context_that_is_no_number_is_refused(model):
    with pytest.raises(InvalidInput, match="'fill' must be a finite number"):
        model.alpha_for({"grams": 80}, {"fill": np.nan})


def swerves(places, way):
    uniform = np.random.default_rng(0).uniform
    return PriMo.fit(
        detour(way(place) + uniform(-0.02, 0.02), uniform(0.95, 1.05), context={"post": place})
        for place in places
    )


def test_places_that_the_context_accounts_for_are_one_style():
    assert len(swerves([-0.4, 0, 0.4] * 5, lambda place: place).styles) == 1


@pytest.mark.parametrize("places", [np.linspace(-1, 1, 14), [-1, 1] * 6])
def test_the_context_chooses_between_styles(places):
    model = swerves(places, lambda place: 0.3 * np.sign(place))
    assert len(model.styles) == 2
    for place in (-0.7, 0.7):
        swerve = model.decode(model.typical_alpha({"post": place}), 3).positions[1, 1]
        assert swerve == pytest.approx(0.3 * np.sign(place), abs=0.03)


def test_contexts_that_some_demonstrations_lack_are_stored(tmp_path):
    model = PriMo.fit([pour(1.3, 1, 150), pour(1.5, 0.8, 200), sketch(), pour(1.6, 1.2, 250)])
    model.save(tmp_path / "m.npz")
    np.testing.assert_equal(
        PriMo.load(tmp_path / "m.npz").contexts["fill"], [150, 200, np.nan, 250]
    )
