"""Channels of a recording that are no angles."""

import re
from functools import lru_cache

# Motion capture's `lfingers0` is an angle.
_GRIPPER = re.compile(r"grip|finger(?!s\d)|jaw|knuckle", re.IGNORECASE)


def is_gripper(name: str) -> bool:
    """Whether the name is a gripper's, whose values may be metres, per cent or a flag."""
    return _GRIPPER.search(name) is not None


@lru_cache(maxsize=1024)
def is_angle(name: str) -> bool:
    """Whether it is neither a gripper nor the place of motion capture's root in the room."""
    return not is_gripper(name) and name not in ("root0", "root1", "root2")
