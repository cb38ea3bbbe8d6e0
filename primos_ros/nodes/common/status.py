"""Refusals as Status messages, and back."""

from primos_ros import errors
from primos_ros.msg import Status

_KINDS: dict[int, type[errors.PrimosError]] = {
    getattr(Status, kind.code): kind
    for kind in (
        errors.InvalidInput,
        errors.NotFound,
        errors.AlreadyExists,
        errors.ModelMismatch,
        errors.NotReady,
        errors.Busy,
        errors.Stopped,
        errors.UnsafeMotion,
        errors.Canceled,
        errors.MotionFailed,
        errors.StorageError,
    )
}


def status_of(error: Exception) -> Status:
    """The code and message for an error."""
    ours = isinstance(error, errors.PrimosError)
    message = str(error) if ours else f"Internal error: {error!r}. See the log."
    return Status(code=getattr(Status, errors.code_of(error)), message=message)


def error_of(status: Status) -> errors.PrimosError | None:
    """The error that a status stands for; None for OK."""
    if status.code == Status.OK:
        return None
    return _KINDS.get(status.code, errors.PrimosError)(status.message)


def raise_for(status: Status) -> None:
    """Raise the error that a status other than OK stands for."""
    if error := error_of(status):
        raise error
