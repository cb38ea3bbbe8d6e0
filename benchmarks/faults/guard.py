"""What stands in for the executor's guard process, on the campaign's own time."""

from collections import deque

from primos_ros.nodes.executor.arm_controller.action import LOST_SECONDS
from primos_ros.nodes.executor.guard import ANSWERED, CANCELING, MOVING, SENT


class LabGuard:
    """It is its own pipe. It cancels once `executor` has died or fallen silent in a movement."""

    alive = True

    def __init__(self, lab, executor) -> None:
        self._lab, self._executor, self.pipe = lab, executor, self
        self._heard, self._said, self._asking = None, deque(), False
        self._last_arrival = 0.0
        lab.every(0.01, self._look)

    def send(self, settings) -> None:
        self._patience = settings[-1]

    def send_bytes(self, word: bytes) -> None:
        if word in (SENT, ANSWERED):
            self._last_arrival = self._lab.wall + LOST_SECONDS if word == SENT else 0.0
        else:
            self._heard, self._asking = self._lab.wall if word == MOVING else None, False

    def poll(self) -> bool:
        return bool(self._said)

    def recv_bytes(self) -> bytes:
        return self._said.popleft()

    def fileno(self) -> None:
        pass

    def _look(self) -> None:
        lab = self._lab
        if self._heard is not None and (
            not self._executor.alive or lab.wall - self._heard > self._patience
        ):
            self._heard, self._asking = None, True
            self._said.append(CANCELING)
        if not self._executor.alive:
            lab.orphans_until = max(lab.orphans_until, self._last_arrival)
            self._asking |= lab.wall < self._last_arrival
        if self._asking and lab.driver.running:
            self._asking = lab.wall < self._last_arrival
            for arm in lab.arms.values():
                lab.driver.send(arm.cancel)
