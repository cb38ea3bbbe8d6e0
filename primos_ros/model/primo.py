"""Principal Movement Primitives (Stadtmüller, 2020): a few numbers, α, for a whole movement."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.trajectory import Trajectory
from primos_ros.model.arguments import (
    checked_alpha,
    checked_duration,
    checked_offset,
    finite_numbers,
    whole_number,
)
from primos_ros.model.conditioning import Conditioned, ViaPoint, condition
from primos_ros.model.context import Contexts
from primos_ros.model.distribution import Distribution, Mixture
from primos_ros.model.file import layout, storage
from primos_ros.model.fitted import Fitted
from primos_ros.model.fitting import fit as fitting
from primos_ros.model.fitting.grippers import find_grippers
from primos_ros.model.fitting.preparation import MAX_DEMONSTRATIONS, checked
from primos_ros.model.fitting.resolution import USUAL_N_BASIS, choose_n_basis
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.movement import Movement, sample_evenly
from primos_ros.model.outcomes.gaussian_process import Prediction
from primos_ros.model.outcomes.outcome_model import OutcomeModel, Solution
from primos_ros.model.styles.style import Style, find_styles, gap_sentence, nearest_first
from primos_ros.model.summary import summarise
from primos_ros.model.timing import pace_ramps, warp

MAX_SAMPLES = 100_000
MAX_DECODED = 100_000_000  # positions in one call; with their derivatives, 2.4 GB


class PriMo(Fitted):
    """A model of n demonstrations of d joints. Make one with `fit` or `load`; it never changes.

    Every method refuses what it cannot use with an InvalidInput that names the cause.
    """

    @classmethod
    def fit(
        cls,
        demos: Iterable[Demonstration],
        n_components: int | None = None,
        n_basis: int | None = None,
        *,
        trim: bool = True,
        align: bool = True,
        as_published: bool = False,
        one_style: bool = False,
        grippers: Iterable[str] | None = None,
    ) -> "PriMo":
        """Fit a model.

        Args:
            demos: At least two that differ, with the same joints in any order.
            n_components: c, the length of α. By default it is chosen from the data.
            n_basis: f, the basis functions for each joint. By default 20, or more where an
                aligned fit needs them.
            trim: Cut the idle ends.
            align: Warp time so that like parts meet, and make the pace a function of α.
            as_published: The thesis to the letter, which neither trims nor aligns.
            one_style: Look for no styles, so that every α between the demonstrations is allowed.
            grippers: The channels that are no part of the arm. By default they are recognised.
        """
        named = checked(list(demos))
        hand = () if as_published else find_grippers(named, grippers)
        if n_basis is None:
            aligned = align and not as_published
            n_basis = choose_n_basis(named, trim, hand) if aligned else USUAL_N_BASIS
        settings = FitSettings.chosen(n_basis, trim, align, as_published)
        if n_components is not None:
            n_components = whole_number("n_components", n_components, 1, MAX_DEMONSTRATIONS)
        fitted = fitting.fit(named, n_components, settings, hand)
        return cls(**vars(replace(fitted, one_style=bool(one_style))))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "PriMo":
        """Read a model file. A damaged or newer one is refused."""
        return cls(**vars(storage.read(path, layout.unpack)))

    def save(self, path: str | os.PathLike[str], overwrite: bool = True) -> None:
        """Write the model file, atomically."""
        storage.write(path, *layout.pack(self), overwrite)

    @cached_property
    def id(self) -> str:
        """A hash of the content. An α means something only with the model of the same id."""
        return storage.content_id(*layout.pack(self))

    def check_alpha(self, alpha: ArrayLike) -> Array:
        """A copy of α as (c,) floats, unless its length is wrong or it is not finite."""
        return checked_alpha(alpha, self.n_components)

    def encode(self, demo: Demonstration) -> Array:
        """The (c,) α whose movement is nearest to the demonstration."""
        return fitting.encode(self, demo)[0]

    def decode(
        self, alpha: ArrayLike, n_samples: int = 500, *, duration: float | None = None
    ) -> Trajectory:
        """The movement of α (c,), or of each row of (m, c), at evenly spaced times in seconds.

        It lasts as long as α says, or `duration` seconds.
        """
        alpha = checked_alpha(alpha, self.n_components, batch=True)
        positions_a_sample = max(alpha.size // self.n_components, 1) * len(self.joint_names)
        most = min(MAX_SAMPLES, MAX_DECODED // positions_a_sample)
        n_samples = whole_number("n_samples", n_samples, 2, most)
        splines, durations = self.space.splines(alpha, self.space.weights(alpha))
        if duration is not None:
            durations = np.full_like(durations, checked_duration(duration))
        return sample_evenly(splines, durations, n_samples, self.joint_names)

    def weights(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Array:
        """The (d, f) weights of α, plus an offset in rad of shape (d, f) or (d·f,)."""
        weights = self.space.weights(self.check_alpha(alpha))
        return weights if offset is None else weights + checked_offset(offset, weights.shape)

    def movement(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Movement:
        """The movement of α as a function of time, with `offset` added to its weights."""
        splines, duration = self.space.splines(self.check_alpha(alpha), self.weights(alpha, offset))
        return Movement(splines, float(duration), self.joint_names)

    def phases(self, alpha: ArrayLike, times: ArrayLike) -> Array:
        """Where on its path, from 0 to 1, the movement of α is at (T,) times in s."""
        timing = self.space.timing(self.check_alpha(alpha))
        progress = np.clip(finite_numbers("A time", times) / np.exp(timing[0]), 0, 1)
        return warp(timing[1:], pace_ramps(np.append(progress, 1.0)))[:-1]

    @cached_property
    def styles(self) -> tuple[Style, ...]:
        """The groups of demonstrations that take different ways, the largest first; mostly one."""
        return find_styles(self, self._contexts.table)

    def style_of(self, alpha: ArrayLike) -> Style:
        """The style that holds α, or else the nearest one."""
        return self.styles[nearest_first(self.styles, self.check_alpha(alpha))[0]]

    def gap_at(self, alpha: ArrayLike) -> str:
        """A sentence that says between which styles α lies; empty if it lies within one."""
        return gap_sentence(self.styles, self.check_alpha(alpha))

    @cached_property
    def distribution(self) -> Distribution:
        """The demonstrations' α as a Gaussian for each style, from which to `sample`."""
        first, *others = parts = tuple(style.distribution for style in self.styles)
        shares = np.array([len(style.members) for style in self.styles]) / len(self.alphas)
        return (
            Mixture(first.mean, first.covariance, first.region, parts=parts, shares=shares)
            if others
            else first
        )

    def distribution_for(self, context: Mapping[str, float] | None) -> Distribution:
        """The Gaussian of α in a context, within the style that suits that best."""
        options = self._contexts.conditioned(self.styles, context or {})
        return max(options, key=lambda option: option[1])[0]

    def typical_alpha(self, context: Mapping[str, float] | None = None) -> Array:
        """The α of the mean movement: zero, unless a style or the context puts it elsewhere."""
        mean = self.distribution_for(context).mean
        return (
            np.zeros_like(mean)
            if mean is self.distribution.mean and len(self.styles) == 1
            else mean.copy()
        )

    def context_of(self, alpha: ArrayLike) -> dict[str, float]:
        """The context in which the teacher would have shown the movement of α."""
        return self._contexts.meant_for(self.check_alpha(alpha))

    def band(self, phases: ArrayLike, distribution: Distribution | None = None) -> Prediction:
        """The path's mean and standard deviation (T, d) in rad, from Φ Mᵀ Cov(α) M Φᵀ."""
        distribution = distribution or self.distribution
        features = self.basis(phases)
        slopes = np.moveaxis(self.directions @ features.T, 0, -1)
        variance = np.einsum("...c,...c", slopes @ distribution.covariance, slopes)
        return Prediction(features @ self.weights(distribution.mean).T, np.sqrt(variance.T))

    def condition(
        self, via_points: ViaPoint | Sequence[ViaPoint], context: Mapping[str, float] | None = None
    ) -> Conditioned:
        """The distribution of α among one style's movements that pass through the via-points."""
        points = [via_points] if isinstance(via_points, ViaPoint) else list(via_points)
        priors = [style.distribution for style in self.styles]
        if context:
            priors = [prior for prior, _ in self._contexts.conditioned(self.styles, context)]
        return condition(self.space, self.joint_names, priors, points)

    def log_likelihood(self, demo: Demonstration) -> float:
        """The log density of a demonstration's α and of what α leaves unexplained.

        The remainder counts as d·f independent errors as large as the demonstrations' own.
        """
        alpha, positions = fitting.encode(self, demo)
        variance = max(float(np.mean(self.errors**2)), 1e-12)
        remainder = self._rmse(alpha, positions) ** 2 / variance + math.log(math.tau * variance)
        return (
            self.distribution.log_density(alpha)
            - 0.5 * self.mean_weights[self.arm].size * remainder
        )

    def predict_outcomes(
        self, alpha: ArrayLike, context: Mapping[str, float] | None = None
    ) -> dict[str, Prediction]:
        """What to expect of α (c,) or (m, c), for each outcome measured at least three times.

        What `context` leaves open is taken to suit α. Names that never varied are ignored.
        """
        alpha = checked_alpha(alpha, self.n_components, batch=True)
        return self.outcome_model.predict(alpha, context)

    def alpha_for(
        self, targets: Mapping[str, float], context: Mapping[str, float] | None = None
    ) -> Solution:
        """The most ordinary α in a context that is predicted to give outcomes like {"x": 0.4}."""
        return self.outcome_model.solve(targets, context or {}, self.styles)

    @cached_property
    def errors(self) -> Array:
        """(n,) RMS errors in rad of the arm at each one's α, at equal shares of the duration."""
        return np.array(list(map(self._rmse, self.alphas, self.taught.positions)))

    def summary(self) -> dict[str, Any]:
        """What a user wants to know of a fit, ready for JSON. `rmse` is in rad, `duration` in s."""
        return {"id": self.id, **summarise(self, self.styles, float(self.errors.mean()))}

    def __repr__(self) -> str:
        return (
            f"<PriMo {self.id}: {self.n_components} components, {len(self.joint_names)} joints, "
            f"{len(self.demo_names)} demonstrations>"
        )

    @cached_property
    def outcome_model(self) -> OutcomeModel:
        """The regressions behind `predict_outcomes` and `alpha_for`."""
        return OutcomeModel(self.alphas, self.outcomes, self._contexts)

    @cached_property
    def _contexts(self) -> Contexts:
        return Contexts(self.alphas, self.contexts)

    @cached_property
    def _ramps(self) -> Array:
        return pace_ramps(np.linspace(0, 1, self.settings.samples))

    def _rmse(self, alpha: Array, positions: Array) -> float:
        misses = self.space.positions(alpha, self._ramps) - positions
        return float(np.sqrt(np.mean(misses[:, self.arm] ** 2)))
