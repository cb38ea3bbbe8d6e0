"""Which demonstrations belong together.

Two groups are styles if, somewhere on the way, their poses leave a gap that is too clean for
chance, and that neither passes through at another time. So small and large pours are one style:
the large ones go through every tilt in between.

Ways that part and meet again suggest an obstacle, so a modest gap is enough for them. Others must
be far apart throughout: hand-guided joints stick, and teachers start from a few places.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from primos_ros.arrays import Array

Indices: TypeAlias = NDArray[np.intp]

PHASES = np.linspace(0, 1, 101)
LOOKS = slice(None, None, 4)  # the phases at which gaps are sought

FEWEST = 2  # demonstrations in a style; one alone is an outlier
MOST_CUTS = 3  # along one direction at a time
MAIN_AXES = 3
LEAST_GAP = 0.05  # rad
HUGE_GAP = 1.5  # rad; such groups are far apart whatever their scatter
# The chance that is accepted, by the number of demonstrations, since more of them can show more;
# and a factor on it by the gap in rad, since a wide one has room for an obstacle.
CHANCES = {8: 1e-3, 16: 1e-5}
BY_WIDTH = {0.15: 0.01, 0.35: 1.0}
PAIR_DOUBT = 10.0  # two takes in a row are often alike, so a style of two needs more proof
# Gaps, in units of the scatter within the groups:
NOTABLE = 0.6  # of whole poses; the least that counts
BLATANT = 8.0  # of whole poses; counts however few the demonstrations are
CLEAN = 2.5  # across the gap alone
FAR_APART = 3.5  # of whole paths
DETOUR = 0.5  # groups meet again if at either end they are within this share of their distance
UNVISITED = 0.25  # of the distance between the groups
STRAY = 3.25  # times the usual distance to the most similar demonstration
MOST_TRIED = 200
# Two ways around an obstacle need less proof, since to miss them may cost a collision:
ROOM = 0.23  # rad; the least gap
EVEN_CHANCES = {8: 0.03, 12: 0.01, 20: 0.005}  # that an evenly varied swerve leaves such a gap
DOMINANT = 1.5  # the gap, in units of the scatter of whole poses within the groups
REJOINED = 0.25  # in place of DETOUR


def group(paths: Array, contexts: Array) -> tuple[list[Indices], Indices]:
    """The members of each style, and the strays that resemble no other demonstration.

    Args:
        paths: (n, len(PHASES), d) in rad.
        contexts: (n, k), standardised. A gap that they account for does not part styles.
    """
    stray = _strays(paths[:, LOOKS].reshape(len(paths), -1))
    pending, styles = [np.flatnonzero(~stray)], []
    while pending:
        members = pending.pop()
        if parts := _parts(paths[members], contexts[members]):
            pending += [members[part] for part in parts]
        else:
            styles.append(np.sort(members))
    return styles, np.flatnonzero(stray)


def _strays(rows: Array) -> NDArray[np.bool_]:
    rows = rows - rows.mean(axis=0)
    squares = np.einsum("nk,nk->n", rows, rows)
    apart = squares[:, None] + squares - 2 * rows @ rows.T
    np.fill_diagonal(apart, np.inf)
    nearest = apart.min(axis=1)
    return np.asarray(nearest > max(STRAY**2 * np.median(nearest), np.median(squares)))


def _parts(paths: Array, contexts: Array) -> list[Indices]:
    """The clearest division into styles; empty if there is none."""
    if len(paths) < 2 * FEWEST:
        return []
    for tried, (log_chance, phase, values, parts) in enumerate(_divisions(paths[:, LOOKS])):
        if tried == MOST_TRIED:
            break
        looks, pairs = paths[:, LOOKS], list(pairwise(parts))
        distinct = _clear(looks[:, phase], values, parts, log_chance) and all(
            _apart_at_ends(looks, pair, phase) < DETOUR
            or _far_apart(looks, pair)
            or _gap(values, pair) > HUGE_GAP
            for pair in pairs
        )
        if (
            (distinct or _around_an_obstacle(looks, values, parts, phase))
            and all(_unvisited(paths[low], paths[high], phase) for low, high in pairs)
            and not _follows_context(values, parts, contexts)
        ):
            return parts
    return []


def _scatter(rows: Array, parts: Sequence[Indices]) -> float:
    """The root mean square distance of rows (n, ...) from the mean of their part."""
    squares = sum(np.sum((rows[part] - rows[part].mean(axis=0)) ** 2) for part in parts)
    return math.sqrt(squares / sum(len(part) - 1 for part in parts))


def _gap(values: Array, parts: Sequence[Indices]) -> float:
    return float(min(values[high].min() - values[low].max() for low, high in pairwise(parts)))


def _clear(poses: Array, values: Array, parts: list[Indices], log_chance: float) -> bool:
    """Whether the gaps between the parts' (n,) values stand out among their poses (n, d)."""
    gap = _gap(values, parts)
    accepted = _accepted(len(values), gap)
    if log_chance > accepted:
        return bool(len(parts) == 2 and gap > BLATANT * _scatter(poses, parts))
    # A teacher who varies something evenly leaves gaps more often than a Gaussian does.
    chance_if_even = (len(values) - 1) * (1 - gap / np.ptp(values)) ** (len(values) - 2)
    clean = gap > CLEAN * _scatter(values, parts) or chance_if_even < math.exp(accepted)
    return bool(clean and gap > NOTABLE * _scatter(poses, parts))


def _apart_at_ends(paths: Array, pair: Sequence[Indices], phase: int) -> float:
    """How far apart two groups are at either end, as a share of how far they are at a phase."""
    apart = paths[pair[0]].mean(axis=0) - paths[pair[1]].mean(axis=0)
    return float(np.abs(apart[[0, -1]] @ apart[phase]).max() / (apart[phase] @ apart[phase]))


def _around_an_obstacle(paths: Array, values: Array, parts: list[Indices], phase: int) -> bool:
    """Whether two groups start and end together, and between them one wide gap is what differs."""
    gap, smaller = _gap(values, parts), min(map(len, parts))
    return bool(
        len(parts) == 2
        and _roomy(gap, np.ptp(values), smaller, len(values))
        and gap > DOMINANT * _scatter(paths[:, phase], parts)
        and _apart_at_ends(paths, parts, phase) < REJOINED
    )


def _roomy(
    gap: Array | float, extent: Array | float, smaller: Indices | int, n: int
) -> NDArray[np.bool_]:
    """Whether a gap is wide, and unlikely among n even values if it has `smaller` on one side."""
    places = n + 1 - 2 * smaller  # that divide them at least as evenly
    chance = places * (1 - gap / np.maximum(extent, ROOM)) ** (n - 2)
    unlikely = chance < np.exp(_log_at(n, EVEN_CHANCES))
    return np.asarray(unlikely & (gap > ROOM) & (smaller > FEWEST))


def _far_apart(paths: Array, pair: tuple[Indices, Indices]) -> bool:
    """Whether two groups' whole paths lie far apart for their scatter; more so for a few."""
    distance = np.linalg.norm(paths[pair[0]].mean(axis=0) - paths[pair[1]].mean(axis=0))
    doubt = 1 + sum(1 / (len(part) - 1) ** 2 for part in pair)
    return bool(distance > FAR_APART * doubt * _scatter(paths, pair))


def _divisions(paths: Array) -> Iterator[tuple[float, int, Array, list[Indices]]]:
    """Cuts at the widest gaps along each joint and main axis at each phase, the cleanest first.

    Yields:
        The log chance of so clean a division, its phase, the (n,) values that were cut, and the
        parts in rising order of those.
    """
    n = len(paths)
    poses = (paths - paths.mean(axis=0)).swapaxes(0, 1)
    axes = np.linalg.eigh(poses.swapaxes(1, 2) @ poses)[1][..., -MAIN_AXES:]
    lines = np.concatenate([poses, poses @ axes], axis=2).swapaxes(1, 2)
    phases, lines = np.arange(len(lines)).repeat(lines.shape[1]), lines.reshape(-1, n)
    ranked = np.sort(lines, axis=1)
    gaps = np.diff(ranked, axis=1)
    gaps[:, : FEWEST - 1] = gaps[:, n - FEWEST :] = 0
    widest = np.argsort(-gaps, axis=1)[:, :MOST_CUTS]
    widths = np.take_along_axis(gaps, widest, axis=1)
    sums = np.cumsum(np.pad(ranked, [(0, 0), (1, 0)]), axis=1)
    total = np.sum(ranked**2, axis=1) + 1e-18
    found = []
    for count in range(1, widest.shape[1] + 1):
        edges = np.pad(np.sort(widest[:, :count]) + 1, [(0, 0), (1, 1)], constant_values=(0, n))
        sizes, narrowest = np.diff(edges), widths[:, count - 1]
        within = total - np.sum(np.diff(np.take_along_axis(sums, edges, 1)) ** 2 / sizes, axis=1)
        usable = (narrowest > LEAST_GAP) & (sizes.min(axis=1) >= FEWEST)
        if usable.any():
            chances = _log_chances(sizes, np.maximum(within / total, 1e-12))
            chances += math.log(PAIR_DOUBT) * (sizes.min(axis=1) == FEWEST)
            blatant = narrowest**2 * (n - 2) > BLATANT**2 * within
            notable = (chances < _accepted(n, narrowest)) | blatant
            if count == 1:
                notable |= _roomy(narrowest, np.ptp(ranked, axis=1), sizes.min(axis=1), n)
            for line in np.flatnonzero(usable & notable):
                found.append((float(chances[line]), line, edges[line, 1:-1]))
    for log_chance, line, cuts in sorted(found, key=lambda division: division[0]):
        yield log_chance, phases[line], lines[line], np.split(np.argsort(lines[line]), cuts)


def _accepted(n: int, gap: Array | float) -> Array:
    """The logarithm of the chance below which a division counts."""
    return _log_at(n, CHANCES) + _log_at(gap, BY_WIDTH)


def _log_at(at: Array | float, table: Mapping[Any, float]) -> Array:
    return np.asarray(np.interp(at, list(table), np.log(list(table.values()))))


def _log_chances(sizes: Indices, within: Array) -> Array:
    """How likely one Gaussian is to fall into groups (m, g) that keep these shares of its variance.

    This is the tail of the analysis of variance, times the number of ways to choose the groups.
    """
    n, groups = sizes[0].sum(), sizes.shape[1]
    log_factorials = np.append(0, np.cumsum(np.log(np.arange(1, n + 1))))
    ways = log_factorials[n] - log_factorials[sizes].sum(axis=1)
    a, b = (n - groups) / 2, (groups - 1) / 2
    scale = math.lgamma(a + b) - math.lgamma(a + 1) - math.lgamma(b)
    return np.asarray(ways + a * np.log(within) + scale)


def _unvisited(some: Array, others: Array, phase: int) -> bool:
    """Whether the pose halfway between two groups lies off both their mean paths."""
    means = np.stack([some.mean(axis=0), others.mean(axis=0)])
    one, other = means[:, LOOKS][:, phase]
    starts, steps = means[:, :-1] - (one + other) / 2, np.diff(means, axis=1)
    along = -np.sum(starts * steps, axis=-1) / (np.sum(steps**2, axis=-1) + 1e-18)
    distance = np.linalg.norm(starts + along.clip(0, 1)[..., None] * steps, axis=-1).min()
    return bool(distance > UNVISITED * np.linalg.norm(one - other))


def _follows_context(values: Array, parts: list[Indices], contexts: Array) -> bool:
    """Whether the parts merely lie where a trend over the context puts them.

    Two contexts fit any trend, so it takes three to show one.
    """
    if not contexts.size or len(np.unique(contexts.round(6), axis=0)) < 3:
        return False
    labels = np.zeros((len(values), len(parts)))
    for number, part in enumerate(parts):
        labels[part, number] = 1
    trend = np.column_stack([np.ones(len(values)), contexts])
    left = labels - trend @ np.linalg.lstsq(trend, labels, rcond=None)[0]
    offsets = np.linalg.solve(left.T @ left + 0.05 * np.eye(len(parts)), left.T @ values)
    return bool(np.ptp(offsets) < 0.5 * np.ptp([values[part].mean() for part in parts]))
