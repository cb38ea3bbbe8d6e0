"""Environments in which one step is one movement, and learners that search for a goal.

Importing this package registers `Pour-v0` and `Task-v0` with Gymnasium, where that is installed.
"""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from primos_ros.learning.backend import Rollout, RolloutBackend, Status
    from primos_ros.learning.backend_sim import SimBackend
    from primos_ros.learning.loop import learn
    from primos_ros.learning.parallel import workers
    from primos_ros.learning.result import Result
    from primos_ros.learning.strategy import Sampling, Strategy
    from primos_ros.tasks.goal import AtLeast, AtMost, Goal, Maximise, Minimise, Mishap, Near

__all__ = [
    "AtLeast",
    "AtMost",
    "Goal",
    "Maximise",
    "Minimise",
    "Mishap",
    "Near",
    "Result",
    "Rollout",
    "RolloutBackend",
    "Sampling",
    "SimBackend",
    "Status",
    "Strategy",
    "learn",
    "workers",
]
_LIGHTEST_FIRST = ("..tasks.goal", ".backend", ".loop", ".strategy", ".parallel", ".backend_sim")

with suppress(ImportError):
    import gymnasium

    gymnasium.register("Pour-v0", entry_point="primos_ros.learning.env:PourEnv")
    gymnasium.register("Task-v0", entry_point="primos_ros.learning.task_env:TaskEnv")


def __getattr__(name: str) -> Any:
    """Import a name when it is first used: SciPy's optimisers take half a second to load."""
    for module in _LIGHTEST_FIRST if name in __all__ else ():
        if hasattr(found := import_module(module, __name__), name):
            return getattr(found, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
