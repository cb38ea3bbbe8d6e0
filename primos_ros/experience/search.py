"""Finding the movement that the beliefs favour most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.spatial.distance import cdist

from primos_ros.arrays import Array
from primos_ros.experience.beliefs import Beliefs
from primos_ros.experience.regression.features import JOINT_SHIFT
from primos_ros.model import PriMo

ORDINARY = 0.05  # log-probability given up for each squared unit away from a style's mean
PROBING = 0.25  # the same for each unexplored target, which keeps a probe to about 1.4 units
OFFSET_BOUND = 3.0
CANDIDATES = 150
LEADERS = 8
RADII = (1.0, 0.5, 0.2)
POLISHING_STEPS = 25
PROBE = 1e-5


@dataclass(frozen=True, eq=False)
class Span:
    """The movements of k parameters, of which the first c are α.

    Attributes:
        offsets: (k, d·f) the offset for one unit of each parameter.
    """

    model: PriMo
    offsets: Array

    @classmethod
    def of(cls, model: PriMo, offsets: Array | None = None) -> "Span":
        """α, and then one parameter for each row of `offsets`."""
        none = np.zeros((model.n_components, model.mean_weights.size))
        return cls(model, none if offsets is None else np.vstack([none, offsets]))

    @classmethod
    def with_shifts(cls, model: PriMo) -> "Span":
        """α, and a constant shift of each joint: the cheapest way out of the taught movements."""
        # The basis sums to one, so adding to all of a joint's weights shifts the joint.
        shifts = np.kron(np.eye(len(model.joint_names)), np.full(model.n_basis, JOINT_SHIFT))
        return cls.of(model, shifts[model.arm])

    def movement(self, parameters: Array) -> tuple[Array, Array | None]:
        """The (c,) α and the (d·f,) offset, if any."""
        offset = parameters @ self.offsets
        return parameters[: self.model.n_components], offset if offset.any() else None

    def parameters(self, alpha: Array, offset: Array | None) -> Array:
        """The inverse of `movement`, or its nearest match. It also takes rows of movements."""
        count = self.model.n_components
        rest = (0.0 if offset is None else offset) - alpha @ self.offsets[:count]
        beyond = self.offsets[count:]  # orthogonal rows
        return np.concatenate([alpha, rest @ beyond.T / np.square(beyond).sum(axis=1)], axis=-1)


def most_promising(
    beliefs: Beliefs,
    span: Span,
    alpha_bounds: tuple[Array, Array],
    rng: np.random.Generator,
    *,
    refused: Sequence[Array] = (),
    exact: bool = False,
) -> Array:
    """The (k,) parameters with the most `promise`, within a style and as ordinary as may be.

    Args:
        refused: Parameters, perhaps of a wider span, that could not be performed. What lies
            nearer to one of them than to a performed movement is ruled out.
        exact: In the end, move from the surest movement to one whose prediction is the target.
    """
    model, evidence = span.model, beliefs.evidence
    count, size = model.n_components, len(span.offsets)
    lower, upper = (
        np.append(bound, np.full(size - count, sign * OFFSET_BOUND))
        for bound, sign in zip(alpha_bounds, (-1, 1), strict=True)
    )
    known = span.parameters(*evidence.known_movements())
    centres = np.array([style.distribution.mean for style in model.styles])
    price = ORDINARY + (0 if exact else PROBING * len(beliefs.unexplored))

    def worth(candidates: Array, exact: bool) -> Array:
        alphas = candidates[:, :count]
        features = evidence.features(alphas, candidates @ span.offsets, beliefs.context)
        unusual = np.square(alphas[:, None] - centres).sum(axis=2).min(axis=1)
        unusual += np.square(candidates[:, count:]).sum(axis=1)
        return np.asarray(beliefs.promise(features, exact=exact) - price * unusual)

    def best(candidates: Array, exact: bool = False) -> Array:
        alphas, offsets = candidates[:, :count], candidates @ span.offsets
        inside = [
            style.region.contains(alphas) & (style.share_within(alphas, offsets) == 1)
            for style in model.styles
        ]
        barred = 2.0 * ~np.any(inside, axis=0)
        if refused:
            to_refused = cdist(candidates, np.array(refused)[:, :size]).min(axis=1)
            barred += to_refused <= cdist(candidates, known).min(axis=1)
        return candidates[np.lexsort((-worth(candidates, exact), barred))[:LEADERS]]

    def loss(point: Array) -> tuple[float, Array]:
        values = -worth(point + PROBE * np.eye(1 + size, size, -1), exact)
        return values[0], (values[1:] - values[0]) / PROBE

    usual = span.parameters(model.typical_alpha(beliefs.context), None)
    leaders = best(np.vstack([usual, known]).clip(lower, upper))
    for radius in RADII:
        steps = radius * rng.standard_normal((CANDIDATES, size))
        steps[:, count:] *= min(1.0, (count / max(size - count, 1)) ** 0.5)
        moved = (rng.choice(leaders, CANDIDATES) + steps).clip(lower, upper)
        leaders = best(np.vstack([leaders, moved]))
    options = {"maxiter": POLISHING_STEPS, "maxfun": 2 * POLISHING_STEPS, "ftol": 1e-4}
    polished = minimize(
        loss, leaders[0], jac=True, method="L-BFGS-B", bounds=Bounds(lower, upper), options=options
    ).x
    # Where the polished point is not allowed, part of the way to it may be.
    return np.asarray(best(np.linspace(polished, leaders[0], 9), exact)[0])
