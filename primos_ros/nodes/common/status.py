"""Refusals as Status messages, and back."""

from primos_ros import errors
from primos_ros.msg import Status

# Subclasses come before their bases.
_CODES: dict[type[errors.PrimosError], int] = {
    errors.NotFound: Status.NOT_FOUND,
    errors.AlreadyExists: Status.ALREADY_EXISTS,
    errors.ModelMismatch: Status.MODEL_MISMATCH,
    errors.InvalidInput: Status.INVALID_REQUEST,
    errors.NotReady: Status.NOT_READY,
    errors.MissingDependency: Status.NOT_READY,
    errors.Busy: Status.BUSY,
    errors.Stopped: Status.STOPPED,
    errors.UnsafeMotion: Status.UNSAFE,
    errors.Canceled: Status.CANCELED,
    errors.MotionFailed: Status.MOTION_FAILED,
    errors.StorageError: Status.STORAGE_FAILED,
    errors.PrimosError: Status.INVALID_REQUEST,
}
_NAMES: dict[int, str] = {
    getattr(Status, name): name
    for name in vars(Status)
    if name.isupper() and isinstance(getattr(Status, name), int)
}


def status_of(error: Exception) -> Status:
    """The code and message for an error; anything but a PrimosError is our own fault."""
    for kind, code in _CODES.items():
        if isinstance(error, kind):
            return Status(code=code, message=str(error))
    return Status(code=Status.INTERNAL_ERROR, message=f"Internal error: {error!r}. See the log.")


def code_name(status: Status) -> str:
    """The constant's name, such as "UNSAFE"."""
    return _NAMES[status.code]


def raise_for(status: Status) -> None:
    """Raise the error that a status other than OK stands for."""
    if status.code != Status.OK:
        kinds = (kind for kind, code in _CODES.items() if code == status.code)
        raise next(kinds, errors.PrimosError)(status.message)
