"""Where the C library's calls arrive. `source/forward.h` is the other side.

A Python function stands for the C function of its name. It takes the same arguments but for the
status, and its annotations say how the words of each are decoded.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import io
import struct
import sys
import types
import typing
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from plait._src.capi.handles import Handle, Port
from plait._src.capi.memory import library
from plait._src.core import errors

PROTOCOL = 1
MODULES = (
    "graphs",
    "descriptions",
    "operations",
    "imports",
    "sessions",
    "devices",
    "eager",
    "eager_ops",
    "attributes",
    "gradients",
    "definitions",
    "api_defs",
    "functions",
    "loops",
    "saved_models",
)
"""They are imported in this order until one has the function that is called."""

_CODES: tuple[tuple[Any, int], ...] = (
    (NotImplementedError, errors.UNIMPLEMENTED),
    ((ValueError, TypeError, LookupError, OverflowError), errors.INVALID_ARGUMENT),
    (MemoryError, errors.RESOURCE_EXHAUSTED),
    (KeyboardInterrupt, errors.CANCELLED),
)


class _Entry(NamedTuple):
    function: Callable[..., Any]
    failure: int
    keeps_status: bool


_entries: dict[str, _Entry] = {}
_by_address: dict[int, tuple[Callable[..., Any], int, bool]] = {}


def entry(function: Any = None, *, failure: int = 0, keeps_status: bool = False) -> Any:
    """Offer a function to C. It returns `failure` there if it raises.

    With `keeps_status`, success leaves an earlier error in the status.
    """
    if function is None:
        return functools.partial(entry, failure=failure, keeps_status=keeps_status)
    _entries[function.__name__] = _Entry(function, failure, keeps_status)
    return function


def _find(name: str | None) -> _Entry | None:
    for module in MODULES:
        if name not in _entries:
            importlib.import_module(f"{__package__}.{module}")
    return _entries.get(name or "")


def implemented() -> set[str]:
    _find(None)
    return set(_entries)


def _kinds(function: Callable[..., Any]) -> list[Any]:
    hints, code = typing.get_type_hints(function), function.__code__
    return [hints[name] for name in code.co_varnames[: code.co_argcount]]


def word_count(name: str) -> int | None:
    found = _find(name)
    return found and sum(1 + (kind is Port) for kind in _kinds(found.function))


def _text(address: int) -> str:
    if not address:
        raise ValueError("A string is null.")
    return ctypes.string_at(address).decode(errors="surrogateescape")


def _real(word: int) -> float:
    return struct.unpack("d", struct.pack("q", word))[0]


def _decoder(kind: Any) -> Callable[[int], Any]:
    if isinstance(kind, types.UnionType):
        decode = _decoder(typing.get_args(kind)[0])
        return lambda word: decode(word) if word else None
    plain: dict[Any, Callable[[int], Any]] = {int: int, bool: bool, float: _real, str: _text}
    return plain.get(kind) or kind.at


def _taking_words(function: Callable[..., Any]) -> Callable[..., Any]:
    place, steps = 0, []
    for position, kind in enumerate(_kinds(function)):
        if kind is not int:
            steps.append((position, place, None if kind is Port else _decoder(kind)))
        place += 1 + (kind is Port)

    def call(words: tuple[int, ...]) -> Any:
        arguments: list[Any] = list(words)
        for position, start, decode in steps:
            if decode is None:
                arguments[position : position + 2] = [Port(words[start], words[start + 1])]
            else:
                arguments[position] = decode(words[start])
        return function(*arguments)

    return call


def _resolve(address: int) -> tuple[Callable[..., Any], int, bool]:
    name = _text(address)
    found = _find(name)
    if found is None:
        raise NotImplementedError(f"plait does not implement {name}.")
    _by_address[address] = _taking_words(found.function), found.failure, found.keeps_status
    return _by_address[address]


def _describe(error: BaseException) -> tuple[int, str]:
    if isinstance(error, errors.OpError):
        return error.error_code, error.message
    text = str(error.args[0] if isinstance(error, KeyError) and error.args else error)
    for kinds, code in _CODES:
        if isinstance(error, kinds):
            return code, text or type(error).__name__
    return errors.INTERNAL, f"{type(error).__name__}: {text}"


def _dispatch(name: int, status: int, holds_error: int, *words: int) -> int:
    """`name` is the address of the C function's name. `holds_error` is said of the status."""
    failure = 0
    try:
        function, failure, keeps_status = _by_address.get(name) or _resolve(name)
        result = function(words)
    except BaseException as error:
        if status:
            code, message = _describe(error)
            text = message.encode(errors="backslashreplace").replace(b"\0", b"\\0")
            library.TF_SetStatus(status, code, text)
        return failure
    if holds_error and not keeps_status:
        library.TF_SetStatus(status, errors.OK, b"")
    return result.address if isinstance(result, Handle) else result or 0


def connect(path: str, protocol: int, owns_interpreter: int) -> Callable[..., int]:
    """Called by the library at `path` before its first call. Built libraries name this function."""
    if protocol != PROTOCOL:
        raise RuntimeError("Another release built the library. Run `plait config --libs` again.")
    library.open(path)
    library.TF_SetStatus.argtypes = ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p
    library.TF_SetStatus.restype = None
    if owns_interpreter:
        warnings.simplefilter("ignore")
        sys.unraisablehook = lambda _: None
        # What a Print op writes would otherwise wait for a shutdown that never comes.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(line_buffering=True)
    return _dispatch
