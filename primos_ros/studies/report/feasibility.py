"""Which α the planner refuses, in a form that a page can look up.

A browser cannot run the planner. So it is asked beforehand, and where it refuses, the border
is traced and kept as a flat wall. Fresh α then show how often the walls give its verdict.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.errors import UnsafeMotion
from primos_ros.model import Distribution, PriMo
from primos_ros.motion import Robot
from primos_ros.pouring import Pouring
from primos_ros.tasks import Request

TRIED, CHECKED = 240, 100  # α in all styles together, to find walls and to test them
BORDER_POINTS = 100  # each costs HALVINGS plans, and a wall takes one for each component
HALVINGS = 7
ASIDE = 0.25  # how far apart a wall's border points lie, as a share of their distance
WIDER = 2.0  # than the demonstrations, are the α that are tried


class Wall(NamedTuple):
    """Within one style, an α for which `normal @ α > limit` is refused, for a like reason."""

    style: int
    normal: Array
    limit: float
    reason: str


def survey(model: PriMo, robot: Robot, known: Array) -> dict[str, Any]:
    """The walls, their agreement with the planner, and its own verdicts on some (m, c) α.

    The plans are those of `primos execute --sim`, without the approach.
    """
    task = Pouring()
    planner = task.planner(robot, model)
    home = dict(zip(robot.joint_names, robot.home, strict=True))

    def refusal(alpha: Array) -> str:
        # The page knows the bounds and the gaps exactly, so no wall is spent on those.
        alpha = model.style_of(alpha).region.within(*planner.alpha_bounds).nearest(alpha)
        start = dict(zip(planner.joint_names, planner.start_of(alpha), strict=True))
        try:
            task.plan(planner, Request(alpha), alpha, home | start)
        except UnsafeMotion as error:
            return str(error).partition(" Choose another α")[0]
        return ""

    random, styles = np.random.default_rng(0), model.styles

    def draws(distribution: Distribution, count: int) -> Array:
        region = distribution.region.within(*planner.alpha_bounds)
        wider = Distribution(distribution.mean, WIDER**2 * distribution.covariance, region)
        return wider.sample(-(-count // len(styles)), random)

    exact = [(alpha, refusal(alpha)) for alpha in (*(s.distribution.mean for s in styles), *known)]
    walls, agreed = [], []
    for number, style in enumerate(styles):
        allowed = [alpha for alpha, why in exact if not why and style.region.contains(alpha)]
        if allowed:
            # The ends of each slider come first, since that is where people look.
            ends = [
                np.where(row, bound, allowed[0])
                for bound in planner.alpha_bounds
                for row in np.eye(model.n_components)
            ]
            trials = [*filter(style.region.contains, ends), *draws(style.distribution, TRIED)]
            most = max(BORDER_POINTS // len(styles) // model.n_components, 1)
            own = _walls(number, allowed, trials, refusal, most)
        else:
            own = [Wall(number, np.zeros(model.n_components), -1.0, exact[number][1])]
        walls += own
        agreed += [_beyond(own, a) == bool(refusal(a)) for a in draws(style.distribution, CHECKED)]
    return {
        "bounds": np.array(planner.alpha_bounds).tolist(),
        "exact": [{"alpha": alpha.tolist(), "reason": why} for alpha, why in exact],
        "walls": [wall._asdict() | {"normal": wall.normal.tolist()} for wall in walls],
        "agreed": [sum(agreed), len(agreed)],
    }


def _beyond(walls: list[Wall], alpha: Array) -> bool:
    return any(wall.normal @ alpha > wall.limit for wall in walls)


def _walls(
    style: int,
    allowed: list[Array],
    trials: list[Array],
    refusal: Callable[[Array], str],
    most: int,
) -> list[Wall]:
    """A wall for each refused trial that no earlier wall accounts for."""
    walls: list[Wall] = []
    centre, allowed = allowed[0], list(allowed)
    for alpha in trials:
        if len(walls) == most or _beyond(walls, alpha):
            continue
        if reason := refusal(alpha):
            normal, limit = _tangent(centre, alpha, refusal)
            walls.append(Wall(style, normal, limit, reason))
        else:
            allowed.append(alpha)
    # Where the border curves outwards, a tangent would cut off α that are known to pass.
    return [w._replace(limit=max(w.limit, float(np.max(allowed @ w.normal)))) for w in walls]


def _tangent(centre: Array, refused: Array, refusal: Callable[[Array], str]) -> tuple[Array, float]:
    """The plane through the border on the way to `refused`, and on ways just beside that."""

    def border(step: Array, inside: float, outside: float) -> Array:
        for _ in range(HALVINGS):
            middle = (inside + outside) / 2
            passes = not refusal(centre + middle * step)
            inside, outside = (middle, outside) if passes else (inside, middle)
        return (inside + outside) / 2 * step

    first = border(refused - centre, 0, 1)
    sideways = np.linalg.svd(first[None])[2][1:] * ASIDE * np.linalg.norm(first)
    points = [first, *(border(first + side, 0.5, 1.6) for side in sideways)]
    normal = np.linalg.solve(points, np.ones(len(points)))
    size = float(np.linalg.norm(normal))
    return normal / size, float(1 + normal @ centre) / size
