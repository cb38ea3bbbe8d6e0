"""Any task as a Gymnasium environment in which one step is one movement."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.learning.backend import RolloutBackend, Status
from primos_ros.model import PriMo
from primos_ros.optional import needs
from primos_ros.tasks.goal import Goal, Tolerance

with needs("gymnasium", "The environment of a task"):
    import gymnasium

CONDITIONS = ("at_most", "at_least", "maximise", "minimise")
LARGEST = 1e30  # a finite bound for observations, whose range nobody knows

Observation = NDArray[np.float32]


class TaskEnv(gymnasium.Env[Observation, ArrayLike]):
    """Observe the targets and the context, act with α, and the episode ends.

    The reward is `Goal.reward`. `info` is `Rollout.to_dict()`, with "is_success".

    Args:
        model: A model or its file, to simulate in process.
        backend: Instead of a model, where rollouts happen. Closing the environment closes it.
        target: A value for each outcome, or a (low, high) from which each reset draws one.
        tolerance: As in `Goal.of`.
        refusal_reward: For an α that the planner refuses, unless a rollout has earned less.
        options: `at_most`, `at_least`, `maximise` and `minimise` as in `Goal.of`. With a model,
            also the arguments of `SimBackend`, such as `task` and `robot`.

    Attributes:
        observation_names: The targets' outcomes, then the context's names.

    Raises:
        InvalidInput: Neither or both of `model` and `backend` are given, or the goal is unusable.
    """

    def __init__(
        self,
        model: PriMo | str | os.PathLike[str] | None = None,
        backend: RolloutBackend | None = None,
        *,
        target: Mapping[str, float | tuple[float, float]] | None = None,
        tolerance: Tolerance = None,
        refusal_reward: float = -100.0,
        **options: Any,
    ) -> None:
        self._conditions = {name: options.pop(name) for name in CONDITIONS if name in options}
        if model is not None and backend is None:
            from primos_ros.learning.backend_sim import SimBackend

            backend = SimBackend(model, **options)
        elif backend is None or model is not None or options:
            raise InvalidInput("Give either a model and a task to simulate, or only a backend.")
        self.backend: RolloutBackend = backend
        self._tolerance, self._least_reward = tolerance, refusal_reward
        self._ranges = {name: np.resize(value, 2) for name, value in (target or {}).items()}
        for end in (0, 1):  # a bad goal must show before anything moves
            self._goal_for({name: ends.tolist()[end] for name, ends in self._ranges.items()})
        self._context_names = sorted(backend.reset(0))
        self.observation_names = [*self._ranges, *self._context_names]
        lower, upper = (bound.astype(np.float32) for bound in backend.alpha_bounds)
        self.action_space = gymnasium.spaces.Box(lower, upper)
        size = max(len(self.observation_names), 1)
        self.observation_space = gymnasium.spaces.Box(-LARGEST, LARGEST, (size,))
        self._episode: tuple[Goal, Observation] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Reset the task, and draw the targets unless `options` has {"target": {...}}.

        Raises:
            InvalidInput: Other options, or other targets than the environment was made with.
        """
        super().reset(seed=seed)
        task_seed = int(self.np_random.integers(2**31))
        target = {
            name: self.np_random.uniform(*sorted(ends)) for name, ends in self._ranges.items()
        }
        given = (options or {}).get("target", {})
        if (
            set(options or ()) - {"target"}
            or not isinstance(given, Mapping)
            or given.keys() - target
        ):
            raise InvalidInput(f"The options must be like {{'target': {target}}}, not {options}.")
        target |= given
        goal, context = self._goal_for(target), self.backend.reset(task_seed)
        if sorted(context) != self._context_names:
            raise InvalidInput(
                f"Every reset must give the context {self._context_names}, not {sorted(context)}."
            )
        values = [*target.values(), *(context[name] for name in self._context_names)]
        self._episode = goal, np.array(values or [0.0], dtype=np.float32)
        return self._episode[1].copy(), {"target": target, "context": context}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Move once.

        Raises:
            InvalidInput: α has the wrong length or is not finite.
            NotReady: No `reset` came first; or the rollout was interrupted or not measured, so
                that any reward would mislead.
        """
        if self._episode is None:
            raise NotReady("Call reset() before each step.")
        (goal, observation), rollout = self._episode, self.backend.run(action)
        self._episode = None
        done = rollout.status is Status.DONE and goal.measured_in(rollout.outcomes)
        if not done and rollout.status is not Status.REFUSED:
            raise NotReady(
                f"The rollout did not measure {', '.join(goal.required)}, so it has no reward. "
                f"{rollout.reason}".strip()
            )
        earned = goal.reward(rollout.outcomes) if done else self._least_reward
        self._least_reward = min(self._least_reward, earned)
        info = rollout.to_dict() | {"is_success": done and goal.met_by(rollout.outcomes)}
        return observation, earned, True, False, info

    def close(self) -> None:
        """Close the backend."""
        self.backend.close()

    def _goal_for(self, target: Mapping[str, float]) -> Goal:
        return self.backend.task.goal(target, self._tolerance, **self._conditions)
