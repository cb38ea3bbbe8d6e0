"""The cup is carried upright, and tips only where the pearls land in the bowl."""

import math
from dataclasses import dataclass, replace

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.motion.checks.sweep import Intervals, Mask
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.robot.kinematics import Kinematics
from primos_ros.motion.robot.scene import Bowl, Cup
from primos_ros.motion.robot.shapes import make_pose

# A bound is refused where it is seen broken, and proven throughout with this much added.
TILT_SLACK = math.radians(1)
RIM_SLACK = 0.003
_LANDING_SLACK = 0.02
# What a cup that already leans too far may add on its way.
_LEEWAY = math.radians(2)

_GRAVITY = 9.81
# The patch on which simulated pearls land. Its centre and its scatter are shares of the
# flight of a pearl that slid without loss; the stream adds shares of the cup's radius: one
# all round, and one more to either side.
_FORWARD, _SCATTER, _STREAM = 0.38, 0.15, 0.3
# The tipping tilt leaves a margin. This much further, pearls are taken to leave the cup.
_FLOW_MARGIN = math.radians(20)
_SLIDING_SECONDS = 0.2  # that a pearl takes to reach the lip


@dataclass(frozen=True, eq=False)
class TiltRule:
    """The cup leans at most `anywhere` rad, or `over_bowl` rad with its mouth over the bowl.

    Attributes:
        body: The body that holds it.
        mouth: (4, 4) of the centre of its opening, in that body.
        turned_by: (d,) 1 for the planned joints that turn it.
        levers: (d,) bounds on the mouth's distance from their axes.
        columns: (d,) where the planned joints are among the robot's.
        flowing: The tilt beyond which what leaves the cup must also land in the bowl.
    """

    cup: Cup
    bowl: Bowl | None
    body: int
    mouth: Array
    turned_by: Array
    levers: Array
    anywhere: float
    over_bowl: float
    kinematics: Kinematics
    columns: Indices
    flowing: float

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
        bowl, tipping = robot.scene.bowl, cup.tipping_tilt
        spill = kinematics, columns, tipping + _FLOW_MARGIN
        return cls(cup, bowl, body, mouth, turned_by, levers, tipping, math.inf, *spill)

    def measure(self, poses: Array) -> tuple[Array, Array]:
        """The tilt in rad and how far the mouth is off the bowl in m, for (bodies, K, 4, 4)."""
        mouths = self._mouths(poses)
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
        return replace(
            self, anywhere=anywhere, over_bowl=max(first, last) + _LEEWAY, flowing=math.inf
        )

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
        travel = intervals.turns @ self.levers
        inside = off + travel <= RIM_SLACK
        # Only where the mouth is known to be over the bowl, or this interval is split anyway.
        pouring = np.flatnonzero(inside & (most > self.flowing) & asked[0])
        if self.bowl and len(pouring):
            beyond = self._check_landing(intervals, pouring, tilts[pouring], self.bowl)
            inside[pouring] = beyond + travel[pouring] <= _LANDING_SLACK
        unsettled: Mask = asked & ~((most <= self.anywhere) | inside & (most <= self.over_bowl))
        return unsettled

    def _mouths(self, poses: Array) -> Array:
        mouths: Array = (poses[self.body].reshape(-1, 4) @ self.mouth).reshape(-1, 4, 4)
        return mouths

    def _check_landing(self, intervals: Intervals, at: Indices, tilts: Array, bowl: Bowl) -> Array:
        """What `_landing` gives `at` some of the intervals, unless the cup would spill there."""
        poses, times = intervals.poses[:, at], intervals.times[at]
        mouths = self._mouths(poses)
        jacobians = self.kinematics.body_jacobian(poses, self.body, mouths[:, :3, 3])
        twists = (jacobians[..., self.columns] @ intervals.spline(times)[1][..., None])[..., 0]
        # While the cup tips quickly, either way, the pearls have no time to leave.
        streaming = tilts - _SLIDING_SECONDS * np.hypot(*twists[:, 3:5].T) > self.flowing
        beyond = _landing(mouths, twists[:, :3] * streaming[:, None], self.cup, bowl)
        k = np.argmax(np.where(tilts > self.flowing, beyond, -np.inf))
        if tilts[k] > self.flowing and beyond[k] > 0:
            raise UnsafeMotion(
                f"The cup would spill at {times[k]:.2f} s of the {intervals.part}: "
                f"tilted by {math.degrees(tilts[k]):.0f}°, it pours up to {beyond[k]:.3f} m past "
                "the edge of the bowl.",
                subject="cup",
                time=float(times[k]),
                value=float(beyond[k]),
                bound=0.0,
            )
        return beyond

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


def _landing(mouths: Array, velocities: Array, cup: Cup, bowl: Bowl) -> Array:
    """(K,) how far past the bowl's edge the pearls would land, in m; negative if they stay within.

    They leave over the lowest point of the rim, with the cup's velocity and that of their own
    slide, and fall freely to the height of the bowl's rim. Standing still must be safe too,
    because the arm may be slowed or stopped anywhere.

    Args:
        mouths: (K, 4, 4) the poses of the centre of the cup's opening.
        velocities: (K, 3) of that centre.
    """
    axes, cos = mouths[:, :2, 2], mouths[:, 2, 2]
    sin = np.hypot(*axes.T).clip(1e-9)
    overturned = np.maximum(-cos, 0)
    drop = np.maximum(mouths[:, 2, 3] - cup.radius * sin - bowl.rim[2], 0)
    falling = np.sqrt(2 * drop / _GRAVITY)
    flight = falling * np.sqrt(2 * _GRAVITY * (cup.radius + cup.height * overturned))
    ahead = cup.radius * cos + _FORWARD * flight * sin
    centres = mouths[:, :2, 3] - bowl.position[:2] + axes * (ahead / sin)[:, None]
    carried = centres + velocities[:, :2] * falling[:, None]
    scatter = cup.radius * (_STREAM + overturned) + _SCATTER * flight
    aside = axes[:, ::-1] * (-1, 1) * (_STREAM * cup.radius / sin)[:, None]
    corners = np.array([centres + aside, centres - aside, carried + aside, carried - aside])
    furthest = np.linalg.norm(corners, axis=-1).max(axis=0)
    beyond: Array = furthest + scatter - bowl.radius
    return beyond
