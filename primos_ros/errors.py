"""Every refusal is a PrimosError whose message names the cause."""

from collections.abc import Iterable


class PrimosError(Exception):
    """Base of all refusals. `code` names the status that stands for one in replies and logs."""

    code = "INVALID_REQUEST"


class InvalidInput(PrimosError):
    """An argument, request or file that cannot be used as it is."""


class NotFound(InvalidInput):
    """A name that does not exist."""

    code = "NOT_FOUND"

    @classmethod
    def among(cls, kind: str, name: str, valid: Iterable[str]) -> "NotFound":
        """The error for an unknown `name`, listing the valid ones."""
        return cls(f"There is no {kind} named {name!r}. Available: {', '.join(valid) or 'none'}.")


class AlreadyExists(InvalidInput):
    """Writing would replace something that nobody asked to replace."""

    code = "ALREADY_EXISTS"


class ModelMismatch(InvalidInput):
    """An α or a checkpoint belongs to another model."""

    code = "MODEL_MISMATCH"


class StorageError(PrimosError):
    """The disk refused a read or a write."""

    code = "STORAGE_FAILED"


class MissingDependency(PrimosError):
    """An optional library is not installed."""

    code = "NOT_READY"


class Busy(PrimosError):
    """Another movement or recording is under way."""

    code = "BUSY"


class NotReady(PrimosError):
    """A node, the controller, a model or the joint states are missing."""

    code = "NOT_READY"


class Stopped(PrimosError):
    """The executor is stopped, or a stop ended the movement."""

    code = "STOPPED"


class Canceled(PrimosError):
    """The client that asked for the movement ended it."""

    code = "CANCELED"


class MotionFailed(PrimosError):
    """A movement was sent to the controller and did not reach its goal."""

    code = "MOTION_FAILED"


class UnsafeMotion(PrimosError):
    """A movement that would break a limit or collide.

    Attributes:
        subject: The joint, body or component at fault.
        time: Seconds into the trajectory.
        value: What the movement would reach.
        bound: What is allowed.
    """

    code = "UNSAFE"

    def __init__(
        self,
        message: str,
        *,
        subject: str | None = None,
        time: float | None = None,
        value: float | None = None,
        bound: float | None = None,
    ) -> None:
        super().__init__(message)
        self.subject = subject
        self.time = time
        self.value = value
        self.bound = bound


def code_of(error: Exception | None) -> str:
    """The name of the status for an error; anything but a PrimosError is our own fault."""
    if error is None:
        return "OK"
    return error.code if isinstance(error, PrimosError) else "INTERNAL_ERROR"
