"""Darias's synthetic pours, simulated once for all tests."""

from functools import cache

from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.sim.teacher import teach

DARIAS = Robot.load("darias")


@cache
def taught_pours():
    return teach(DARIAS, 12, seed=0)


@cache
def pouring_model():
    return PriMo.fit(taught_pours())
