"""`primos demo` and `primos execute`, as a user runs them."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support.lwr import JOINTS, START, lwr_swings
from support.rig import EXECUTOR, Rig, store_model

from primos_ros.demos import load_demonstrations


def primos(*words, environment=None):
    command = [sys.executable, "-m", "primos_ros.cli", *map(str, words)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def json_of(*words, environment=None):
    done = primos(*words, "--json", environment=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("without_ros", ["", "1"])
def test_the_demo_records_fits_executes_and_learns(tmp_path, without_ros):
    result = json_of(
        "demo", "-o", tmp_path, environment={**os.environ, "PRIMOS_WITHOUT_ROS": without_ros}
    )
    assert (result["synthetic"], result["demonstrations"], result["executed"]) == (True, 20, 3)
    for execution in result["executions"]:
        assert execution["outcomes"]["grams"] == pytest.approx(execution["target"]["grams"], abs=25)
    _, moved, dosed = result["executions"]
    assert moved["bowl_position"][:2] == pytest.approx([0.55, 0.15])
    assert dosed["outcomes"]["grams"] == pytest.approx(140, abs=10)
    assert result["learning"]["grams"][-1] == pytest.approx(result["learning"]["target"], abs=20)
    (folder,) = tmp_path.iterdir()
    assert (folder / "demo.png").read_bytes().startswith(b"\x89PNG")
    grams = [demo.outcomes["grams"] for demo in load_demonstrations(folder / "datasets" / "pours")]
    assert min(grams) < 60 < 140 < max(grams)


def test_the_real_lwr_pours_are_recorded_without_loss_and_executed(tmp_path, shared_data):
    result = json_of("demo", "--replay", shared_data / "lwr-pour", "-o", tmp_path)
    assert (result["demonstrations"], result["samples_lost"], result["executed"]) == (10, 0, 10)
    assert 0 < result["max_tracking_error"] < 0.02


def test_execute_plans_or_moves_through_the_running_executor(system):
    model = store_model(system.data_dir, "swing", lwr_swings())
    store_model(system.data_dir, "other", lwr_swings()[:4])
    system.start("simulator", robot="lwr", speed=0.0)
    system.start("executor", robot="lwr", model="swing", **EXECUTOR)
    rig = Rig(system)
    rig.await_ready()
    execute, environment = ("execute", "--namespace", system.namespace), system.environment

    planned = json_of(*execute, "--outcome", "grams=110", "--dry-run", environment=environment)
    assert planned["predicted"]["grams"]["mean"] == pytest.approx(110, abs=2)
    other = system.data_dir / "models" / "other.npz"
    refused = primos(*execute, "--mean", "--model", other, environment=environment)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert model.id in refused.stderr
    rig.watch(0.1)
    assert np.ptp(rig.track(JOINTS)[1], axis=0).max() < 2e-3
    done = json_of(*execute, "--alpha", "-1", "0.5", environment=environment)
    assert (done["alpha"], done["id"]) == ([-1, 0.5], rig.log()[-1]["id"])
    assert np.ptp(rig.track(JOINTS)[1][:, 0]) > 0.5
    shift = np.outer(np.arange(7) == 2, np.full(model.n_basis, 0.3)).ravel()
    json_of(*execute, "--mean", "--offset", *shift, environment=environment)
    assert rig.track(JOINTS)[1][-1, 2] == pytest.approx(START[2] + 0.3, abs=0.02)
