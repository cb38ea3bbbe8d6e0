"""Whether an arm that is off its checked path would touch something before it could stop."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import MotionFailed, NotReady
from primos_ros.motion.checks.pairs import Pairs
from primos_ros.motion.curves.interpolation import Indices
from primos_ros.motion.robot.description import Robot
from primos_ros.motion.watching.following import Following
from primos_ros.motion.watching.history import wrapped

MARGIN_SHARE = 0.3  # of the clearance; a plan keeps 0.8 of it
_KEPT_SHARE = 0.5  # of a smaller distance that two bodies have at the start
_REACTION = 0.4  # s from an offset's arising to the beginning of the braking
_NEGLIGIBLE = 1e-3  # rad, summed over the joints
_STEP = 0.01  # rad between the poses that are looked at
_MOST_POSES = 80


class _Margins:
    """The distances that the joints in `columns` must leave, on their way from the pose `start`."""

    def __init__(self, robot: Robot, columns: Indices, start: Array, openings: Array) -> None:
        self._pairs, self._body_poses = Pairs(robot, columns), robot.kinematics.body_poses
        self._margin = MARGIN_SHARE * self._pairs.clearance
        self._needed = np.full(len(self._pairs), self._margin)
        # An arm that starts close to something may get away from it.
        gaps = self._pairs.gaps(self._margin / _KEPT_SHARE, self._body_poses(start[None], openings))
        np.minimum.at(self._needed, gaps.pairs, _KEPT_SHARE * gaps.widths)

    def broken(self, poses: Array, openings: Array) -> tuple[str, str] | None:
        """The first two bodies that come too near at these (n, joints) poses."""
        gaps = self._pairs.gaps(self._margin, self._body_poses(poses, openings))
        too_near = gaps.pairs[gaps.widths < self._needed[gaps.pairs]]
        return self._pairs.names(too_near[0]) if too_near.size else None


def require_room(
    robot: Robot, pose: Mapping[str, float], openings: Array, sag: Mapping[str, float]
) -> None:
    """Raise NotReady unless joints that stand `sag` from their commands could sag as far again.

    A trajectory that starts at their measured `pose` has that effect.
    """
    start, lower = robot.pose(pose), {name: pose[name] + sag[name] for name in sag}
    margins = _Margins(
        robot, np.array([robot.joint_names.index(name) for name in sag]), start, openings
    )
    if touching := margins.broken(np.linspace(start, robot.pose({**pose, **lower}), 20), openings):
        joint = max(sag, key=lambda name: abs(sag[name]))
        raise NotReady(
            f"{joint} stands {abs(sag[joint]):.3f} rad from its command, so a new movement could "
            f"drop {touching[0]} onto {touching[1]}. Take the load off the arm, or guide it clear "
            "by hand."
        )


class Nearness:
    """Carries the arms' measured offsets along the stretch of path that braking would take.

    There must be room for twice the offsets, since a soft arm sags again if its goal is canceled.

    Args:
        robot: With the scene that the path was checked in.
        start: The measured positions at the start.
    """

    def __init__(self, robot: Robot, arms: Sequence[Following], start: Mapping[str, float]) -> None:
        self._robot, self._arms, self._start = robot, arms, start
        self._compared = 0
        self._margins: _Margins | None = None

    @cached_property
    def _columns(self) -> list[list[int]]:
        return [[self._robot.joint_names.index(name) for name in arm.names] for arm in self._arms]

    @cached_property
    def _accelerations(self) -> list[Array]:
        return [self._robot.limits(arm.names).acceleration for arm in self._arms]

    def check(self, pose: Mapping[str, float], openings: Array) -> None:
        """Raise MotionFailed if the arms must brake now. `pose` places the joints that stand."""
        arms, compared = self._arms, sum(arm.compared for arm in self._arms)
        if compared == self._compared or not all(arm.compared for arm in arms):
            return
        self._compared = compared
        offsets = [arm.deviation.offset() for arm in arms]
        moved = {name for arm in arms for name in arm.names}
        drift = sum(abs(wrapped(pose[name] - self._start[name])) for name in pose.keys() - moved)
        apart = np.ptp([arm.timing.at(arms[0].timing.stamps[-1]) for arm in arms])
        if drift + apart + np.abs(np.concatenate(offsets, axis=1)).sum() < _NEGLIGIBLE:
            return
        if self._margins is None:
            columns, start = np.concatenate(self._columns), self._robot.pose(self._start)
            self._margins = _Margins(self._robot, columns, start, openings)
        if touching := self._margins.broken(self._ahead(self._robot.pose(pose), offsets), openings):
            body, other = touching
            off = np.abs(np.concatenate([offset for offset, _ in offsets]))
            joint = [name for arm in arms for name in arm.names][off.argmax()]
            raise MotionFailed(
                f"Halted: {body} was about to touch {other}, with {joint} {off.max():.3f} rad off "
                "its path. Check the payload and the arm's stiffness, or raise scene.clearance."
            )

    def _ahead(self, pose: Array, offsets: Sequence[tuple[Array, Array]]) -> Array:
        """(n, joints) poses from the present one to where the arms could be at rest."""
        stamp = max(max(arm.timing.stamps[-1], arm.compared_at) for arm in self._arms)
        spans, steps = [], 2
        for arm, limit in zip(self._arms, self._accelerations, strict=True):
            here, commanded = arm.timing.at([stamp - arm.deviation.lag, stamp])
            # At full speed, since the scaling factor may rise at any moment.
            speeds = np.abs(arm.spline(commanded + np.linspace(0, _REACTION, 5))[1]).max(axis=0)
            spans.append((here, commanded - here + _REACTION + 1.5 * (speeds / limit).max()))
            steps = max(steps, int(spans[-1][1] * speeds.max() / _STEP))
        shares = np.linspace(0, 1, min(steps, _MOST_POSES))
        longest = max(length for _, length in spans)
        ahead = np.tile(pose, (2, len(shares), 1))
        for arm, columns, (here, _), (offset, growth) in zip(
            self._arms, self._columns, spans, offsets, strict=True
        ):
            grown = offset + np.minimum(0.1 + longest * shares, _REACTION)[:, None] * growth
            ahead[..., columns] = arm.spline.positions(here + longest * shares) + grown
            # A goal that is canceled or aborted leaves the measured pose as the command.
            ahead[1][:, columns] += offset
        return ahead.reshape(-1, len(pose))
