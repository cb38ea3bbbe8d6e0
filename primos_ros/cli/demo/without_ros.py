"""The demo's steps in this process, for computers on which no ROS can be had."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.execution import Rollout
from primos_ros.learning.backend import RolloutBackend
from primos_ros.learning.backend_sim import SimBackend
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.pouring import Pouring
from primos_ros.sim.teacher import teach
from primos_ros.tasks import Request

DATASET = "pours"


class InProcessLab:
    """The methods of nodes.demo_lab.NodeLab, with no node."""

    def __init__(self, robot: Robot, data_dir: Path) -> None:
        self._robot, self._store = robot, Store(data_dir)

    def close(self) -> None:
        """Nothing is running."""

    def teach(self, count: int) -> Iterator[None]:
        """Store scripted pours, yielding after each."""
        for demo in teach(self._robot, count):
            self._store.add(DATASET, demo)
            yield

    def replay(self, demos: Sequence[Demonstration]) -> Iterator[int]:
        """Store demonstrations, yielding each one's lost samples."""
        for demo in demos:
            self._store.add(DATASET, demo)
            yield len(demo.times) - self._store.entries(DATASET)[-1].samples

    def fit(self) -> tuple[list[Demonstration], PriMo]:
        """Fit what was stored."""
        demos = self._store.load(DATASET)
        self._backend = SimBackend(PriMo.fit(demos), self._robot, task=Pouring())
        self._backend.model.save(self._store.model_path(DATASET))
        return demos, self._backend.model

    def encode(self, demo: Demonstration) -> ArrayLike:
        """The α of a demonstration."""
        return self._backend.model.encode(demo)

    def execute(self, request: Request, bowl_offset: Sequence[float]) -> Rollout:
        """Refill, move the bowl, and perform one movement from the model's start."""
        self._backend.reset(bowl_offset=bowl_offset)
        return self._backend.execute(request)

    def backend(self, model: PriMo) -> RolloutBackend:
        """Rollouts for a learner."""
        return SimBackend(model, self._robot)
