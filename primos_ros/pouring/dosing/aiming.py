"""How far the next pulse tips the cup.

What is poured cannot be taken back, and pearls leave in avalanches. So each pulse aims at a share
of what is missing. Its amount is taken to be linear in its step of tilt, and in the step and the
amount of the pulse before. The factors come from pulses with simulated pearls.
"""

import math

_HEAD_START = math.radians(6)  # the first pulse stays this far below the taught tilt
_SHARE = 0.38  # of what is missing, at which a pulse aims
_GRAIN = 0.014  # of a large pour: a smaller lack is not worth a pulse
# The step of tilt by which a pulse would give a large pour: on average, and in an avalanche.
_SPAN, _AVALANCHE = math.radians(55), math.radians(10)
# Without a step, a pulse gives these shares of the last amount, of the last step's, and of a grain.
_AFTERFLOW, _BACKLOG, _TRICKLE = 0.35, 0.3, 0.7
_LONGEST_STEP = math.radians(6)
# While nothing comes, the step grows by the first at each pulse, up to the second.
_DRY_GROWTH, _DRY_STEP = math.radians(0.3), math.radians(1)


class Aim:
    """The tilts of one series of pulses, in rad.

    Args:
        taught_tilt: At which the demonstrations pour about the amount that is wanted.
        large_pour: The grams of one, which set the scale of all amounts.
        limit: The steepest tilt that there is.

    Attributes:
        tilt: That of the next pulse.
        grain: The grams that are too few to matter.
        spent: How many pulses in a row have poured nothing at the limit.
    """

    def __init__(self, taught_tilt: float, large_pour: float, limit: float) -> None:
        self.tilt = self._steepest = min(taught_tilt - _HEAD_START, limit)
        self.grain, self.spent = _GRAIN * large_pour, 0
        self._large_pour, self._limit = large_pour, limit
        self._step, self._dry = 0.0, 0

    def update(self, poured: float, missing: float) -> None:
        """Take in the grams that the pulse at `tilt` gave, and those that are still missing."""
        self._dry = self._dry + 1 if poured < self.grain / 2 else 0
        self.spent = self.spent + 1 if self._dry and self.tilt == self._limit else 0
        self._steepest = max(self._steepest, self.tilt)
        wanted = _SHARE * missing - _AFTERFLOW * poured - _TRICKLE * self.grain
        step = _SPAN * wanted / self._large_pour - _BACKLOG * self._step
        step = min(step, self._steepest - self.tilt + _AVALANCHE * missing / self._large_pour)
        if self._dry:
            step = max(step, min(_DRY_GROWTH * self._dry, _DRY_STEP))
        self._step = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        self.tilt = min(self.tilt + self._step, self._limit)
