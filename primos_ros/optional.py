"""Libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager

from primos_ros.errors import MissingDependency


@contextmanager
def needs(package: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional library, so that its absence says what to install."""
    try:
        yield
    except ImportError as error:
        raise MissingDependency(
            f"{purpose} needs {package}: run `pip install {package}` ({error})."
        ) from error


@contextmanager
def needs_ros(purpose: str) -> Iterator[None]:
    """As `needs`, for the import of a module in `nodes`."""
    try:
        yield
    except ImportError as error:
        raise MissingDependency(
            f"{purpose} needs ROS 2 and this package's interfaces: source your colcon workspace, "
            f"or put scripts/run before the command ({error})."
        ) from error
