"""Judge the planner on your own arms, by the exact distances between their meshes.

scripts/run python benchmarks/arms.py ur5e.yaml fr3.yaml [--poses 300] [--sweep 200]
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from safety.mesh_oracle import MeshOracle
from safety.scenarios import darias_pours, through
from safety.sweep import finite_range, sweep

from primos_ros.errors import UnsafeMotion
from primos_ros.model import PriMo
from primos_ros.motion import Planner, Robot
from primos_ros.motion.robot.shapes import Shape, make_pose

ROOMY, TIGHT = 0.015, 0.008


def random_poses(robot, count, random):
    lower, upper = finite_range(robot.limits())
    return random.uniform(lower + 0.05, upper - 0.05, (count, len(lower)))


def judge_poses(robot, count):
    """Of the roomy poses and of the tight ones: how many there are, and how many are accepted."""
    random, names = np.random.default_rng(0), robot.joint_names
    poses = random_poses(robot, count, random)
    distances = MeshOracle(robot, names, thorough=True).view(poses).distance
    still = [through(random.normal(0, 1e-5, (3, len(names))), [0, 1, 2], names) for _ in range(3)]
    planner = Planner(robot, PriMo.fit(still, 1, trim=False, align=False))

    def accepted(pose):
        offset = np.outer(pose, np.ones(planner.model.n_basis))
        try:
            planner.plan([0], pose, offset=offset)
        except UnsafeMotion:
            return False
        return True

    groups = poses[distances >= ROOMY], poses[distances < TIGHT]
    return [(len(group), sum(map(accepted, group))) for group in groups]


def swinging(robot, spread):
    """A planner for 8 s movements that turn every joint, by 0.6 rad on average, and return."""
    random, names = np.random.default_rng(1), robot.joint_names
    oracle, (lower, upper) = MeshOracle(robot, names), finite_range(robot.limits())
    while True:
        first = 0.6 * random_poses(robot, 1, random)[0] + 0.2 * (lower + upper)
        turns = random.normal(0, 0.75, len(names))
        poses = np.clip(first + np.outer([0, 0.6, 1, 1, 0.6, 0], turns), lower + 0.3, upper - 0.3)
        if oracle.view(np.linspace(poses[0], poses[2], 30)).distance.min() > 0.012:
            break
    times = np.array([0, 2, 3.6, 4.4, 6, 8])
    demos = [
        through(poses + random.normal(0, spread, poses.shape), times, names) for _ in range(12)
    ]
    return Planner(robot, PriMo.fit(demos, 3, trim=False))


def cluttered(planner):
    """With six plates around the hand's way, each of which the mean movement just clears."""
    robot, random, boxes = planner.robot, np.random.default_rng(2), []
    path = planner.model.decode(np.zeros(3), 60).positions
    (hand,) = robot.tool_path(robot.joint_names, path).values()
    while len(boxes) < 6:
        pose = make_pose(random.normal(random.choice(hand), 0.15), random.normal(size=3))
        box = Shape(f"plate_{len(boxes)}", "box", np.array([0.1, 0.05, 0.002]), pose)
        among = planner.with_scene(replace(robot.scene, boxes=(box,)))
        gaps = [
            w for q in path for p, w in among.distances(q, within=0.06).items() if box.name in p
        ]
        boxes += [box] if 0.03 < min(gaps, default=1) < 0.06 else []
    return planner.with_scene(replace(robot.scene, boxes=(*robot.scene.boxes, *boxes)))


def plan_seconds(planner):
    """The median processor time for varied α, each from where the last movement ended."""
    times, start = [], planner.start_of(np.zeros(3))
    for alpha in np.random.default_rng(0).uniform(-2, 2, (100, 3)):
        began = time.process_time()
        try:
            start = planner.plan(alpha, start).trajectory.positions[-1]
        except UnsafeMotion:
            continue
        times.append(time.process_time() - began)
    return np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="+", type=Path, help="YAMLs without a cup")
    parser.add_argument("--poses", type=int, default=300)
    parser.add_argument("--sweep", type=int, default=0, help="requests for the safety sweep")
    arguments, failed = parser.parse_args(), False
    darias = Planner(Robot.load("darias"), darias_pours(spread=0.3))
    for file in arguments.robots:
        robot = Robot.load(file)
        (roomy, served), (tight, passed) = judge_poses(robot, arguments.poses)
        ratio = plan_seconds(cluttered(swinging(robot, 0.02))) / plan_seconds(darias)
        tally, faults = sweep(cluttered(swinging(robot, 0.12)), arguments.sweep, 0)
        print(
            f"{file.stem}: {served} of {roomy} roomy and {passed} of {tight} tight poses accepted; "
            f"plans take {ratio:.1f}× as long as for darias; {len(faults)} faults in "
            f"{tally['accepted']} plans; {tally['served']} of {tally['feasible']} feasible served",
            *faults,
            sep="\n",
            flush=True,
        )
        failed |= bool(faults or passed or served < 0.95 * roomy)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
