"""What measures a movement's outcomes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from primos_ros.demos import Trajectory
from primos_ros.tasks.rig import Rig

PATIENCE = 5.0  # s of the robot's time, for a reading to come or to settle


class Measurement(NamedTuple):
    """Outcomes by name, and a sentence on them. What was not measured is absent, never 0."""

    outcomes: dict[str, float]
    message: str = ""


class Sensor:
    """Subclasses override `measure`, and `prepare` if they need a reading from before."""

    async def prepare(self, rig: Rig) -> None:
        """Called before the arm moves."""

    async def measure(
        self, rig: Rig, trajectory: Trajectory, context: Mapping[str, float]
    ) -> Measurement:
        """Called once the arm rests. `trajectory` is what it performed, without the approach."""
        raise NotImplementedError


class OutcomeTopics(Sensor):
    """Each outcome is the first number on `outcomes/NAME` once the arm has come to rest."""

    def __init__(self, names: Sequence[str]) -> None:
        self.topics = {name: f"outcomes/{name}" for name in names}

    async def measure(
        self, rig: Rig, trajectory: Trajectory, context: Mapping[str, float]
    ) -> Measurement:
        began, outcomes = rig.now(), dict[str, float]()
        signals = {name: rig.signal(topic) for name, topic in self.topics.items()}
        for signal in signals.values():
            signal.drain()

        def heard() -> bool:
            for name, signal in signals.items():
                for _, value in signal.drain():
                    if math.isfinite(value):
                        outcomes.setdefault(name, value)
            return len(outcomes) == len(signals) or rig.now() - began > PATIENCE

        await rig.until(heard)
        silent = ", ".join(topic for name, topic in self.topics.items() if name not in outcomes)
        advice = f"Nothing came on {silent} in {PATIENCE:g} s; `report` can attach the outcome."
        return Measurement(outcomes, advice if silent else "")
