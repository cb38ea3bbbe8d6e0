import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from support.sketches import sketch, sketches

from primos_ros.cli.main import main
from primos_ros.demos import Demonstration
from primos_ros.model import PriMo
from primos_ros.studies.report import report_data

MARKUP = '</script><img src=x><b>$data & "x"'
ALPHA = [1.5, -2.0, 0.5]

# Moves the sliders as a user would, and leaves what the page then shows in its title.
USER = """<script>
const chosen = () => document.querySelectorAll("#joints .chosen")[1].getAttribute("d");
const before = chosen();
document.querySelector("[value=time]").click();
document.querySelectorAll("[type=range]").forEach((slider, k) => {
  slider.value = ALPHA[k];
  slider.dispatchEvent(new Event("input", { bubbles: true }));
});
document.title = JSON.stringify({
  before,
  after: chosen(),
  duration: document.getElementById("duration").value,
  text: document.body.innerText,
  injected: document.querySelectorAll("img, b").length,
  outliers: document.querySelectorAll("#joints path.outlier").length,
  components: document.querySelectorAll(".component").length,
});
</script>""".replace("ALPHA", json.dumps(ALPHA))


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


@pytest.fixture(scope="module")
def page(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    model.save(folder / "m.npz")
    assert main(["report", str(folder / "m.npz"), "-o", str(folder / "report.html")]) == 0
    return folder / "report.html"


@pytest.fixture(scope="module")
def shown(page):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("neither chromium nor google-chrome is installed")
    used = page.with_name("used.html")
    used.write_text(page.read_text("utf-8").replace("</body>", USER + "</body>"), "utf-8")
    options = [
        "--headless",
        "--no-sandbox",  # containers run the tests as root
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={page.with_name('profile')}",
    ]
    command = [browser, *options, "--dump-dom", used.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_the_sliders_draw_the_movement_that_the_model_decodes(model, shown):
    pixels = np.array([point.split(",") for point in shown["after"][1:].split("L")], dtype=float)
    path = model.decode(ALPHA, len(pixels))
    line, misfit, *_ = np.polyfit(path.positions[:, 1], pixels[:, 1], 1, full=True)
    assert line[0] < -10  # pixels a radian, upwards
    assert np.sqrt(misfit[0] / len(pixels)) < 0.1
    assert shown["before"] != shown["after"]
    assert shown["duration"] == f"{path.times[-1]:.2f} s"


def test_names_stay_text(shown):
    assert shown["injected"] == 0
    for words in (f"{MARKUP}, rad", f"{MARKUP} (outlier)", f"Held-out error of {MARKUP}"):
        assert words in shown["text"]


def test_the_page_shows_variance_components_and_outliers(model, shown):
    assert f"{model.explained_variance.sum():.1%}" in shown["text"]
    assert (shown["components"], shown["outliers"]) == (3, 3)


def test_the_page_needs_nothing_else(page):
    text = page.read_text("utf-8")
    assert re.findall(r"https?://[^\"]*", text) == ["http://www.w3.org/2000/svg"]
    assert "default-src 'none'" in text


def test_two_demonstrations_get_a_report_without_held_out_errors():
    held_out = report_data(PriMo.fit(sketches(2)))["held_out"]
    assert held_out["path"] is None
    assert "Not measured" in held_out["remark"]


def test_the_report_does_not_replace_its_model(page, capsys):
    file = str(page.with_name("m.npz"))
    assert main(["report", file, "-o", file]) == 1
    assert "the model itself" in capsys.readouterr().err
