"""Simulated rollouts on several processes, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from primos_ros.errors import InvalidInput, NotReady
from primos_ros.learning.backend import Rollout, RolloutBackend
from primos_ros.learning.checkpoint import Candidate
from primos_ros.optional import needs

CONNECT_SECONDS = 10


@contextmanager
def workers(processes: int = 1, scheduler: str | None = None) -> Iterator[Executor | None]:
    """An executor of so many processes, or of the Dask scheduler at an address; None for one.

    Raises:
        InvalidInput: The number of processes is not from 1 to four for each core.
        NotReady: The scheduler does not answer.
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
            yield pool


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
        self._done: dict[tuple[int, str], Rollout] = {}

    def run(
        self, seed: int, movement: Candidate, guesses: Sequence[tuple[int, Candidate]]
    ) -> Rollout:
        """What `reset(seed)` and `run(*movement)` give."""
        from primos_ros.learning.backend_sim import run_parallel

        wanted = {(s, repr(each.to_dict())): each for s, each in [(seed, movement), *guesses]}
        self._done = {key: rollout for key, rollout in self._done.items() if key in wanted}
        if (first := next(iter(wanted))) not in self._done:
            keys = [key for key in wanted if key not in self._done]
            alphas, offsets = zip(*(wanted[key] for key in keys), strict=True)
            seeds = [key[0] for key in keys]
            rollouts = run_parallel(self._backend, alphas, seeds, self._executor, offsets)
            self._done.update(zip(keys, rollouts, strict=True))
        return self._backend.adopt(self._done.pop(first))
