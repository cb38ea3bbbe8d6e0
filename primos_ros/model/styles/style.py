"""Each style's own part of α, and the gaps between those parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.distribution import Distribution
from primos_ros.model.fitted import Fitted
from primos_ros.model.region import Region
from primos_ros.model.styles.grouping import LOOKS, PHASES, Indices, group

MARGIN = 0.1  # the share of a gap that each of its two styles may use
WIDE = 0.7  # a wall stands at each phase where the gap has this share of its greatest width
BORROWED = 2.0  # as if this many more demonstrations had shown the scatter of all styles


class Gap(NamedTuple):
    """Where two styles are farthest apart: by `width` rad at `phase`, above all in `joint`.

    A width of zero or less means that the model's components cannot keep them apart.
    """

    width: float
    phase: float
    joint: str


@dataclass(frozen=True, eq=False)
class Style:
    """Demonstrations that take the same way.

    Attributes:
        names: The demonstrations.
        members: Their rows in the model's `alphas`.
        distribution: The Gaussian of their α, confined to `region`.
        gaps: To each other style, by its index in the model's `styles`.
        weight_normals: (k, d·f) how far each weight moves a path towards each wall of `region`.
    """

    names: tuple[str, ...]
    members: Indices
    distribution: Distribution
    gaps: dict[int, Gap]
    weight_normals: Array

    @property
    def region(self) -> Region:
        """The α that keep to this style's side of every gap."""
        return self.distribution.region

    def share_within(self, alpha: Array, offset: Array) -> Array:
        """How much of an offset (d·f,), from 0 to 1, α (c,) can take and stay out of the gaps.

        It also takes rows of both.
        """
        room = (self.region.limits - alpha @ self.region.normals.T).clip(1e-12)
        return np.asarray(1 / (offset @ self.weight_normals.T / room).max(axis=-1, initial=1.0))


def find_styles(model: Fitted, contexts: Array) -> tuple[Style, ...]:
    """The styles, the largest first, given the demonstrations' standardised contexts (n, k)."""
    alphas, features = model.alphas, model.basis(PHASES)
    paths = features @ model.demo_weights[:, model.arm].swapaxes(1, 2)
    cores, strays = ([], np.empty(0, int)) if model.one_style else group(paths, contexts)
    if len(cores) < 2:
        covariance = np.atleast_2d(np.cov(alphas, rowvar=False)) + 1e-12 * np.eye(alphas.shape[1])
        whole = Distribution(alphas.mean(axis=0), covariance, Region.everything(alphas.shape[1]))
        no_walls = np.empty((0, model.mean_weights.size))
        return (Style(model.demo_names, np.arange(len(alphas)), whole, {}, no_walls),)

    # A stray is listed with the nearest style, but has no say in where that lies.
    apart = [np.sum((paths[strays] - paths[core].mean(axis=0)) ** 2, axis=(1, 2)) for core in cores]
    homes = np.argmin(apart, axis=0)
    groups = [(np.union1d(core, strays[homes == k]), core) for k, core in enumerate(cores)]
    groups.sort(key=lambda pair: (-len(pair[0]), pair[0][0]))
    scatters = [np.atleast_2d(np.cov(alphas[core].T)) * (len(core) - 1) for _, core in groups]
    pooled = sum(scatters) / (len(alphas) - len(strays) - len(groups))
    styles = []
    for (members, core), scatter in zip(groups, scatters, strict=True):
        others = {k: other for k, (_, other) in enumerate(groups) if other is not core}
        fences = (_walls(model, core, other) for other in others.values())
        walls, weight_normals, gaps = zip(*fences, strict=True)
        region = Region(
            np.vstack([part.normals for part in walls]),
            np.concatenate([part.limits for part in walls]),
        )
        covariance = (scatter + BORROWED * pooled) / (len(core) - 1 + BORROWED)
        covariance += 1e-6 * np.eye(len(covariance))
        distribution = Distribution(alphas[core].mean(axis=0), covariance, region)
        names = tuple(model.demo_names[index] for index in members)
        to_others = dict(zip(others, gaps, strict=True))
        styles.append(Style(names, members, distribution, to_others, np.vstack(weight_normals)))
    return tuple(styles)


def _walls(model: Fitted, own: Indices, other: Indices) -> tuple[Region, Array, Gap]:
    """What keeps α on the side of `own`, wherever the way of `other` is clearly another.

    Returns:
        The walls, their `weight_normals`, and the gap.
    """
    features = model.basis(PHASES[LOOKS])
    slopes = (model.directions[:, model.arm] @ features.T).transpose(2, 1, 0)
    across = slopes @ (model.alphas[other].mean(axis=0) - model.alphas[own].mean(axis=0))
    # At each phase, a gap is measured straight across and along each joint; the widest counts.
    straight = across / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-12)
    along_joints = np.sign(across)[..., None] * np.eye(across.shape[1])
    towards = np.concatenate([straight[:, None], along_joints], axis=1)
    rows = towards @ slopes
    edges = (rows @ model.alphas[own].T).max(axis=-1)
    widths = (rows @ model.alphas[other].T).min(axis=-1) - edges
    best = np.arange(len(rows)), widths.argmax(axis=1)
    rows, edges, widths = rows[best], edges[best], widths[best]
    widest = widths.argmax()
    joint = np.array(model.joint_names)[model.arm][np.abs(across[widest]).argmax()]
    walled = widths > max(WIDE * widths[widest], 1e-6)
    sizes = np.linalg.norm(rows[walled], axis=1)
    region = Region(rows[walled] / sizes[:, None], (edges + MARGIN * widths)[walled] / sizes)
    normals = np.zeros((len(sizes), *model.mean_weights.shape))
    normals[:, model.arm] = towards[best][walled, :, None] * features[walled, None]
    gap = Gap(float(widths[widest]), float(PHASES[LOOKS][widest]), str(joint))
    return region, normals.reshape(len(sizes), model.mean_weights.size) / sizes[:, None], gap


def nearest_first(styles: Sequence[Style], alpha: Array) -> list[int]:
    """The styles' indices, from the one that holds α (c,), or comes closest to that."""
    return sorted(
        range(len(styles)),
        key=lambda k: (
            float(styles[k].region.excess(alpha)),
            float(np.linalg.norm(alpha - styles[k].distribution.mean)),
        ),
    )


def gap_sentence(styles: Sequence[Style], alpha: Array) -> str:
    """Between which styles α (c,) lies; empty if it lies within one."""
    if len(styles) == 1 or any(style.region.contains(alpha) for style in styles):
        return ""
    first, second = sorted(nearest_first(styles, alpha)[:2])
    gap = styles[first].gaps[second]
    return (
        f"α lies in the gap between style {first + 1} (as in {styles[first].names[0]!r}) and style "
        f"{second + 1} (as in {styles[second].names[0]!r}), where no demonstration went: they pass "
        f"{gap.width:.2g} rad apart at phase {gap.phase:.2f}, above all in {gap.joint}."
    )
