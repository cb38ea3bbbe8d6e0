import csv
import json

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
