"""The one way from a request to a rollout, for the executor, `--sim` and Gymnasium alike."""

from primos_ros.execution.performer import Performer, completed
from primos_ros.execution.rollout import Rollout, Status

__all__ = ["Performer", "Rollout", "Status", "completed"]
