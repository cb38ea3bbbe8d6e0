from dataclasses import replace

import numpy as np
import pytest

from primos_ros.errors import UnsafeMotion
from primos_ros.motion import Planner
from primos_ros.motion.robot.shapes import Shape, make_pose

ZERO = np.zeros(3)


class Forbid:
    """Refuses one part of every plan."""

    def __init__(self, part):
        self.part = part

    def __len__(self):
        return 1

    def unsettled(self, intervals, asked):
        if intervals.part == self.part:
            raise UnsafeMotion(f"No {self.part} today.")
        return np.zeros_like(asked)


def bowl_moved(scene, shift):
    return replace(scene, bowl=replace(scene.bowl, position=scene.bowl.position + shift))


@pytest.mark.parametrize("part", ["approach", "movement"])
def test_further_rules_hold_for_approach_and_movement_in_any_scene(lwr, swinging, part):
    planner = Planner(lwr, swinging.model, rules=[lambda *_: None, lambda *_: Forbid(part)])
    for each in (planner, planner.with_scene(lwr.scene)):
        with pytest.raises(UnsafeMotion, match=f"No {part} today"):
            each.plan(ZERO, lwr.home)


def test_a_moved_bowl_counts_for_tilt_and_collisions_of_the_new_planner_alone(pouring, home):
    scene = pouring.robot.scene
    with pytest.raises(UnsafeMotion, match="off the bowl"):
        pouring.with_scene(bowl_moved(scene, [0, 0.5, 0])).plan(ZERO, home)
    with pytest.raises(UnsafeMotion, match="collide with bowl"):
        pouring.with_scene(bowl_moved(scene, [0, 0, 0.12])).plan(ZERO, home)
    pouring.plan(ZERO, home)


def test_distances_name_the_near_pairs_at_a_pose(pouring, darias, home):
    assert pouring.distances(home) == {}
    cup, wall = darias.cup, darias.cup.wall
    above = darias.kinematics.cup_pose(darias.home) @ make_pose((0, 0, cup.height + 0.004 + wall))
    lid = Shape("lid", "box", np.array([0.01, 0.01, 2 * wall]), above)
    planner = pouring.with_scene(replace(darias.scene, boxes=(lid,)))
    assert planner.distances(home) == {("cup", "lid"): pytest.approx(0.004, abs=1e-5)}
    wider = list(planner.distances(home, within=0.2).values())
    assert len(wider) > 1
    assert wider == sorted(wider)


def test_a_refusal_for_speed_names_the_remedies(lwr, swinging):
    with pytest.raises(UnsafeMotion, match=r"--allow-slowing.*raise `speed_scale` from 0\.1"):
        Planner(lwr, swinging.model, speed_scale=0.1).plan(ZERO, lwr.home, allow_slowing=False)
