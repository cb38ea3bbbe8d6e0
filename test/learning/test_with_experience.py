"""Runs whose rollouts are in a log."""

import dataclasses
import json
import threading

import numpy as np
import pytest
from learning.formula_pour import LoggedPour, taught_model

from primos_ros.errors import InvalidInput
from primos_ros.learning import learn

MODEL = taught_model()
TARGET = {"grams": 100}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "rollouts.jsonl"


@pytest.fixture
def checkpoint(tmp_path):
    return tmp_path / "run.json"


def test_a_second_amount_takes_fewer_rollouts(tmp_path):
    firsts, seconds = [], []
    for seed in range(5):
        backend = LoggedPour(taught_model(seed, weighed=False), tmp_path / f"{seed}" / "log")
        first, second = (learn(backend, {"grams": grams}, seed=seed) for grams in (160, 120))
        assert backend.succeeds(second)
        assert second.remembered == first.rollouts
        firsts.append(first.rollouts)
        seconds.append(second.rollouts)
    assert np.median(seconds) <= 2 < np.median(firsts)


def test_old_rollouts_alone_never_make_a_claim(log):
    assert learn(LoggedPour(MODEL, log), TARGET).reached
    changed = LoggedPour(MODEL, log, lag=0.1)
    result = learn(changed, TARGET)
    assert changed.succeeds(result)


def test_the_log_alone_holds_the_outcomes_so_a_report_reaches_a_resumed_run(log, checkpoint):
    first = learn(LoggedPour(MODEL, log), TARGET, checkpoint=checkpoint, max_rollouts=1)
    assert "outcomes" not in json.loads(checkpoint.read_text())["attempts"][0]["rollout"]
    backend = LoggedPour(MODEL, log)
    backend.report(first.history[0].id, {"grams": 70})
    result = learn(backend, TARGET, checkpoint=checkpoint, max_rollouts=2)
    assert result.history[0].outcomes["grams"] == 70
    assert backend.expected(result.history[1].alpha)["grams"] > 115


def test_it_waits_for_the_report_of_an_outcome_that_no_sensor_gave(log):
    class Unweighed(LoggedPour):
        def measured(self, outcomes):
            self.unseen = outcomes
            return {}

    def report_soon(number, rollout):
        threading.Timer(0.05, backend.report, (rollout.id, backend.unseen)).start()

    backend = Unweighed(MODEL, log, lag=0.1)
    result = learn(backend, TARGET, on_rollout=report_soon, report_patience=60)
    assert backend.succeeds(result)


def test_a_rollout_that_was_logged_just_before_a_crash_is_not_run_again(log, checkpoint):
    class Crashing(LoggedPour):
        def run(self, alpha, offset=None):
            raise SystemExit(super().run(alpha, offset).id)

    with pytest.raises(SystemExit) as crash:
        learn(Crashing(MODEL, log), TARGET, checkpoint=checkpoint)
    backend = LoggedPour(MODEL, log)
    result = learn(backend, TARGET, checkpoint=checkpoint)
    assert result.history[0].id == crash.value.code
    assert (backend.runs, result.remembered) == (result.rollouts - 1, 0)


def test_a_checkpoint_of_another_setup_is_refused_with_what_changed(log, checkpoint):
    learn(LoggedPour(MODEL, log, "cup=a speed_scale=1.0"), TARGET, checkpoint=checkpoint)
    backend = LoggedPour(MODEL, log, "cup=a speed_scale=0.5")
    with pytest.raises(InvalidInput, match="set-up: speed_scale changed"):
        learn(backend, TARGET, checkpoint=checkpoint)
    assert backend.resets == 0


def test_a_finished_checkpoint_of_version_1_must_prove_itself_again(log, checkpoint):
    alpha = MODEL.alpha_for(TARGET).alpha.tolist()
    rollout = {"status": "done", "alpha": alpha, "outcomes": {"grams": 98, "spilt": 0}, "id": ""}
    rollout |= {"reason": "", "slowing": 1, "duration": 7}
    settings = {"target": TARGET, "tolerance": 10, "max_spilt": 4, "learner": "outcome"}
    settings |= {"widen": False, "sampling": None, "seed": 0, "place": ""}
    content = {"format": "primos-learning", "version": 1, "model_id": MODEL.id, "reached": True}
    attempts = [{"asked": {"alpha": alpha}, "rollout": rollout}] * 2
    checkpoint.write_text(
        json.dumps(content | {"settings": settings, "pending": None, "attempts": attempts})
    )
    backend = LoggedPour(MODEL, log, lag=0.08)
    result = learn(backend, TARGET, checkpoint=checkpoint)
    assert result.history[2].outcomes["grams"] < 80
    assert backend.succeeds(result)


def test_a_finished_run_is_not_claimed_again_while_nothing_can_be_measured(log, checkpoint):
    class WithContext(LoggedPour):
        def run(self, alpha, offset=None):
            return dataclasses.replace(super().run(alpha, offset), context={"bowl_x": 0.6})

    assert learn(WithContext(MODEL, log), TARGET, checkpoint=checkpoint).reached
    backend = WithContext(MODEL, log)
    backend.measured = lambda outcomes: {}
    assert not learn(backend, TARGET, checkpoint=checkpoint).reached
    assert backend.runs == 3


def test_a_change_of_the_setup_in_mid_run_ends_it(log):
    backend = LoggedPour(MODEL, log, "speed_scale=1.0", lag=0.1)
    result = learn(
        backend, TARGET, on_rollout=lambda *_: setattr(backend, "setup", "speed_scale=0.5")
    )
    assert (result.reached, backend.runs) == (False, 1)
    assert "changed (speed_scale)" in result.message
