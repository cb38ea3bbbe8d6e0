import pytest

from benchmarks.safety.mesh_oracle import oracle_for
from benchmarks.safety.scenarios import darias_pours, lwr_swings
from benchmarks.safety.verdict import faults
from primos_ros.motion import Planner, Robot


@pytest.fixture(scope="session")
def darias():
    return Robot.load("darias")


@pytest.fixture(scope="session")
def lwr():
    return Robot.load("lwr")


@pytest.fixture(scope="session")
def pouring(darias):
    return Planner(darias, darias_pours())


@pytest.fixture(scope="session")
def swinging(lwr):
    return Planner(lwr, lwr_swings())


@pytest.fixture(scope="session")
def home(darias):
    """Of the right arm."""
    return darias.home[:7]


@pytest.fixture(scope="session")
def judge():
    """The promises that a plan breaks, by an evaluation that shares no code with the planner."""

    def broken(planner, plan, start, others=None):
        return faults(planner, oracle_for(planner.robot, planner.joint_names), plan, start, others)

    return broken
