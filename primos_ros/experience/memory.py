"""One earlier rollout, as evidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from primos_ros.arrays import Array


@dataclass(frozen=True, eq=False)
class Memory:
    """A movement that was performed to its end, and what came of it.

    Attributes:
        alpha: (c,) of the present model.
        offset: (d·f,) weights added to α's, if any.
        outcomes: Measured or reported. It may be empty.
        context: What was known before it.
        id: Its name in the rollout log, if it is there.
        carried_over: It was performed with an earlier model, so α only comes near it.
        slowed: The limits stretched it in time.
    """

    alpha: Array
    offset: Array | None
    outcomes: Mapping[str, float]
    context: Mapping[str, float] = field(default_factory=dict)
    id: str = ""
    carried_over: bool = False
    slowed: bool = False

    def same_context(self, other: "Memory") -> bool:
        """Equal but for a sensor's jitter."""
        return self.context.keys() == other.context.keys() and all(
            math.isclose(value, other.context[name], rel_tol=0.01)
            for name, value in self.context.items()
        )

    def to_dict(self) -> dict[str, Any]:
        """The same fields, ready for JSON."""
        offset = None if self.offset is None else self.offset.tolist()
        return vars(self) | {"alpha": self.alpha.tolist(), "offset": offset}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Memory":
        """The inverse of `to_dict`, which also reads a record of the rollout log."""
        offset = record.get("offset")
        return cls(
            np.array(record["alpha"], dtype=float),
            np.array(offset, dtype=float) if offset else None,
            finite_values(record.get("outcomes")),
            finite_values(record.get("context")),
            record["id"],
            record.get("carried_over", False),
            record.get("slowed", record.get("movement_slowing", 1) > 1),
        )


def finite_values(named: Mapping[str, Any] | None) -> dict[str, float]:
    """Those that are numbers of a size that can be squared. The log holds the others as text."""
    return {
        name: float(value)
        for name, value in (named or {}).items()
        if not isinstance(value, str) and abs(value) < 1e100
    }
