"""A Gazebo world's services, called through `gz service`: Jazzy's bridge lacks some of them."""

import json
import subprocess
from collections.abc import Mapping

from primos_ros.arrays import Array
from primos_ros.errors import NotReady
from primos_ros.nodes.common.waits import Waits

ANSWER_SECONDS = 20


class GazeboCommands:
    """Gazebo carries the commands out in order, at its next step. Each may raise NotReady."""

    def __init__(self, waits: Waits, world: str) -> None:
        self._waits, self._world = waits, world

    async def create(self, sdf: str) -> None:
        """Add a model."""
        await self._call("create", "EntityFactory", f"sdf: {json.dumps(sdf)}")

    async def remove(self, model: str) -> None:
        """Take a model away."""
        await self._call("remove", "Entity", f"name: {json.dumps(model)} type: MODEL")

    async def place(self, positions: Mapping[str, Array]) -> None:
        """Move models to these points of the world, all in one step."""
        poses = (
            f"pose {{name: {json.dumps(name)} position {{x: {x} y: {y} z: {z}}} "
            "orientation {w: 1}}"
            for name, (x, y, z) in positions.items()
        )
        await self._call("set_pose_vector", "Pose_V", " ".join(poses))

    async def _call(self, service: str, kind: str, request: str) -> None:
        command = ["gz", "service", "-s", f"/world/{self._world}/{service}", "--req", request]
        command += ["--reqtype", f"gz.msgs.{kind}", "--reptype", "gz.msgs.Boolean"]
        command += ["--timeout", str(1000 * ANSWER_SECONDS)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            await self._waits.until(lambda: process.poll() is not None, 2 * ANSWER_SECONDS)
            process.kill()
            answer = process.communicate()[0]
        if "data: true" not in answer:
            raise NotReady(f"Gazebo did not accept {service}: {answer.strip()}. Is it running?")
