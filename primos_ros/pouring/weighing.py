"""The scale, tared before a movement and read after it."""

from collections.abc import Callable, Mapping

from primos_ros.demos import Trajectory
from primos_ros.motion import Planner
from primos_ros.pouring.following import cup_tilts
from primos_ros.pouring.plausibility import Contents
from primos_ros.pouring.scale import Scale
from primos_ros.tasks import Measurement, Rig, Sensor, Signal
from primos_ros.tasks.sensor import PATIENCE

TARE_AGE = 4.0  # s; a scale that was steady this lately is tared at once


class Weighing:
    """`tare` and `weigh` return a condition to wait on.

    The condition holds as soon as the answer is known: settled, silent or restless.

    Attributes:
        tared: Whether the last `tare` succeeded.
        grams: After `weigh`, the amount poured; None if either reading is missing.
        disturbance: Why the tare no longer holds, as a clause, if someone has seen that.
    """

    def __init__(self, signal: Signal, now: Callable[[], float]) -> None:
        self.signal, self._now, self._scale = signal, now, Scale()
        self.tared, self.disturbance = False, ""
        self.grams: float | None = None

    def poll(self) -> None:
        """Take in the readings that have arrived."""
        for time, grams in self.signal.drain():
            self._scale.add(time, grams)

    def latest(self) -> tuple[float, float]:
        """The time of the newest reading, and the amount that it shows, settled or not."""
        self.poll()
        return self._scale.latest()

    def tare(self) -> Callable[[], bool]:
        """Begin to tare."""
        self.tared, self.grams, self.disturbance = False, None, ""

        def read(began: float) -> bool:
            self.tared = self._scale.tare(since=began - TARE_AGE)
            return self.tared

        return self._patiently(read)

    def weigh(self) -> Callable[[], bool]:
        """Begin to weigh, from readings that are yet to come."""

        def read(began: float) -> bool:
            self.grams = self._scale.poured(since=began)
            return self.grams is not None

        return self._patiently(read) if self.tared else lambda: True

    def _patiently(self, read: Callable[[float], bool]) -> Callable[[], bool]:
        began = self._now()

        def known() -> bool:
            self.poll()
            return not self.signal.alive or read(began) or self._now() - began > PATIENCE

        return known


class ScaleSensor(Sensor):
    """The outcome "grams": the settled reading after a movement less the one before.

    Attributes:
        planner: That of the present movement, which knows what the cup can explain.
    """

    weighing: Weighing
    planner: Planner

    def __getstate__(self) -> dict[str, object]:
        return {}  # a copy belongs to another rig

    async def prepare(self, rig: Rig) -> None:
        self.weighing = Weighing(rig.signal("scale"), rig.now)
        await rig.until(self.weighing.tare())

    async def measure(
        self, rig: Rig, trajectory: Trajectory, context: Mapping[str, float]
    ) -> Measurement:
        await rig.until(self.weighing.weigh())
        if (grams := self.weighing.grams) is None:
            cause = "did not settle" if self.weighing.signal.alive else "is silent"
            missing = f"The scale {cause}, so there is no outcome"
            return Measurement({}, f"{missing}; `report` can attach one.")
        contents, tipped = Contents.known_to(self.planner), self._tipped(trajectory)
        if cause := self.weighing.disturbance or contents.unexplained(grams, tipped):
            return Measurement({}, f"There is no outcome: {cause}. `report` can attach one.")
        return Measurement({"grams": grams}, f"Poured {grams:g} g.")

    def _tipped(self, trajectory: Trajectory) -> bool:
        """Whether the cup leant further than it may be carried; true if no cup is described."""
        cup = self.planner.robot.cup
        positions = trajectory.positions[:: 1 + len(trajectory.times) // 100]
        return cup is None or cup_tilts(self.planner, positions).max() > cup.carrying_tilt


class SpillSensor(Sensor):
    """The outcome "spilt", where the rig can count it, as the simulator in this process can."""

    async def measure(
        self, rig: Rig, trajectory: Trajectory, context: Mapping[str, float]
    ) -> Measurement:
        readings = rig.signal("spilt").drain()
        return Measurement({"spilt": readings[-1][1]} if readings else {})
