"""Episodes through running nodes: in simulation, and as on a robot, with an operator."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.lwr import lwr_swings
from support.pouring import pouring_model, taught_pours
from support.rig import EXECUTOR, Rig, store_model

from primos_ros.demos.store.data_dir import Store
from primos_ros.errors import Canceled, ModelMismatch, NotReady, Stopped
from primos_ros.learning.backend import Status
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.learning.env import PourEnv
from primos_ros.model import PriMo
from primos_ros.nodes.backend import RosBackend
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.common.operator import TerminalOperator

EXAMPLE = Path(__file__).parents[2] / "examples" / "rclpy_agent.py"


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        pouring_model().save(Store(system.data_dir).model_path("pour"))
        system.start("simulator", speed=0.0)
        system.start("executor", model="pour", **EXECUTOR)
        yield Rig(system)


@pytest.fixture
def darias(simulation):
    simulation.restore()
    return simulation


@pytest.fixture(scope="module")
def hardware(tmp_path_factory):
    """An executor on wall time, as on a robot, with no scale. `simulator/reset` is on offer."""
    with LocalSystem(tmp_path_factory.mktemp("data")) as system:
        model = store_model(system.data_dir, "swing", lwr_swings())
        system.start("simulator", robot="lwr", speed=1.0)
        system.start("executor", robot="lwr", model="swing", max_state_age=2.0)
        rig = Rig(system)
        rig.model = model
        yield rig


@pytest.fixture
def lwr(hardware):
    hardware.restore()
    return hardware


@pytest.fixture
def typing(monkeypatch):
    """Makes a text all that standard input holds."""
    reading, writing = os.pipe()

    def type_in(text):
        os.write(writing, text.encode())
        os.close(writing)

    with os.fdopen(reading) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield type_in


def stopped(rig):
    return rig.client.call("executor/describe").stopped


class Person:
    """Notes each question, and checks that the arm cannot move meanwhile."""

    def __init__(self, rig, grams=54.0):
        self.rig, self.grams, self.asked = rig, grams, []

    def confirm(self, instruction):
        assert stopped(self.rig)
        self.asked.append("refill" if "refill" in instruction else "clear")
        return True

    def measure(self, outcome):
        assert stopped(self.rig)
        self.asked.append(outcome)
        return self.grams


def test_the_environment_pours_over_ros_what_it_pours_in_process(darias):
    model = pouring_model()
    env = PourEnv(backend=RosBackend(model, darias.client))
    for grams in (150, 60):
        alpha = model.alpha_for({"grams": grams}).alpha
        seen, _ = env.reset(seed=0, options={"target": {"grams": grams}})
        _, earned, *_, info = env.step(alpha)
        in_process = SimBackend(model).run(alpha).outcomes["grams"]
        assert info["outcomes"]["grams"] == pytest.approx(in_process, abs=20)
        assert earned == -abs(info["outcomes"]["grams"] - grams)
        assert darias.log()[-1]["id"] == info["id"]
    np.testing.assert_allclose(seen, [60, 0.65, 0], atol=1e-6)


def test_an_infeasible_alpha_is_refused_or_projected(darias):
    model = pouring_model()
    alpha = np.full(model.n_components, 9.0)
    refused = RosBackend(model, darias.client, nearest=False).run(alpha)
    assert (refused.status, refused.id, refused.outcomes) == (Status.REFUSED, "", {})
    assert "past its bound" in refused.reason
    projected = RosBackend(model, darias.client).run(alpha)
    assert projected.status is Status.DONE
    assert "nearest feasible" in projected.reason
    assert projected.alpha.max() < 4


def test_an_interrupted_rollout_has_no_outcome_and_no_reward(darias):
    model = pouring_model()
    env, alpha = PourEnv(backend=RosBackend(model, darias.client)), np.zeros(model.n_components)
    env.reset()
    darias.faults(stalled_arms=["right"])
    rollout = env.backend.run(alpha)
    assert (rollout.status, rollout.outcomes) == (Status.INTERRUPTED, {})
    darias.faults()
    env.reset()
    darias.faults(stalled_arms=["right"])
    with pytest.raises(NotReady, match="no reward"):
        env.step(alpha)


def test_somebody_elses_stop_is_never_undone_in_simulation(darias):
    model = pouring_model()
    backend = RosBackend(model, darias.client)
    backend.reset()
    darias.client.call("executor/stop")
    with pytest.raises(Stopped):
        backend.run(np.zeros(model.n_components))
    with pytest.raises(Stopped, match="executor/resume"):
        backend.reset()
    assert stopped(darias)


def test_another_model_is_refused_before_anything_moves(darias):
    with pytest.raises(ModelMismatch, match="'pour'"):
        RosBackend(PriMo.fit(taught_pours()[:5]), darias.client)


def test_the_example_agent_is_short_and_reaches_its_target(darias):
    system = darias.system
    command = [sys.executable, EXAMPLE, *system.ros_arguments]
    done = subprocess.run(command, env=system.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-2]) == pytest.approx(120, abs=15)
    assert len(EXAMPLE.read_text().splitlines()) < 40


def test_an_operator_is_asked_only_while_stopped_and_the_typed_outcome_is_logged(lwr):
    lwr.client.call("executor/stop")
    person = Person(lwr)
    backend = RosBackend(lwr.model, lwr.client, operator=person)
    first = backend.run([0, 0])
    assert first.outcomes == lwr.log()[-1]["outcomes"] == {"grams": 54}
    assert stopped(lwr)
    person.grams = None
    second = backend.run([0, 0])
    assert (second.status, second.outcomes) == (Status.DONE, {})
    assert "scale is silent" in second.reason
    assert person.asked == ["clear", "refill", "grams", "refill", "grams"]


@pytest.mark.parametrize("typed", ["", "q\n", "no\n"])
def test_on_wall_time_nothing_but_the_operators_enter_ends_the_hold(lwr, typing, typed):
    typing(typed)
    backend = RosBackend(lwr.model, lwr.client)
    with pytest.raises(Canceled, match="stays stopped"):
        backend.run([0, 0])
    backend.close()
    assert not backend.simulated
    assert stopped(lwr)


def test_the_terminal_asks_again_until_it_understands(typing):
    typing("what\n\n\nnan\n5o\n54.5\n?\n")
    operator = TerminalOperator()
    assert operator.confirm("Refill.")
    assert [operator.measure("grams") for _ in range(3)] == [54.5, None, None]
