"""An endless joint performs a movement on whichever turn it stands."""

import math

import numpy as np

from primos_ros.arrays import Array
from primos_ros.model import Movement
from primos_ros.motion.robot.limits import Limits


def whole_turns(movement: Movement, start: Array, limits: Limits) -> Array:
    """(d,) the turns, in rad, that bring a movement's start nearest to `start`.

    Only endless joints get any. One that the YAML limits, as for a cable, gets the nearest with
    which the movement stays within those limits.
    """
    if not any(limits.endless):
        return np.zeros(len(start))
    path = movement.at(movement.knots).positions
    fewest = np.ceil((limits.lower + limits.margin - path.min(axis=0)) / math.tau)
    most = np.floor((limits.upper - limits.margin - path.max(axis=0)) / math.tau)
    nearest = np.round((start - path[0]) / math.tau)
    # Where no turn fits, the refusal should speak of the movement as it was taught.
    turns = np.where(fewest <= most, np.minimum(np.maximum(nearest, fewest), most), 0)
    return np.where(limits.endless, math.tau * turns, 0.0)
