"""Ending a movement that the executor no longer watches, because it was killed or does not run.

A controller does not notice that its client has gone, and would finish the movement.
"""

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

from primos_ros.errors import NotReady
from primos_ros.nodes.common.guard_process import GuardProcess, heard_within
from primos_ros.nodes.executor.arm_controller.action import REPEAT_SECONDS

MOVING, RESTING, CANCELING = b"moving", b"resting", b"canceling"
_ASKING_SECONDS = 10.0  # for a controller that is busy or not yet discovered


class Guard:
    """The executor's end of its guard process."""

    def __init__(self, process: GuardProcess) -> None:
        self._process, self._moving, self._intervened = process, False, False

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
    moving = False
    with suppress(EOFError, OSError):
        while True:
            if not moving or heard_within(pipe, patience):
                moving = pipe.recv_bytes() == MOVING
            else:
                pipe.send_bytes(CANCELING)
                _cancel_all(node, clients, until=pipe)
                moving = pipe.poll()  # if the executor was killed meanwhile, ask again
    if moving:
        _cancel_all(node, clients)
    node.destroy_node()
    rclpy.shutdown()


def _cancel_all(node: Node, clients: list[Client], until: Connection | None = None) -> None:
    """Ask until every controller has answered, or the executor is heard again."""
    deadline = time.monotonic() + _ASKING_SECONDS
    while clients and time.monotonic() < deadline and not (until and until.poll()):
        asked = {client: client.call_async(CancelGoal.Request()) for client in clients}
        for answer in asked.values():
            rclpy.spin_until_future_complete(node, answer, timeout_sec=REPEAT_SECONDS)
        clients = [client for client, answer in asked.items() if not answer.done()]
    with suppress(OSError):  # the launch that read our output may be gone too
        print("The executor died or hung, so its guard canceled the movement.", file=sys.stderr)
