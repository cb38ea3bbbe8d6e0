"""Learning on any rollout backend, with a checkpoint that survives a crash."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import Executor

import numpy as np

from primos_ros.errors import InvalidInput
from primos_ros.experience.setups import changed_parts
from primos_ros.learning.backend import Rollout, RolloutBackend, Status
from primos_ros.learning.checkpoint import Attempt
from primos_ros.learning.parallel import Lookahead
from primos_ros.learning.record import RunRecord, run_settings
from primos_ros.learning.result import Result
from primos_ros.learning.run import LearningRun
from primos_ros.learning.stopping import Verdict
from primos_ros.learning.strategy import Strategy
from primos_ros.tasks.goal import Goal

MAX_ROLLOUTS = 30
MAX_OPTIMISING = 25
MAX_REFUSED = 50  # in a row
MAX_UNMEASURED = 3  # in a row


def learn(
    backend: RolloutBackend,
    target: Goal | Mapping[str, float],
    *,
    strategy: Strategy | None = None,
    seed: int = 0,
    max_rollouts: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    place: str = "",
    on_rollout: Callable[[int, Rollout], None] | None = None,
    on_unfinished: Callable[[int], Mapping[str, float] | None] | None = None,
    report_patience: float = 0.0,
    executor: Executor | None = None,
) -> Result:
    """Search until a movement is confirmed to meet a Goal, or the task's goal for some targets.

    It starts from the rollouts that the backend remembers.

    Args:
        strategy: By default the outcome learner, on α alone.
        seed: Decides the learner's draws and the seeds of the task's resets.
        max_rollouts: Give up after so many, those in the checkpoint included. By default 30, or
            25 where an outcome is optimised.
        checkpoint: A file that is written before and after each rollout, and resumed if it exists.
        place: A further name for where rollouts run; a run resumes only under the same.
        on_rollout: Called with each rollout's number, from 1; also for resumed and refused ones.
        on_unfinished: Called with the number of a rollout that a crash cut off. It returns the
            outcomes if the movement was completed, or None. Without it, the rollout is run again.
        report_patience: Seconds to wait for a `report` of the outcomes that a rollout lacks.
        executor: Runs a sampling learner's batches on copies of a SimBackend. The result is the
            same as without it.

    Raises:
        InvalidInput: A bad argument, or a checkpoint that is damaged or has other settings.
        ModelMismatch: The checkpoint belongs to another model.
    """
    goal = target if isinstance(target, Goal) else backend.task.goal(target)
    strategy = strategy or Strategy()
    budget = budget_for(goal, max_rollouts, seed)
    lookahead = Lookahead(backend, executor) if executor else None
    settings = run_settings(goal, strategy, seed, place, backend.setup)
    record = RunRecord(backend, checkpoint, settings)
    record.settle_pending(goal, on_unfinished)
    record.save()  # an unwritable checkpoint must show before the first reset
    search = _Search(backend, goal, strategy, seed, budget, record, on_rollout)
    result = search.run(report_patience, lookahead)
    record.checkpoint.reached = result.reached
    record.save()
    return result


def budget_for(goal: Goal, max_rollouts: int | None, seed: int) -> int:
    """The rollouts that a run may take, or InvalidInput if it cannot start."""
    if (max_rollouts is not None and max_rollouts < 1) or seed < 0:
        raise InvalidInput("Allow at least one rollout, and give a seed of 0 or more.")
    return max_rollouts or (MAX_OPTIMISING if goal.optimised else MAX_ROLLOUTS)


def episode_seed(*counts: int) -> int:
    """The seed of one reset. It is over 2³⁰, so small seeds give episodes never seen."""
    return int(np.random.default_rng(counts).integers(2**30, 2**31))


class _Search:
    """The loop of one call of `learn`."""

    def __init__(
        self,
        backend: RolloutBackend,
        goal: Goal,
        strategy: Strategy,
        seed: int,
        budget: int,
        record: RunRecord,
        on_rollout: Callable[[int, Rollout], None] | None,
    ) -> None:
        self._backend, self._goal, self._strategy = backend, goal, strategy
        self._seed, self._budget, self._record = seed, budget, record
        self._on_rollout = on_rollout or (lambda number, rollout: None)
        self._restore(self._on_rollout)

    def run(self, report_patience: float, lookahead: Lookahead | None) -> Result:
        """Go on until the stopping rule, the budget or a series of failures ends the run."""
        backend, record, setup = self._backend, self._record, self._backend.setup
        confirming = record.needs_confirming and self._run.verdict is Verdict.STOP
        context: dict[str, float] = {}
        refused = unmeasured = seed = 0
        while confirming or not self._over():
            repeat = self._run.repeat
            if not refused:  # a refusal leaves the task as it was reset
                seed = self._seed_for(self._draws, self._repeats + 1 if repeat else 0)
                context = backend.reset(seed)
            if changed := ", ".join(changed_parts(setup, backend.setup)):
                return self._run.result(f"The set-up has changed ({changed}). Begin a new run.")
            if not record.attempts and backend.context:
                record.checkpoint.context_names = sorted(backend.context)
                self._restore()
            movement = repeat or self._run.draw(context)
            record.sending(movement, context)
            if lookahead and not repeat:
                later = enumerate(list(self._run.upcoming)[1:], start=self._draws + 1)
                guesses = [(self._seed_for(draw, 0), each) for draw, each in later]
                rollout = lookahead.run(seed, movement, guesses)
            else:
                rollout = backend.run(*movement)
            measured = self._finish(Attempt(movement, rollout), report_patience)
            confirming &= not measured
            refused = refused + 1 if rollout.status is Status.REFUSED else 0
            unmeasured = 0 if measured else unmeasured + (not refused)
            if refused == MAX_REFUSED:
                why = f"{refused} movements in a row were refused. The last: {rollout.reason}"
                return self._run.result(why)
            if unmeasured == MAX_UNMEASURED:
                return self._run.result(_unmeasured(self._goal, rollout))
        return self._run.result("")

    def _over(self) -> bool:
        ended = self._run.verdict in (Verdict.STOP, Verdict.GIVE_UP)
        return ended or len(self._run.history) >= self._budget

    def _finish(self, attempt: Attempt, report_patience: float) -> bool:
        corrected = self._record.add(attempt)
        self._on_rollout(len(self._run.history) + 1, attempt.rollout)
        corrected |= self._record.await_report(self._goal, report_patience)
        if not corrected:
            return self._take(attempt)
        self._restore()
        return self._goal.measured_in(attempt.rollout.outcomes)

    def _restore(self, show: Callable[[int, Rollout], None] | None = None) -> None:
        """Begin again from the record, as after a crash or a corrected outcome."""
        backend, attempts = self._backend, self._record.attempts
        self._run = LearningRun(
            backend.model,
            self._goal,
            self._strategy,
            backend.alpha_bounds,
            budget=self._budget,
            seed=self._seed,
            remembered=self._record.remembered(self._goal),
            hand=backend.hand,
            task=backend.task,
            context_names=self._record.checkpoint.context_names,
        )
        self._draws = self._repeats = 0
        for attempt in attempts:
            if show:
                show(len(self._run.history) + 1, attempt.rollout)
            self._take(attempt)

    def _take(self, attempt: Attempt) -> bool:
        repeat = self._run.is_repeat(attempt.asked)
        self._draws += not repeat
        self._repeats = self._repeats + 1 if repeat else 0
        return self._run.record(attempt)

    def _seed_for(self, draw: int, repeat: int) -> int:
        """Repeats do not shift later seeds, so a batch can be run ahead."""
        return episode_seed(self._seed, self._record.checkpoint.earlier, draw, repeat)


def _unmeasured(goal: Goal, last: Rollout) -> str:
    missing = " or ".join(name for name in goal.required if name not in last.outcomes)
    others = f" The last one measured {', '.join(last.outcomes)}." if last.outcomes else ""
    return (
        f"{MAX_UNMEASURED} rollouts in a row gave no {missing or 'outcome'}.{others} "
        f"Check the scale or sensor and the arm, then resume. {last.reason}".strip()
    )
