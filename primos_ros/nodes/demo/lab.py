"""The demo's steps through the real nodes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from primos_ros.demos import Demonstration
from primos_ros.demos.store.data_dir import Store
from primos_ros.execution import Rollout
from primos_ros.learning.backend import RolloutBackend
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.nodes.backend import RosBackend
from primos_ros.nodes.common.local_system import LocalSystem
from primos_ros.nodes.demo.recording import Replayer, ScriptedHand
from primos_ros.sim.teacher import scripted_pours
from primos_ros.tasks import Request

DATASET = "pours"


class NodeLab:
    """Recorder, fitter, executor and simulator, apart from any real robot. Close it when done."""

    def __init__(self, robot: Robot, robot_name: str, data_dir: Path) -> None:
        self._robot, self._robot_name, self._store = robot, robot_name, Store(data_dir)
        self._system = system = LocalSystem(data_dir)
        system.start("recorder")
        system.start("fitter")
        # A busy computer can pause a simulator for longer than a driver would ever pause.
        system.start("executor", robot=robot_name, use_sim_time=True, max_state_age=5.0)

    def close(self) -> None:
        """End the nodes."""
        self._system.close()

    def teach(self, count: int) -> Iterator[None]:
        """Record scripted pours, yielding after each."""
        self._start_simulator()
        pours = scripted_pours(self._robot, count)
        arm = next(a for a in self._robot.arms.values() if pours[0].joint_names[0] in a.joint_names)
        self._client = self._system.client()
        hand = ScriptedHand(self._client, arm.controller, DATASET)
        for pour in pours:
            hand.record(pour)
            yield

    def replay(self, demos: Sequence[Demonstration]) -> Iterator[int]:
        """Record published demonstrations, yielding each one's lost samples."""
        self._client = self._system.client()
        replayer = Replayer(self._client, self._store, DATASET)
        for demo in demos:
            yield replayer.record(demo)
        self._start_simulator()  # only now, since it publishes the same joints

    def fit(self) -> tuple[list[Demonstration], PriMo]:
        """Fit what was recorded, and give the model to the executor."""
        self._system.stop("recorder")
        self._client.load_model(self._client.call("fitter/fit", dataset=DATASET).model)
        return self._store.load(DATASET), PriMo.load(self._store.model_path(DATASET))

    def encode(self, demo: Demonstration) -> ArrayLike:
        """The α of a recorded demonstration."""
        fields: dict[str, Any] = {"model": DATASET, "dataset": DATASET, "demonstration": demo.name}
        return list(self._client.call("fitter/encode", **fields).alpha)

    def execute(self, request: Request, bowl_offset: Sequence[float]) -> Rollout:
        """Refill, move the bowl, and perform one movement from the home pose."""
        self._reset(bowl_offset)
        return self._client.perform(request)

    def backend(self, model: PriMo) -> RolloutBackend:
        """Rollouts for a learner, with the bowl where it was taught."""
        self._reset((0.0, 0.0))
        return RosBackend(model, self._client)

    def _reset(self, bowl_offset: Sequence[float]) -> None:
        client = self._client
        client.call("simulator/reset", bowl_offset=list(bowl_offset))
        client.wait(lambda: client.call("executor/describe").status.message == "Ready.", 30)

    def _start_simulator(self) -> None:
        self._system.start("simulator", robot=self._robot_name, speed=0.0, state_rate=50.0)
