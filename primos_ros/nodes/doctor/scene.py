"""The doctor's account of the scene that the executor holds, whatever the YAML on disk says."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from primos_ros.motion import Robot
from primos_ros.motion.robot.scene import Scene
from primos_ros.nodes.common.scene_messages import described_scene
from primos_ros.nodes.doctor.findings import Finding

_SOURCES = {"yaml": "the YAML", "service": "executor/set_scene", "topic": "its topic"}


def check_scene(robot: Robot, state: Any, must_be_measured: bool) -> Iterator[Finding]:
    """A real robot has a measured scene. `robot` is what the executor's YAML gives now."""
    if must_be_measured and not state.scene_measured:
        advice = (
            "The YAML has been filled in since: launch again, so that the executor reads it."
            if robot.scene_measured
            else "Then launch with robot:=YOURS.yaml. Recording and `primos teach` work meanwhile."
        )
        reasons = " ".join(state.scene_caveats)
        yield Finding("scene", "problem", f"Resume is refused. {reasons} {advice}")
        return
    source = "Measured" if state.scene_measured else "A drawing, which suits only a simulator"
    yield Finding("scene", "ok", f"{source}: {_listing(state) or 'no obstacles'}.")
    if state.scene_measured:
        yield from (Finding("scene", "note", caveat) for caveat in state.scene_caveats)
    if _differs(robot, state):
        message = "That is not what the robot's YAML says now. It is read only at launch."
        yield Finding("scene", "note", message)


def _listing(state: Any) -> str:
    def at(xyz: Any) -> str:
        return f"({', '.join(f'{value:.3f}' for value in xyz)}) m"

    things = [f"{box.name} at {at(box.xyz)}" for box in state.boxes]
    if state.bowl_position:
        source = _SOURCES.get(state.bowl_source, state.bowl_source)
        things.append(f"bowl at {at(state.bowl_position)}, from {source}")
    return "; ".join(things)


def _differs(robot: Robot, state: Any) -> bool:
    """A bowl that a camera or a request has moved is no difference."""

    def numbers(scene: Scene) -> dict[str, list[float]]:
        boxes = [box for box in (scene.table, *scene.boxes) if box is not None]
        return {box.name: np.r_[box.size, box.pose.ravel()].round(6).tolist() for box in boxes}

    bowl = [] if robot.scene.bowl is None else list(robot.scene.bowl.position)
    return (
        numbers(robot.scene) != numbers(described_scene(robot.scene, state))
        or (state.bowl_source not in ("service", "topic") and bowl != list(state.bowl_position))
        or list(robot.caveats) != list(state.scene_caveats)
    )
