"""Reading through another library."""

from collections.abc import Iterator
from contextlib import contextmanager

from primos_ros.errors import InvalidInput, PrimosError
from primos_ros.optional import needs


@contextmanager
def library(package: str, kind: str) -> Iterator[None]:
    """Turn the library's absence, and whatever it raises about a damaged file, into a refusal."""
    try:
        with needs(package, f"Reading {kind}"):
            yield
    except PrimosError:
        raise
    except Exception as error:
        raise InvalidInput(f"It cannot be read as {kind}, and may be damaged ({error}).") from error
