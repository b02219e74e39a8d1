"""Native functions as machine code. Each is loaded when first needed, with its own helpers.

The cache knows a function by its source and the constants that it names, so with a full cache no
source is parsed and no IR is written.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import importlib
import linecache
import re
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from plait._src.compiler import engine
from plait._src.compiler.native import Intrinsic, Storage, is_unhurried
from plait._src.compiler.target import Target, host
from plait._src.core.interrupts import Deferral

# Places in NumPy's table of C functions, which is stable throughout NumPy 2.
_NUMPY_API = {
    "PyArray_FromAny": 69,
    "PyArray_NewCopy": 85,
    "PyArray_NewFromDescr": 94,
    "PyArray_SetBaseObject": 282,
}
_MOST_INLINED_LINES = 6
_DEFINITION = re.compile(r"^def (\w+)\(.*\n(?:[ )#].*\n|\n)*", re.MULTILINE)
_loaded: dict[str, engine.Unit | None] = {}


def name_of(function: Any) -> str:
    return f"{function.__module__}.{function.__name__}"


@functools.cache
def _definitions(file: str) -> dict[str, str]:
    return {found[1]: found[0] for found in _DEFINITION.finditer("".join(linecache.getlines(file)))}


def source_of(function: Any) -> str:
    return _definitions(function.__code__.co_filename)[function.__name__]


@functools.cache
def is_inlined(function: Any) -> bool:
    return len({line for _, _, line in function.__code__.co_lines() if line}) <= _MOST_INLINED_LINES


@functools.cache
def is_copied(function: Any, user: Any) -> bool:
    """Whether a function joins its user's module. Each module costs as much as a short function."""
    if is_inlined(function):
        return True
    if function.__globals__ is not user.__globals__ or is_inlined(user):
        return False
    neighbours = [user.__globals__.get(name) for name in _definitions(user.__code__.co_filename)]
    codes = [each.__code__ for each in neighbours if isinstance(each, FunctionType)]
    return sum(function.__name__ in code.co_names for code in codes) == 1


def _identity(root: Any) -> str:
    """All that the IR of a function depends on."""
    parts: list[object] = [_translator_digest(), is_unhurried(root)]
    functions = [root]
    for function in functions:
        parts += name_of(function), source_of(function), is_inlined(function)
        names, namespace = function.__code__.co_names, function.__globals__
        for name in names:
            found = namespace.get(name)
            if isinstance(found, FunctionType):
                parts.append(name_of(found))
                if is_copied(found, function) and found not in functions:
                    functions.append(found)
            elif isinstance(found, ModuleType):
                parts.append([x for x in map(vars(found).get, names) if isinstance(x, int)])
            elif isinstance(found, Storage):
                parts.append(found.module)
            else:
                parts.append(found if isinstance(found, int | Intrinsic) else None)
    return repr(parts)


@functools.cache
def _translator_digest() -> str:
    names = "translation", "assembly", "blocks"
    files = [Path(__file__).with_name(f"{name}.py") for name in names]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def write_function(function: Any, target: Target) -> str:
    from plait._src.compiler.translation import Translation

    return Translation(function, target).text()


def _external_address(name: str) -> int:
    if name not in _NUMPY_API:
        return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    get = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    table = get(np._core._multiarray_umath._ARRAY_API, None)  # type: ignore[attr-defined]
    return ctypes.cast(table, ctypes.POINTER(ctypes.c_void_p))[_NUMPY_API[name]]


def _load(name: str) -> engine.Unit | None:
    """The module of a native function. Storage and C functions need only an address."""
    module, _, attribute = name.rpartition(".")
    if module == "c":
        engine.define_symbol(name, _external_address(attribute))
        return None
    found = getattr(importlib.import_module(module), attribute)
    if isinstance(found, Storage):
        engine.define_symbol(name, found.address())
        return None
    write = functools.partial(write_function, found, host())
    return engine.unit_for(_identity(found), write, host(), tidy=True)


@functools.cache
def code_of(function: Callable[..., Any]) -> engine.Code:
    """Load a native function, and every one that it reaches."""
    with engine.lock, Deferral():
        names = [name_of(function)]
        new: dict[str, engine.Unit | None] = {}
        for name in names:
            if name not in _loaded and name not in new:
                unit = new[name] = _load(name)
                names += unit.shared_names if unit else ()
        # All at once, so that an interruption leaves no call without its callee.
        engine.link_later([unit for unit in new.values() if unit])
        _loaded.update(new)
    return engine.Code(engine.SHARED_PREFIX + names[0])
