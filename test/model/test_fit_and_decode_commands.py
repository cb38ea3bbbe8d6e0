import io
import json

import numpy as np
import pytest

from primos_ros.cli.main import main
from primos_ros.demos import Demonstration
from primos_ros.demos.export import write_demonstrations
from primos_ros.model import PriMo
from primos_ros.motion import Robot


def primos(*words):
    return main([str(word) for word in words])


def test_recordings_become_a_model_and_a_movement(demos, tmp_path, capsys):
    write_demonstrations(demos, tmp_path / "pours")
    file, table = tmp_path / "m.npz", tmp_path / "path.csv"
    assert primos("fit", tmp_path / "pours", "-o", file, "--components", 2, "--json") == 0
    summary, model = json.loads(capsys.readouterr().out), PriMo.load(file)
    assert (summary["id"], summary["n_components"], summary["outcomes"]) == (model.id, 2, ["grams"])
    assert primos("decode", file, "--alpha", 1, -0.5, "-o", table) == 0
    path = model.decode([1, -0.5])
    expected = np.column_stack([path.times, path.positions, path.velocities, path.accelerations])
    np.testing.assert_allclose(np.loadtxt(table, delimiter=",", skiprows=1), expected)


def test_a_fit_replaces_a_model_but_never_a_recording(demos, tmp_path, capsys):
    recording = write_demonstrations(demos, tmp_path / "pours")[0]
    before, file = recording.read_bytes(), tmp_path / "m.npz"
    assert primos("fit", tmp_path / "pours", "-o", recording) == 1
    assert "is no model" in capsys.readouterr().err
    assert recording.read_bytes() == before
    for count in (2, 1):
        assert primos("fit", tmp_path / "pours", "-o", file, "--components", count) == 0
        assert PriMo.load(file).n_components == count


def test_an_ascii_terminal_gets_its_text(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    with pytest.raises(SystemExit):
        primos("decode", "--help")
    assert rb"the movement of an \u03b1" in terminal.buffer.getvalue()


def test_with_a_robot_decode_writes_waypoints_from_rest_to_rest(demos, tmp_path):
    file, table = tmp_path / "m.npz", tmp_path / "waypoints.csv"
    lwr, spread = Robot.load("lwr"), 0.3 * np.eye(3, 7)
    pours = [
        Demonstration(d.times, lwr.home + d.positions @ spread, lwr.joint_names) for d in demos
    ]
    PriMo.fit(pours, 1).save(file)
    assert primos("decode", file, "--alpha", 1, "--robot", "lwr", "-o", table) == 0
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    assert len(rows) < 100
    assert not rows[[0, -1], 8:].any()
    table.unlink()
    assert primos("decode", file, "--alpha", 500, "--robot", "lwr", "-o", table) == 1
    assert not table.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--alpha", 1, "-o", "x.csv"], "takes 3 values, not 1"),
        (["--alpha", 1, "nan", 0, "-o", "x.csv"], "NaN"),
        (["--alpha", 0, 0, 0, "-o", "m.npz"], "the model itself"),
        (["--alpha", 0, 0, 0, "-o", "x.csv", "--start", 0, 0, 0], "needs --robot"),
    ],
)
def test_a_refused_decode_writes_nothing(model, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    model.save("m.npz")
    assert primos("decode", "m.npz", *words) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["m.npz"]
    assert PriMo.load("m.npz").id == model.id
