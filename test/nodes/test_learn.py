"""`primos learn` against running nodes."""

import json
import subprocess
import sys
from pathlib import Path

from support.lwr import lwr_swings
from support.pouring import pouring_model
from support.rig import EXECUTOR, Rig, store_model

from primos_ros.demos.store.data_dir import Store


def learning(system, model, grams, *more):
    path = Store(system.data_dir).model_path(model)
    words = ["learn", "--json", "--model", str(path), "--target", f"grams={grams}", *more]
    return subprocess.Popen(
        [sys.executable, "-m", "primos_ros.cli", *words, "--namespace", system.namespace],
        env={**system.environment, "ROS_HOME": str(system.data_dir)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_it_learns_on_the_simulator_node_with_the_scale(system):
    pouring_model().save(Store(system.data_dir).model_path("pour"))
    system.start("simulator", speed=0.0)
    system.start("executor", model="pour", **EXECUTOR)
    rig = Rig(system)
    rig.await_ready()
    process = learning(system, "pour", 100)
    printed, progress = process.communicate("")
    assert process.returncode == 0, progress
    result = json.loads(printed)
    assert abs(result["outcomes"]["grams"] - 100) < 10
    assert len({rollout["id"] for rollout in result["history"]}) == result["rollouts"] >= 2


def test_on_a_robot_it_asks_about_the_rollout_that_a_crash_cut_off(system):
    store_model(system.data_dir, "swing", lwr_swings())
    system.start("simulator", robot="lwr", speed=0.0)
    system.start("executor", robot="lwr", model="swing", max_state_age=2.0)
    Rig(system).await_ready()
    with learning(system, "swing", 100) as process:
        process.stdin.write("\n")
        process.stdin.flush()
        next(line for line in process.stderr if "Type this pour's grams" in line)
        process.kill()

    # The lost pour's weight; leave to park; leave to pour; the repeat's weight.
    process = learning(system, "swing", 100)
    printed, progress = process.communicate("101\n\n\n99\n")
    assert process.returncode == 0, progress
    assert "Rollout 1 was under way" in progress
    result = json.loads(printed)
    assert [rollout["outcomes"]["grams"] for rollout in result["history"]] == [101, 99]
    assert json.loads(Path(result["checkpoint"]).read_text())["settings"]["widen"] is False
