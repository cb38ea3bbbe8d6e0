"""Hearing from every controller before several arms are given a common start.

A stamped goal cannot be recalled, and one that arrives after its start makes the command step.
A goal that only holds the arm does no harm, however late it is and whoever else rejects theirs.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence

from primos_ros.nodes.executor.arm_controller import ArmController
from primos_ros.nodes.executor.hardware import Hardware

_TIMES = (0.0, 0.01)  # ROS 1 rejects a goal that ends at once
_PAUSED_SECONDS = 1.0  # at a scaling factor of 0, not even that ends


class RollCall:
    """Sends each controller a goal to stay at `command`, where the movement starts."""

    def __init__(
        self, hardware: Hardware, controllers: Sequence[ArmController], command: Mapping[str, float]
    ) -> None:
        self._hardware, self._command, self._began = hardware, command, time.monotonic()
        self.goals = [each.hold(command, self._measured(each), _TIMES) for each in controllers]

    async def heard(self, check: Callable[[], None]) -> None:
        """Return once all have performed it. Raises as `check` and `SentGoal.succeeded` do."""

        def all_heard() -> bool:
            check()
            paused = time.monotonic() - self._began > _PAUSED_SECONDS
            # Darias cannot replace a running goal, so acceptance alone will not do.
            running = [goal for goal in self.goals if not goal.succeeded()]
            return all(goal.accepted and paused for goal in running)

        try:
            await self._hardware.waits.until(all_heard, math.inf)
        except Exception:
            for goal in self.goals:
                goal.cancel()
            raise
        for goal in self.goals:
            measured = self._measured(goal.controller)
            goal.controller.held.set({name: self._command[name] for name in measured}, measured)

    def _measured(self, controller: ArmController) -> dict[str, float]:
        return self._hardware.states.steady_pose(controller.joint_names)
