"""Hiding plait's own frames from tracebacks.

Python adds frames as an exception leaves them, so they are taken out where it leaves plait.
"""

from __future__ import annotations

import builtins
import contextlib
import dis
import functools
import inspect
import os
import sys
import threading
from collections.abc import Callable
from types import CodeType, FunctionType, TracebackType
from typing import Any, TypeVar

import numpy as np

from plait._src.core import forks, seams
from plait._src.core.locations import PACKAGE_FOLDER

Function = TypeVar("Function", bound=Callable[..., Any])

_LIBRARIES = (
    os.path.dirname(np.__file__) + os.sep,
    contextlib.__file__,
    functools.__file__,
    inspect.__file__,
)
"""Code that counts as plait's own when plait calls it."""
_ACCIDENTS = (LookupError, AttributeError, NameError, ArithmeticError, RecursionError)
_RAISE = dis.opmap["RAISE_VARARGS"]

_filtering = os.environ.get("PLAIT_TRACEBACK") != "full"


def enable_traceback_filtering() -> None:
    """Hide plait's own frames from tracebacks, as is the default."""
    global _filtering
    _filtering = True


def disable_traceback_filtering() -> None:
    """Show plait's own frames in tracebacks, as `PLAIT_TRACEBACK=full` does."""
    global _filtering
    _filtering = False


def is_traceback_filtering_enabled() -> bool:
    """Whether tracebacks hide plait's own frames."""
    return _filtering


def _is_bug(error: BaseException, last: TracebackType) -> bool:
    """Whether an error that began inside plait is not one that plait meant to raise."""
    if isinstance(error, AssertionError):
        return True
    return isinstance(error, _ACCIDENTS) and last.tb_frame.f_code.co_code[last.tb_lasti] != _RAISE


def _trim(error: BaseException) -> None:
    entries: list[tuple[TracebackType, bool]] = []
    trace, is_own = error.__traceback__, False
    while trace is not None:
        file = trace.tb_frame.f_code.co_filename
        is_own = file.startswith(PACKAGE_FOLDER) or (is_own and file.startswith(_LIBRARIES))
        entries.append((trace, is_own))
        trace = trace.tb_next
    if not entries or vars(error).get("_frames_hidden") is False:
        return
    if "_frames_hidden" not in vars(error):
        # Decided once: after a trim, the last frame is no longer the one that raised.
        vars(error)["_frames_hidden"] = not (is_own and _is_bug(error, entries[-1][0]))
        if not vars(error)["_frames_hidden"]:
            return
    kept = None
    for trace, is_own in reversed(entries):
        if not is_own:
            trace.tb_next, kept = kept, trace
    # Python 3.10 raises again from the first entry, whatever `__traceback__` says by then.
    if entries[0][1]:
        entries[0][0].tb_next = kept
    error.__traceback__ = kept


def hide_frames(error: BaseException) -> None:
    """Take plait's frames out of an error and its causes. A bare `raise` then adds none."""
    seen: set[int] = set()
    pending: list[BaseException | None] = [error] if _filtering else []
    for each in pending:
        if each is not None and id(each) not in seen:
            seen.add(id(each))
            _trim(each)
            pending += (each.__cause__, each.__context__)


class RaggedOperandError(NotImplementedError):
    """A ragged tensor stood where a dense one is needed."""


def _ragged_form(error: Exception, function: Any) -> Any:
    form = seams.ragged_form(function) if isinstance(error, RaggedOperandError) else None
    return form and entry_point(lambda *args: form(*args))


# Forwarding each argument by name costs a third of what `*args, **kwargs` does.
_FORWARDER = """\
def forward{parameters}:
{prelude}
    try:
        return _function({arguments})
    except Exception as _error:
        if not (_form := _ragged(_error, _function)):
            _hide(_error)
            raise
    return _form({arguments})
"""

preludes: dict[Any, tuple[str, dict[str, Any]]] = {}
"""The code that a function's entry point starts with, and its globals. See `shortcuts`."""


@functools.cache
def _forwarder(parameters: tuple[inspect.Parameter, ...], prelude: str) -> CodeType:
    arguments = [f"{p.name}={p.name}" if p.kind is p.KEYWORD_ONLY else str(p) for p in parameters]
    text = _FORWARDER.format(
        parameters=inspect.Signature(parameters), prelude=prelude, arguments=", ".join(arguments)
    )
    namespace: dict[str, Any] = {}
    exec(compile(text, os.path.join(PACKAGE_FOLDER, "<entry point>"), "exec"), namespace)
    return namespace["forward"].__code__


def entry_point(function: Function) -> Function:
    """`function`, with plait's frames hidden from the errors that it raises."""
    assert isinstance(function, FunctionType)
    # The code's own parameters, whatever `__signature__` or `__wrapped__` would show.
    bare = FunctionType(function.__code__, {}, closure=function.__closure__)
    parameters = tuple(inspect.signature(bare).parameters.values())
    prelude, names = preludes.get(function, ("", {}))
    names = {**names, "__builtins__": builtins, "_function": function, "_hide": hide_frames}
    names["_ragged"] = _ragged_form
    # Python tunes bytecode to the globals and the callee that it last saw, so each gets a copy.
    forward = FunctionType(_forwarder(parameters, prelude).replace(), names)
    forward.__defaults__, forward.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return functools.update_wrapper(forward, function)  # type: ignore[return-value]


def _is_plain_function(value: Any) -> bool:
    return (
        type(value) is FunctionType
        and value.__code__.co_filename.startswith(PACKAGE_FOLDER)
        and not value.__code__.co_filename.endswith("<entry point>")
    )


_published: dict[Any, Any] = {}
_publishing = forks.new_lock()


_RENAMED = "tensorflow.python.ops", "tensorflow.python.framework.sparse_tensor"
"""Where the launcher says that the front end's classes are."""


def published(value: Any, module_name: str, name: str) -> Any:
    """What the public tree serves for `value`: functions and methods become entry points."""
    with _publishing:
        if _is_plain_function(value):
            if value not in _published:
                forward = _published[value] = entry_point(value)
                # Where pickle can find this very object.
                forward.__module__, forward.__qualname__ = module_name, name
            return _published[value]
        for kind in value.__mro__ if isinstance(value, type) else ():
            # The classes of lower layers are on plait's own hot paths.
            if str(kind.__module__).startswith(
                ("plait._src.frontend", "plait._src.api", *_RENAMED)
            ):
                for key, method in list(vars(kind).items()):
                    is_public = key in ("__init__", "__getitem__") or not key.startswith("_")
                    if is_public and _is_plain_function(method):
                        setattr(kind, key, entry_point(method))
    return value


def _filter_uncaught() -> None:
    """For errors that leave plait by some other way than an entry point."""
    report, report_in_thread = sys.excepthook, threading.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: Any) -> None:
        if isinstance(error, Exception) and error.__traceback__ is trace:
            hide_frames(error)
            trace = error.__traceback__
        report(kind, error, trace)

    def thread_hook(failure: Any) -> None:
        error = failure.exc_value
        if isinstance(error, Exception):
            hide_frames(error)
            fields = failure.exc_type, error, error.__traceback__, failure.thread
            failure = threading.ExceptHookArgs(fields)
        report_in_thread(failure)

    sys.excepthook, threading.excepthook = hook, thread_hook


_filter_uncaught()
