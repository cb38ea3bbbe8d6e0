"""`primos learn` against running nodes."""

import json
import re
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest
from std_msgs.msg import Float64
from support.lwr import lwr_swings
from support.pouring import pouring_model
from support.rig import EXECUTOR, Rig, store_model

from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.demos.store.data_dir import Store
from primos_ros.nodes.backend import RosBackend
from primos_ros.nodes.common.messages import outcome_messages
from primos_ros.tasks import TaskFile


def learning(system, model, target, *more):
    path = Store(system.data_dir).model_path(model)
    words = ["learn", "--json", "--model", str(path), "--target", target, *more]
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
    process = learning(system, "pour", "grams=100")
    printed, progress = process.communicate("")
    assert process.returncode == 0, progress
    result = json.loads(printed)
    assert abs(result["outcomes"]["grams"] - 100) < 10
    assert len({rollout["id"] for rollout in result["history"]}) == result["rollouts"] >= 2


def test_on_a_robot_it_asks_about_the_rollout_that_a_crash_cut_off(system):
    store_model(system.data_dir, "swing", lwr_swings())
    system.start("simulator", robot="lwr", speed=1.0)
    system.start("executor", robot="lwr", model="swing", max_state_age=2.0)
    Rig(system).await_ready()
    with learning(system, "swing", "grams=100") as process:
        process.stdin.write("\n")
        process.stdin.flush()
        before = list(takewhile(lambda line: "Type this" not in line, process.stderr))
        process.kill()
    assert process.returncode < 0, before

    # The lost pour's weight; leave to park; leave to pour; the repeat's weight.
    process = learning(system, "swing", "grams=100")
    printed, progress = process.communicate("101\n\n\n99\n")
    assert process.returncode == 0, progress
    assert "Rollout 1 was under way" in progress
    result = json.loads(printed)
    assert [rollout["outcomes"]["grams"] for rollout in result["history"]] == [101, 99]
    assert json.loads(Path(result["checkpoint"]).read_text())["settings"]["widen"] is False


@pytest.fixture
def swinging(system):
    store_model(system.data_dir, "swing", lwr_swings())
    system.start("simulator", robot="lwr", speed=0.0)
    system.start("executor", robot="lwr", model="swing", **EXECUTOR)
    rig = Rig(system)
    rig.await_ready()
    return rig


def test_an_outcome_that_only_report_gives_is_learnt(system, swinging):
    with learning(system, "swing", "swing=1.5", "--tolerance", "0.1") as process:
        for line in process.stderr:
            if found := re.match(r"Rollout \d+ \((\w+)\): not measured at α = \[(.+?),", line):
                outcomes = outcome_messages({"swing": 1 + 0.5 * float(found[2])})
                swinging.client.call("executor/report", rollout_id=found[1], outcomes=outcomes)
        result = json.loads(process.stdout.read())
    assert result["reached"], result["message"]
    assert result["alpha"][0] == pytest.approx(1, abs=0.2)
    assert list(result["goal"]) == ["swing"]


def test_outcomes_that_topics_give_are_learnt(system):
    store_model(system.data_dir, "swing", lwr_swings())
    system.start("simulator", robot="lwr", speed=4.0)
    system.start("executor", robot="lwr", model="swing", outcome_topics=["x", "y"], **EXECUTOR)
    rig = Rig(system)
    rig.await_ready()
    node, log = rig.client.node, RolloutLog(Store(system.data_dir).rollout_log_path)
    x, y = (node.create_publisher(Float64, f"outcomes/{name}", 10) for name in "xy")

    def publish():
        """Only for the movement under way, so that no reading of the last one can arrive late."""
        if log.path.exists() and (last := log.read()[-1:]) and last[0]["result"] == "UNFINISHED":
            x.publish(Float64(data=1 + 0.5 * last[0]["alpha"][0]))
            y.publish(Float64(data=2 + 0.5 * last[0]["alpha"][1]))

    node.create_timer(0.05, publish)
    with learning(system, "swing", "x=1.4", "y=2.2", "--tolerance", "0.1") as process:
        assert rig.client.wait(lambda: process.poll() is not None, 120)
        printed, progress = process.communicate()
    assert process.returncode == 0, progress
    result = json.loads(printed)
    assert result["alpha"] == pytest.approx([0.8, 0.4], abs=0.2)
    assert rig.client.plan(target={"x": 1.2}).rollout.rollouts_used == result["rollouts"]


def test_a_task_file_is_learnt_and_saved_in_the_executor(system, swinging, tmp_path):
    (task := tmp_path / "task.py").write_text(
        "def measure(trajectory, context):\n    return {'turn': trajectory.positions[:, 0].max()}\n"
    )
    options = "--tolerance", "0.02", "--task", str(task), "--save", "wide"
    printed, progress = learning(system, "swing", "turn=1.0", *options).communicate("")
    result = json.loads(printed)
    assert (result["reached"], result["saved"]) == (True, "wide"), progress
    planned = swinging.client.plan(target={"turn": 1.0}, task_file=TaskFile(task).name).rollout
    assert planned.rollouts_used == result["rollouts"]
    assert planned.alpha[0] == pytest.approx(result["alpha"][0], abs=0.3)
    backend = RosBackend(Store(system.data_dir).model_path("swing"), swinging.client, task=task)
    assert "no outcome" not in backend.run(result["alpha"]).message
