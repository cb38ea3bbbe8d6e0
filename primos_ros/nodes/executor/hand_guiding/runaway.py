"""Watching an arm just after a switch, while the teacher holds it still."""

import time
from collections.abc import Mapping

from primos_ros.errors import NotReady
from primos_ros.nodes.executor.hardware import Hardware

WATCH_SECONDS = 0.6
CREEP_SECONDS = 3.0  # an arm that is not at rest by then is watched for this long
SILENT_SECONDS = 1.0  # a driver may publish nothing while it changes mode


async def runaway(hardware: Hardware, start: Mapping[str, float], bound: float) -> str:
    """How the arm has run off by `bound` rad from `start`, as soon as it has; else empty."""
    began, states, fault = time.monotonic(), hardware.states, ""

    def known() -> bool:
        nonlocal fault
        states.poll()
        elapsed = time.monotonic() - began
        try:
            pose = states.pose(start)
        except NotReady as error:
            fault = f"The arm cannot be watched. {error}" if elapsed > SILENT_SECONDS else ""
            return bool(fault)
        distance, joint = max((abs(pose[name] - start[name]), name) for name in start)
        if distance > bound:
            fault = f"The arm ran away: {joint} moved by {distance:.2f} rad."
            return True
        try:
            states.resting_pose(start)
        except NotReady:
            return False
        return elapsed > WATCH_SECONDS

    await hardware.waits.until(known, CREEP_SECONDS)
    return fault
