"""How far the next pulse tips the cup.

What is poured cannot be taken back, and pearls leave in avalanches. A pulse's amount grows about
exponentially with its tilt, and with the flow that the pulse before has set going. So the step from
one tilt to the next is linear in the logarithms of what is missing and of what has just come. The
factors were fitted to simulated pours, for few large misses in about eight pulses.
"""

import math

_GRAIN = 0.015  # of a large pour: about the least that a pulse can give
_ENOUGH = 0.02  # of a large pour: a smaller lack is not worth the risk of a pulse
# The first pulse stays below the taught tilt: by this much for a small pour, and for a large one.
_HEAD_STARTS = math.radians(6), math.radians(2)
_PER_MISSING, _PER_POURED = math.radians(3.35), math.radians(0.66)  # for a factor of e in grams
_LEVEL = 5.0  # grains; with this many missing and nothing flowing, the tilt stays
_RETURN = 0.89  # of the way back to the steepest tilt so far, below which little comes
_BACKLOG = 0.15  # of the last step, whose pearls are yet to come
_INSTABILITY = 0.255  # of the tilt beyond the usual one, since a steeper pile slides sooner
_LONGEST_STEP, _FURTHEST = math.radians(6), math.radians(10)
# From a little below the usual tilt on, this much new tilt can release a large pour all at once.
_SLIPPING, _AVALANCHE = math.radians(3), math.radians(7)
# While nothing comes, the step grows by the first at each pulse, up to the second.
_DRY_GROWTH, _DRY_STEP = math.radians(0.3), math.radians(1)


class Aim:
    """The tilts of one series of pulses, in rad.

    Args:
        target: The grams that are wanted.
        large_pour: The grams of one, which set the scale of all amounts.
        taught_tilt: At which the demonstrations pour about `target`.
        usual_tilt: That of the typical demonstration.
        limit: The steepest tilt that there is.

    Attributes:
        tilt: That of the next pulse.
        grain: About the fewest grams that a pulse can give.
        enough: The grams that may stay missing.
        spent: How many pulses in a row have poured nothing at the limit.
    """

    def __init__(
        self, target: float, large_pour: float, taught_tilt: float, usual_tilt: float, limit: float
    ) -> None:
        small, large = _HEAD_STARTS
        self.tilt = min(taught_tilt - small - (large - small) * target / large_pour, limit)
        self.grain, self.enough, self.spent = _GRAIN * large_pour, _ENOUGH * large_pour, 0
        self._large_pour, self._usual_tilt, self._limit = large_pour, usual_tilt, limit
        self._steepest, self._step, self._dry = self.tilt, 0.0, 0

    def update(self, poured: float, missing: float) -> None:
        """Take in the grams that the pulse at `tilt` gave, and those that are still missing."""
        self._dry = self._dry + 1 if poured < self.grain / 2 else 0
        self.spent = self.spent + 1 if self._dry and self.tilt == self._limit else 0
        self._steepest = max(self._steepest, self.tilt)
        step = (
            _PER_MISSING * math.log(max(missing / self.grain, 1) / _LEVEL)
            - _PER_POURED * math.log1p(max(poured / self.grain, 0))
            + _RETURN * (self._steepest - self.tilt)
            - _BACKLOG * self._step
            - _INSTABILITY * _within(self.tilt - self._usual_tilt, _FURTHEST)
        )
        known = max(self._steepest, self._usual_tilt - _SLIPPING)
        step = min(step, known - self.tilt + _AVALANCHE * missing / self._large_pour)
        if self._dry:
            step = max(step, min(_DRY_GROWTH * self._dry, _DRY_STEP))
        self._step = _within(step, _LONGEST_STEP)
        self.tilt = min(self.tilt + self._step, self._limit)


def _within(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)
