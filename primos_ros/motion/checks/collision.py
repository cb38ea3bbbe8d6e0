"""Keep the robot and its cup away from the scene and from itself."""

from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.checks.sweep import Intervals, Mask

# A distance below the clearance is refused where it is seen; this share of it is proven throughout.
PROVEN_SHARE = 0.8
# From a pose within the clearance, an approach may keep this share of the distance it has.
_KEPT_SHARE = 0.9
_TOUCHING = 5e-4


@dataclass(frozen=True, eq=False)
class ClearanceRule:
    """Each pair keeps its distance in `needed`, (P,) in m."""

    pairs: Pairs
    needed: Array

    @classmethod
    def full(cls, pairs: Pairs) -> "ClearanceRule":
        """The whole of its clearance for every pair."""
        return cls(pairs, pairs.clearances.copy())

    @classmethod
    def between(cls, pairs: Pairs, ends: Array) -> "ClearanceRule":
        """For a way between (bodies, 2, 4, 4) poses, which may already be within the clearance.

        Raises:
            UnsafeMotion: Two bodies touch at the first pose.
        """
        rows, at, widths, _ = pairs.gaps(pairs.clearance / _KEPT_SHARE, ends)
        # The goal is granted no less than a checked movement can begin with.
        least = PROVEN_SHARE * pairs.clearances[rows]
        widths = np.where(at == 1, np.maximum(widths, least), widths)
        if (widths < _TOUCHING).any():
            body, other = pairs.names(rows[widths.argmin()])
            raise UnsafeMotion(
                f"{body} touches {other} at the start pose ({widths.min():.4f} m apart, by their "
                "collision shapes). Guide the arm clear by hand, or correct the robot's YAML.",
                subject=body,
                time=0.0,
                value=float(widths.min()),
                bound=_TOUCHING,
            )
        rule = cls.full(pairs)
        np.minimum.at(rule.needed, rows, _KEPT_SHARE * widths)
        return rule

    def __len__(self) -> int:
        return len(self.pairs)

    def unsettled(self, intervals: Intervals, asked: Mask) -> Mask:
        """See `Rule`."""
        pairs, turns = self.pairs, np.hstack([intervals.turns, intervals.spreads])
        rows, at, widths, travels = pairs.within(
            self.needed, intervals.poses, turns, asked, until_broken=True
        )
        needed = self.needed[rows]
        if (widths < needed).any():
            n = np.argmin(widths - needed)
            (body, other), time = pairs.names(rows[n]), float(intervals.times[at[n]])
            what = "collide with" if widths[n] <= 0 else "come too close to"
            raise UnsafeMotion(
                f"{body} would {what} {other} at {time:.2f} s of the {intervals.part}: "
                f"{widths[n]:.4f} m apart, where {needed[n]:.4f} m are needed.",
                subject=body,
                time=time,
                value=float(widths[n]),
                bound=float(needed[n]),
            )
        unsettled = np.zeros_like(asked)
        unsettled[rows, at] = ~(widths - travels >= PROVEN_SHARE * needed)
        return unsettled
