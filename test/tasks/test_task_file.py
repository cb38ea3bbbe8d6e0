"""A user's task file, in the simulator in this process."""

import json
import pickle

import numpy as np
import pytest
from support.lwr import JOINTS, REACH, START, lwr_swings

from primos_ros.cli.main import main
from primos_ros.errors import InvalidInput
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.model import PriMo
from primos_ros.tasks import TaskFile

SWING = """
def reset(seed):
    print("reset with", seed)
    return {"floor": seed / 100}

def measure(trajectory, context):
    first = trajectory.positions[:, 0]
    return {"start": first[0], "peak": first.max() - context["floor"], "lost": float("nan"),
            "seconds": trajectory.times[-1] - trajectory.times[0]}
"""


@pytest.fixture(scope="module")
def model():
    return PriMo.fit(lwr_swings(), n_components=2)


@pytest.fixture
def task(tmp_path):
    def write(text):
        (tmp_path / "task.py").write_text(text)
        return tmp_path / "task.py"

    return write


def test_it_measures_the_movement_without_the_approach_and_with_its_context(model, task):
    backend = SimBackend(model, task=task(SWING))
    assert backend.reset(7) == {"floor": 0.07}
    raised = np.outer(np.arange(len(JOINTS)) == 0, np.full(model.n_basis, 0.5))
    rollout = backend.run([0, 0], raised)
    assert rollout.approach_duration > 0.3
    assert rollout.outcomes == pytest.approx(
        {
            "start": START[0] + 0.5,
            "peak": START[0] + 0.5 + REACH[0] - 0.07,
            "seconds": rollout.duration - rollout.approach_duration,
        },
        abs=0.02,
    )
    assert "no finite lost" in rollout.message


def test_the_command_prints_json_whatever_the_file_prints(model, task, tmp_path, capsys):
    model.save(tmp_path / "m.npz")
    words = ["execute", "--sim", "--model", str(tmp_path / "m.npz"), "--robot", "lwr", "--mean"]
    assert main([*words, "--task", str(task(SWING)), "--seed", "3", "--json"]) == 0
    reply = json.loads(capsys.readouterr().out)
    assert (reply["context"], set(reply["outcomes"])) == (
        {"floor": 0.03},
        {"start", "peak", "seconds"},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = 1", "needs a function measure"),
        ("def measure(:", "SyntaxError"),
        ("import sys\nsys.exit(0)", "Line 2 .* SystemExit"),
        ("def measure(trajectory):\n    pass", "takes 1 positional argument"),
        ("def measure(t, c):\n    return c['height']", "Line 2 .* KeyError: 'height'"),
        ("def measure(t, c):\n    return 0.4", "numbers by name.* not 0.4"),
        ("def measure(t, c):\n    return {'x': [1, 2]}", "numbers by name"),
        ("def measure(t, c):\n    return {' ': 1}", "numbers by name"),
    ],
)
def test_a_fault_in_the_file_is_named(model, task, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        SimBackend(model, task=task(text)).run([0, 0])


def test_its_name_changes_with_its_code_but_not_with_its_comments(task):
    name = TaskFile(task(SWING)).name
    assert pickle.loads(pickle.dumps(TaskFile(task(f"# A note\n{SWING}")))).name == name
    assert TaskFile(task(SWING.replace("100", "10"))).name != name
