"""`primos learn --sim`, with real pearls."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.pouring import pouring_model

from primos_ros.cli.main import main
from primos_ros.learning.backend_sim import SimBackend

CHANGED = ["--bowl-offset", "0", "-0.03", "--pearl-friction", "0.35"]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    pouring_model().save(tmp_path / "pour.npz")
    return ["learn", "--sim", "--json", "--model", str(tmp_path / "pour.npz")]


def test_its_alpha_pours_the_target_from_packings_that_it_never_saw(command, capsys):
    assert main([*command, "--target", "grams=120", *CHANGED]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert result["rollouts"] == printed.err.count("Rollout ") <= 10
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")

    backend, pours = SimBackend(pouring_model(), bowl_offset=(0, -0.03), pearl_friction=0.35), []
    for packing in range(5):
        backend.reset(packing)
        pours.append(backend.run(result["alpha"], result.get("offset")).outcomes)
    assert np.mean([pour["grams"] for pour in pours]) == pytest.approx(120, abs=10)
    assert np.mean([pour["spilt"] for pour in pours]) < 4


def test_the_same_command_resumes_after_a_kill_and_starts_anew_after_success(command, capsys):
    command = [*command, "--target", "grams=60", *CHANGED]
    program = [sys.executable, "-m", "primos_ros.cli", *command]
    with subprocess.Popen(program, stderr=subprocess.PIPE, text=True) as process:
        first = next(line for line in process.stderr if line.startswith("Rollout 1"))
        process.kill()

    assert main(command) == 0
    resumed = capsys.readouterr()
    assert resumed.err.startswith("Resuming")
    assert first in resumed.err
    assert main([*command, "--fresh"]) == 0
    before, anew = json.loads(resumed.out), json.loads(capsys.readouterr().out)
    for key in ("alpha", "outcomes"):
        assert [each[key] for each in anew["history"]] == [each[key] for each in before["history"]]
    assert anew["checkpoint"] != before["checkpoint"]


def test_a_missed_target_gives_the_best_try_and_a_failing_status(command, capsys):
    assert main([*command, "--target", "grams=120", "--max-rollouts", "1"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["reached"], result["rollouts"]) == (False, 1)
    assert result["alpha"] == result["history"][0]["alpha"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["grams=250"], "holds 200 g"),
        (["120"], "as in grams=54.5"),
        (["litres=1", "--tolerance", "0.1"], "measures grams"),
        (["grams=50", "--tolerance", "0"], "tolerance must be positive"),
        (["grams=50", "--plot", "curve.txt"], ".png"),
        (["grams=50", "--seed", "-1"], "seed of 0 or more"),
        (["grams=50", "--robot", "lwr"], "no cup"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_file(command, capsys, tmp_path, words, message):
    assert main([*command, "--target", *words]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["pour.npz"]


def test_another_file_named_as_the_checkpoint_is_left_alone(command, capsys):
    model = Path(command[-1])
    before = model.read_bytes()
    assert main([*command, "--target", "grams=50", "--checkpoint", str(model)]) == 1
    assert "no learning checkpoint" in capsys.readouterr().err
    assert model.read_bytes() == before


def test_what_was_learnt_at_a_moved_bowl_serves_execute(command, capsys):
    scene = ["--bowl-offset", "0.05", "-0.1", "--fill", "150"]
    assert main([*command, "--target", "grams=50", *scene]) == 0
    learnt, execute = json.loads(capsys.readouterr().out), ["execute", *command[1:], *scene]

    def poured(*options):
        assert main([*execute, "--outcome", "grams=50", *options]) == 0
        return json.loads(capsys.readouterr().out)

    rollout = poured()
    assert rollout["rollouts_used"] == learnt["rollouts"]
    assert rollout["outcomes"]["grams"] == pytest.approx(50, abs=12)
    assert poured("--fresh")["outcomes"]["grams"] < 30
