"""Find a route, a list of legs, where the direct way is barred.

Two trees grow towards each other (Kuffner and LaValle's RRT-Connect). The search is seeded and
bounded, so equal requests get equal answers, and it strays from the direct way only gradually.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from primos_ros.arrays import Array
from primos_ros.motion.approach.legs import Legs

Route = list[Array]

_ROUNDS = 60
_STEP = 1.2  # rad
_SPREADS = (0.3, 2.5)  # rad, in the first and the last round


def reverse(route: Route) -> Route:
    """The same way back."""
    return [leg[::-1] for leg in reversed(route)]


@dataclass(frozen=True)
class RouteSearch:
    """Routes whose every leg is `safe`."""

    legs: Legs
    safe: Callable[[Array], bool]

    def first_safe(self, legs: Iterable[Array]) -> Route:
        """The first safe one of `legs` as a route, which is empty if there is none."""
        return next(([leg] for leg in legs if self.safe(leg)), [])

    def route(self, start: Array, goal: Array) -> Route:
        """From `start` to `goal`; empty if none was found."""
        if direct := self._join(start, goal):
            return direct
        trees = self._tree(start), self._tree(goal)
        random = np.random.default_rng(0)
        for index, spread in enumerate(np.linspace(*_SPREADS, _ROUNDS)):
            growing, other = trees[index % 2], trees[1 - index % 2]
            target = start + random.random() * (goal - start)
            target += spread * random.normal(size=len(start))
            if not self._grow(growing, target):
                continue
            tip, branch = growing[-1]
            pose, back = _nearest(other, tip)
            if bridge := self._join(tip, pose):
                found = [*branch, *bridge, *reverse(back)]
                return self._shortened(reverse(found) if index % 2 else found)
            self._grow(other, tip)
        return []

    def _join(self, start: Array, goal: Array) -> Route:
        return self.first_safe(self.legs.carries(start, goal))

    def _tree(self, root: Array) -> list[tuple[Array, Route]]:
        """Poses with the routes to them. Its first branch leads out of any tight spot."""
        out = self.first_safe([self.legs.backing_off(root)])
        out += self.first_safe(self.legs.rightings(out[-1][-1] if out else root))
        return [(root, []), *((leg[-1], out[: k + 1]) for k, leg in enumerate(out))]

    def _grow(self, tree: list[tuple[Array, Route]], target: Array) -> bool:
        pose, branch = _nearest(tree, target)
        step = (target - pose) * min(1, _STEP / (float(np.linalg.norm(target - pose)) + 1e-9))
        for share in (1, 0.35):
            tip = self.legs.upright(pose + share * step)
            if self.safe(leg := np.array([pose, tip])):
                tree.append((tip, [*branch, leg]))
                return True
        return False

    def _shortened(self, route: Route) -> Route:
        """With runs of legs replaced by single ones, the longest runs first."""
        for last in range(len(route) - 1, 0, -1):
            if shortcut := self._join(route[0][0], route[last][-1]):
                return [*shortcut, *self._shortened(route[last + 1 :])]
        return [route[0], *self._shortened(route[1:])] if route else []


def _nearest(tree: list[tuple[Array, Route]], target: Array) -> tuple[Array, Route]:
    return min(tree, key=lambda node: float(np.linalg.norm(node[0] - target)))
