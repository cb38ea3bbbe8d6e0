"""The state of one learning run: what to try next, and what has been found."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property

from primos_ros.arrays import Array
from primos_ros.experience import Hand, Memory
from primos_ros.experience.beliefs import Knowledge
from primos_ros.experience.memory import finite_values
from primos_ros.learning.backend import Rollout, Status
from primos_ros.learning.checkpoint import Attempt, Candidate
from primos_ros.learning.learners import OutcomeLearner
from primos_ros.learning.result import Result
from primos_ros.learning.stopping import Referee, Verdict, mean_outcomes, repeats_of
from primos_ros.learning.strategy import Strategy, best_known
from primos_ros.model import PriMo
from primos_ros.tasks import Goal, Task

PATIENCE = {True: 6, False: 24}  # rollouts without a gain, by whether the learner refines
_TRY_MORE = "Allow more rollouts to go on, or teach movements nearer to the target."


class LearningRun:
    """A learner under the stopping rule. Perform `repeat` or else `draw`, and `record` that.

    Recording a run's attempts again, without drawing, restores it.

    Args:
        budget: The rollouts that it may take.
        remembered: Rollouts from before it.
        context_names: The part of the context that a sampling learner is told.
        task: It leaves out of a context what it makes up for by itself.
    """

    def __init__(
        self,
        model: PriMo,
        goal: Goal,
        strategy: Strategy,
        alpha_bounds: tuple[Array, Array],
        *,
        budget: int,
        seed: int = 0,
        remembered: Sequence[Memory] = (),
        hand: Hand | None = None,
        context_names: Sequence[str] = (),
        task: Task | None = None,
    ) -> None:
        self._model, self._goal, self._context_names = model, goal, context_names
        self._task = task or Task()
        self.learner, self._space = strategy.start(
            model,
            goal,
            alpha_bounds,
            seed=seed,
            remembered=remembered,
            hand=hand,
            context_size=len(context_names),
        )
        if isinstance(self.learner, OutcomeLearner):
            self._knowledge = self.learner.knowledge
        else:
            self._knowledge = Knowledge(model, goal, remembered, hand)
        self._style = model.style_of(best_known(model, goal, remembered)[0])
        self.referee = Referee(self._knowledge, budget, PATIENCE[self.learner.refines])
        self.history: list[Rollout] = []
        self.refused = 0
        self.upcoming: deque[Candidate] = deque()
        self._last: Candidate | None = None  # unless the planner has refused a movement since
        self._last_was_told = False

    @cached_property
    def verdict(self) -> Verdict:
        """The stopping rule's, on the last measured rollout."""
        return self.referee.verdict(thorough=self.learner.refines)

    @property
    def repeat(self) -> Candidate | None:
        """The last movement, if it is to be performed again."""
        promising = self.verdict in (Verdict.REPEAT, Verdict.STOP) and not self.learner.refines
        return self._last if promising or self.verdict is Verdict.CHECK else None

    def draw(self, context: Mapping[str, float]) -> Candidate:
        """The learner's next movement. The rest of a batch waits in `upcoming`."""
        if not self.upcoming:
            count = 1 if self._context_names else self.learner.asks_ahead
            told = self._told_of(context)
            self.upcoming.extend(self._movement(self.learner.ask(told)) for _ in range(count))
        return self.upcoming[0]

    def is_repeat(self, movement: Candidate) -> bool:
        """Whether it is the last one that was performed."""
        return self._last is not None and self._last.same_as(movement)

    def record(self, attempt: Attempt) -> bool:
        """Take in a proposal's result, and return whether it was measured."""
        asked, rollout = attempt
        if self.learner.refines:
            self.upcoming.clear()
        elif not self.is_repeat(asked):
            self.draw(rollout.context)
            self.upcoming.popleft()
            self._last_was_told = False
        if rollout.status is Status.REFUSED or not asked.same_as(attempt.executed):
            self.learner.refuse(self._space.parameters(*asked))
        if rollout.status is Status.REFUSED:
            self.refused, self._last = self.refused + 1, None
            return False
        self.history.append(rollout)
        outcomes = finite_values(rollout.outcomes)
        if rollout.status is Status.INTERRUPTED or not self._goal.measured_in(outcomes):
            return False
        self._last = attempt.executed
        vars(self).pop("verdict", None)
        if not self.learner.refines:
            self._knowledge.add(
                Memory(*attempt.executed, outcomes, self._as_taught(rollout.context))
            )
        # A repeat would fill a sampling learner's batch with one movement.
        if self.learner.refines or not (
            self._last_was_told or self._knowledge.beliefs({}).last_is_absurd()
        ):
            parameters = self._space.parameters(*attempt.executed)
            context = self._told_of(rollout.context)
            self.learner.tell(parameters, self._goal.reward(outcomes), outcomes, context)
            self._last_was_told = True
        return True

    def result(self, why_ended: str) -> Result:
        """The confirmed movement, or the best one tried and the failure that ended the run."""
        goal, stopped = self._goal, self.verdict is Verdict.STOP and not why_ended
        answer = self.referee.answer() if stopped or goal.optimised else []
        count = f"{len(self.history)} rollout{'s' * (len(self.history) != 1)}"
        scatter = self.referee.on_scatter(reached=bool(answer))
        if not answer:
            ending = f"{scatter} {why_ended}" if why_ended or scatter else _TRY_MORE
            message = f"The target was not reached in {count}. {ending.strip()}"
        elif not goal.optimised:
            message = f"Reached the target in {count}. {scatter}"
        elif stopped:
            message = f"{goal.optimised} has stopped improving after {count}. {scatter}"
        else:
            ending = why_ended or "More rollouts may improve it."
            message = f"This is the best {goal.optimised} of {count}. {ending}"
        best = answer or self._best_tried()
        return Result(
            goal,
            self._model.id,
            bool(answer),
            Candidate(best[0].alpha, best[0].offset) if best else None,
            mean_outcomes(best),
            self.history,
            self.refused,
            message.strip(),
            len(self._knowledge.remembered),
            self._context_of(best[0]) if best else {},
        )

    def _best_tried(self) -> list[Memory]:
        def merit(rollouts: list[Memory]) -> tuple[bool, float]:
            outcomes = mean_outcomes(rollouts)
            return self._goal.met_by(outcomes), self._goal.reward(outcomes)

        tried = self._knowledge.tried
        return max((repeats_of(each, tried) for each in tried), key=merit, default=[])

    def _as_taught(self, context: Mapping[str, float]) -> dict[str, float]:
        return dict(self._task.as_taught(self._model, context))

    def _context_of(self, memory: Memory) -> dict[str, float]:
        """The one in which its movement was last performed."""
        movement = Candidate(memory.alpha, memory.offset)
        same = [
            each for each in self.history if movement.same_as(Candidate(each.alpha, each.offset))
        ]
        return dict((same[-1] if same else memory).context)

    def _told_of(self, context: Mapping[str, float]) -> Mapping[str, float]:
        if self.learner.refines:
            return self._as_taught(context)
        return {name: value for name, value in context.items() if name in self._context_names}

    def _movement(self, parameters: Array) -> Candidate:
        alpha, offset = self._space.movement(parameters)
        if self.learner.refines:  # it keeps out of the gaps between styles by itself
            return Candidate(alpha, offset)
        alpha = self._style.region.nearest(alpha)
        if offset is not None:
            offset = self._style.share_within(alpha, offset) * offset
        return Candidate(alpha, offset)
