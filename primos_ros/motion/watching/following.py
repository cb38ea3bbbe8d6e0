"""Whether one arm follows the trajectory that its controller was given."""

from collections import deque
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import MotionFailed
from primos_ros.motion.curves.interpolation import Spline
from primos_ros.motion.watching.clock import ControllerClock, StampOffset
from primos_ros.motion.watching.deviation import CYCLES_AHEAD, LAGS, MOST_LAG, Deviation
from primos_ros.motion.watching.history import JointHistory, wrapped

STILL = 4e-3  # rad within which a joint counts as standing
DISAGREEMENT = 0.015  # rad between the joint states and what the controller measures
LATENCY = 0.15  # s by which the joint states may trail what the controller measures
_SAMPLE_GAP = 0.06  # s; across a longer one the arm's position is not known
_READING = 0.05  # s between comparisons, where no feedback sets their pace
_UNHEARD = 0.15  # s without feedback
_BLIND_GAP = 0.2  # s; a longer one could hide a swing
_STICKING = 0.04  # rad that a command may move, at least, before a soft arm sets off
_FASTEST = 1.2  # a measured scaling factor above this one is no jitter


class Tolerances(NamedTuple):
    """How far, in rad, any joint may be from the path and from the goal."""

    path: float
    goal: float


class Report(NamedTuple):
    """A controller's feedback. Arrays are (d,), in the trajectory's order, and may be absent."""

    stamp: float
    desired: Array
    desired_velocities: Array | None
    actual: Array | None
    time: float


class Stalled(MotionFailed):
    """The arm stands while its command moves on; it may be pressing on something."""


class Following:
    """Compares an arm's joint states with its controller's commands, from the ROS time `sent`.

    Attributes:
        stamp_offset: Of the controller's stamps.
        cycle: The controller's period in s, where the joint states show it; otherwise 0.
        compared: How often the arm has been compared with its command.
        compared_at: The controller's stamp for the last comparison.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        history: JointHistory,
        tolerances: Tolerances,
        sent: float,
        shared_clock: bool,
    ) -> None:
        self.trajectory, self.names = trajectory, trajectory.joint_names
        self.spline, self.deviation = Spline.through(trajectory), Deviation()
        self.clock = ControllerClock(self.spline)
        self.stamp_offset, self._state_offset = StampOffset(shared_clock), StampOffset(shared_clock)
        self.compared, self.cycle = 0, history.cycle(self.names) or 0.0
        self._history, self.tolerances, self._sent = history, tolerances, sent
        self._unscaled = ControllerClock(self.spline)
        self._samples = [history.track(self.names, history.last_time(self.names))]
        self._uncompared: deque[tuple[float, Array | None]] = deque()
        self._queued = self._heard = self.compared_at = 0.0
        self._unconfirmed: deque[tuple[float, Array]] = deque()
        self._last_state = self._samples[0][1][-1]
        self._standing: tuple[float, Array, Array] | None = None  # since, where, and the command

    @property
    def timing(self) -> ControllerClock:
        """The controller's clock; without feedback, one that is not scaled."""
        return self.clock if self.clock.stamps else self._unscaled

    @property
    def lead(self) -> float:
        """By how many seconds of the trajectory the command is ahead of the controller's time."""
        return self.cycle * self.deviation.cycles_ahead

    def time(self, now: float) -> float:
        """The trajectory's time at the ROS time `now`, as far as it is known."""
        if not self.timing.stamps:
            return now - self._sent
        return float(self.timing.at(now - self.stamp_offset.seconds))

    def on_time(self, since: float) -> bool:
        """Whether a joint state after the ROS time `since` bears out the last known pace."""
        stamps, positions = self._history.track(self.names, self._history.last_time(self.names))
        if stamps[-1] + self._state_offset.seconds < since:
            return False
        time = float(self.clock.at(stamps[-1] - self._skew() - self.deviation.lag)) + self.lead
        offset = self.deviation.offset()[0] if self.compared else 0.0
        return bool(
            np.abs(wrapped(positions[-1] - self.spline(time)[0] - offset)).max() < 2 * STILL
        )

    def hear(self, report: Report, now: float) -> None:
        """Take in feedback, which has arrived by the ROS time `now`."""
        self.stamp_offset.note(report.stamp, now)
        age = max(now, report.stamp + self.stamp_offset.seconds) - self._sent
        read = self.clock.read(
            report.stamp, age, report.desired, report.desired_velocities, report.time
        )
        if read:
            self._queue(report.stamp, report.actual)
        # Before a stamped start, the command goes from the measured pose to the first waypoint.
        if read or np.abs(wrapped(report.desired - self.trajectory.positions[0])).max() < _STICKING:
            self._heard = report.stamp
        self.cross_check(report)

    def assume_unscaled(self, start: float, now: float) -> None:
        """For a controller that gives no feedback: take it to have run evenly since `start`."""
        clock = self._unscaled
        while (stamp := clock.stamps[-1] + _READING if clock.stamps else start) <= now:
            clock.stamps.append(stamp)
            clock.times.append(stamp - start)
            self._queue(stamp, None)

    def cross_check(self, report: Report) -> None:
        """Have `observe` hold the joint states against what the controller measured."""
        if report.actual is not None:
            self._unconfirmed.append((report.stamp, report.actual))

    def observe(self, now: float) -> dict[str, float]:
        """Take in new joint states. If they have missed a movement, return where they froze."""
        last = self._samples[-1][0][-1]
        times, positions = self._history.track(self.names, last)
        if times[-1] > last:
            self._samples.append((times[times > last], positions[times > last]))
            self._state_offset.note(times[-1], now)
        skew = self._skew()
        while self._unconfirmed and self._unconfirmed[0][0] + skew + LATENCY <= times[-1]:
            stamp, actual = self._unconfirmed.popleft()
            seen, states = self._history.track(self.names, stamp + skew - _SAMPLE_GAP)
            if (
                np.abs(wrapped(states[-1] - actual)).max() > DISAGREEMENT
                and seen[0] <= stamp + skew
                and np.ptp(states, axis=0).max() < STILL
                and np.diff(seen).max() < _BLIND_GAP
            ):
                return dict(zip(self.names, states[-1].tolist(), strict=True))
        return {}

    def check(self, now: float) -> None:
        """Raise MotionFailed unless the arm follows. Call `observe` first."""
        newest = self._samples[-1][0][-1] - self._skew()
        overdue = now - self.stamp_offset.seconds - 2 * _SAMPLE_GAP
        # Only the next reading tells when the scaling factor changed before the last one.
        unsure = len(self.clock.stamps) > 2 and not self.clock.steady
        # While feedback stays away, the controller is taken to go on at its last pace.
        patience = _UNHEARD if self.clock.rate is not None else 3 * _UNHEARD
        if self.clock.stamps and newest - self._heard > patience:
            while self._queued + _READING <= newest:
                self._queue(self._queued + _READING, None)
        while len(self._uncompared) > unsure and self._uncompared[0][0] <= max(newest, overdue):
            stamp, actual = self._uncompared.popleft()
            if (measured := self._measured_at(stamp, actual)) is not None:
                self._compare(stamp, measured)
        if (rate := self.clock.mean_rate(0.3)) > _FASTEST:
            raise MotionFailed(
                f"Halted: the controller runs {rate:.1f} times as fast as the movement was "
                "checked for. Set its speed scaling to 1 or less."
            )

    def check_performed(self) -> None:
        """Raise MotionFailed unless the arm was seen to go as far as the trajectory does."""
        times, positions = self._track()
        wanted, went = np.ptp(self.trajectory.positions, axis=0), np.ptp(positions, axis=0)
        gaps = np.diff(times)
        went += gaps[gaps > _BLIND_GAP].sum() * np.abs(self.trajectory.velocities).max(axis=0)
        short = wanted - went > 2 * self.tolerances.path
        widest = wanted.argmax()
        short[widest] |= went[widest] < wanted[widest] / 2 - self.tolerances.goal
        if short.any():
            n = int(np.argmax(short * wanted))
            raise MotionFailed(
                f"The controller reported success, but {self.names[n]} moved by {went[n]:.3f} rad "
                f"of {wanted[n]:.3f}. Check that the arm moves and that its joint states show it."
            )

    def measured(self, times: Array) -> Array:
        """(n, d) the measured positions at these times of the trajectory; the last one is now."""
        stamps, positions = self._track()
        stamps = stamps - self._skew()
        along = self.timing.at(stamps) if self.timing.stamps else stamps - stamps[0]
        along = np.maximum.accumulate(along)
        path = np.column_stack([np.interp(times, along, column) for column in positions.T])
        path[-1] = positions[-1]
        return path

    def _queue(self, stamp: float, actual: Array | None) -> None:
        if stamp > self._queued:
            self._queued = stamp
            self._uncompared.append((stamp, actual))

    def _track(self) -> tuple[Array, Array]:
        times, positions = map(np.concatenate, zip(*self._samples, strict=True))
        self._samples = [(times, positions)]
        start = self.trajectory.positions[0]
        return times, start + np.unwrap(wrapped(positions - start), axis=0)

    def _skew(self) -> float:
        """What to add to the controller's stamps to have them on the joint states' clock."""
        skew = self.stamp_offset.seconds - self._state_offset.seconds
        # A small one is rather a delay on the way. If it is none, it mostly passes for lag.
        return 0.0 if -_SAMPLE_GAP / 3 < skew < _SAMPLE_GAP else skew

    def _measured_at(self, stamp: float, actual: Array | None) -> Array | None:
        """By the joint states; where those are missing or may be frozen, by the controller."""
        stamp += self._skew()
        times, positions = self._history.track(self.names, stamp)
        if times[0] == stamp:
            state = positions[0]
        elif len(times) > 1 and times[0] < stamp and times[1] - times[0] <= _SAMPLE_GAP:
            share = (stamp - times[0]) / (times[1] - times[0])
            state = positions[0] + share * wrapped(positions[1] - positions[0])
        else:
            return actual
        repeated, self._last_state = np.array_equal(state, self._last_state), state
        return actual if repeated and actual is not None else state

    def _compare(self, stamp: float, measured: Array) -> None:
        commanded = self.spline.positions(self.timing.at(stamp - LAGS) + self.cycle * CYCLES_AHEAD)
        self.deviation.add(stamp, measured, commanded)
        self.compared, self.compared_at = self.compared + 1, stamp
        if self._standing is None or np.abs(measured - self._standing[1]).max() > STILL:
            self._standing = (stamp, measured, commanded[0])
        since, _, command = self._standing
        # Even the arm that lags the most would have set off by now.
        missed = np.abs(commanded[LAGS.argmax()] - command) * (stamp - since > MOST_LAG)
        if missed.max() > max(_STICKING, 2 * self.tolerances.goal):
            raise Stalled(
                f"Halted: the arm does not follow. {self.names[missed.argmax()]} stands still "
                "while its command moves on towards the path tolerance. The arm is blocked, or "
                "its joint states are frozen."
            )
        # No lag explains a pose that is near none of the commands of late.
        errors = np.abs(wrapped(measured - commanded))
        nearest = errors[errors.max(axis=1).argmin()]
        if nearest.max() > self.tolerances.path:
            raise MotionFailed(
                f"Halted: {self.names[nearest.argmax()]} is {nearest.max():.2f} rad off its path, "
                f"beyond the path tolerance of {self.tolerances.path:g}. Check the arm and its "
                "joint states."
            )
