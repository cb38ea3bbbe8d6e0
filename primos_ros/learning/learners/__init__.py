"""Learners behind one ask/tell interface. They see vectors and rewards, never a robot."""

from primos_ros.learning.learners.base import Exploration, Learner, Trial
from primos_ros.learning.learners.cmaes import CMAES
from primos_ros.learning.learners.groups import GrouPS
from primos_ros.learning.learners.outcome_model import OutcomeLearner
from primos_ros.learning.learners.power import PoWER
from primos_ros.learning.learners.reps import REPS

__all__ = ["CMAES", "REPS", "Exploration", "GrouPS", "Learner", "OutcomeLearner", "PoWER", "Trial"]
