"""Many executions in a row: nothing may hang, grow or slow down. Linux only.

scripts/run python benchmarks/executor_soak.py [EXECUTIONS]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from primos_ros.demos.store.data_dir import Store
from primos_ros.model import PriMo
from primos_ros.motion import Robot
from primos_ros.nodes.common.local_system import LocalSystem

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.rig import swings

BLOCK = 250


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main(executions: int) -> bool:
    # A short turn of the wrist, tared and weighed: the nodes set the pace, not the pearls.
    robot, random = Robot.load("darias"), np.random.default_rng(0)
    joints, home = robot.joint_names[:7], robot.home[:7]
    model = PriMo.fit(swings(joints, home, [0, 0, 0, 0, 0, 0, 0.2], duration=1.0))
    with tempfile.TemporaryDirectory() as folder, LocalSystem(folder) as system:
        model.save(Store(folder).model_path("turn"))
        system.start("simulator", speed=0.0, state_rate=50.0)
        system.start("executor", model="turn", use_sim_time=True, max_state_age=5.0)
        system.start("recorder")
        system.start("fitter")
        client, seconds, memory = system.client(), [], []
        client.wait(lambda: client.call("executor/describe").status.message == "Ready.", 60)
        for block in range(executions // BLOCK):
            began = time.monotonic()
            for number in range(BLOCK):
                alpha = random.uniform(-1, 1, model.n_components).tolist()
                if number % 2:
                    client.execute(alpha)
                else:
                    client.call("executor/execute", alpha=alpha)
            seconds.append(time.monotonic() - began)
            memory.append([megabytes(process.pid) for process in system.processes.values()])
            sizes = ", ".join(
                f"{n} {mb:.1f}" for n, mb in zip(system.processes, memory[-1], strict=True)
            )
            print(f"{(block + 1) * BLOCK}: {seconds[-1]:.0f} s; MB: {sizes}", flush=True)
    growth, ratio = (np.max(memory, axis=0) - memory[0]).max(), seconds[-1] / seconds[0]
    print(f"Growth {growth:.1f} MB (goal: under 5); last block {ratio:.2f}× the first (goal: 1.5).")
    return growth < 5 and ratio <= 1.5


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 2000))
