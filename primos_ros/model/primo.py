"""Principal Movement Primitives (Stadtmüller, 2020): a few numbers, α, for a whole movement."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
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
from primos_ros.model.distribution import Conditioned, Distribution, ViaPoint, condition
from primos_ros.model.file import layout, storage
from primos_ros.model.fitted import Fitted
from primos_ros.model.fitting import fit as fitting
from primos_ros.model.fitting.outliers import find_outliers
from primos_ros.model.fitting.preparation import MAX_DEMONSTRATIONS, checked
from primos_ros.model.fitting.resolution import USUAL_N_BASIS, choose_n_basis
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.movement import Movement, sample_evenly
from primos_ros.model.outcomes.gaussian_process import Prediction
from primos_ros.model.outcomes.outcome_model import OutcomeModel, Solution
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
        """
        named = checked(list(demos))
        if n_basis is None:
            n_basis = choose_n_basis(named, trim) if align and not as_published else USUAL_N_BASIS
        settings = FitSettings.chosen(n_basis, trim, align, as_published)
        if n_components is not None:
            n_components = whole_number("n_components", n_components, 1, MAX_DEMONSTRATIONS)
        return cls(**vars(fitting.fit(named, n_components, settings)))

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
    def distribution(self) -> Distribution:
        """The demonstrations' α as a Gaussian, from which to `sample`."""
        covariance = np.atleast_2d(np.cov(self.alphas, rowvar=False))
        return Distribution(self.alphas.mean(axis=0), covariance + 1e-12 * np.eye(len(covariance)))

    def band(self, phases: ArrayLike, distribution: Distribution | None = None) -> Prediction:
        """The path's mean and standard deviation (T, d) in rad, from Φ Mᵀ Cov(α) M Φᵀ."""
        distribution = distribution or self.distribution
        features = self.basis(phases)
        slopes = np.moveaxis(self.directions @ features.T, 0, -1)
        variance = np.einsum("...c,...c", slopes @ distribution.covariance, slopes)
        return Prediction(features @ self.weights(distribution.mean).T, np.sqrt(variance.T))

    def condition(self, via_points: ViaPoint | Sequence[ViaPoint]) -> Conditioned:
        """The distribution of α among the movements that pass through the via-points."""
        points = [via_points] if isinstance(via_points, ViaPoint) else list(via_points)
        return condition(self.space, self.joint_names, self.distribution, points)

    def log_likelihood(self, demo: Demonstration) -> float:
        """The log density of a demonstration's α and of what α leaves unexplained.

        The remainder counts as d·f independent errors as large as the demonstrations' own.
        """
        alpha, positions = fitting.encode(self, demo)
        variance = max(float(np.mean(self.errors**2)), 1e-12)
        remainder = self._rmse(alpha, positions) ** 2 / variance + math.log(math.tau * variance)
        return self.distribution.log_density(alpha) - 0.5 * self.mean_weights.size * remainder

    def predict_outcomes(self, alpha: ArrayLike) -> dict[str, Prediction]:
        """What to expect of α (c,) or (m, c), for each outcome measured at least three times."""
        return self._outcome_model.predict(checked_alpha(alpha, self.n_components, batch=True))

    def alpha_for(self, targets: Mapping[str, float]) -> Solution:
        """The most ordinary α that is predicted to give outcomes such as {"grams": 50}."""
        return self._outcome_model.solve(targets)

    @cached_property
    def errors(self) -> Array:
        """(n,) RMS errors in rad of the demonstrations' α, at equal shares of the duration."""
        return np.array(list(map(self._rmse, self.alphas, self.taught.positions)))

    def summary(self) -> dict[str, Any]:
        """What a user wants to know of a fit, ready for JSON. `rmse` is in rad, `duration` in s."""
        outliers = find_outliers(self.taught, self.basis)
        return {
            "id": self.id,
            "demonstrations": len(self.demo_names),
            "joint_names": list(self.joint_names),
            "n_components": self.n_components,
            "why_components": self.why_components,
            **asdict(self.settings),
            "explained_variance": self.explained_variance.tolist(),
            "rmse": float(self.errors.mean()),
            "duration": float(np.exp(self.space.timing.mean[0])),
            "outcomes": list(self.outcomes),
            "outliers": [name for name, _ in outliers],
            "warnings": [sentence for _, sentence in outliers],
        }

    def __repr__(self) -> str:
        return (
            f"<PriMo {self.id}: {self.n_components} components, {len(self.joint_names)} joints, "
            f"{len(self.demo_names)} demonstrations>"
        )

    @cached_property
    def _outcome_model(self) -> OutcomeModel:
        return OutcomeModel(self.alphas, self.outcomes)

    @cached_property
    def _ramps(self) -> Array:
        return pace_ramps(np.linspace(0, 1, self.settings.samples))

    def _rmse(self, alpha: Array, positions: Array) -> float:
        return float(np.sqrt(np.mean((self.space.positions(alpha, self._ramps) - positions) ** 2)))
