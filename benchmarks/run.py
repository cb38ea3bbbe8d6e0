"""Time every feature beside its baseline, on one thread, and print one Markdown table.

scripts/run python benchmarks/run.py [AREA...]
"""

import importlib
import os
import sys

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

AREAS = ("model", "motion", "nodes", "files", "simulation", "learners", "commands")


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1e3 * seconds, "ms")
    return f"{value:.3g} {unit}"


def main(areas: list[str]) -> None:
    print("| Job | Time | Beside | Ratio | Goal |\n|---|---|---|---|---|")
    for area in areas:
        for row in importlib.import_module(area).measure():
            beside = ratio = ""
            if row.baseline_seconds:
                beside = f"{row.baseline_name}: {duration(row.baseline_seconds)}"
                factor = row.baseline_seconds / row.seconds
                ratio = f"{factor:.3g}× faster" if factor >= 1 else f"{1 / factor:.3g}× as long"
            print(
                f"| {row.job} | {duration(row.seconds)} | {beside} | {ratio} | {row.goal} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:] or list(AREAS))
