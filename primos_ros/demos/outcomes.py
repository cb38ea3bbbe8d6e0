"""Named numbers that describe a movement: its outcomes, and the context known before it."""

import math
from collections.abc import Mapping

from primos_ros.demos.loading.readers.tables.cells import to_number
from primos_ros.errors import InvalidInput

MAX_NAME = 200


def checked_name(name: str) -> str:
    """The name of an outcome. Raises InvalidInput if it is blank or absurdly long."""
    if not name.strip() or len(name) > MAX_NAME:
        raise InvalidInput(
            f"An outcome needs a name of 1 to {MAX_NAME} characters, not {name[:40]!r}."
        )
    return name


def checked_outcomes(outcomes: Mapping[str, float]) -> dict[str, float]:
    """A copy with plain floats, without those that are missing (None or NaN).

    Raises:
        InvalidInput: An outcome has no name or is infinite.
    """
    values = {str(name): float(value) for name, value in outcomes.items() if value is not None}
    for name, value in values.items():
        if math.isinf(values[checked_name(name)]):
            raise InvalidInput(f"An outcome needs a finite value, not {name!r}={value}.")
    return {name: value for name, value in values.items() if not math.isnan(value)}


def typed_amount(text: str) -> float:
    """A number as a person types it, such as 54.5 or 54,5. Raises ValueError for anything else."""
    if not math.isfinite(amount := to_number(text.strip(), set())):
        raise ValueError(text)
    return amount
