"""Which header fields and arrays make up a model."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model.fitted import Fitted
from primos_ros.model.fitting.settings import FitSettings
from primos_ros.model.space import Space
from primos_ros.model.taught import Taught
from primos_ros.model.timing import N_PACES, Timing

MAY_MISS = ("demo_outcomes", "demo_contexts")


def pack(model: Fitted) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays."""
    space, taught = model.space, model.taught
    header: dict[str, Any] = {
        "joint_names": model.joint_names,
        "settings": asdict(model.settings),
        "why_components": model.why_components,
        "demo_names": taught.names,
        "outcome_names": list(taught.outcomes),
    }
    arrays = {
        "mean_weights": space.mean,
        "directions": space.directions,
        "timing_mean": space.timing.mean,
        "timing_slopes": space.timing.slopes,
        "timing_reach": space.timing.reach,
        "travelled": space.travelled,
        "explained_variance": model.explained_variance,
        "demo_positions": taught.positions,
        "demo_durations": taught.durations,
        "demo_weights": taught.weights,
        "demo_alphas": taught.alphas,
        "demo_outcomes": np.reshape(list(taught.outcomes.values()), (-1, len(taught.names))),
    }
    # What version 2 added is written only where it is used, so that every model keeps its id.
    if taught.contexts:
        header["context_names"] = list(taught.contexts)
        arrays["demo_contexts"] = np.array(list(taught.contexts.values()))
    if model.grippers:
        header["grippers"] = model.grippers
    if model.one_style:
        header["one_style"] = True
    return header, arrays


def unpack(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Fitted:
    """The inverse of `pack`.

    Raises:
        KeyError, TypeError, ValueError: Something is missing or does not fit the rest.
    """
    settings = FitSettings.chosen(**header["settings"])
    joints, names, outcomes = (
        tuple(map(str, header[key])) for key in ("joint_names", "demo_names", "outcome_names")
    )
    contexts, grippers = (
        tuple(map(str, header.get(key, ()))) for key in ("context_names", "grippers")
    )
    if not set(grippers) < set(joints):
        raise ValueError("its grippers should be some of its joints")
    n, d, f, c = len(names), len(joints), settings.n_basis, len(arrays["directions"])

    def take(name: str, *shape: int) -> Array:
        array = np.asarray(arrays[name], dtype=float)
        if array.shape != shape or not (name in MAY_MISS or np.isfinite(array).all()):
            raise ValueError(f"{name} should hold finite numbers in shape {shape}")
        return array

    def by_name(name: str, keys: tuple[str, ...]) -> dict[str, Array]:
        return dict(zip(keys, take(name, len(keys), n), strict=True)) if keys else {}

    timing = Timing(
        take("timing_mean", 1 + N_PACES),
        take("timing_slopes", c, 1 + N_PACES),
        take("timing_reach", 1 + N_PACES),
    )
    space = Space(
        settings.basis,
        take("mean_weights", d, f),
        take("directions", c, d, f),
        timing,
        take("travelled", settings.samples),
    )
    taught = Taught(
        names,
        take("demo_positions", n, settings.samples, d),
        take("demo_durations", n),
        take("demo_weights", n, d, f),
        take("demo_alphas", n, c),
        by_name("demo_outcomes", outcomes),
        by_name("demo_contexts", contexts),
    )
    explained = take("explained_variance", c)
    why, one_style = str(header["why_components"]), bool(header.get("one_style"))
    return Fitted(joints, settings, space, taught, explained, why, grippers, one_style)
