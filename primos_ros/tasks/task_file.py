"""A task from a user's own Python file."""

import ast
import hashlib
import os
import runpy
import secrets
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from primos_ros.demos import Trajectory
from primos_ros.demos.outcomes import checked_name
from primos_ros.errors import InvalidInput
from primos_ros.tasks.rig import Rig
from primos_ros.tasks.sensor import Measurement, Sensor
from primos_ros.tasks.task import Task


class TaskFile(Task, Sensor):
    """A file with `measure(trajectory, context)`, and perhaps `reset(seed)`. Loading runs it.

    Both functions return numbers by name: the outcomes, and the context.

    Attributes:
        name: Its id, a hash of its code.

    Raises:
        InvalidInput: The file or one of its functions fails. The message names the line.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__([self])
        self.path = Path(path).absolute()
        if not self.path.is_file():
            raise InvalidInput(f"There is no task file {path}.")
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))  # for the modules beside it
        with self._running():
            self._functions = runpy.run_path(str(self.path))
        # An edited file may measure something else, so it starts without evidence.
        code = ast.dump(ast.parse(self.path.read_bytes()))
        self.name = hashlib.sha256(code.encode()).hexdigest()[:8]
        if not callable(self._functions.get("measure")):
            raise InvalidInput(f"{path} needs a function measure(trajectory, context).")

    def __reduce__(self) -> tuple[type["TaskFile"], tuple[Path]]:
        return type(self), (self.path,)

    def reset(self, seed: int | None) -> dict[str, float]:
        if "reset" not in self._functions:
            return {}
        seed = secrets.randbits(31) if seed is None else seed
        with self._running():
            context = self._functions["reset"](seed)
        return self._numbers("reset", {} if context is None else context)[0]

    async def measure(
        self, rig: Rig, trajectory: Trajectory, context: Mapping[str, float]
    ) -> Measurement:
        return self.measured(trajectory, context)

    def measured(self, trajectory: Trajectory, context: Mapping[str, float]) -> Measurement:
        """What the file's `measure` says of a movement that was performed elsewhere."""
        with self._running():
            outcomes = self._functions["measure"](trajectory, dict(context))
        known, missing = self._numbers("measure", outcomes)
        note = f"{self.path.name} gave no finite {', '.join(missing)}." if missing else ""
        return Measurement(known, note)

    def _numbers(self, function: str, values: Any) -> tuple[dict[str, float], list[str]]:
        """The finite values by name, and the names of the others."""
        try:
            known = {
                checked_name(name): float(value)
                for name, value in values.items()
                if value is not None and abs(float(value)) < float("inf")
            }
        except (AttributeError, TypeError, ValueError, InvalidInput) as error:
            raise InvalidInput(
                f'{function} in {self.path} must return numbers by name, such as {{"x": 0.4}}, '
                f"not {repr(values)[:200]}."
            ) from error
        return known, [str(name) for name in values if name not in known]

    @contextmanager
    def _running(self) -> Iterator[None]:
        """What the file prints must not spoil a command's JSON."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
            where = f"Line {lines[-1]} of {self.path}" if lines else self.path
            raise InvalidInput(f"{where} failed: {type(error).__name__}: {error}") from error
