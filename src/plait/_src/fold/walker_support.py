"""What a walker's generated code calls, and how its errors are told where they happened."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType, GeneratorType
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import errors
from plait._src.core.context import collector_paused
from plait._src.fold.result_types import TensorType

MOST_NESTED_REFERENCES = 2_000_000
_MOST_ROOM = 200

Deferred: TypeAlias = "GeneratorType[Any, Any, Any]"


def converter(row: TensorType) -> Callable[[Any], Any]:
    dtype, shape = np.asarray(TensorType((), row.dtype)).dtype, row.shape

    def convert(value: Any) -> Any:
        # A copy, since the caller may change its array before the batch is encoded.
        array = np.asarray(value, dtype).copy()
        if array.shape != shape:
            raise ValueError(f"Expected a value of shape {shape}, but got shape {array.shape}.")
        return array if shape else array[()]

    return convert


def stack_room() -> int:
    """How deep a walk may recurse. Most of Python's stack is left for the user's functions."""
    depth = 0
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        depth, frame = depth + 1, frame.f_back
    return max(0, min(_MOST_ROOM, (sys.getrecursionlimit() - depth) // 4))


@collector_paused()
def descend(call: Deferred, depth: int) -> Any:
    """Runs `call`, which is already `depth` references deep, on a stack of its own."""
    callers: list[Deferred] = []
    value, most = None, MOST_NESTED_REFERENCES - depth
    try:
        while True:
            try:
                callee = call.send(value)
            except StopIteration as stop:
                if not callers:
                    return stop.value
                call, value = callers.pop(), stop.value
                continue
            if len(callers) >= most:
                raise ValueError(
                    f"More than {MOST_NESTED_REFERENCES:,} ForwardDeclaration references are "
                    "nested, which is the limit. The example may be cyclic."
                )
            callers.append(call)
            call, value = callee, None
    except RuntimeError as error:
        # Python wraps a StopIteration of the user's as it leaves a generator.
        cause = error.__cause__
        trace = cause.__traceback__ if isinstance(cause, StopIteration) else None
        if cause is not None and trace is not None and trace.tb_frame.f_code is call.gi_code:
            # Each would be the other's context, and Dask cannot pickle such a circle.
            error.__cause__ = error.__context__ = None
            raise cause from None
        raise
    finally:
        # A traceback would keep them all alive.
        callers.clear()


# The classes whose message comes from a field, and not from `args`.
_TEXT_FIELDS = (
    (errors.OpError, "message"),
    (OSError, "strerror"),
    (SyntaxError, "msg"),
    (ImportError, "msg"),
    (UnicodeDecodeError, "reason"),
    (UnicodeEncodeError, "reason"),
    (UnicodeTranslateError, "reason"),
)


class _Message(str):
    """Text that a KeyError prints as it is."""

    def __repr__(self) -> str:
        return str(self)


def add_to_message(error: Exception, addition: str) -> None:
    """Makes `addition` part of `str(error)`. The error can still be caught and pickled."""
    try:
        message = f"{error} {addition}".lstrip()
    except Exception:
        return
    arguments = error.args
    # Pickling calls the class with `args`, so those of the user's own classes keep their form.
    if type(error).__module__ == "builtins" or [type(each) for each in arguments] == [str]:
        error.args = (_Message(message),)
        if _reads(error, message):
            return
        error.args = arguments
    for printer, field in _TEXT_FIELDS:
        text = getattr(error, field, None) if type(error).__str__ is printer.__str__ else None
        if isinstance(text, str):
            setattr(error, field, f"{text} {addition}")
            return
    _override_message(error, message)


def _reads(error: Exception, message: str) -> bool:
    try:
        return str(error) == message
    except Exception:
        return False


def _override_message(error: Exception, message: str) -> Exception:
    """For a class that words its own message: `error` moves to a subclass of the same name."""
    base = type(error)
    members = {
        "__module__": base.__module__,
        "__qualname__": base.__qualname__,
        "__slots__": (),
        "__str__": lambda self: message,
        "__reduce__": lambda self: (_restore, (base, self.args, vars(self), message)),
    }
    try:
        error.__class__ = type(base.__name__, (base,), members)
    except TypeError:
        # A class that is written in C cannot be changed. Tracebacks still show a note.
        vars(error).setdefault("__notes__", []).append(message)
    return error


def _restore(
    base: type[Exception], arguments: tuple[Any, ...], fields: dict[str, Any], message: str
) -> Exception:
    error = base.__new__(base)
    error.args = arguments
    vars(error).update(fields)
    return _override_message(error, message)
