"""Times for files that state them vaguely, or not at all."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.demos.loading.options import SECONDS_PER, ReadOptions, option
from primos_ros.demos.loading.readers.column_names import Label
from primos_ros.errors import InvalidInput, NotFound

EPOCH_SECONDS = (1e9, 4e9)  # the years 2001 to 2096
STEP_SECONDS = (2e-4, 0.2)  # 5 kHz to 5 Hz: a factor of 1,000, so that one unit fits at most
MIN_SECONDS = 0.5
SAMPLED_STEPS = 64


def time_columns(
    header: Sequence[str], labels: Sequence[Label], texts: Collection[int], options: ReadOptions
) -> list[int]:
    """None, one, or two for seconds and nanoseconds. Numbers are preferred to `texts`.

    Raises:
        NotFound: No column has the name that the user gave.
    """
    if options.time_column is not None:
        wanted = str(options.time_column).casefold()
        for column, label in enumerate(labels):
            if wanted in (label.name.casefold(), header[column].casefold()):
                return [column]
        raise NotFound.among("column", options.time_column, header)
    columns = sorted(
        (at for at, label in enumerate(labels) if label.is_time), key=lambda at: at in texts
    )
    by_unit = {labels[column].unit: column for column in reversed(columns) if column not in texts}
    return [by_unit["s"], by_unit["ns"]] if {"s", "ns"} <= by_unit.keys() else columns[:1]


def times_from(
    ticks: Sequence[Any],
    labels: Sequence[Label],
    count: int,
    options: ReadOptions,
    notes: list[str],
) -> Array:
    """The times of `count` samples in s, from the values of their `time_columns`.

    Raises:
        InvalidInput: They are no times, or their unit or rate is in doubt.
    """
    if not ticks:
        return times_at_rate(count, options)
    if ticks[0].dtype.kind in "UMm":
        return _calendar_times(ticks[0], labels[0].name)
    if len(ticks) == 2 and not ((ticks[0] % 1 > 0).any() or (ticks[1] >= 1e9).any()):
        return np.asarray(ticks[0] + 1e-9 * ticks[1])
    return to_seconds(ticks[0], labels[0].unit, options, notes)


def _calendar_times(moments: Any, name: str) -> Array:
    if moments.dtype.kind == "U":
        cells = [cell.removesuffix("Z").removesuffix("+00:00") for cell in moments.tolist()]
        dated = [f"2000-01-01T{cell}" if cell[2:3] == ":" else cell for cell in cells]
        try:
            moments = np.array(dated, dtype="datetime64[ns]")
        except ValueError as error:
            raise InvalidInput(
                f"Column {name!r} holds neither numbers nor ISO 8601 times ({error})."
            ) from error
    return np.asarray((moments - moments[0]) / np.timedelta64(1, "s"))


def to_seconds(values: Array, stated: str, options: ReadOptions, notes: list[str]) -> Array:
    """Convert by the unit that the file states, else the option's, else the only one that fits.

    Raises:
        InvalidInput: The values fit no unit, or count frames.
    """
    counts = len(values) > 1 and values[1] - values[0] == 1 and (np.diff(values) == 1).all()
    if counts and options.rate and not (stated or options.time_unit):
        return times_at_rate(len(values), options)
    unit = stated if stated in SECONDS_PER else options.time_unit or _unit_of(values)
    if unit != "s" and unit not in (stated, options.time_unit):
        notes.append(
            f"The times state no unit and fit only {unit}; {option('time_unit')} overrides that."
        )
    return values if unit == "s" else values * SECONDS_PER[unit]


def _unit_of(values: Array) -> str:
    first = values[:SAMPLED_STEPS]
    if (
        len(first) > 1
        and 0 < (first[-1] - first[0]) / (len(first) - 1) <= 0.11
        and first[0] < 1e11
        and first[1] % 1
    ):
        return "s"  # the usual case, for which no other unit would do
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
    if len(steps) < 4 or values[0] < 0 or not (steps >= 0).all():
        return False
    low, high = np.quantile(steps, [0.1, 0.9])
    # A clock's steps jitter, while those of a joint that moves steadily drift.
    paces = [np.median(part) for part in np.array_split(steps, 3)]
    even = 0 < high < 1.5 * low and max(paces) < (1.05 + 1 / len(steps)) * min(paces)
    return bool(even or (high > 0 and values[0] > EPOCH_SECONDS[0]))
