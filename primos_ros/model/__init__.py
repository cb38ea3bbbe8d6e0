"""Principal Movement Primitives, their baselines and their outcomes."""

from primos_ros.model.distribution import Conditioned, Distribution, ViaPoint
from primos_ros.model.movement import Movement
from primos_ros.model.outcomes.gaussian_process import Prediction
from primos_ros.model.outcomes.outcome_model import Solution
from primos_ros.model.primo import PriMo

__all__ = ["Conditioned", "Distribution", "Movement", "Prediction", "PriMo", "Solution", "ViaPoint"]
