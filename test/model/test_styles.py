import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sketches import detour, detours, hits_the_post, sketch, sketches

from primos_ros.model import PriMo, Region, ViaPoint
from primos_ros.model.summary import summary_text


@pytest.fixture(scope="module")
def model():
    return PriMo.fit(detours(), 3)


def sides(model):
    return [{name.split("_")[0] for name in names} for names in model.summary()["styles"]]


@pytest.mark.parametrize(("left", "right"), [(7, 5), (16, 3), (4, 4), (60, 40)])
@pytest.mark.parametrize("settings", [{}, {"align": False}, {"as_published": True}])
def test_both_sides_of_a_post_are_styles_and_neither_is_an_outlier(left, right, settings):
    model = PriMo.fit(detours(left, right, seed=left), **settings)
    assert sides(model) == [{"left"}, {"right"}]
    assert model.summary()["outliers"] == []
    assert not any(map(model.gap_at, model.alphas))


@pytest.mark.parametrize("n", [8, 12])
def test_a_post_is_found_although_the_teacher_keeps_no_steady_distance(n):
    for seed in range(8):
        uniform = np.random.default_rng(seed).uniform
        demos = [
            detour(sign * uniform(0.22, 0.5), uniform(0.9, 1.1), name=f"{side}_{number}")
            for side, sign in (("left", 1), ("right", -1))
            for number in range(n // 2)
        ]
        model = PriMo.fit(demos, align=False)
        assert sides(model) == [{"left"}, {"right"}]
        assert not hits_the_post(model, model.distribution.sample(50, seed=0)).any()


def test_a_swerve_of_any_size_is_one_style():
    for seed in range(8):
        uniform = np.random.default_rng(seed).uniform
        demos = [detour(uniform(-0.5, 0.5), uniform(0.9, 1.1)) for _ in range(10)]
        assert len(PriMo.fit(demos, align=False).styles) == 1


def test_three_ways_side_by_side_are_three_styles():
    uniform = np.random.default_rng(0).uniform
    demos = [
        detour(swerve + uniform(-0.04, 0.04), uniform(0.9, 1.1), name=f"{side}_{number}")
        for side, swerve in (("left", 0.5), ("middle", 0), ("right", -0.5))
        for number in range(5)
    ]
    assert sides(PriMo.fit(demos)) == [{"left"}, {"middle"}, {"right"}]


def test_a_slip_is_an_outlier_and_hides_no_style():
    model = PriMo.fit([*detours(), detour(0.3, lift=3, name="left_slip")])
    assert sides(model) == [{"left"}, {"right"}]
    assert model.summary()["outliers"] == ["left_slip"]


@pytest.mark.parametrize("n", [2, 3, 5, 8, 12, 30])
def test_one_style_is_left_whole(n):
    for seed in range(3):
        model = PriMo.fit(sketches(n, seed), align=False)
        assert model.summary()["styles"] == [list(model.demo_names)]
        assert model.gap_at(np.full(model.n_components, 9)) == ""
        assert not model.typical_alpha().any()


@pytest.mark.parametrize("kind", [{"tilt": (1.0, 1.8)}, {"hold": (0.2, 3)}, {"pace": (0.7, 1.5)}])
def test_two_amounts_along_one_way_are_one_style(kind):
    ((name, levels),) = kind.items()
    uniform = np.random.default_rng(0).uniform
    demos = [
        sketch(reach=uniform(0.95, 1.05), **{name: level + uniform(-0.02, 0.02)})
        for level in levels * 6
    ]
    assert len(PriMo.fit(demos).styles) == 1


def test_every_alpha_that_hits_the_post_lies_in_the_gap(model):
    alphas = np.random.default_rng(0).uniform(-3, 3, (600, 3))
    in_gap = np.array([bool(model.gap_at(alpha)) for alpha in alphas])
    assert hits_the_post(model, alphas).sum() > 50
    assert not hits_the_post(model, alphas[~in_gap]).any()
    assert "between style 1 (as in 'left_0') and style 2" in model.gap_at(np.zeros(3))


def test_unseen_demonstrations_lie_within_their_style(model):
    for demo in detours(seed=5):
        alpha = model.encode(demo)
        assert model.gap_at(alpha) == ""
        assert model.style_of(alpha).names[0][0] == demo.name[0]


def test_samples_come_from_both_styles_and_miss_the_post(model):
    alphas = model.distribution.sample(600, seed=0)
    assert not hits_the_post(model, alphas).any()
    assert model.styles[0].region.contains(alphas).mean() == pytest.approx(7 / 12, abs=0.06)


def test_the_typical_movement_is_the_mean_of_the_largest_style(model):
    assert hits_the_post(model, np.zeros(3))
    assert not hits_the_post(model, model.typical_alpha())
    np.testing.assert_allclose(model.typical_alpha(), model.alphas[:7].mean(axis=0))


@pytest.mark.parametrize("reach", [0.92, 1.0, 1.08])
def test_a_target_is_met_within_a_style(model, reach):
    alpha = model.alpha_for({"reach": reach}).alpha
    assert model.gap_at(alpha) == ""
    assert model.decode(alpha).positions[-1, 0] == pytest.approx(reach, abs=0.01)


def test_a_target_that_only_the_smaller_style_meets_chooses_that():
    uniform = np.random.default_rng(0).uniform
    model = PriMo.fit(
        detour(sign * uniform(0.22, 0.32), uniform(0.9, 1.1), lift + uniform(-0.03, 0.03))
        for sign, lift in [(1, 0.2)] * 8 + [(-1, 0.6)] * 5
    )
    for lift, style in zip((0.21, 0.59), model.styles, strict=True):
        assert style.region.contains(model.alpha_for({"lift": lift}).alpha)
    between = model.alpha_for({"lift": 0.4})
    assert model.gap_at(between.alpha) == ""
    assert between.beyond_demonstrations


@pytest.mark.parametrize(("y", "reached"), [(0.25, True), (-0.3, True), (-0.05, False)])
def test_a_via_point_chooses_its_style_and_cannot_lead_into_the_gap(model, y, reached):
    result = model.condition(ViaPoint(0.5, {"y": y}))
    assert result.reached == reached
    assert ("gap between two styles" in result.message) != reached
    assert model.style_of(result.mean) is model.styles[y < 0]
    assert not hits_the_post(model, np.vstack([result.mean, result.sample(50, seed=0)])).any()


def test_the_summary_names_the_styles_and_where_they_part(model):
    text = summary_text(model.summary())
    assert "Style 2: right_0, right_1, right_2, right_3, right_4" in text
    assert "above all in y" in text


def test_styles_can_be_turned_off_for_good(tmp_path):
    PriMo.fit(detours(), one_style=True).save(tmp_path / "m.npz")
    assert len(PriMo.load(tmp_path / "m.npz").styles) == 1


def test_too_few_components_to_keep_styles_apart_are_named():
    uniform = np.random.default_rng(0).uniform
    demos = [detour(sign * uniform(0.2, 0.22), lift=uniform(0, 1.4)) for sign in (1, -1) * 10]
    assert "cannot keep styles 1 and 2 apart" in PriMo.fit(demos, 1).summary()["warnings"][0]


@given(st.integers(0, 1000))
def test_no_point_of_a_region_is_nearer_than_its_nearest(seed):
    random = np.random.default_rng(seed)
    normals = random.normal(size=(6, 3))
    region = Region(normals / np.linalg.norm(normals, axis=1)[:, None], random.uniform(0.1, 1, 6))
    alpha = random.normal(size=3) * 10 ** random.uniform(0, 4)
    nearest = region.nearest(alpha)
    others = nearest + 0.1 * random.normal(size=(500, 3))
    distances = np.linalg.norm(others[region.contains(others)] - alpha, axis=1)
    assert region.contains(nearest)
    assert np.all(distances > np.linalg.norm(nearest - alpha) - 1e-4)
