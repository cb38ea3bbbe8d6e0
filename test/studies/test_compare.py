import csv
import json
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from support.sketches import rms, sketches

from primos_ros.cli.main import main
from primos_ros.demos import Demonstration
from primos_ros.demos.export import write_demonstrations
from primos_ros.model import PriMo
from primos_ros.studies.grid import BASIS_SIZES, PUBLISHED, WEIGHTED, error_grids

DEMOS = sketches(5)


@pytest.mark.parametrize(
    ("method", "settings"),
    [(PUBLISHED, {"as_published": True}), (WEIGHTED, {"trim": False, "align": False})],
)
def test_the_grid_holds_the_errors_of_real_fits(method, settings):
    def error(training, demo):
        model = PriMo.fit(training, 2, 12, **settings)
        return rms(model.decode(model.encode(demo), len(demo.times)).positions - demo.positions)

    inside = np.mean([error(DEMOS, demo) for demo in DEMOS])
    outside = np.mean([error([d for d in DEMOS if d is not demo], demo) for demo in DEMOS])
    cells = [grid.errors[method][BASIS_SIZES.index(12), 1] for grid in error_grids(DEMOS)]
    assert cells == pytest.approx([inside, outside], rel=0.005)


def test_compare_writes_tables_and_plots_beside_earlier_ones(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    names, label = ["$a_{", "b", "c"], "a|<b>"
    pours = [Demonstration(d.times, d.positions, names, {label: d.duration}) for d in DEMOS]
    write_demonstrations(pours, "pours")
    (tmp_path / "comparison").mkdir()
    assert main(["compare", "pours", "--components", "2", "--json"]) == 0
    result, folder = json.loads(capsys.readouterr().out), tmp_path / "comparison-2"
    errors = {name: splits["held_out"]["path"] for name, splits in result["models"].items()}
    assert errors["default"] < errors["as_published"]
    assert list(result["autoencoder"]) == (["1", "2"] if find_spec("sklearn") else [])
    assert r"a\|\<b\>" in (folder / "summary.md").read_text("utf-8")
    with (folder / "errors.csv").open() as file:
        first = next(csv.DictReader(file))
    assert float(first["held_out_rmse"]) > float(first["in_sample_rmse"]) > 0
    for name in ("heat_maps", "parameters", "bands"):
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("n", "words", "message"),
    [
        (2, [], "from 3 to 500"),
        (5, ["--components", "4"], "from 1 to 3"),
        (5, ["-o", "pours"], "holds the inputs"),
    ],
)
def test_refusals_name_the_cause(tmp_path, monkeypatch, capsys, n, words, message):
    monkeypatch.chdir(tmp_path)
    write_demonstrations(DEMOS[:n], "pours")
    assert main(["compare", "pours", *words]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["summary.md", "errors.csv", "bands.png"])
def test_someone_elses_file_is_not_replaced(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    write_demonstrations(DEMOS, "pours")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("my notes")
    assert main(["compare", "pours", "-o", "out"]) == 1
    assert f"{name} exists" in capsys.readouterr().err
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["my notes"]


def test_without_scikit_learn_the_rest_is_written_and_can_be_written_again(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "primos_ros.studies.autoencoder", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.exceptions", None)
    write_demonstrations(DEMOS[:3], "pours")
    assert [main(["compare", "pours", "-o", "out"]) for _ in range(2)] == [0, 0]
    assert "pip install scikit-learn" in capsys.readouterr().err
    assert "Autoencoder" not in (tmp_path / "out" / "summary.md").read_text("utf-8")


def test_the_autoencoder_follows_a_curved_family_that_one_component_cannot():
    pytest.importorskip("sklearn")
    from primos_ros.studies.autoencoder import autoencoder_errors

    times = np.linspace(0, 1, 60)
    demos = [
        Demonstration(times, np.outer(times, [np.cos(angle), np.sin(angle)]), "xy")
        for angle in np.linspace(0, 2.5, 12)
    ]
    errors = autoencoder_errors(demos, [1])[1]
    assert errors["pca"][0] == pytest.approx(
        error_grids(demos)[0].errors[WEIGHTED][BASIS_SIZES.index(20), 0], rel=0.01
    )
    assert errors["autoencoder"][1] < 0.5 * errors["pca"][1]
