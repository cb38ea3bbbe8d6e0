"""Synthetic pours in closed form, whose true tilt, pause and pace are known."""

import numpy as np

from primos_ros.demos import Demonstration

JOINTS = ("shoulder", "wrist", "finger")


def ramp(times, start, duration):
    u = np.clip((times - start) / duration, 0, 1)
    return u**3 * (10 - 15 * u + 6 * u**2)


def sketch(tilt=1.4, hold=0.5, pace=1.0, reach=1.0, idle=(0.5, 0.5), name="", times=None):
    """Reach, tilt, hold and return. The finger never moves."""
    if times is None:
        times = np.arange(0, (4 + hold) * pace + sum(idle), 0.02)
    t = (times - idle[0]) / pace
    shoulder = reach * (ramp(t, 0, 1.2) - ramp(t, 2.8 + hold, 1.2))
    wrist = tilt * (ramp(t, 0.8, 1.2) - ramp(t, 2 + hold, 1.2))
    positions = np.column_stack([shoulder, wrist, np.full_like(t, 0.3)])
    grams = 200 * (tilt - 1.1) + 10 * hold
    return Demonstration(times, positions, JOINTS, {"grams": grams}, name)


def sketches(n=12, seed=0):
    """They vary in tilt, pause, reach and idle time."""
    uniform = np.random.default_rng(seed).uniform
    return [
        sketch(
            tilt=uniform(1.2, 1.6),
            hold=uniform(0.3, 1.2),
            reach=uniform(0.8, 1.2),
            idle=tuple(uniform(0.3, 1.5, 2)),
            name=f"pour_{number}",
        )
        for number in range(n)
    ]


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


POST = np.array([0.5, 0.0])  # in the plane of the first two joints
POST_RADIUS = 0.15


def detour(swerve, reach=1.0, lift=0.3, name="", context=None):
    """From 0 to `reach` past the post, at a distance of `swerve`, lifting a third joint."""
    times = np.arange(0, 4, 0.02)
    way = ramp(times, 0.3, 3.4)
    positions = np.column_stack([reach * way, swerve * np.sin(np.pi * way), lift * way])
    outcomes = {"reach": reach, "lift": lift}
    return Demonstration(times, positions, ("x", "y", "z"), outcomes, name, context)


def detours(left=7, right=5, seed=0):
    """Some pass the post on its left, and the others on its right."""
    uniform = np.random.default_rng(seed).uniform
    return [
        detour(sign * uniform(0.22, 0.32), uniform(0.9, 1.1), uniform(0.2, 0.4), f"{side}_{number}")
        for side, sign, count in (("left", 1, left), ("right", -1, right))
        for number in range(count)
    ]


def hits_the_post(model, alpha):
    """For α (c,), or for each row of (m, c)."""
    poses = model.decode(alpha, 100).positions[..., :2]
    return np.linalg.norm(poses - POST, axis=-1).min(axis=-1) < POST_RADIUS
