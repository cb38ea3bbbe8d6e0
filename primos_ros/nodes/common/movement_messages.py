"""Requests and rollouts as messages, and back."""

from typing import Any

import numpy as np

from primos_ros import msg
from primos_ros.demos import Trajectory
from primos_ros.execution import Rollout, Status
from primos_ros.model import Prediction
from primos_ros.nodes.common.messages import (
    floats,
    outcome_messages,
    outcomes_by_name,
    prediction_messages,
)
from primos_ros.nodes.common.status import error_of
from primos_ros.tasks import LinkTarget, Request
from primos_ros.tasks.rig import differentiated

MAX_SAMPLES = 1000  # of the measured movement in a reply
_REQUEST_OPTIONS = ("model_id", "nearest", "allow_slowing", "dose", "fresh", "task_file")
_ROLLOUT_VALUES = (
    *("id", "model_id", "duration", "approach_duration", "approach_slowing", "tracking_error"),
    *("rollouts_used", "doubts", "beyond_demonstrations"),
)


def request_of(message: Any) -> Request:
    """Any of the messages that ask for a movement. Raises as `outcomes_by_name` does."""
    return Request(
        np.array(message.alpha),
        outcomes_by_name(message.target),
        message.movement,
        np.array(message.offset) if message.offset else None,
        outcomes_by_name(message.context),
        [LinkTarget(each.link, each.phase, list(each.position)) for each in message.via_points],
        **{name: getattr(message, name) for name in _REQUEST_OPTIONS},
    )


def request_fields(request: Request) -> dict[str, Any]:
    """A request as the fields of those messages."""
    return {
        "alpha": floats(request.alpha),
        "target": outcome_messages(request.target),
        "movement": request.movement,
        "offset": floats(() if request.offset is None else request.offset),
        "context": outcome_messages(request.context),
        "via_points": [
            msg.LinkTarget(link=link, phase=float(phase), position=floats(position))
            for link, phase, position in request.via_points
        ],
        **{name: getattr(request, name) for name in _REQUEST_OPTIONS},
    }


def rollout_message(rollout: Rollout) -> msg.Rollout:
    """All of a rollout but its status and reason."""
    return msg.Rollout(
        alpha=floats(rollout.alpha),
        offset=floats(() if rollout.offset is None else rollout.offset),
        **_path_fields(rollout.trajectory),
        movement_slowing=rollout.slowing,
        outcomes=outcome_messages(rollout.outcomes),
        context=outcome_messages(rollout.context),
        predicted=prediction_messages(rollout.predicted),
        bowl_position=floats(rollout.bowl_position),
        **{name: getattr(rollout, name) for name in _ROLLOUT_VALUES},
    )


def rollout_of(reply: Any) -> Rollout:
    """A reply that has `status` and `rollout`."""
    message, error = reply.rollout, error_of(reply.status)
    return Rollout(
        Status.REFUSED if not message.id else Status.INTERRUPTED if error else Status.DONE,
        np.array(message.alpha),
        np.array(message.offset) if message.offset else None,
        outcomes=outcomes_by_name(message.outcomes),
        reason=reply.status.message if error else "",
        message=reply.status.message,
        slowing=message.movement_slowing,
        context=outcomes_by_name(message.context),
        predicted={each.name: Prediction(each.mean, each.std) for each in message.predicted},
        bowl_position=list(message.bowl_position),
        trajectory=_path_of(message),
        error=error,
        **{name: getattr(message, name) for name in _ROLLOUT_VALUES},
    )


def _path_fields(path: Trajectory | None) -> dict[str, Any]:
    if path is None:
        return {}
    rows = np.unique(np.linspace(0, len(path.times) - 1, MAX_SAMPLES).round().astype(int))
    times, positions = floats(path.times[rows]), floats(path.positions[rows])
    return {"joint_names": list(path.joint_names), "times": times, "positions": positions}


def _path_of(message: msg.Rollout) -> Trajectory | None:
    if len(message.times) < 2:
        return None
    positions = np.reshape(message.positions, (len(message.times), -1))
    return differentiated(np.array(message.times), positions, tuple(message.joint_names))
