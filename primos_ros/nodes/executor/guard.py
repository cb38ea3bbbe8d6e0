"""Ending a movement that the executor no longer watches, because it was killed or does not run.

A controller does not notice that its client has gone, and would finish the movement.
"""

import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

import rclpy
from action_msgs.srv import CancelGoal
from rclpy.client import Client
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from primos_ros.errors import NotReady
from primos_ros.nodes.common.guard_process import GuardProcess, heard_within
from primos_ros.nodes.executor.arm_controller.action import LOST_SECONDS, ORPHANS, REPEAT_SECONDS

MOVING, RESTING, CANCELING = b"moving", b"resting", b"canceling"
SENT, ANSWERED = b"sent", b"answered"
_ASKING_SECONDS = 10.0  # for a controller that is busy or not yet discovered
_SWEEP_SECONDS = 0.02  # for which a goal that arrives late may run


class Guard:
    """The executor's end of its guard process."""

    def __init__(self, process: GuardProcess) -> None:
        self._process, self._moving, self._intervened = process, False, False
        self._unanswered: Sequence[object] = []

    def start(self, namespace: str, actions: Sequence[str], patience: float) -> None:
        """Have it cancel at these actions after `patience` wall seconds without a `beat`."""
        self._process.pipe.send((namespace, actions, patience))
        os.set_blocking(self._process.pipe.fileno(), False)  # a hung guard must not hang us

    def require_alive(self) -> None:
        """Raise NotReady if the process has gone."""
        if not self._process.alive:
            raise NotReady("The executor's guard process has been killed. Restart the executor.")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """For as long as a movement lasts. Raises NotReady if the process has gone."""
        self.require_alive()
        self._listen()
        self._moving, self._intervened = True, False
        self.beat()
        try:
            yield
        finally:
            self.relieve()

    def relieve(self) -> None:
        """The arms come to rest by themselves from here on."""
        self._moving = False
        self._tell(RESTING)

    def beat(self) -> None:
        """Show that the executor runs."""
        if self._moving:
            self._tell(MOVING)

    def expect(self, unanswered: Sequence[object]) -> None:
        """These goals are on their way to a controller, and could outlive the executor."""
        if unanswered != self._unanswered:
            self._unanswered = unanswered
            self._tell(SENT if unanswered else ANSWERED)

    @property
    def intervened(self) -> bool:
        """Whether it has canceled the present movement."""
        self._listen()
        return self._intervened

    def _tell(self, word: bytes) -> None:
        with suppress(OSError):
            self._process.pipe.send_bytes(word)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while self._process.pipe.poll():
                self._intervened |= self._process.pipe.recv_bytes() == CANCELING


def stand_guard(pipe: Connection) -> None:
    """The guard process's life, which ends with the executor's."""
    try:
        namespace, actions, patience = pipe.recv()
    except EOFError:
        return
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = Node(
        f"_executor_guard_{os.getpid()}",
        namespace=namespace,
        use_global_arguments=False,
        enable_rosout=False,
        start_parameter_services=False,
    )
    clients = [node.create_client(CancelGoal, f"{name}/_action/cancel_goal") for name in actions]
    moving, last_arrival = False, -math.inf
    with suppress(EOFError, OSError):
        while True:
            if moving and not heard_within(pipe, patience):
                pipe.send_bytes(CANCELING)
                _cancel_all(node, clients, last_arrival, until=pipe)
                moving = pipe.poll()  # if the executor was killed meanwhile, ask again
            elif (word := pipe.recv_bytes()) in (SENT, ANSWERED):
                last_arrival = time.monotonic() + LOST_SECONDS if word == SENT else -math.inf
            else:
                moving = word == MOVING
    if orphans := time.monotonic() < last_arrival:
        for name in actions:
            node.create_publisher(String, f"{name}/{ORPHANS}", 1)
    if moving or orphans:
        _cancel_all(node, clients, last_arrival)
    node.destroy_node()
    rclpy.shutdown()


def _cancel_all(
    node: Node, clients: list[Client], last_arrival: float, until: Connection | None = None
) -> None:
    """Ask until every controller has answered and no goal can arrive, or the executor is heard."""
    deadline = time.monotonic() + _ASKING_SECONDS
    while clients and time.monotonic() < deadline and not (until and until.poll()):
        early = time.monotonic() < last_arrival
        asked = {client: client.call_async(CancelGoal.Request()) for client in clients}
        for answer in asked.values():
            rclpy.spin_until_future_complete(node, answer, timeout_sec=REPEAT_SECONDS)
        clients = [client for client, answer in asked.items() if early or not answer.done()]
        time.sleep(early * _SWEEP_SECONDS)
    with suppress(OSError):  # the launch that read our output may be gone too
        print("The executor died or hung, so its guard canceled the movement.", file=sys.stderr)
