"""What docs/safety.md promises of a plan, and which requests must not be refused."""

import numpy as np

from primos_ros.sim.controller import Point, TrajectoryGoal, rejection

from .oracle import controller_curve, dense_times, spaced

SPARE_ANGLE = 0.05
SPARE_DISTANCE = 0.02
# MuJoCo's distances between curved shapes are iterative.
DISTANCE_ERROR = 3e-4
# The planner's facets enclose the bowl's wall, so a start can seem this much nearer to it.
FACETS = 0.007


def faults(planner, oracle, plan, start, others=None):
    """The promises that `plan` breaks."""
    trajectory, limits = plan.trajectory, planner.limits
    states = trajectory.positions, trajectory.velocities, trajectory.accelerations
    if not all(np.isfinite(values).all() for values in (trajectory.times, *states)):
        return ["not finite"]
    nanoseconds = np.round(trajectory.times * 1e9)
    points = [Point(*row) for row in zip(nanoseconds / 1e9, *states, strict=True)]
    curve, times = controller_curve(trajectory), dense_times(trajectory)
    positions = curve(times)
    approaching = times < plan.approach_duration + 1e-9
    lower, upper = limits.lower + limits.margin, limits.upper - limits.margin
    lower = np.where(approaching[:, None], np.minimum(lower, start), lower)
    upper = np.where(approaching[:, None], np.maximum(upper, start), upper)
    seen = np.union1d(spaced(positions, 0.012), [approaching.sum() - 1])
    view, approaching = oracle.view(positions[seen], others), approaching[seen]
    clearance, goal = planner.robot.scene.clearance, approaching.sum() - 1
    at_ends = view.distance[[0, goal]].min() - (FACETS if planner.robot.scene.bowl else 0)
    kept = np.where(approaching, min(clearance, 0.9 * at_ends), clearance)
    held = {
        "controller": not rejection(
            TrajectoryGoal(trajectory.joint_names, points), limits.joint_names, 0.0
        ),
        "start": trajectory.times[0] == 0 and np.array_equal(states[0][0], start),
        "rest": not any(values[[0, -1]].any() for values in states[1:]),
        "range": ((limits.lower <= start) & (start <= limits.upper)).all(),
        "margin": ((lower - 1e-8 <= positions) & (positions <= upper + 1e-8)).all(),
        "velocity": (np.abs(curve(times, 1)) <= limits.velocity + 1e-8).all(),
        "acceleration": (np.abs(curve(times, 2)) <= limits.acceleration + 1e-8).all(),
        "collision": (view.distance > 0).all(),
        "clearance": (view.distance >= 0.8 * kept - DISTANCE_ERROR).all(),
        "tilt": _spills_nothing(planner.robot.cup, view, approaching),
    }
    return [promise for promise, holds in held.items() if not holds]


def _spills_nothing(cup, view, approaching):
    if cup is None:
        return True
    slack, leeway = np.radians(1.0001), np.radians(2)
    first, last = view.tilt[approaching][[0, -1]]
    carrying = max(
        cup.carrying_tilt,
        first + leeway if view.off_bowl[0] > 0 else 0,
        last + leeway if last <= cup.tipping_tilt + slack else 0,
    )
    anywhere = np.where(approaching, carrying, cup.tipping_tilt)
    over_bowl = np.where(approaching, max(first, last) + leeway, np.inf)
    pouring = (view.off_bowl <= 0.003) & (view.tilt <= over_bowl + slack)
    return ((view.tilt <= anywhere + slack) | pouring).all()


def has_room(planner, oracle, positions, others=None, parking=False):
    """Whether (K, d) poses keep 0.05 rad and 2 cm from every bound."""
    limits, cup = planner.limits, planner.robot.cup
    inside = (limits.lower + SPARE_ANGLE <= positions) & (positions <= limits.upper - SPARE_ANGLE)
    if not inside.all():
        return False
    view = oracle.view(positions, others)
    if cup is not None and not parking:
        tipped = view.tilt > cup.tipping_tilt - SPARE_ANGLE
        if (tipped & (view.off_bowl > -SPARE_DISTANCE)).any():
            return False
        # Pearls fly on, so a cup that pours needs more of the bowl around its mouth.
        if ((view.tilt > cup.tipping_tilt + 0.3) & (view.off_bowl > -0.06)).any():
            return False
    return bool((view.distance >= SPARE_DISTANCE).all())


def feasible(planner, oracle, alpha, start, offset=None, others=None):
    """Whether the start pose and the model's movement have room.

    Nothing is asked of the way between them, so a request counts even where no way exists.
    """
    if not (np.abs(alpha) <= 3).all() or not has_room(planner, oracle, start[None], others):
        return False
    movement = planner.model.movement(alpha, offset)
    path = movement.at(np.linspace(0, movement.duration, 400)).positions
    return has_room(planner, oracle, path[spaced(path, 0.03)], others)
