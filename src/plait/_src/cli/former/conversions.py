"""`np.array` and `np.asarray`, which now refuse two things that they used to take."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import MethodType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RELY_ON_REFUSALS = ("numpy", "pandas", "plait", "scipy", "sklearn")
_NAMES = ("array", "asarray")
_ABSENT = object()


class _NumPy:
    """A method pickles as an attribute of its owner, so this owner pickles as the module."""

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, ("numpy",)


def _lenient(convert: Callable[..., Any], tell: Callable[[str], None]) -> MethodType:
    """A conversion that tries its former meaning when today's refuses.

    Like a built-in, and unlike a function, a bound method takes no `self` from a class that holds
    it. It is also much quicker to call than an object with `__call__`.
    """
    name = convert.__name__

    @functools.wraps(convert)
    def call(_: Any, value: Any = _ABSENT, /, dtype: Any = None, *rest: Any, **options: Any) -> Any:
        while True:
            try:
                if value is _ABSENT:
                    return convert(dtype=dtype, **options)
                if rest or options:
                    return convert(value, dtype, *rest, **options)
                return convert(value, dtype)
            except ValueError as error:
                caller = sys._getframe(1).f_globals.get("__name__", "")
                if caller.partition(".")[0] in _RELY_ON_REFUSALS:
                    raise
                if (
                    "avoid copy" in str(error)
                    and options.get("copy") is not None
                    and name == "array"
                ):
                    use, options["copy"] = "with copy=False", None
                elif "inhomogeneous" in str(error) and dtype is None:
                    use, dtype = "of a ragged list", object
                else:
                    raise
            tell(f"numpy.{name} {use}")

    # cloudpickle looks for a method's function by this path.
    call.__qualname__ += ".__func__"
    return MethodType(call, _NumPy())


def make_lenient(numpy: ModuleType, tell: Callable[[str], None]) -> None:
    for name in _NAMES:
        setattr(numpy, name, _lenient(getattr(numpy, name), tell))


@functools.cache
def _with_own_conversions(numpy: ModuleType) -> ModuleType:
    """A stand-in for the module, which takes its other names from there as they are asked for."""
    view = ModuleType(numpy.__name__)
    names = vars(view)
    names.update({name: getattr(numpy, name).__wrapped__ for name in _NAMES})
    names["__getattr__"] = lambda name: names.setdefault(name, getattr(numpy, name))
    return view


def exempt(module: ModuleType) -> None:
    """Let a module of plait's call NumPy's own conversions, with nothing in between."""
    numpy = sys.modules.get("numpy")
    if numpy is not None and vars(module).get("np") is numpy:
        vars(module)["np"] = _with_own_conversions(numpy)
