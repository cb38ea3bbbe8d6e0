"""Principal axes: plain, steadied for few demonstrations, and how many of them to keep."""

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput

ENOUGH_VARIANCE = 0.99
MOST_BY_DEFAULT = 6
LEAST_SPREAD = 1e-7  # rad; below it, differences are rounding

SEPARABLE_SHARE = 0.3
INDEPENDENT_SHARE = 0.25
TYPICAL_UNEXPLAINED = 0.1


def principal_axes(centred: Array) -> tuple[Array, Array]:
    """Falling variances (r,) and unit axes (r, ...) of centred rows (n, ...) of rank r."""
    rows = centred.reshape(len(centred), -1)
    wide = len(rows) <= rows.shape[1]
    squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(squares > max(1e-13 * squares[-1], LEAST_SPREAD**2))[::-1]
    axes = vectors[:, kept].T
    if wide:
        axes = axes @ rows / np.sqrt(squares[kept, None])
    return squares[kept] / (len(rows) - 1), axes.reshape(len(kept), *centred.shape[1:])


def signs(directions: Array) -> Array:
    """(c,) factors that make each direction's largest entry positive."""
    rows = directions.reshape(len(directions), -1)
    sizes = np.abs(rows)
    # The first of nearly equal entries, so that rounding cannot decide between them.
    largest = np.argmax(sizes >= (1 - 1e-6) * sizes.max(axis=1, keepdims=True), axis=1)
    return np.where(rows[np.arange(len(rows)), largest] < 0, -1.0, 1.0)


def choose_count(variances: Array, n_demos: int, asked: int | None) -> tuple[int, str]:
    """The number of components, and the reason for it.

    Raises:
        InvalidInput: The demonstrations do not vary in as many ways as were asked for.
    """
    rank = len(variances)
    if asked is not None:
        if asked > rank:
            raise InvalidInput(
                f"{n_demos} demonstrations that differ in {rank} independent ways cannot give "
                f"{asked} components. Ask for at most {rank}, or record more."
            )
        return asked, "as asked"
    enough = 1 + int(np.sum(np.cumsum(variances) < ENOUGH_VARIANCE * variances.sum()))
    goal = f"{ENOUGH_VARIANCE:.0%} of the variance"
    if enough <= min(MOST_BY_DEFAULT, n_demos // 2):
        return enough, f"the fewest that explain {goal}"
    if n_demos // 2 < MOST_BY_DEFAULT:
        return n_demos // 2, f"one for every two demonstrations; {goal} would take {enough}"
    return MOST_BY_DEFAULT, f"the most that a learner searches quickly; {goal} would take {enough}"


def falls_short(centred: Array, steadied: Array, plain: Array) -> bool:
    """Whether steadying has cost the plain axes the share of variance that they were chosen for."""
    enough = ENOUGH_VARIANCE * np.sum(centred**2)
    kept = [
        np.sum(np.tensordot(centred, axes, ([1, 2], [1, 2])) ** 2) for axes in (steadied, plain)
    ]
    return bool(kept[0] < enough <= kept[1])


def shrinkage(variances: Array, count: int) -> float:
    """How far chance shaped the first axes: 0 if they leave nothing over, and at most 1."""
    return min(float(variances[count:].sum() / variances.sum()) / TYPICAL_UNEXPLAINED, 1.0)


def steadied_axes(centred: Array, axes: Array, count: int, strength: float) -> Array:
    """The leading `count` axes of a covariance that is shrunk towards two simpler ones.

    A few demonstrations show chance correlations, which the next one will not repeat. The
    simpler covariances need less data: in one the joints are independent; in the other every
    joint varies in the same way over the movement.

    Args:
        centred: (n, d, f), in coordinates where length is what matters.
        axes: (r, d, f), the plain principal axes.
        count: How many to return.
        strength: 0 gives the plain axes again.
    """
    rows = centred.reshape(len(centred), -1)
    by_joint = centred.transpose(1, 2, 0) @ centred.transpose(1, 0, 2)
    over_phase = by_joint.sum(axis=0) / np.sum(rows**2)
    over_joints = np.tensordot(centred, centred, ([0, 2], [0, 2]))
    separable, independent = strength * SEPARABLE_SHARE, strength * INDEPENDENT_SHARE

    def covariance_times(flat: Array) -> Array:
        vectors = flat.reshape(-1, *centred.shape[1:])
        simple = separable * over_joints @ vectors @ over_phase
        simple += independent * (vectors.swapaxes(0, 1) @ by_joint).swapaxes(0, 1)
        sampled = (1 - separable - independent) * flat @ rows.T @ rows
        return np.asarray(sampled + simple.reshape(flat.shape))

    # Subspace iteration, since 62 joints would make the covariance itself 1,260 wide.
    span = axes[: count + 5].reshape(-1, rows.shape[1])
    for _ in range(12):
        span = np.linalg.qr(covariance_times(span).T)[0].T
    leading = np.linalg.eigh(span @ covariance_times(span).T)[1][:, -count:].T @ span
    scores = rows @ leading.T
    by_variance = np.linalg.eigh(scores.T @ scores)[1][:, ::-1].T @ leading
    return np.asarray(by_variance.reshape(count, *centred.shape[1:]))
