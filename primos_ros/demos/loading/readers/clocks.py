"""Times and joint names for files that state them vaguely, or not at all."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.options import SECONDS_PER, ReadOptions, option
from primos_ros.demos.samples.recording import Recording
from primos_ros.errors import InvalidInput

EPOCH_SECONDS = (1e9, 4e9)  # the years 2001 to 2096
STEP_SECONDS = (2e-4, 0.2)  # 5 kHz to 5 Hz: a factor of 1,000, so that one unit fits at most
MIN_SECONDS = 0.5


def to_seconds(values: Array, stated: str, options: ReadOptions, notes: list[str]) -> Array:
    """Convert by the unit that the file states, else the option's, else the only one that fits.

    Raises:
        InvalidInput: The values fit no unit, or count frames.
    """
    if options.rate and not (stated or options.time_unit) and (np.diff(values) == 1).all():
        return times_at_rate(len(values), options)
    unit = stated if stated in SECONDS_PER else options.time_unit or _unit_of(values)
    if unit != "s" and unit not in (stated, options.time_unit):
        notes.append(
            f"The times state no unit and fit only {unit}; {option('time_unit')} overrides that."
        )
    return values * SECONDS_PER[unit]


def _unit_of(values: Array) -> str:
    values = values[np.isfinite(values)]
    steps = np.abs(np.diff(values))
    if not steps.any():
        return "s"
    step, size = np.median(steps[steps > 0]), np.median(values)
    for unit, seconds in SECONDS_PER.items():
        if EPOCH_SECONDS[0] < size * seconds < EPOCH_SECONDS[1] and step * seconds <= 1:
            return unit
    if step < 1 - 1e-6 and (step <= STEP_SECONDS[1] or len(values) < 1000):
        return "s"
    for unit, seconds in SECONDS_PER.items():
        fits = step > 0.9 and STEP_SECONDS[0] < step * seconds <= STEP_SECONDS[1]
        if fits and np.ptp(values) * seconds >= MIN_SECONDS and not (steps == 1).all():
            return unit
    raise InvalidInput(
        f"Its times rise by {step:g} a sample and state no unit. Give s, ms, us or ns with "
        f"{option('time_unit')}, or, if they count frames, the frames a second with "
        f"{option('rate')}."
    )


def times_at_rate(count: int, options: ReadOptions) -> Array:
    """Times for samples that have none.

    Raises:
        InvalidInput: No rate was given.
    """
    if options.rate is None:
        raise InvalidInput(
            f"It has no times. Give the samples a second with {option('rate')}, or name the "
            f"column of times with {option('time_column')}."
        )
    return np.arange(count) / options.rate


def looks_like_clock(values: Array) -> bool:
    """Whether a column rises as only time does: evenly, or from a date."""
    steps = np.diff(values[np.isfinite(values)])
    if len(steps) < 4 or not (steps >= 0).all():
        return False
    low, high = np.quantile(steps, [0.1, 0.9])
    return bool(0 < high < 1.5 * low or (high > 0 and values[0] > EPOCH_SECONDS[0]))


def unnamed_joints(count: int, options: ReadOptions, notes: list[str]) -> list[str]:
    """Names for columns that have none: the `joints` option, if it names them all."""
    if options.joints and len(options.joints) == count:
        return list(options.joints)
    notes.append(f"The joints have no names; give one for each with {option('joints')}.")
    return [f"joint_{number}" for number in range(1, count + 1)]


def from_bare_columns(values: Array, options: ReadOptions) -> Recording:
    """A recording from (T, columns) numbers without a header."""
    notes: list[str] = []
    column = 0 if looks_like_clock(values[:, 0]) else None
    if options.time_column is not None:
        numbers = [str(number) for number in range(1, values.shape[1] + 1)]
        if str(options.time_column) not in numbers:
            raise InvalidInput(f"It has no header, so {option('time_column')} counts from 1.")
        column = numbers.index(str(options.time_column))
    elif len(options.joints or ()) == values.shape[1]:
        column = None
    elif column == 0:
        notes.append(
            "The first column rises evenly and was read as time. If it is a joint, name all "
            f"columns with {option('joints')}."
        )
    if column is None:
        times = times_at_rate(len(values), options)
    else:
        times = to_seconds(values[:, column], "", options, notes)
        values = np.delete(values, column, axis=1)
    return Recording(unnamed_joints(values.shape[1], options, notes), values, times, notes=notes)
