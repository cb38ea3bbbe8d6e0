"""Task files through the commands, Gymnasium and several processes."""

import json
import os
import runpy
import subprocess
from functools import cache
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from primos_ros.cli.main import main
from primos_ros.demos import load_demonstrations
from primos_ros.errors import InvalidInput, NotReady
from primos_ros.learning import Goal, SimBackend, Strategy, learn, workers
from primos_ros.model import PriMo

EXAMPLES = Path(__file__).parents[2] / "examples"
PUCK, REACH = EXAMPLES / "puck.py", EXAMPLES / "reach.py"


@cache
def striking_model():
    return PriMo.fit(runpy.run_path(str(PUCK))["strikes"](12))


@pytest.fixture
def primos(tmp_path, capsys):
    """Runs a command in simulation with `primos.model` and `primos.task`, and gives its JSON."""

    def run(command, *words, status=0):
        run.model.save(tmp_path / "model.npz")
        common = ["--sim", "--json", "--model", tmp_path / "model.npz", "--task", run.task]
        ended = main([command, *map(str, [*common, *words])])
        printed = capsys.readouterr()
        run.said = printed.err
        assert ended == status, printed
        return json.loads(printed.out or "null")

    run.model, run.task = striking_model(), PUCK
    return run


def test_what_is_learnt_serves_execute_and_is_saved_by_name(primos, tmp_path, capsys):
    spot = ["x=-0.6", "y=-0.7"]
    learnt = primos("learn", "--target", *spot, "--tolerance", 0.02, "--save", "spot")
    assert learnt["rollouts"] <= 12
    for how in (["--outcome", *spot], ["--movement", "spot"]):
        executed = primos("execute", *how, "--seed", 7)
        assert executed["outcomes"] == pytest.approx({"x": -0.6, "y": -0.7}, abs=0.025)
        assert executed["rollouts_used"] >= learnt["rollouts"]
    primos("execute", "--outcome", *spot, "--fresh", status=1)
    primos("learn", "--maximise", "x", "--save", "spot", status=1)
    assert "'spot' exists" in primos.said

    assert main(["movements", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["movements"]["spot"]["alpha"] == learnt["alpha"]
    assert main(["rollouts", "--json", "--report", executed["id"], "x=0.5"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert (listed["count"], listed["rollouts"][0]["outcomes"]["x"]) == (
        learnt["rollouts"] + 2,
        0.5,
    )
    assert primos("learn", "--minimise", "y", "--max-rollouts", 3, "--fresh")["rollouts_used"] == 0


def test_a_misspelt_outcome_lists_the_measured_ones(primos):
    result = primos("learn", "--maximise", "z", status=1)
    assert "gave no z. The last one measured x, y" in result["message"]
    assert ", no z at α" in primos.said


@pytest.mark.parametrize("recordings", ["lwr-pour", "lwr-pour-obstacle"])
def test_a_reach_is_learnt_from_real_recordings_without_outcomes(primos, shared_data, recordings):
    demos = load_demonstrations(shared_data / recordings)
    primos.model, primos.task = PriMo.fit(demos), REACH
    measure = runpy.run_path(str(REACH))["measure"]
    taught = [measure(demo.with_joints(primos.model.joint_names), {}) for demo in demos]
    centre = np.mean([[each["x"], each["y"]] for each in taught], axis=0)
    for shift, most in (((0.04, -0.05), 10), ((-0.02, 0.04), 4)):
        x, y = centre + shift
        result = primos("learn", "--target", f"x={x}", f"y={y}", "--tolerance", 0.02)
        assert result["rollouts"] <= most
        assert [result["outcomes"][name] for name in "xy"] == pytest.approx([x, y], abs=0.02)
    highest = primos("learn", "--maximise", "height", "--fresh")
    assert highest["rollouts"] <= 25
    assert highest["outcomes"]["height"] > max(each["height"] for each in taught)


def cmaes_run(folder, executor):
    backend = SimBackend(striking_model(), task=PUCK, data_dir=folder)
    goal = Goal.of({"x": -0.6, "y": -0.7}, 0.04)
    result = learn(backend, goal, strategy=Strategy("cmaes"), max_rollouts=20, executor=executor)
    assert [each.id for each in backend.recall()] == [each.id for each in result.history]
    return [(each.alpha.tolist(), each.outcomes) for each in result.history]


def test_processes_and_a_dask_scheduler_give_the_serial_run(tmp_path):
    serial = cmaes_run(tmp_path / "serial", None)
    with workers(2) as executor:
        assert cmaes_run(tmp_path / "processes", executor) == serial
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, processes=False, **local
        ) as dask,
        workers(scheduler=dask.scheduler_address) as executor,
    ):
        assert cmaes_run(tmp_path / "dask", executor) == serial


def test_the_installed_command_runs_on_two_processes(tmp_path):
    striking_model().save(tmp_path / "model.npz")
    words = f"learn --sim --json --model model.npz --task {PUCK} --target x=-0.6 --target y=-0.7"
    words += " --tolerance 0.001 --learner cmaes --max-rollouts 4 --workers 2"
    done = subprocess.run(["primos", *words.split()], cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout or "{}").get("rollouts") == 4, done.stderr


def test_a_worker_that_dies_is_named():
    with pytest.raises(NotReady, match="worker process has died"), workers(2) as executor:
        executor.submit(os._exit, 1).result()


def test_the_environment_shows_targets_and_context_and_rewards_the_goal(tmp_path):
    (task := tmp_path / "task.py").write_text(
        "import numpy as np\n"
        "def reset(seed): return {'wind': np.random.default_rng(seed).uniform()}\n"
        "def measure(trajectory, context):\n"
        "    return {'end': trajectory.positions[-1, 0] + context['wind']}\n"
    )
    env = gymnasium.make(
        "primos_ros.learning:Task-v0",
        model=striking_model(),
        task=task,
        target={"end": (0.5, 1.5)},
        tolerance=0.1,
    ).unwrapped
    with pytest.warns(UserWarning, match="normalized"):
        check_env(env, skip_render_check=True)
    (target, wind), _ = env.reset(seed=1, options={"target": {"end": 1.0}})
    _, reward, ended, _, info = env.step(np.zeros(env.action_space.shape))
    assert (target, ended, env.observation_names) == (1.0, True, ["end", "wind"])
    assert info["context"]["wind"] == pytest.approx(wind)
    assert reward == pytest.approx(-abs(info["outcomes"]["end"] - 1) / 0.1)
    with pytest.raises(InvalidInput, match="options"):
        env.reset(options={"target": {"start": 1.0}})
