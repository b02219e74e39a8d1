"""The switch that gives tensors NumPy's promotion, subscripts and methods.

It replaces attributes of the classes, so operators cost nothing more while it is off. Only a
program's own code sees the change: plait's gradients and functions rely on TensorFlow's rules.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from plait._src.api import math
from plait._src.api.numpy import arithmetic, products, reductions, shaping
from plait._src.api.numpy.promotion import promoted
from plait._src.api.numpy.subscripts import numpy_item
from plait._src.core import switches
from plait._src.core.shortcuts import is_plain_subscript
from plait._src.core.tensor import Tensor
from plait._src.core.tracebacks import PACKAGE_FOLDER, entry_point, hide_frames
from plait._src.frontend.variables import Variable

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_PROMOTING = [
    *(f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")),
    *(f"__{name}__" for name in ("lt", "le", "gt", "ge")),
]
_replaced: dict[tuple[type, str], Any] = {}
"""What each class had of its own under a name, or `None`."""

Operator = Callable[[Any, Any], Any]


def _operator(plain: Operator, as_numpy: Operator, is_same: Operator) -> Operator:
    """`as_numpy`, except where `is_same` says that `plain` would do, and for plait's own code."""

    def operator(self: Any, other: Any) -> Any:
        try:
            if is_same(self, other):
                return plain(self, other)
            is_ours = sys._getframe(1).f_code.co_filename.startswith(PACKAGE_FOLDER)
            return (plain if is_ours else as_numpy)(self, other)
        except Exception as error:
            hide_frames(error)
            raise

    return operator


def _needs_no_promotion(x: Any, other: Any) -> bool:
    if type(other) is Tensor:
        return other.dtype is x.dtype
    is_number = type(other) is float or type(other) is int
    return is_number and x.dtype.is_floating and x.dtype.size > 2


def _promoting(name: str, kind: type) -> Operator:
    plain, on_tensors = getattr(kind, name), getattr(Tensor, name)
    return _operator(plain, lambda x, y: on_tensors(*promoted(x, y)), _needs_no_promotion)


def _equality(name: str) -> Operator:
    plain = getattr(Tensor, name)

    def is_same(x: Tensor, other: Any) -> bool:
        return other is None or _needs_no_promotion(x, other) or x._compares_by_identity()

    return _operator(plain, lambda x, y: plain(*promoted(x, y)), is_same)


def _promoting_operators() -> dict[tuple[type, str], Any]:
    operators: dict[tuple[type, str], Any] = {}
    products_by_name: dict[str, Operator] = {
        "__matmul__": products.matmul,
        "__rmatmul__": lambda x, y: products.matmul(y, x),
    }
    for kind in (Tensor, Variable):
        operators |= {(kind, name): _promoting(name, kind) for name in _PROMOTING}
        for name, product in products_by_name.items():
            operators[kind, name] = _operator(getattr(kind, name), product, lambda *_: False)
    return operators | {(Tensor, name): _equality(name) for name in ("__eq__", "__ne__")}


def _reshape(a: Tensor, *newshape: Any, order: str = "C") -> Tensor:
    """The elements in another shape, which may be given as separate sizes."""
    return shaping.reshape(a, newshape[0] if len(newshape) == 1 else newshape, order)


def _transpose(a: Tensor, axes: Any = None, *others: Any) -> Tensor:
    """The tensor with its axes in the given order, or else reversed."""
    return shaping.transpose(a, (axes, *others) if others else axes)


def _tolist(a: Tensor) -> Any:
    """The elements, as nested lists of Python values."""
    if a._value is None:
        raise ValueError(f"{a!r} has no value until its graph runs, so it cannot be a list.")
    return a._value.tolist()


def _members() -> dict[tuple[type, str], Any]:
    methods: dict[str, Any] = {
        "__pos__": arithmetic.positive,
        "astype": math.cast,
        "clip": arithmetic.clip,
        "flatten": shaping.flatten,
        "max": reductions.amax,
        "mean": reductions.mean,
        "min": reductions.amin,
        "ravel": shaping.ravel,
        "reshape": _reshape,
        "tolist": _tolist,
        "transpose": _transpose,
    }
    members = {name: entry_point(method) for name, method in methods.items()} | {
        "T": property(shaping.transpose),
        "data": property(arithmetic.positive),
        "size": property(shaping.size),
        "__getitem__": _operator(
            Tensor.__getitem__, numpy_item, lambda _, key: is_plain_subscript(key)
        ),
    }
    return {(Tensor, name): member for name, member in members.items()}


def enable_numpy_behavior(
    prefer_float32: bool = False, dtype_conversion_mode: str = "legacy"
) -> None:
    """Give tensors NumPy's promotion in operators, its subscripts, and methods such as `astype`.

    Args:
        prefer_float32: Whether Python's floats count as float32, and not as weak float64.
        dtype_conversion_mode: "legacy" for NumPy's promotion, or "off" for none in operators.
    """
    if dtype_conversion_mode in ("all", "safe"):
        raise NotImplementedError(
            f"dtype_conversion_mode={dtype_conversion_mode!r} is not supported, since plait has "
            'no weakly typed tensors. Use "legacy", which promotes as NumPy does.'
        )
    if dtype_conversion_mode not in ("legacy", "off"):
        raise ValueError(
            f'`dtype_conversion_mode` must be "legacy" or "off", not {dtype_conversion_mode!r}.'
        )
    disable_numpy_behavior()
    switches.numpy_promotion = dtype_conversion_mode == "legacy"
    members = _members() | (_promoting_operators() if switches.numpy_promotion else {})
    for (kind, name), member in members.items():
        _replaced[kind, name] = vars(kind).get(name)
        setattr(kind, name, member)
    switches.numpy_behavior, switches.prefer_float32 = True, bool(prefer_float32)


def disable_numpy_behavior() -> None:
    """Put the classes back as they were. TensorFlow has no public name for this."""
    while _replaced:
        (kind, name), member = _replaced.popitem()
        if member is None:
            delattr(kind, name)
        else:
            setattr(kind, name, member)
    switches.numpy_behavior = switches.numpy_promotion = switches.prefer_float32 = False
