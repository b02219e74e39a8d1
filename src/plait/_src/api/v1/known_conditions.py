"""Conditions that build one branch alone if their value is known before a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api.creation import get_static_value
from plait._src.api.v1.control_flow import cond
from plait._src.core.conversion import is_tensor_like
from plait._src.core.tensor import Tensor


def constant_value(value_or_tensor_or_var: Any, dtype: Any = None) -> Any:
    """The value, or `None` if only a run can tell."""
    value = value_or_tensor_or_var
    if value is None:
        raise ValueError("Expected a value, a tensor or a variable, not None.")
    if not is_tensor_like(value):
        return value
    if dtype and value.dtype.base_dtype != dtype:
        raise ValueError(f"Expected the dtype {dtype}, not {value.dtype}.")
    return get_static_value(value) if isinstance(value, Tensor) else None


def smart_constant_value(pred: Any) -> Any:
    """Whether `pred` holds, or `None` if only a run can tell."""
    if not is_tensor_like(pred) and pred not in (0, 1):
        raise TypeError(f"`pred` must be a tensor, a bool, 0 or 1, not {pred!r}.")
    known = constant_value(pred)
    return None if known is None else bool(known)


def static_cond(pred: Any, fn1: Callable[[], Any], fn2: Callable[[], Any]) -> Any:
    """`fn1()` if the Python value `pred` holds, else `fn2()`."""
    if not (callable(fn1) and callable(fn2)):
        raise TypeError("Both branches must be callable.")
    return fn1() if pred else fn2()


def smart_cond(pred: Any, fn1: Any, fn2: Any, name: str | None = None) -> Any:
    """`cond`, which builds one branch alone if `pred` is known already."""
    known = constant_value(pred)
    return cond(pred, fn1, fn2, name=name) if known is None else static_cond(known, fn1, fn2)


def strict_smart_cond(
    pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None
) -> Any:
    """`cond`, which builds one branch alone if `pred`, a tensor or a bool, is known already."""
    smart_constant_value(pred)
    return smart_cond(pred, true_fn, false_fn, name)
