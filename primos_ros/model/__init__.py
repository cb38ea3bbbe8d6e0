"""Principal Movement Primitives, their baselines and their outcomes."""

from primos_ros.model.conditioning import Conditioned, ViaPoint
from primos_ros.model.distribution import Distribution
from primos_ros.model.movement import Movement
from primos_ros.model.outcomes.gaussian_process import Prediction
from primos_ros.model.outcomes.outcome_model import Solution
from primos_ros.model.primo import PriMo
from primos_ros.model.region import Region
from primos_ros.model.styles.style import Style

__all__ = [
    "Conditioned",
    "Distribution",
    "Movement",
    "Prediction",
    "PriMo",
    "Region",
    "Solution",
    "Style",
    "ViaPoint",
]
