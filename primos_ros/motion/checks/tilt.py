"""The cup is carried upright, and tips only over the bowl."""

import math
from dataclasses import dataclass, replace

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.checks.sweep import Intervals, Mask
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.scene import Bowl, Cup
from primos_ros.motion.robot.shapes import make_pose

# A bound is refused where it is seen broken, and proven throughout with this much added.
TILT_SLACK = math.radians(1)
RIM_SLACK = 0.003
# What a cup that already leans too far may add on its way.
_LEEWAY = math.radians(2)


@dataclass(frozen=True, eq=False)
class TiltRule:
    """The cup leans at most `anywhere` rad, or `over_bowl` rad with its mouth over the bowl.

    Attributes:
        body: The body that holds it.
        mouth: (4, 4) of the centre of its opening, in that body.
        turned_by: (d,) 1 for the planned joints that turn it.
        levers: (d,) bounds on the mouth's distance from their axes.
    """

    cup: Cup
    bowl: Bowl | None
    body: int
    mouth: Array
    turned_by: Array
    levers: Array
    anywhere: float
    over_bowl: float

    @classmethod
    def for_movements(cls, robot: Robot, columns: Indices) -> "TiltRule | None":
        """The rule while pouring; None if the joints in `columns` move no cup."""
        cup, kinematics = robot.cup, robot.kinematics
        if cup is None:
            return None
        body, link = kinematics.locate(cup.link)
        mouth = link @ cup.pose @ make_pose((0, 0, cup.height))
        turned_by = kinematics.carries[body, columns].astype(float)
        if not turned_by.any():
            return None
        levers = kinematics.levers(body, mouth[:3, 3], 0.0)[columns]
        bowl = robot.scene.bowl
        return cls(cup, bowl, body, mouth, turned_by, levers, cup.tipping_tilt, math.inf)

    def measure(self, poses: Array) -> tuple[Array, Array]:
        """The tilt in rad and how far the mouth is off the bowl in m, for (bodies, K, 4, 4)."""
        mouths = (poses[self.body].reshape(-1, 4) @ self.mouth).reshape(-1, 4, 4)
        tilts = np.arccos(np.clip(mouths[:, 2, 2], -1, 1))
        if self.bowl is None:
            return tilts, np.full(len(tilts), np.inf)
        x, y, z = (mouths[:, :3, 3] - self.bowl.position).T
        return tilts, np.maximum(np.hypot(x, y) - self.bowl.radius, -z)

    def carrying(self, ends: Array, parking: bool) -> "TiltRule":
        """The rule for a way between (bodies, 2, 4, 4) poses, either of which may lean too far.

        Raises:
            UnsafeMotion: The cup starts tipped away from the bowl, and this is not `parking`.
        """
        (first, last), (off, _) = self.measure(ends)
        anywhere = self.cup.carrying_tilt
        if last <= self.cup.tipping_tilt + TILT_SLACK:
            anywhere = max(anywhere, last + _LEEWAY)
        if off > 0:
            if first > self.cup.tipping_tilt + TILT_SLACK and off > RIM_SLACK and not parking:
                raise self._refusal(first, off, 0.0, "approach", "Park first, which rights it.")
            anywhere = max(anywhere, first + _LEEWAY)
        return replace(self, anywhere=anywhere, over_bowl=max(first, last) + _LEEWAY)

    def tipped(self, poses: Array) -> Mask:
        """(K,) whether the cup leans too far to be carried, at (bodies, K, 4, 4) poses."""
        return self.measure(poses)[0] > min(self.anywhere, self.cup.tipping_tilt)

    def __len__(self) -> int:
        return 1

    def unsettled(self, intervals: Intervals, asked: Mask) -> Mask:
        """See `Rule`."""
        tilts, off = self.measure(intervals.poses)
        broken = (tilts > self.anywhere) & ((off > 0) | (tilts > self.over_bowl))
        if broken.any():
            k = np.argmax(np.where(broken, tilts, 0))
            raise self._refusal(tilts[k], off[k], intervals.times[k], intervals.part)
        most = tilts + intervals.turns @ self.turned_by - TILT_SLACK
        inside = off + intervals.turns @ self.levers <= RIM_SLACK
        unsettled: Mask = asked & ~((most <= self.anywhere) | inside & (most <= self.over_bowl))
        return unsettled

    def _refusal(
        self, tilt: float, off: float, time: float, part: str, advice: str = ""
    ) -> UnsafeMotion:
        bound = self.anywhere if off > 0 else max(self.anywhere, self.over_bowl)
        where = f", with its mouth {off:.3f} m off the bowl" if off > 0 else ""
        where = where if self.bowl else ", and the scene has no bowl"
        return UnsafeMotion(
            f"The cup would tilt by {math.degrees(tilt):.0f}° at {time:.2f} s of the {part}"
            f"{where}; its bound there is {math.degrees(bound):.0f}°. {advice}".strip(),
            subject="cup",
            time=float(time),
            value=float(tilt),
            bound=float(bound),
        )
