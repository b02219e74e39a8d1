"""Graph tensors as the items of NumPy arrays, which they could be until NumPy 1.20.

Version 1's programs write `np.prod([tf.shape(x)[0], 2])` and `np.shape([a, b])`. NumPy used to
ignore the refusal of a list's item to become an array, and now passes it on.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from plait._src.core import switches
from plait._src.core.facts import Array
from plait._src.core.locations import PACKAGE_FOLDER

_WRAPPER = "plait._src.cli.former.conversions"
_NUMPY = ("numpy.", _WRAPPER)


def as_item(value: Any, dtype: Any, copy: bool | None) -> Array | None:
    """What `value.__array__` gives to be kept as an object, or `None` if it should refuse."""
    # NumPy asks for a copy only of a whole argument, never of a list's item.
    if not switches.object_arrays or copy is not None:
        return None
    if dtype is not None and np.dtype(dtype).kind != "O":
        return None
    frame: Any = sys._getframe(2)
    while frame.f_back and (home := frame.f_globals.get("__name__", "")).startswith(_NUMPY):
        # `np.mean(x)` would give x back, as the mean of one object.
        if home != _WRAPPER and any(local is value for local in frame.f_locals.values()):
            return None
        frame = frame.f_back
    if frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
        return None
    holder = np.empty((), object)
    holder[()] = value
    return holder
