"""Simulated rollouts on several processes, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput, NotReady
from primos_ros.learning.backend import Rollout, RolloutBackend
from primos_ros.learning.checkpoint import Candidate
from primos_ros.optional import needs

CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()  # a worker's threads share its world and its task file


@contextmanager
def workers(processes: int = 1, scheduler: str | None = None) -> Iterator[Executor | None]:
    """An executor of so many processes, or of the Dask scheduler at an address; None for one.

    Raises:
        InvalidInput: The number of processes is not from 1 to four for each core.
        NotReady: The scheduler does not answer, or a process has died.
    """
    if scheduler:
        with needs("distributed", "A Dask scheduler"):
            from distributed import Client

        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NotReady(f"No Dask scheduler answers at {scheduler}: {error}") from error
        with client:
            yield client.get_executor(pure=False)
    elif not 1 <= processes <= (most := 4 * (os.cpu_count() or 1)):
        raise InvalidInput(f"Ask for 1 to {most} processes, not {processes}.")
    elif processes == 1:
        yield None
    else:
        with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
            try:
                yield pool
            except BrokenExecutor as error:
                raise NotReady(
                    "A worker process has died. Each one imports the main script, so keep a "
                    'script\'s own work under `if __name__ == "__main__":`.'
                ) from error


class Lookahead:
    """Runs the movements that are likely to come next beside the one that is needed.

    A rollout follows from its seed and its movement, so a wrong guess wastes time and changes
    nothing. Only the rollouts that are asked for enter the log.

    Raises:
        InvalidInput: The backend is not a SimBackend.
    """

    def __init__(self, backend: RolloutBackend, executor: Executor) -> None:
        from primos_ros.learning.backend_sim import SimBackend

        if not isinstance(backend, SimBackend):
            raise InvalidInput("Only simulated rollouts in this process can run in parallel.")
        self._backend, self._executor = backend, executor
        self._pickled = pickle.dumps(backend)
        self._running: dict[tuple[int, str], Future[Rollout]] = {}

    def run(
        self, seed: int, movement: Candidate, guesses: Sequence[tuple[int, Candidate]]
    ) -> Rollout:
        """What `reset(seed)` and `run(*movement)` give."""
        wanted = {(s, repr(each.to_dict())): each for s, each in [(seed, movement), *guesses]}
        for key in self._running.keys() - wanted.keys():
            self._running.pop(key).cancel()
        for key, each in wanted.items():
            if key not in self._running:
                self._running[key] = self._executor.submit(_episode, self._pickled, key[0], *each)
        return self._backend.adopt(self._running.pop(next(iter(wanted))).result())


def _episode(pickled: bytes, seed: int, alpha: Array, offset: Array | None) -> Rollout:
    with _ONE_AT_A_TIME:
        backend = _unpickled(pickled)
        backend.reset(seed)
        return backend.run(alpha, offset)


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> RolloutBackend:
    """A worker builds the world once, and not for each rollout."""
    backend: RolloutBackend = pickle.loads(pickled)
    return backend
