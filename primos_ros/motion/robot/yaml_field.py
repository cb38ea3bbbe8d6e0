"""Typed access to a YAML file, with errors that name the file and the key."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from primos_ros.arrays import Array
from primos_ros.errors import InvalidInput

MAX_BYTES = 1_000_000


class _Loader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which could drop an obstacle in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"{key.value} is given twice (line {key.start_mark.line + 1})")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# Only a written `null` says that there is no table; a key left blank is unfinished.
_Loader.add_constructor("tag:yaml.org,2002:null", lambda _, node: None if node.value else {})


@dataclass(frozen=True)
class Field:
    """A value of a YAML file and the keys that lead to it. An absent value is None."""

    value: Any
    file: Path
    keys: tuple[str, ...] = ()

    @classmethod
    def read(cls, file: Path) -> "Field":
        """The whole of `file`. Raises InvalidInput if it is unreadable or not YAML."""
        try:
            if file.stat().st_size > MAX_BYTES:
                raise InvalidInput(f"{file} is over {MAX_BYTES} bytes: that is no robot's YAML.")
            with file.open("rb") as stream:
                return cls(yaml.load(stream, _Loader), file)
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            raise InvalidInput(f"Cannot read {file} as YAML: {error}") from error

    def error(self, problem: str) -> InvalidInput:
        """The refusal of this value."""
        return InvalidInput(f"{self.file}: {'.'.join(self.keys) or 'the file'} {problem}.")

    def _expected(self, what: str) -> InvalidInput:
        if self.value in (None, {}):
            return self.error(f"is missing: give {what}")
        found = {"dict": "a mapping", "list": "this list"}.get(type(self.value).__name__)
        return self.error(f"must be {what}, not {found or repr(self.value)[:60]}")

    def entries(self, allowed: Collection[str] | None = None) -> dict[str, "Field"]:
        """A mapping's values by key; none if it is absent. Keys not `allowed` are refused."""
        if not isinstance(self.value, dict | None):
            raise self._expected("a mapping of keys to values")
        entries = {
            str(key): Field(value, self.file, (*self.keys, str(key)))
            for key, value in (self.value or {}).items()
        }
        for key, entry in entries.items():
            if allowed is not None and key not in allowed:
                raise entry.error(f"is unknown. Valid here: {', '.join(allowed) or 'nothing'}")
        return entries

    def __getitem__(self, key: str) -> "Field":
        return self.entries().get(key, Field(None, self.file, (*self.keys, key)))

    def items(self) -> list["Field"]:
        """A list's values; none if it is absent."""
        if self.value != {} and not isinstance(self.value, list | None):
            raise self._expected("a list")
        return [Field(v, self.file, (*self.keys, str(i))) for i, v in enumerate(self.value or [])]

    def text(self, allowed: Collection[str] | None = None) -> str:
        """A name, one of `allowed` if that is given."""
        if not isinstance(self.value, str) or not self.value:
            raise self._expected("a name")
        if allowed is not None and self.value not in allowed:
            raise self._expected(f"one of {', '.join(allowed)}")
        return self.value

    def number(
        self, default: float | None = None, low: float = -math.inf, high: float = math.inf
    ) -> float:
        """A finite number from `low` to `high`."""
        if self.value is None and default is not None:
            return default
        try:  # By way of text, as YAML reads 1e-3 as text and `yes` as a number.
            number = float(str(self.value)) if isinstance(self.value, int | float | str) else None
        except ValueError:
            number = None
        if number is None or not math.isfinite(number):
            raise self._expected("a number")
        if not low <= number <= high:
            raise self._expected(f"from {low:.4g} to {high:.4g} (in metres, radians and seconds)")
        return number

    def vector(self, low: float, high: float) -> Array:
        """Three numbers from `low` to `high`."""
        if not isinstance(self.value, list) or len(self.value) != 3:
            raise self._expected("a list of three numbers")
        return np.array([item.number(None, low, high) for item in self.items()])
