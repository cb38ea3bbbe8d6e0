"""Strictly increasing times from stamps that may be zero, repeat or run backwards."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput

LATE_STEPS = 10  # further back than this, a stamp is wrong; nearer, its message was overtaken


def sample_times(stamps: Array, received: Array | None, notes: list[str]) -> Array:
    """A distinct time for every sample, in s. Sorting by it puts overtaken messages in place.

    Stamps come first, since they are right under simulated time and when messages queue.
    Receive times stand in where the sender does not stamp at all.

    Raises:
        InvalidInput: No clock advances, or time jumps back in a table without receive times.
    """
    steps = np.diff(stamps)
    unset = ~np.isfinite(stamps) | (stamps == 0)
    if (steps > 0).all() and not (unset[0] and len(steps) > 1 and steps[0] > 1e3 * steps[1]):
        return stamps
    if received is None and (steps <= 0).all() and (steps < 0).any():
        return sample_times(stamps[::-1], None, notes)[::-1]
    forward = steps[steps > 0]
    if received is not None and (unset.mean() > 0.5 or not forward.size):
        notes.append("The messages carry no usable stamps, so their receive times were used.")
        return sample_times(received, None, [])
    if not forward.size:
        raise InvalidInput("Its time never advances.")
    step = float(np.median(forward))
    times = _without_resets(_without_strays(stamps, step), step, from_messages=received is not None)
    times = _spread(times)
    notes.append("Some times were missing, repeated or out of order, and were repaired.")
    return times


def _without_strays(stamps: Array, step: float) -> Array:
    """NaN for stamps that are unset, or far from those on both sides."""
    times = np.where(np.isfinite(stamps), stamps, np.nan)
    if np.abs(times[np.abs(times) > 0]).min() > 1e3 * step:
        times[times == 0] = np.nan
    known = np.flatnonzero(~np.isnan(times))
    neighbours = sliding_window_view(np.pad(times[known], 2, mode="edge"), 5)
    stray = np.abs(times[known] - np.median(neighbours, axis=1)) > LATE_STEPS * step
    times[known[stray]] = np.nan
    return times


def _without_resets(times: Array, step: float, *, from_messages: bool) -> Array:
    """Carry on from where the clock was set back."""
    known = np.flatnonzero(~np.isnan(times))
    steps = np.diff(times[known])
    resets = steps < -LATE_STEPS * step
    if resets.any() and not from_messages:
        before, after = times[known[resets.argmax() :][:2]]
        raise InvalidInput(
            f"Time jumps back from {before:.12g} to {after:.12g} s. If these are several takes, "
            "give each a file, or a number in a column named `demo`. Otherwise sort the rows."
        )
    times[known[1:]] += np.cumsum(np.where(resets, step * np.diff(known) - steps, 0.0))
    return times


def _spread(times: Array) -> Array:
    """Space the samples with unknown or repeated times evenly between the others."""
    rows = np.arange(len(times))
    known = rows[~np.isnan(times)]
    order = rows.copy()
    order[known] = known[np.argsort(times[known], kind="stable")]
    values, firsts = np.unique(times[order[known]], return_index=True)
    anchors = known[firsts]
    if len(anchors) < 2:
        raise InvalidInput("Its time never advances.")
    pace = (values[-1] - values[0]) / (anchors[-1] - anchors[0])
    beyond = rows - np.clip(rows, anchors[0], anchors[-1])
    spread = np.empty_like(times)
    spread[order] = np.interp(rows, anchors, values) + pace * beyond
    return spread
