"""A few movements of benchmarks/fault_campaign.py, and faults that only its lab can bring about."""

import pytest

from benchmarks.faults import faults
from benchmarks.faults.settings import settings
from benchmarks.faults.trial import Trial
from primos_ros.motion.watching.nearness import Nearness
from primos_ros.nodes.executor.arm_controller.action import LOST_SECONDS


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    return settings(tmp_path_factory.mktemp("campaign"), 4, seed=0)


def verdict_on(chosen, seed, *injected):
    trial = Trial(chosen, seed, len(injected))
    trial.faults = injected
    return trial.run()


@pytest.mark.parametrize("fault", faults.FAULTS, ids=lambda fault: fault.__name__)
def test_no_fault_breaks_a_promise(chosen, fault):
    assert not verdict_on(chosen, faults.FAULTS.index(fault), fault).broken


@pytest.mark.parametrize("seed", range(4))
def test_a_healthy_arm_with_lag_noise_and_scaling_is_never_halted(chosen, seed):
    verdict = verdict_on(chosen, seed)
    assert (verdict.result, verdict.broken) == ("OK", {})


def test_without_the_watch_on_nearness_the_campaign_sees_contact(chosen, monkeypatch):
    monkeypatch.setattr(Nearness, "check", lambda *arguments: None)
    assert any("contact" in verdict_on(chosen, seed, faults.sag).broken for seed in range(40))


@pytest.fixture(scope="module")
def closer(tmp_path_factory):
    return settings(tmp_path_factory.mktemp("pairs"), 12, seed=7)


@pytest.mark.parametrize(
    ("seed", "names"),
    [
        (153, "sag executor_paused"),
        (103, "sag executor_killed"),
        (290, "executor_killed sag"),
        (1036, "sag no_feedback"),
        (1122, "sag no_feedback"),
        (1009, "scaling sag"),
        (1104, "sag foreign_topic"),
        (1131, "foreign_goal stop"),
        (3, "executor_killed late_acceptance"),
        (7, "early_success executor_killed"),
        (246, "executor_paused early_success"),
    ],
)
def test_pairs_that_are_hard_break_no_promise(closer, seed, names):
    assert not verdict_on(closer, seed, *(getattr(faults, name) for name in names.split())).broken


def test_a_sag_at_the_edge_of_the_goal_tolerance_is_not_doubled(tmp_path):
    verdict = Trial(settings(tmp_path, 24, seed=12), 12323, 2).run()
    assert "reported success, but" in verdict.message
    assert not verdict.broken


def test_the_guard_is_told_of_a_new_goal_after_one_was_lost(chosen):
    def lose_a_goal_and_send_another(trial):
        lab = trial.lab
        controller = next(iter(lab.executor._hardware.controllers.values()))
        pose, lab.goal_delay = trial.setting.start, 1e3
        for _ in range(2):
            controller.hold(pose, pose, [0.0])
            told.append(lab.executor.guard._last_arrival > lab.wall)
            lab.run(LOST_SECONDS + 1)

    told, trial = [], Trial(chosen, 0, 0)
    trial._perform = lambda executor: lose_a_goal_and_send_another(trial)
    trial.run()
    assert told == [True, True]


def test_an_error_in_the_tick_does_not_end_the_watch(chosen):
    def broken_tick(trial):
        trial.lab.executor._requests.poll = lambda: 1 / 0
        trial.lab.states, trial.arm.withholds_feedback = "silent", True

    verdicts = (verdict_on(chosen, seed, broken_tick) for seed in range(3))
    assert any("stale" in verdict.message for verdict in verdicts)
