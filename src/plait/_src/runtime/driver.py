"""Loading the native driver into this process."""

from __future__ import annotations

import ctypes
import functools
import inspect
import os
import platform
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.compiler import engine
from plait._src.compiler.target import Target, host
from plait._src.compiler.translation import Translation
from plait._src.runtime.native import (
    bridge,
    clocks,
    gathering,
    instructions,
    launching,
    lists,
    products,
    variables,
)
from plait._src.runtime.threads import thread_count

# Places in NumPy's table of C functions, which is stable throughout NumPy 2.
_NUMPY_API = {
    "PyArray_FromAny": 69,
    "PyArray_NewCopy": 85,
    "PyArray_NewFromDescr": 94,
    "PyArray_SetBaseObject": 282,
}
_TAKES_ONE_ARGUMENT = 0x8


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def translate(target: Target) -> Translation:
    roots: list[Any] = [bridge.enter, bridge.initialize]
    roots += [products.multiply, products.pack_whole, gathering.take_rows]
    for module in (instructions, launching, lists, bridge, variables, clocks):
        functions = [item for item in vars(module).values() if inspect.isfunction(item)]
        roots += [
            each for each in functions if each.__code__.co_varnames[:2] == ("registers", "at")
        ]
    return Translation(roots, target)


def _python_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


def _external_address(name: str) -> int:
    if name not in _NUMPY_API:
        return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0
    get = _python_function(
        "PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
    )
    table = get(np._core._multiarray_umath._ARRAY_API, None)  # type: ignore[attr-defined]
    return ctypes.cast(table, ctypes.POINTER(ctypes.c_void_p))[_NUMPY_API[name]]


class Driver:
    def __init__(self) -> None:
        is_known = platform.machine().lower() in ("x86_64", "aarch64", "arm64")
        if os.name != "posix" or not is_known or object.__basicsize__ != 16:
            raise RuntimeError(
                "plait compiles for standard CPython on 64-bit x86 and Arm, on Linux and macOS. "
                "Set PLAIT_COMPILE=never to run on NumPy instead."
            )
        threads = thread_count()
        translation = translate(host())
        for name in translation.externals:
            engine.define_symbol(f"plait.c.{name}", _external_address(name))
        self._address = functools.cache(
            engine.load(translation.module.text(), host(), optimize=True)
        )
        word = ctypes.c_int64
        initialize = ctypes.PYFUNCTYPE(word, word, word, word)(self.address(bridge.initialize))
        start = functools.partial(initialize, id(None), id(np.ndarray), threads)
        start()
        os.register_at_fork(after_in_child=start)
        self._method = _MethodDefinition(b"plan", self.address(bridge.enter), _TAKES_ONE_ARGUMENT)
        pointer = ctypes.c_void_p
        self._bind = _python_function(
            "PyCFunction_NewEx", ctypes.py_object, pointer, ctypes.py_object, pointer
        )
        # Functions that Python frees late in its shutdown still look at their definition.
        _python_function("Py_IncRef", None, ctypes.py_object)(self._method)

    def address(self, function: Callable[..., Any]) -> int:
        return self._address(function.__name__)

    def entry(self, program: int) -> Callable[[list[Any]], bytes | None]:
        """A built-in function that runs the program at this address on a list of values."""
        return self._bind(ctypes.addressof(self._method), program, None)


_driver: list[Driver] = []


def driver() -> Driver:
    with engine.lock:
        if not _driver:
            _driver.append(Driver())
        return _driver[0]
