"""What the doctor reports, and its checks of limits and model. None of them needs ROS."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple
from xml.etree import ElementTree

import numpy as np

from primos_ros.errors import UnsafeMotion
from primos_ros.motion import Planner, Robot
from primos_ros.motion.robot import urdf
from primos_ros.tasks import Request, Task

MAX_DEMONSTRATIONS = 200  # evenly spread; each takes a few milliseconds
SLACK = 1e-3  # for limits that two files have rounded differently


class Finding(NamedTuple):
    """A "problem" stands in the way of movements; a "note" does not."""

    check: str
    level: Literal["ok", "note", "problem"]
    message: str


def check_pose(robot: Robot, pose: Mapping[str, float]) -> Iterator[Finding]:
    """The measured joints lie within their limits."""
    limits = robot.limits(list(pose))
    outside = [
        f"{name} is at {position:.3f} rad, outside {lower:.3f} to {upper:.3f}"
        for (name, position), lower, upper in zip(
            pose.items(), limits.lower, limits.upper, strict=True
        )
        if not lower <= position <= upper
    ]
    if outside:
        advice = "Guide the arm back, or check the driver's units and zeros."
        yield Finding("limits", "problem", f"{'; '.join(outside)}. {advice}")
    else:
        yield Finding("limits", "ok", "The measured pose is within the limits.")


def check_description(robot: Robot, published: str) -> Iterator[Finding]:
    """The description that the driver uses has our axes, and allows all that we allow."""
    ours = urdf.joints_of(ElementTree.fromstring(robot.urdf))
    theirs = urdf.joints_of(ElementTree.fromstring(published))
    limits = robot.limits()
    for index, name in enumerate(robot.joint_names):
        if name not in theirs:
            continue
        for key, sign in (("lower", -1), ("upper", 1), ("velocity", 1)):
            own = getattr(limits, key)[index]
            other = theirs[name].limits.get(key, own)
            if sign * (own - other) > SLACK:
                yield Finding(
                    "limits",
                    "problem",
                    f"robot_description has a {key} limit of {other:.3f} for {name}; the executor "
                    f"has {own:.3f}. Tighten `limits` in the robot's YAML.",
                )
        if np.allclose(theirs[name].axis, -ours[name].axis):
            yield Finding(
                "limits",
                "problem",
                f"In robot_description {name} turns the other way, so the collision check would "
                "see another pose. Make the robot's YAML from that description.",
            )


def check_model(
    planner: Planner, pose: Mapping[str, float], task: Task | None = None
) -> Iterator[Finding]:
    """The demonstrations pass the executor's checks, and the arm can get to them from `pose`."""
    model, task = planner.model, task or Task()
    yield from (Finding("model", "note", doubt) for doubt in planner.doubts)
    others = {name: value for name, value in pose.items() if name not in planner.joint_names}
    chosen = range(0, len(model.alphas), -(-len(model.alphas) // MAX_DEMONSTRATIONS))
    refused, slowings = {}, [1.0]
    for index in chosen:
        alpha = model.alphas[index]
        taught = model.movement(alpha).at([0.0]).positions[0]
        start = dict(zip(planner.joint_names, taught[planner.rows], strict=True))
        try:
            slowings.append(
                task.plan(planner, Request(alpha), alpha, others | start).movement_slowing
            )
        except UnsafeMotion as error:
            refused[model.demo_names[index]] = error
    if refused:
        first, reason = next(iter(refused.items()))
        yield Finding(
            "model",
            "problem",
            f"{len(refused)} of {len(chosen)} demonstrations would be refused, so they or the "
            f"robot's YAML are wrong. Measure again, or exclude them and refit. {first}: {reason}",
        )
        return
    yield Finding("model", "ok", f"{len(chosen)} demonstrations of {model.id} pass every check.")
    if max(slowings) > 1.01:
        yield Finding(
            "model",
            "note",
            f"Demonstrations are slowed by up to {max(slowings):.2f} times, which changes their "
            "outcome. Raise speed_scale once that is safe, or demonstrate more slowly.",
        )
    try:
        planner.plan_park([pose[name] for name in planner.joint_names], others=others)
    except UnsafeMotion as error:
        yield Finding("model", "problem", f"The arm cannot get from here to the start. {error}")
