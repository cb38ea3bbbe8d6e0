"""A set-up is all that decides a movement's outcome. Rollouts count only within their own."""

import dataclasses
import hashlib
import json
import re
from typing import Any

import numpy as np


def setup_name(**parts: Any) -> str:
    """Such as "cup=3fa1c2d0 speed_scale=0.5 where=robot", from numbers, arrays and dataclasses.

    A part that is not a number or a short word is named by a hash of its content.
    """
    return " ".join(f"{name}={_word(value)}" for name, value in sorted(parts.items()))


def with_task_file(setup: str, name: str) -> str:
    """An executor's set-up when a task file in another process measures; as it is without one."""
    return f"{setup} {setup_name(task_file=name)}" if name else setup


def changed_parts(before: str, after: str) -> list[str]:
    """The names of the parts in which two set-ups differ."""
    return sorted({part.partition("=")[0] for part in set(before.split()) ^ set(after.split())})


def _word(value: Any) -> str:
    text = json.dumps(_plain(value), sort_keys=True).strip('"')
    short = re.fullmatch(r"[\w.+-]{1,24}", text)
    return text if short else hashlib.sha256(text.encode()).hexdigest()[:8]


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return [_plain(item) for item in value]
    if isinstance(value, int | float | np.number) and not isinstance(value, bool):
        return round(float(value), 6) + 0.0  # so that 1 equals 1.0, and -0.0 equals 0.0
    return value
