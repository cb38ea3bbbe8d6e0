"""Tip the cup, tip it back, wait for the scale, and repeat until the amount is there."""

import math

from primos_ros.pouring.dosing.aiming import Aim
from primos_ros.pouring.dosing.tipping import TippingPath
from primos_ros.pouring.plausibility import Contents
from primos_ros.pouring.weighing import Weighing
from primos_ros.tasks import Rig

TIME_LIMIT = 90.0  # s

_RETREAT = math.radians(10)  # from a pulse's tilt, which stops the flow
_HOLDING = math.radians(83)  # beyond this, the cup's wall holds little back
_SWING = 0.3  # s each way, unless the limits make it longer
_LONGEST_DELAY = 1.5  # s from the end of a pulse to its last reading; assumed until one is seen
_QUIET = 0.15  # s without a rise
_SPARE = 0.05  # s beyond the longest delay that was seen
_RESTLESS = 5.0  # s; a reading that rises for so long is not the cup's doing
_EMPTY_PULSES = 2  # that pour nothing at the steepest tilt


class _GiveUp(Exception):
    """Why dosing ends early, as a clause."""


class Doser:
    """Doses once, on a rig whose arm rests at the start of `path`, with a tared scale."""

    def __init__(self, rig: Rig, path: TippingPath, weighing: Weighing, contents: Contents) -> None:
        self._rig, self._path, self._weighing, self._contents = rig, path, weighing, contents
        self._place = 0.0
        self._grams = self._highest = 0.0
        self._delay: float | None = None
        self._pulses = 0

    async def pour(self, target: float, taught_tilt: float, usual_tilt: float) -> str:
        """Pour `target` grams, and return to the start of the movement with the cup upright.

        Args:
            taught_tilt, usual_tilt: See `Aim`.

        Returns:
            A sentence on how it went, with the reason if the target was not reached.
        """
        large_pour = max(self._contents.largest_taught, target)
        aim = Aim(target, large_pour, taught_tilt, usual_tilt, self._path.steepest)
        try:
            await self._fill(target, aim)
            verdict = f"Dosed in {self._pulses} pulse{'s' * (self._pulses != 1)}."
        except _GiveUp as reason:
            verdict = f"Dosing gave up at {self._grams:g} of {target:g} g: {reason}."
        await self._travel((self._path.start, 0.0))
        return verdict

    async def _fill(self, target: float, aim: Aim) -> None:
        path, began = self._path, self._rig.now()
        while not self._pulses or target - self._grams > aim.enough:
            if aim.spent == _EMPTY_PULSES:
                raise _GiveUp(
                    "nothing comes even at the steepest tilt. The cup is empty, or the "
                    "scale is stuck"
                )
            if self._rig.now() - began > TIME_LIMIT:
                raise _GiveUp(f"its {TIME_LIMIT:g} s ran out")
            before, rest = self._grams, min(aim.tilt - _RETREAT, _HOLDING)
            await self._travel((path.place(aim.tilt), _SWING), (path.place(rest), _SWING))
            self._pulses += 1
            await self._await_reading(noise=aim.grain / 2)
            aim.update(self._grams - before, target - self._grams)

    async def _travel(self, *stops: tuple[float, float]) -> None:
        await self._rig.move(self._path.travel(self._place, *stops))
        self._place = stops[-1][0]

    async def _await_reading(self, noise: float) -> None:
        """Wait until the scale shows all of the last pulse, and learn how long that takes."""
        rig, weighing = self._rig, self._weighing
        ended, rose = rig.now(), -math.inf
        due = ended + (_LONGEST_DELAY if self._delay is None else self._delay)
        if (
            self._delay is None
            and self._pulses > 1
            and weighing.latest()[1] > self._highest + noise
        ):
            due += _LONGEST_DELAY  # so early a rise may be the last pulse's, on a slow scale

        def shown() -> bool:
            nonlocal rose
            time, grams = weighing.latest()
            if grams > self._highest + noise:
                self._highest, rose = grams, time
            silent = not weighing.signal.alive or rig.now() > ended + _RESTLESS
            return silent or time >= max(due, rose + _QUIET)

        await rig.until(shown)
        time, grams = weighing.latest()
        if time < max(due, rose + _QUIET):
            restless = weighing.signal.alive and time > due
            raise _GiveUp("the scale does not settle" if restless else "the scale went silent")
        impossible = self._contents.impossible
        if cause := impossible(grams) or impossible(grams - self._grams):
            weighing.disturbance = cause
            raise _GiveUp("the scale cannot be trusted")
        self._grams = grams
        if rose > -math.inf:
            self._delay = max(self._delay or 0.0, rose - ended + _SPARE)
