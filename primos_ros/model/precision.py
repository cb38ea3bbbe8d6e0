"""Numbers to the precision that they need."""

import math


def with_error(value: float, error: float) -> str:
    """Such as "-0.550 ± 0.014" or "98.2 ± 4.1": both to the error's second digit."""
    return f"{to_precision(value, error)} ± {to_precision(error, error)}"


def to_precision(value: float, error: float) -> str:
    """A value to the second digit of its error or tolerance, with at most six digits."""
    error = max(error, 1e-4 * abs(value))
    if not 1e-8 < error < 1e6:
        return f"{value:.4g}"
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return f"{round(value, decimals) + 0.0:.{decimals}f}"
