"""The `primos` command from start to exit, beside the import of NumPy."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from timing import Row, best_seconds


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        # The environment's own interpreter, also when the peers' one runs the benchmarks.
        python = shutil.which("python3") or sys.executable
        numpy = best_seconds(partial(run, [python, "-c", "import numpy"]), 2)
        run(["primos", "teach", "--sim", "-o", "pours"])
        for command, goal in {
            "fit pours --components 3 -o pour.npz": "",
            "--help": "within 2×",
            "info pour.npz": "within 5×",
            "info pours": "within 5×",
            "decode pour.npz --alpha 0 0 0 -o movement.csv": "",
            "execute --sim --model pour.npz --outcome grams=100": "",
            "report pour.npz -o report.html": "",
            "learn --sim --model pour.npz --target grams=100": "",
        }.items():
            seconds = best_seconds(partial(run, ["primos", *command.split()]), 2)
            yield Row(
                f"`primos {command.partition(' -o')[0]}`", seconds, "import numpy", numpy, goal
            )
