"""The report without a robot, as a browser shows it."""

import re
import shlex

import numpy as np
import pytest
from support.sketches import detour, detours, sketch, sketches

from primos_ros.cli.main import main
from primos_ros.demos import Demonstration
from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.model import PriMo
from primos_ros.studies.report import report_data, report_html

MARKUP = '</script><img src=x><b>$data & "x"'
ALPHA = [1.5, -2.0, 0.5]


@pytest.fixture(scope="module")
def model():
    names = [MARKUP, "wrist", "finger"]
    return PriMo.fit(
        (
            Demonstration(d.times, d.positions, names, {MARKUP: d.outcomes["grams"]}, d.name)
            for d in [*sketches(8), sketch(tilt=-1, name=MARKUP)]
        ),
        n_components=3,
    )


def written(model, folder):
    model.save(folder / "Ann's m.npz")
    words = [folder / "Ann's m.npz", "-o", folder / "report.html", "--data-dir", folder]
    assert main(["report", *map(str, words)]) == 0
    return folder / "report.html"


@pytest.fixture(scope="module")
def file(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    log = RolloutLog(folder / "logs" / "rollouts.jsonl")
    rollout = {"model_id": model.id, "result": "OK", "alpha": ALPHA, "outcomes": {MARKUP: 7}}
    for number, change in enumerate([{}, {"model_id": "other"}, {"result": "UNSAFE"}]):
        log.add(rollout | change | {"id": str(number)})
    return written(model, folder)


@pytest.fixture(scope="module")
def styled(tmp_path_factory):
    """A model with two styles and a context, and its report."""
    model = PriMo.fit(
        (
            Demonstration(
                d.times, d.positions, "xyz", d.outcomes, d.name, {"shelf": d.positions[-1, 2]}
            )
            for d in detours()
        ),
        n_components=3,
    )
    return model, written(model, tmp_path_factory.mktemp("styled"))


def slide(page, alpha):
    for slider, value in zip(page.locator("#sliders input").all(), alpha, strict=True):
        slider.fill(f"{value:g}")


def sliders(page):
    return page.eval_on_selector_all("#sliders input", "all => all.map(s => s.valueAsNumber)")


def offered_alpha(page):
    words = shlex.split(page.inner_text("#command"))
    return np.array(words[words.index("--alpha") + 1 :][:3], dtype=float)


def predicted(page):
    """(outcomes, 2): mean and error."""
    texts = page.locator("#outcomes output").all_inner_texts()
    return np.array([text.split(" ± ") for text in texts], dtype=float)


def test_the_sliders_draw_the_movement_that_the_model_decodes_on_fixed_axes(model, file, visit):
    page = visit(file)
    page.check("[value=time]")
    chosen, axes = page.locator("#joints .chosen").nth(1), page.locator("#joints text")
    before, ticks = chosen.get_attribute("d"), axes.all_text_contents()
    slide(page, ALPHA)
    after = chosen.get_attribute("d")
    pixels = np.array([point.split(",") for point in after[1:].split("L")], dtype=float)
    path = model.decode(ALPHA, len(pixels))
    line, misfit, *_ = np.polyfit(path.positions[:, 1], pixels[:, 1], 1, full=True)
    assert line[0] < -10  # pixels a radian, upwards
    assert np.sqrt(misfit[0] / len(pixels)) < 0.1
    assert before != after
    assert page.inner_text("#duration") == f"{path.times[-1]:.2f} s"
    assert axes.all_text_contents() == ticks
    mean, std = model.predict_outcomes(ALPHA)[MARKUP]
    assert predicted(page)[0] == pytest.approx([mean, std], abs=0.06 * std)


def test_the_page_shows_the_fit_and_its_rollouts_and_names_stay_text(model, file, visit):
    page = visit(file)
    text = page.inner_text("body")
    assert page.locator("img, b").count() == 0
    for words in (f"{MARKUP}, rad", f"{MARKUP} (outlier)", f"Held-out error of {MARKUP}"):
        assert words in text
    assert f"{model.explained_variance.sum():.1%}" in text
    assert page.locator(".component").count() == page.locator("#joints path.outlier").count() == 3
    assert page.locator("#map circle.demo").count() == 9
    (rollout,) = page.locator("#map .rollout").all_text_contents()
    assert f"{MARKUP} = 7" in rollout
    assert "--robot" in page.inner_text("#no-stage")
    assert re.search(r"Good: \d+% of the error of guessing", page.inner_text("#errors"))


def test_the_offered_command_runs_as_pasted(file, visit, tmp_path, monkeypatch):
    page = visit(file)
    slide(page, ALPHA)
    monkeypatch.chdir(tmp_path)
    assert offered_alpha(page).tolist() == ALPHA
    assert main(shlex.split(page.inner_text("#command"))[1:]) == 0


def test_show_marks_and_names_a_demonstration_and_back_undoes_it(model, file, visit):
    page = visit(file)
    slide(page, ALPHA)
    page.get_by_label("Show pour_3").click()
    seconds, outcome = model.taught.durations[3], model.outcomes[MARKUP][3]
    assert page.evaluate("document.activeElement.innerText") == (
        f"pour_3, as it was taught: {seconds:.2f}\xa0s, {MARKUP} = {outcome:.6g}"
    )
    own = page.locator("#joints path.demo").nth(3).get_attribute("d")
    assert page.locator("#joints path.shown").first.get_attribute("d") == own
    assert offered_alpha(page) == pytest.approx(model.alphas[3], abs=1e-3)
    page.go_back()
    page.wait_for_selector("#shown", state="hidden")
    assert sliders(page) == offered_alpha(page).tolist() == ALPHA


def test_the_address_keeps_the_state_and_nonsense_in_it_is_ignored(file, visit):
    page = visit(file, address="#alpha=x,1e99&demo=77&plane=9,length&axis=%3C")
    assert sliders(page) == [0, 3, 0]
    slide(page, ALPHA)
    page.goto("about:blank")
    page.go_back()
    assert sliders(page) == offered_alpha(page).tolist() == ALPHA
    assert sliders(visit(file, address="#" + page.url.partition("#")[2])) == ALPHA


def test_styles_have_colours_and_the_gap_between_them_is_named(styled, visit):
    model, page = styled[0], visit(styled[1])
    assert offered_alpha(page) == pytest.approx(model.typical_alpha(), abs=1e-3)
    colours = page.eval_on_selector_all(
        "#map circle.demo", "dots => dots.map(dot => getComputedStyle(dot).fill)"
    )
    assert [colour == colours[0] for colour in colours] == [True] * 7 + [False] * 5
    for first in np.arange(-1.5, 1.6, 0.5):
        slide(page, [first, 0, 0])
        said = "between styles 1 and 2" in page.inner_text("#verdict")
        assert said == bool(model.gap_at([first, 0, 0]))


def test_a_typed_target_and_context_set_the_sliders(styled, visit):
    model, page = styled[0], visit(styled[1])
    page.get_by_label("Target for reach").fill("1.07")
    page.get_by_label("Context shelf").fill("0.35")
    alpha = offered_alpha(page)
    assert sliders(page) == pytest.approx(alpha, abs=0.006)
    assert model.gap_at(alpha) == ""
    assert model.decode(alpha).positions[-1, [0, 2]] == pytest.approx([1.07, 0.35], abs=0.01)
    expected = np.array(list(model.predict_outcomes(alpha, {"shelf": 0.35}).values()))
    assert predicted(page) == pytest.approx(expected, abs=1e-4)
    page.get_by_label("Target for reach").fill("50")
    assert "No α like the demonstrations'" in page.inner_text("#reach")
    assert model.gap_at(offered_alpha(page)) == ""


def test_on_a_phone_the_sliders_stay_in_view_and_nothing_sticks_out(file, visit):
    page = visit(file, width=360)
    page.locator("#joints figure").last.scroll_into_view_if_needed()
    for slider in page.locator("#sliders input").all():
        assert 0 < slider.bounding_box()["y"] < 740 - 24
    rightmost = "all => Math.max(...all.map(each => each.getBoundingClientRect().right))"
    assert page.eval_on_selector_all("td, input, button, .command", rightmost) <= 360


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_red_text_has_enough_contrast(file, visit, theme):
    def luminance(selector, name):
        colour = page.locator(selector).evaluate(f"each => getComputedStyle(each).{name}")
        channels = np.array(re.findall(r"\d+", colour), dtype=float) / 255
        return 0.05 + ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]

    page = visit(file, color_scheme=theme)
    ratio = luminance("#warnings", "color") / luminance("body", "backgroundColor")
    assert max(ratio, 1 / ratio) > 5


def test_the_smallest_model_gets_a_page_without_held_out_errors(tmp_path, visit):
    model = PriMo.fit([detour(0.2), detour(0.3)])
    held_out = report_data(model)["held_out"]
    assert held_out["path"] is None
    assert "Not measured" in held_out["remark"]
    (tmp_path / "r.html").write_text(report_html(model), "utf-8")
    page = visit(tmp_path / "r.html")
    page.locator("#map svg").first.click(position={"x": 300, "y": 40})
    assert sliders(page) != [0]
    assert "Not measured" in page.inner_text("#errors")


def test_the_yardstick_is_the_error_of_guessing_the_mean_of_the_others(model):
    values = model.outcomes[MARKUP]
    misses = [np.delete(values, i).mean() - value for i, value in enumerate(values)]
    ((_, _, yardstick),) = report_data(model)["held_out"]["outcomes"]
    assert yardstick == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_the_page_needs_nothing_else(file):
    text = file.read_text("utf-8")
    assert re.findall(r"https?://[^\"]*", text) == ["http://www.w3.org/2000/svg"]
    assert "default-src 'none'" in text


def test_the_report_replaces_only_a_report(file, capsys):
    model, notes = file.with_name("Ann's m.npz"), file.with_name("outcomes.csv")
    notes.write_text("name,grams")
    for output, message in ((model, "the model itself"), (notes, "exists"), (".", "is a folder")):
        assert main(["report", str(model), "-o", str(output)]) == 1
        assert message in capsys.readouterr().err
    assert notes.read_text() == "name,grams"
    assert main(["report", str(model), "-o", str(notes), "--overwrite"]) == 0
    assert main(["report", str(model), "-o", str(notes)]) == 0
