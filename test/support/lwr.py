"""A small synthetic movement on the `lwr`."""

import numpy as np
from support.rig import swings

from primos_ros.motion import Robot

LWR = Robot.load("lwr")
JOINTS = list(LWR.joint_names)
START = LWR.home + 0.1
REACH = np.array([0.8, 0.2, 0.0, -0.2, 0.0, 0.3, 0.5])


def lwr_swings(duration=2.0):
    return swings(JOINTS, START, REACH, duration)
