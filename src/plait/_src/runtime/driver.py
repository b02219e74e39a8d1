"""Loading the native driver into this process."""

from __future__ import annotations

import ctypes
import os
import platform
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.compiler import engine
from plait._src.compiler.linking import code_of
from plait._src.runtime.native import bridge, pool
from plait._src.runtime.threads import thread_count

_TAKES_ONE_ARGUMENT = 0x8
_TAKES_AN_ARRAY_OF_ARGUMENTS = 0x80


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _python_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_add_reference = _python_function("Py_IncRef", None, ctypes.py_object)
_bind = _python_function(
    "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)


def keep_forever(value: Any) -> int:
    """An object's address. Machine code may still look there late in Python's shutdown."""
    _add_reference(value)
    return id(value)


def builtin_function(code: int, handle: int) -> Callable[..., Any]:
    """A function that calls the code with the handle, its arguments' address and their count."""
    method = _MethodDefinition(b"op", code, _TAKES_AN_ARRAY_OF_ARGUMENTS)
    keep_forever(method)
    return _bind(ctypes.addressof(method), handle, None)


def can_compile() -> bool:
    is_known = platform.machine().lower() in ("x86_64", "aarch64", "arm64")
    return os.name == "posix" and is_known and object.__basicsize__ == 16


class Driver:
    def __init__(self) -> None:
        if not can_compile():
            raise RuntimeError(
                "plait compiles for standard CPython on 64-bit x86 and Arm, on Linux and macOS. "
                "Set PLAIT_COMPILE=never to run on NumPy instead."
            )
        self._threads = thread_count()
        self._initialize, self._enter = code_of(bridge.initialize), code_of(bridge.enter)
        self._method = _MethodDefinition(b"plan", None, _TAKES_ONE_ARGUMENT)
        keep_forever(self._method)

    def _start(self) -> None:
        """As late as can be, so that the driver compiles while the first plan is written."""
        with engine.lock:
            if not self._method.function:
                word = ctypes.c_int64
                initialize = ctypes.PYFUNCTYPE(word, word, word, word)(int(self._initialize))

                def start() -> None:
                    initialize(id(None), id(np.ndarray), self._threads)

                start()
                os.register_at_fork(after_in_child=start)
                self._method.function = int(self._enter)

    def recount_threads(self) -> None:
        """Use fewer threads from now on, if `thread_count` has fallen."""
        self._threads = min(self._threads, thread_count())
        shrink = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(self.address(pool.shrink_pool))
        shrink(self._threads)

    def address(self, function: Callable[..., Any]) -> int:
        """For Python to call. A program takes `code_of(function)`, which does not wait."""
        code = code_of(function)
        self._start()
        return int(code)

    def entry(self, program: int) -> Callable[[list[Any]], bytes | None]:
        """A built-in function that runs the program at this address on a list of values."""
        self._start()
        return _bind(ctypes.addressof(self._method), program, None)


_driver: list[Driver] = []


def driver() -> Driver:
    with engine.lock:
        if not _driver:
            _driver.append(Driver())
        return _driver[0]


def recount_threads() -> None:
    for each in _driver:
        each.recount_threads()
