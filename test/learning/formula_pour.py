"""A rollout backend whose pours follow a formula, so that searches take no physics."""

import os

import numpy as np

from primos_ros.demos import Demonstration
from primos_ros.execution.records import record_of
from primos_ros.experience import Experience, RolloutLog
from primos_ros.learning.backend import Rollout, Status
from primos_ros.model import PriMo
from primos_ros.pouring import Pouring
from primos_ros.tasks import Request

JOINTS = ("tilt", "reach", "unused")


def grams_of(tilt):
    return 200 / (1 + np.exp(-8 * (tilt - 1.3)))


def taught_model(seed=0, weighed=True):
    """Twelve pours that vary tilt and reach, and never move the third joint."""
    rng = np.random.default_rng(seed)
    times = np.linspace(0, 4, 60)
    bump = np.sin(np.pi * times / 4) ** 2
    demos = [
        Demonstration(
            times,
            np.outer(bump, [tilt, rng.normal(0.5, 0.05), 0]),
            JOINTS,
            {"grams": grams_of(tilt) + rng.normal(0, 3)} if weighed else {},
        )
        for tilt in np.linspace(1.13, 1.47, 12)
    ]
    return PriMo.fit(demos, n_components=2, n_basis=8, trim=False, align=False)


class FormulaPour:
    """`lag` is tilt lost since teaching. The bowl is hit only near `bowl`, in reach and joint 3."""

    alpha_bounds = (np.full(2, -4.0), np.full(2, 4.0))
    bowl_position = np.zeros(2)
    task = Pouring()
    hand = None
    setup = "where=formula"

    def __init__(self, model, lag=0.0, bowl=(0.5, 0.0), bowl_radius=0.3, scatter=3.0):
        self.model, self.lag, self.scatter = model, lag, scatter
        self.bowl, self.bowl_radius = np.array(bowl), bowl_radius
        self.resets = self.runs = 0
        self.context = {}

    def reset(self, seed=None):
        self.resets += 1
        self.rng = np.random.default_rng(seed)
        return {}

    def recall(self):
        return []

    def expected(self, alpha, offset=None):
        tilt, *place = self.model.weights(alpha, offset) @ self.model.basis([0.5])[0]
        astray = np.clip((np.linalg.norm(place - self.bowl) - self.bowl_radius) / 0.3, 0, 1)
        poured = grams_of(tilt - self.lag)
        return {"grams": poured * (1 - astray), "spilt": poured * astray}

    def run(self, alpha, offset=None):
        self.runs += 1
        outcomes = self.expected(alpha, offset)
        outcomes["grams"] = max(0.0, outcomes["grams"] + self.rng.normal(0, self.scatter))
        return Rollout(Status.DONE, np.array(alpha), offset, outcomes)

    def succeeds(self, result):
        outcomes = self.expected(result.alpha, result.offset)
        miss = abs(outcomes["grams"] - result.goal.target["grams"])
        return result.reached and miss < 10 and outcomes["spilt"] < 4

    def close(self):
        pass


class LoggedPour(FormulaPour):
    """Keeps its rollouts in a log, as the executor does."""

    def __init__(self, model, path, setup="where=formula", **world):
        super().__init__(model, **world)
        self.setup, self.log = setup, RolloutLog(path)
        self.experience = Experience(model, setup, self.log)
        self.recall, self.report = self.experience.recall, self.log.report

    def measured(self, outcomes):
        return outcomes

    def run(self, alpha, offset=None):
        rollout = super().run(alpha, offset)
        rollout.id, rollout.outcomes = os.urandom(6).hex(), self.measured(rollout.outcomes)
        self.experience.ended(record_of(Request(rollout.alpha), rollout))
        return rollout
