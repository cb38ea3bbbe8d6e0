"""A request and its rollout as a line of the rollout log."""

from typing import Any

import numpy as np

from primos_ros.errors import code_of
from primos_ros.execution.rollout import Rollout
from primos_ros.motion.robot.scene import Scene
from primos_ros.motion.robot.shapes import Shape, rpy_of
from primos_ros.tasks import Request

LOGGED_VALUES = 10_000  # of a refused request's α or offset
_FROM_REPLY = (
    *("id", "model_id", "message", "alpha", "outcomes", "context", "bowl_position"),
    *("duration", "approach_slowing", "movement_slowing", "tracking_error"),
)


def record_of(request: Request, rollout: Rollout, scene: Scene | None = None) -> dict[str, Any]:
    """What was asked, and what has become of it so far."""
    reply = rollout.reply()
    offset = request.offset if rollout.offset is None else rollout.offset
    return {
        "result": code_of(rollout.error),
        "alpha_asked": _numbers(request.alpha),
        "offset": _numbers(() if offset is None else offset),
        "target": [[name, float(value)] for name, value in request.target.items()],
        # Its α and its set-up do not explain what such a movement brought about.
        "altered": request.dose or bool(request.via_points) or rollout.scaled,
        "boxes": {box.name: _placed(box) for box in (scene.boxes if scene else ())},
        **{key: reply[key] for key in _FROM_REPLY},
    }


def _placed(box: Shape) -> dict[str, list[float]]:
    parts = {"xyz": box.pose[:3, 3], "rpy": rpy_of(box.pose), "size": box.size}
    return {name: values.tolist() for name, values in parts.items()}


def _numbers(values: Any) -> list[float]:
    return list(np.ravel(values)[:LOGGED_VALUES].tolist())
