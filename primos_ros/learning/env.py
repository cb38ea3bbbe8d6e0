"""Pouring as a Gymnasium environment in which one step is one movement."""

import math
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.learning.backend import RolloutBackend, Status
from primos_ros.model import PriMo
from primos_ros.motion.robot.shapes import MAX_LENGTH
from primos_ros.optional import needs

with needs("gymnasium", "The pouring environment"):
    import gymnasium

MAX_GRAMS = 10_000.0
MAX_SPREAD = 1.0
SCENE_OPTIONS = ("bowl_offset", "fill", "pearl_friction")
USUAL_GRAMS = 30.0, 170.0  # targets for a model whose demonstrations were not weighed

Observation = NDArray[np.float32]


def reward(outcomes: Mapping[str, float], target: Mapping[str, float]) -> float:
    """−(|outcome − target| + spilt), summed over the target's names.

    Spills that nobody weighed cost nothing. Every name in `target` must be in `outcomes`.
    """
    miss = sum(abs(outcomes[name] - wanted) for name, wanted in target.items())
    return -float(miss + outcomes.get("spilt", 0.0))


class PourEnv(gymnasium.Env[Observation, ArrayLike]):
    """Observe [target in g, the bowl's x and y in m], act with α, and the episode ends.

    The reward is −(|grams − target| + spilt). `info` is `Rollout.to_dict()`.

    Args:
        model: A model or its file, to pour in process.
        backend: Instead of a model, where rollouts happen. Closing the environment closes it.
        bowl_spread: Each reset draws the bowl's place within this many metres of its usual one.
        simulation: With a model, further arguments of `SimBackend`.

    Raises:
        InvalidInput: Neither or both of `model` and `backend` are given.
    """

    def __init__(
        self,
        model: PriMo | str | os.PathLike[str] | None = None,
        backend: RolloutBackend | None = None,
        *,
        bowl_spread: float = 0.0,
        **simulation: Any,
    ) -> None:
        if not 0 <= bowl_spread <= MAX_SPREAD:
            raise InvalidInput(
                f"bowl_spread must be from 0 to {MAX_SPREAD:g} m, not {bowl_spread}."
            )
        self._spread, self._usual_offset = bowl_spread, simulation.get("bowl_offset", (0, 0))
        if model is not None and backend is None:
            from primos_ros.learning.backend_sim import SimBackend

            backend = SimBackend(model, **simulation)
        elif backend is None or model is not None or simulation:
            raise InvalidInput(
                'Give either a model to simulate, such as model="pour.npz", or only a backend.'
            )
        self.backend: RolloutBackend = backend
        self.action_space = _box(*backend.alpha_bounds)
        self.observation_space = _box(
            (0, -MAX_LENGTH, -MAX_LENGTH), (MAX_GRAMS, MAX_LENGTH, MAX_LENGTH)
        )
        taught = [g for g in backend.model.outcomes.get("grams", ()) if 0 <= g <= MAX_GRAMS]
        self._targets = (min(taught), max(taught)) if taught else USUAL_GRAMS
        self._target: float | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Refill the cup, and set the target.

        Args:
            options: {"target": {"grams": 120}}. By default the target is drawn from the range
                that was demonstrated. In a simulator also "bowl_offset" (x, y and perhaps z in
                m), "fill" (in g) and "pearl_friction", which then hold for later episodes too.

        Raises:
            InvalidInput: Other options, a value out of range, or a target outside 0 to 10,000 g.
        """
        super().reset(seed=seed)
        packing, drawn = self.np_random.integers(2**31), self.np_random.uniform(*self._targets)
        scene = {name: value for name, value in (options or {}).items() if name in SCENE_OPTIONS}
        others = {name: value for name, value in (options or {}).items() if name not in scene}
        target = _target_in(others) if others else float(drawn)
        if self._spread:
            scene.setdefault("bowl_offset", self._draw_offset())
        self.backend.reset(int(packing), **scene)
        self._target = target
        return self._observe(target), {}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Pour once. A refused α moves nothing, and is rewarded as an empty bowl.

        Raises:
            InvalidInput: α has the wrong length or is not finite.
            NotReady: No `reset` came first; or the rollout was interrupted or not weighed, so
                that any reward would mislead.
        """
        if self._target is None:
            raise NotReady("Call reset() before the first step.")
        rollout = self.backend.run(action)
        outcomes = {"grams": 0.0} if rollout.status is Status.REFUSED else rollout.outcomes
        if rollout.status is Status.INTERRUPTED or "grams" not in outcomes:
            raise NotReady(
                f"The rollout has no reward: {rollout.reason or 'nothing was weighed.'} "
                "Reset the environment to try again."
            )
        earned = reward(outcomes, {"grams": self._target})
        return self._observe(self._target), earned, True, False, rollout.to_dict()

    def close(self) -> None:
        """Close the backend."""
        self.backend.close()

    def _draw_offset(self) -> list[float]:
        """Evenly from a disc."""
        area, turn = self.np_random.random(2)
        radius, angle = self._spread * math.sqrt(area), math.tau * turn
        x, y, *z = self._usual_offset
        return [x + radius * math.cos(angle), y + radius * math.sin(angle), *z]

    def _observe(self, target: float) -> Observation:
        return np.array([target, *self.backend.bowl_position], dtype=np.float32)


def _box(lower: ArrayLike, upper: ArrayLike) -> gymnasium.spaces.Space[Any]:
    return gymnasium.spaces.Box(np.asarray(lower, np.float32), np.asarray(upper, np.float32))


def _target_in(options: Mapping[str, Any]) -> float:
    match options:
        case {"target": {"grams": Real() as grams, **others}, **rest} if not others and not rest:
            if 0 <= float(grams) <= MAX_GRAMS:
                return float(grams)
    raise InvalidInput(
        f'The options must be like {{"target": {{"grams": 120}}}}, with 0 to {MAX_GRAMS:g} g, '
        f"not {options}. The other options are {', '.join(SCENE_OPTIONS)}."
    )
