"""Principal Movement Primitives: a few numbers, α, for a whole movement."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from primos_ros.arrays import Array
from primos_ros.demos.demonstration import Demonstration
from primos_ros.demos.trajectory import Trajectory
from primos_ros.errors import InvalidInput
from primos_ros.model import fitting, storage
from primos_ros.model.basis import Basis
from primos_ros.model.gaussian_process import Prediction
from primos_ros.model.movement import Movement, sample_evenly
from primos_ros.model.outcomes import OutcomeModel, Solution
from primos_ros.model.settings import Settings
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught
from primos_ros.model.timing import Timing


@dataclass(frozen=True, eq=False, repr=False)
class PriMo:
    """A model of n demonstrations of d joints, with f basis functions and c components."""

    joint_names: tuple[str, ...]
    settings: Settings
    space: Space
    taught: Taught
    explained_variance: Array
    why_components: str

    @classmethod
    def fit(
        cls,
        demos: Iterable[Demonstration],
        n_components: int | None = None,
        n_basis: int = 20,
        *,
        trim: bool | None = None,
        align: bool | None = None,
        as_published: bool = False,
    ) -> "PriMo":
        """Fit a model."""
        demos = list(demos)
        settings = Settings(
            n_basis,
            not as_published if trim is None else trim,
            not as_published if align is None else align,
            as_published,
        )
        fitted = fitting.fit(demos, n_components, settings)
        return cls(demos[0].joint_names, settings, *fitted)

    @property
    def n_components(self) -> int:
        return len(self.space.directions)

    @property
    def n_basis(self) -> int:
        return self.settings.n_basis

    @property
    def basis(self) -> Basis:
        return self.space.basis

    @property
    def mean_weights(self) -> Array:
        return self.space.mean

    @property
    def directions(self) -> Array:
        return self.space.directions

    @property
    def demo_names(self) -> tuple[str, ...]:
        return self.taught.names

    @property
    def demo_weights(self) -> Array:
        return self.taught.weights

    @property
    def alphas(self) -> Array:
        return self.taught.alphas

    @property
    def outcomes(self) -> dict[str, Array]:
        return self.taught.outcomes

    @cached_property
    def id(self) -> str:
        return storage.content_id(*self._content())

    def check_alpha(self, alpha: ArrayLike, batch: bool = False) -> Array:
        alpha = np.array(alpha, dtype=float)
        if alpha.shape[-1:] != (self.n_components,) or alpha.ndim > 1 + batch:
            raise InvalidInput(
                f"α has the wrong length: this model takes {self.n_components} values, "
                f"not shape {alpha.shape}."
            )
        if not np.isfinite(alpha).all():
            raise InvalidInput("α is not finite: it holds NaN or infinity.")
        return alpha

    def weights(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Array:
        weights = self.space.weights(self.check_alpha(alpha))
        return weights if offset is None else weights + np.reshape(offset, weights.shape)

    def movement(self, alpha: ArrayLike, offset: ArrayLike | None = None) -> Movement:
        splines, duration = self.space.splines(self.check_alpha(alpha), self.weights(alpha, offset))
        return Movement(splines, float(duration), self.joint_names)

    def encode(self, demo: Demonstration) -> Array:
        return fitting.encode(self.space, demo.with_joints(self.joint_names), self.settings)

    def decode(self, alpha: ArrayLike, n_samples: int = 500) -> Trajectory:
        alpha = self.check_alpha(alpha, batch=True)
        splines, durations = self.space.splines(alpha, self.space.weights(alpha))
        return sample_evenly(splines, durations, n_samples, self.joint_names)

    @cached_property
    def _outcome_model(self) -> OutcomeModel:
        return OutcomeModel(self.alphas, self.outcomes)

    def predict_outcomes(self, alpha: ArrayLike) -> dict[str, Prediction]:
        return self._outcome_model.predict(self.check_alpha(alpha, batch=True))

    def alpha_for(self, targets: Mapping[str, float]) -> Solution:
        return self._outcome_model.solve(targets)

    def summary(self) -> dict[str, Any]:
        paths = self.decode(self.alphas, self.settings.samples).positions
        errors = np.sqrt(np.mean((paths - self.taught.positions) ** 2, axis=(1, 2)))
        return {
            "id": self.id,
            "demonstrations": len(self.demo_names),
            "joint_names": list(self.joint_names),
            "n_components": self.n_components,
            "why_components": self.why_components,
            **asdict(self.settings),
            "explained_variance": self.explained_variance.tolist(),
            "rmse": float(errors.mean()),
            "duration": self.movement(np.zeros(self.n_components)).duration,
            "outcomes": list(self.outcomes),
            "outliers": [],
            "warnings": [],
        }

    def _content(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header = {
            "joint_names": self.joint_names,
            "settings": asdict(self.settings),
            "why": self.why_components,
            "names": self.demo_names,
            "outcomes": list(self.outcomes),
        }
        arrays = {
            "mean": self.space.mean,
            "directions": self.directions,
            "t0": self.space.timing.mean,
            "t1": self.space.timing.slopes,
            "t2": self.space.timing.reach,
            "positions": self.taught.positions,
            "durations": self.taught.durations,
            "weights": self.demo_weights,
            "alphas": self.alphas,
            "ev": self.explained_variance,
            "outcomes": np.reshape(list(self.outcomes.values()), (-1, len(self.alphas))),
        }
        return header, arrays

    def save(self, path: str | os.PathLike[str], overwrite: bool = True) -> None:
        storage.write(path, *self._content(), overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "PriMo":
        h, a = storage.read(path)
        settings = Settings(**h["settings"])
        space = Space(settings.basis, a["mean"], a["directions"], Timing(a["t0"], a["t1"], a["t2"]))
        outcomes = dict(zip(h["outcomes"], a["outcomes"], strict=True))
        taught = Taught(
            tuple(h["names"]), a["positions"], a["durations"], a["weights"], a["alphas"], outcomes
        )
        return cls(tuple(h["joint_names"]), settings, space, taught, a["ev"], h["why"])
