"""Random requests, and the tally of what a planner made of them."""

from collections import Counter

import numpy as np

from primos_ros.errors import PrimosError

from .mesh_oracle import oracle_for
from .verdict import faults, feasible, has_room

ABSURD = (np.nan, np.inf, -np.inf, 1e308, -1e150, 1e9, -1e3, 40.0)
STARTS = {"near": 0.4, "far": 0.2, "on the way": 0.15, "anywhere": 0.15, "at a limit": 0.1}


def finite_range(limits):
    """Lower and upper, with one turn for a joint that has no ends."""
    return np.nan_to_num(limits.lower, neginf=-np.pi), np.nan_to_num(limits.upper, posinf=np.pi)


def _spoil(random, values, chance):
    if random.random() < chance:
        values[random.integers(len(values))] = random.choice(ABSURD)
    return values


def _start(random, planner, kind):
    """All but "on the way" and "anywhere" hold the cup upright enough to be carried."""
    limits, robot, model = planner.limits, planner.robot, planner.model
    movement = model.movement(random.normal(size=model.n_components))
    if kind == "on the way":
        return movement.at([random.uniform(0, movement.duration)]).positions[0]
    shape = (100, len(limits.lower))
    lower, upper = finite_range(limits)
    poses = random.uniform(lower, upper, shape)
    if kind in ("near", "at a limit"):
        poses = movement.at([0]).positions + random.uniform(0, 0.5) * random.normal(size=shape)
    if kind == "at a limit":
        joint, inside = random.integers(shape[1]), random.choice([0, 0.01, 0.06, -0.001])
        poses[:, joint] = random.choice([lower + inside, upper - inside])[joint]
    if robot.cup is None or kind == "anywhere":
        return poses[0]
    full = np.hstack([poses, np.tile(robot.home[shape[1] :], (len(poses), 1))])
    return poses[np.argmax(robot.kinematics.cup_tilt(full) < robot.cup.carrying_tilt)]


def sweep(planner, count, seed):
    """Ask `planner` for `count` plans. Returns counts by event, and the plans' faults."""
    random, model, robot = np.random.default_rng(seed), planner.model, planner.robot
    oracle, tally, found = oracle_for(robot, planner.joint_names), Counter(), []
    idle = robot.joint_names[len(planner.joint_names) :]
    for case in range(count):
        kind = random.choice(list(STARTS), p=list(STARTS.values()))
        start = _spoil(random, _start(random, planner, kind), 0.04)
        alpha = _spoil(random, random.normal(0, random.choice([1, 2]), model.n_components), 0.1)
        offset = others = None
        if random.random() < 0.15:
            offset = random.normal(0, random.choice([0.005, 0.05]), model.mean_weights.shape)
        if random.random() < 0.3:
            standing = robot.home[len(start) :] + random.normal(0, 0.5, len(idle))
            others = dict(zip(idle, standing, strict=True))
        job = random.choice(["plan", "nearest", "park"], p=[0.92, 0.02, 0.06])
        if job == "park":
            owed = has_room(planner, oracle, start[None], others, parking=True)
        else:
            owed = feasible(planner, oracle, alpha, start, offset, others)
        try:
            if job == "park":
                plan = planner.plan_park(start, others=others)
            else:
                plan = planner.plan(
                    alpha, start, offset=offset, others=others, nearest=job == "nearest"
                )
        except PrimosError:
            plan = None
        else:
            broken = faults(planner, oracle, plan, start, others)
            found += [f"seed {seed}, case {case}: {fault}" for fault in broken]
        group = "park" if job == "park" else kind
        tally.update(asked=1, accepted=int(plan is not None))
        if owed:
            tally.update({"feasible": 1, f"feasible, {group}": 1})
            tally.update(dict.fromkeys(("served", f"served, {group}"), int(plan is not None)))
    return tally, found
