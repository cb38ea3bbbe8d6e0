"""NAME=VALUE on the command line."""

import math
from collections.abc import Iterable

from primos_ros.errors import InvalidInput


def parse_outcomes(words: Iterable[str]) -> dict[str, float]:
    """["grams=54"] as {"grams": 54.0}.

    Raises:
        InvalidInput: A word has another form, a value is not finite, or a name comes twice.
    """
    outcomes: dict[str, float] = {}
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not name or not math.isfinite(value):
            raise InvalidInput(f"Write an outcome as in grams=54.5, not {word!r}.")
        if name in outcomes:
            raise InvalidInput(f"Outcome {name!r} is given twice.")
        outcomes[name] = value
    return outcomes
