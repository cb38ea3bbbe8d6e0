"""What the planner accepts lands in the bowl, as the pearls' physics has it."""

from dataclasses import replace

import numpy as np
import pytest
from support.pouring import DARIAS, pouring_model

from primos_ros.errors import UnsafeMotion
from primos_ros.motion import Planner
from primos_ros.sim.props import with_bowl_moved
from primos_ros.sim.world import World

HOME = DARIAS.home[:7]


def large_pour():
    return pouring_model().alpha_for({"grams": 140}).alpha


@pytest.mark.parametrize("direction", [(1, 0), (0.6, -0.8), (0, 1), (-1, 0)])
def test_the_furthest_bowl_that_is_accepted_catches_the_pour(direction):
    accepted = None
    for distance in np.arange(0, 0.2, 0.005):
        robot = with_bowl_moved(DARIAS, distance * np.array(direction))
        try:
            accepted = robot, Planner(robot, pouring_model()).plan(large_pour(), HOME)
        except UnsafeMotion:
            break
    world = World(accepted[0])
    world.follow(accepted[1].trajectory)
    assert distance > 0.04
    assert world.scale_grams > 100
    assert world.spilt_grams <= 4


def test_a_mouth_over_the_bowl_is_not_enough():
    robot = with_bowl_moved(DARIAS, (0.125, -0.02))
    with pytest.raises(UnsafeMotion, match=r"would spill at .* past the edge of the bowl"):
        Planner(robot, pouring_model()).plan(large_pour(), HOME)
    anywhere = replace(robot, cup=replace(robot.cup, tipping_tilt=np.pi))
    world = World(robot)
    world.follow(Planner(anywhere, pouring_model()).plan(large_pour(), HOME).trajectory)
    assert world.spilt_grams > 30


def test_pearls_scatter_further_from_a_height():
    robot = replace(DARIAS, scene=replace(DARIAS.scene, table=None))
    with pytest.raises(UnsafeMotion, match="would spill"):
        Planner(with_bowl_moved(robot, (0, 0, -0.6)), pouring_model()).plan(large_pour(), HOME)


@pytest.mark.parametrize("radius", [0.08, 0.12])
def test_the_demonstrations_are_accepted(radius):
    scene = replace(DARIAS.scene, bowl=replace(DARIAS.scene.bowl, radius=radius))
    planner = Planner(DARIAS, pouring_model()).with_scene(scene)
    for alpha in pouring_model().alphas:
        np.testing.assert_array_equal(planner.plan(alpha, HOME).alpha, alpha)
