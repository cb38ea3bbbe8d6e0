"""What earlier rollouts say about the next one, and movements that were saved by name."""

from primos_ros.demos.rollout_log import RolloutLog
from primos_ros.experience.choosing import Choice
from primos_ros.experience.experience import Experience, Forecast
from primos_ros.experience.memory import Memory
from primos_ros.experience.regression.hand import Hand
from primos_ros.experience.saved import SavedMovement, SavedMovements
from primos_ros.experience.setups import setup_name

__all__ = [
    "Choice",
    "Experience",
    "Forecast",
    "Hand",
    "Memory",
    "RolloutLog",
    "SavedMovement",
    "SavedMovements",
    "setup_name",
]
