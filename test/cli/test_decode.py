"""`primos decode --robot` has the guards of the real robot."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.lwr import lwr_swings
from support.pouring import pouring_model

from primos_ros.cli.main import main
from primos_ros.experience import SavedMovements
from primos_ros.model import PriMo

UNFILLED = Path(__file__).parents[2] / "config" / "darias.yaml"
MEASURED = "version: 1\nextends: lwr\ncup: null\nscene: {table: null, bowl: null}\n"


@pytest.fixture
def decode(tmp_path, capsys):
    def run(model, *words):
        model.save(tmp_path / "m.npz")
        alpha = [] if "--movement" in words else ["--alpha", *["0"] * model.n_components]
        words = [tmp_path / "m.npz", *alpha, *words, "-o", tmp_path / "out.csv", "--json"]
        status, printed = main(["decode", *map(str, words)]), capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def test_the_drawn_scene_of_an_unfilled_yaml_is_refused(decode, tmp_path):
    assert "scene is not known" in decode(pouring_model(), "--robot", UNFILLED)
    assert not (tmp_path / "out.csv").exists()


def test_a_labs_yaml_is_planned_at_half_speed_unless_told(decode, tmp_path):
    model, lab = PriMo.fit(lwr_swings(duration=0.6), n_components=2), tmp_path / "lab.yaml"
    lab.write_text(MEASURED)
    full = decode(model, "--robot", lab, "--speed-scale", 1)["movement_slowing"]
    assert full == decode(model, "--robot", "lwr")["movement_slowing"]
    assert decode(model, "--robot", lab)["movement_slowing"] > 1.4 * full


def test_a_saved_movement_is_decoded_with_its_offset(decode, tmp_path):
    model = PriMo.fit(lwr_swings(), n_components=2)
    offset = np.full(model.mean_weights.shape, 0.1)
    SavedMovements(tmp_path / "data").save("raised", model, [1, 0], offset)
    decode(model, "--movement", "raised", "--data-dir", tmp_path / "data")
    written = np.genfromtxt(tmp_path / "out.csv", delimiter=",", comments="#")[-500:, 1]
    assert written == pytest.approx(model.decode([1, 0]).positions[:, 0] + 0.1, abs=1e-3)
