"""TensorFlow's run-time exception classes and status codes."""

from __future__ import annotations

from typing import Any

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """An op failed while it ran."""

    error_code = UNKNOWN

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int | None = None) -> None:
        super().__init__(message)
        self.node_def, self.op, self.message = node_def, op, message
        if error_code is not None:
            self.error_code = error_code

    @property
    def experimental_payloads(self) -> dict[Any, Any]:
        """Further data about the error, which no op of plait's attaches."""
        return {}

    def __str__(self) -> str:
        return self.message

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, None, self.message, self.error_code)


class CancelledError(OpError):
    """The operation was cancelled."""

    error_code = CANCELLED


class UnknownError(OpError):
    """An error that fits no other class."""

    error_code = UNKNOWN


class InvalidArgumentError(OpError):
    """An op got an argument that it cannot work with."""

    error_code = INVALID_ARGUMENT


class DeadlineExceededError(OpError):
    """Time ran out."""

    error_code = DEADLINE_EXCEEDED


class NotFoundError(OpError):
    """A file, an op or a resource does not exist."""

    error_code = NOT_FOUND


class AlreadyExistsError(OpError):
    """The thing to be created exists already."""

    error_code = ALREADY_EXISTS


class PermissionDeniedError(OpError):
    """The caller may not do this."""

    error_code = PERMISSION_DENIED


class ResourceExhaustedError(OpError):
    """Memory or another resource ran out."""

    error_code = RESOURCE_EXHAUSTED


class FailedPreconditionError(OpError):
    """The state is not ready, as when a variable has not been initialized."""

    error_code = FAILED_PRECONDITION


class AbortedError(OpError):
    """The operation was stopped by a concurrent one."""

    error_code = ABORTED


class OutOfRangeError(OpError):
    """The end of an input was passed."""

    error_code = OUT_OF_RANGE


class UnimplementedError(OpError):
    """The operation is not supported."""

    error_code = UNIMPLEMENTED


class InternalError(OpError):
    """An invariant of the library is broken."""

    error_code = INTERNAL


class UnavailableError(OpError):
    """A service cannot be reached at present."""

    error_code = UNAVAILABLE


class DataLossError(OpError):
    """Data is damaged or cut short."""

    error_code = DATA_LOSS


class UnauthenticatedError(OpError):
    """The caller has no valid credentials."""

    error_code = UNAUTHENTICATED


class OperatorNotAllowedInGraphError(TypeError):
    """Python needed the value of a tensor that has none until its graph runs."""


# Tracebacks and pickles name a class by its module.
for _kind in (OpError, *OpError.__subclasses__(), OperatorNotAllowedInGraphError):
    _kind.__module__ = "plait.errors"


def invalid_argument(message: str) -> InvalidArgumentError:
    return InvalidArgumentError(None, None, message)


def unimplemented(message: str) -> UnimplementedError:
    return UnimplementedError(None, None, message)


def exception_type_from_error_code(error_code: int) -> type[OpError]:
    """The class of errors with this code."""
    return {kind.error_code: kind for kind in reversed(OpError.__subclasses__())}[error_code]


def error_code_from_exception_type(cls: type) -> int:
    """The code of this class of errors."""
    return getattr(cls, "error_code", UNKNOWN)
