"""Faults, singly and in pairs, at random moments of many movements; and healthy movements.

scripts/run python benchmarks/fault_campaign.py [--movements 1000] [--seed 0]
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from primos_ros.nodes.common.isolation import confine_to_this_computer, reserve_domain

sys.path.append(str(Path(__file__).parents[1]))

SETTINGS = 24
PROMISES = ("moved after stop", "contact", "jump", "false OK", "not stopped", "hang", "false halt")
# A braking goal that is held up steps about as far as a cancel does, and is counted apart.
LIMITS = ("late step",)


def campaign(movements: int, seed: int, settings_count: int = SETTINGS, only=None) -> Iterator:
    """The verdicts on `movements` with faults, of which half have two, and as many healthy ones."""
    from benchmarks.faults.settings import settings
    from benchmarks.faults.trial import Trial

    with tempfile.TemporaryDirectory() as folder:
        chosen = settings(Path(folder), settings_count, seed)
        for number in range(seed * movements, (seed + 1) * movements):
            for faults in (1 + number % 2, 0):
                if only is None or only(number, faults):
                    yield Trial(chosen, number, faults).run()


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--movements", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="Repeat these trials alone.")
    arguments = parser.parse_args()
    confine_to_this_computer()
    domain, reservation = reserve_domain()
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    only = arguments.only and (lambda number, faults: number in arguments.only)
    verdicts = []
    with reservation:
        for verdict in campaign(arguments.movements, arguments.seed, only=only):
            verdicts.append(verdict)
            if verdict.broken or arguments.only:
                print(verdict, flush=True)
    for count, title in enumerate(("Healthy", "One fault", "Two faults")):
        group = [verdict for verdict in verdicts if len(verdict.faults) == count]
        print(f"\n{title}: {len(group)} movements")
        print("  results:", dict(Counter(verdict.result for verdict in group)))
        if count:
            print("  first stop:", dict(Counter(verdict.stop for verdict in group)))
            print("  ended by a plain cancel:", sum(verdict.canceled for verdict in group))
            print("  ended by the controller's tolerances:", sum(each.aborted for each in group))
        print(f"  largest step: {max((verdict.step for verdict in group), default=0):.4f} rad")
        print(
            "  broken:",
            {name: sum(name in each.broken for each in group) for name in PROMISES + LIMITS},
        )
    return not any(name in verdict.broken for verdict in verdicts for name in PROMISES)


if __name__ == "__main__":
    sys.exit(not main())
