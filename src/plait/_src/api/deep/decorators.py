"""Decorators that code copied out of TensorFlow carries along.

plait prints no deprecation notices and has no registry of exported names, so most change nothing.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any


def marker(*remarks: Any, **options: Any) -> Callable[[Any], Any]:
    """A decorator that leaves a function or a class as it is."""
    return unchanged


def unchanged(target: Any) -> Any:
    """The function or the class itself."""
    return target


def silence() -> contextlib.AbstractContextManager[None]:
    """A block without deprecation notices, as all of plait is."""
    return contextlib.nullcontext()


def deprecated_argument_lookup(new_name: str, new_value: Any, old_name: str, old_value: Any) -> Any:
    """The value of an argument that has two names."""
    if old_value is not None and new_value is not None:
        raise ValueError(f"Give `{new_name}` or `{old_name}`, but not both.")
    return new_value if old_value is None else old_value


def make_decorator(target: Any, decorator_func: Any, decorator_name: str | None = None) -> Any:
    """`decorator_func`, with the name and the signature of the `target` that it wraps."""
    return functools.update_wrapper(decorator_func, target)


def contextmanager(target: Any) -> Any:
    """A generator function, as one that makes context managers."""
    return contextlib.contextmanager(target)
