"""What NumPy 1 and SciPy 1.2 had for arrays, and has no twin today."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

NINF, NZERO, PZERO = -np.inf, -0.0, 0.0
sctypes = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}
dense = property(lambda matrix: matrix.toarray())
adjoint = property(lambda matrix: matrix.T.conjugate())


class _Casts:
    def __getitem__(self, dtype: Any) -> Any:
        return functools.partial(np.array, dtype=dtype)


cast = _Casts()


def alen(a: Any) -> int:
    """The size of the first axis, which is 1 for a scalar."""
    try:
        return len(a)
    except TypeError:
        return 1


def asfarray(a: Any, dtype: Any = np.float64) -> Any:
    """An array of `dtype`, or of `float64` if that is not an inexact type."""
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def asscalar(a: Any) -> Any:
    """The one element of an array."""
    return a.item()


def find_common_type(array_types: Any, scalar_types: Any) -> Any:
    """The type of a result. Scalars count only if they are of a higher kind than the arrays."""
    groups = [np.result_type(*types) for types in (array_types, scalar_types) if len(types)]
    if len(groups) < 2:
        return groups[0] if groups else None
    arrays, scalars = ("buifcSUVO".find(dtype.kind) for dtype in groups)
    return np.result_type(*groups) if scalars > arrays else groups[0]


def inner1d(a: Any, b: Any, out: Any = None) -> Any:
    """The sums of products along the last axis. Unlike `vecdot`, it conjugates nothing."""
    return np.vecdot(np.conj(a), b, out=out)


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    """`isin`, flattened."""
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


def issubclass_(arg1: Any, arg2: Any) -> bool:
    """`issubclass`, and `False` for what is not a class."""
    return isinstance(arg1, type) and issubclass(arg1, arg2)


def issubsctype(arg1: Any, arg2: Any) -> bool:
    """`issubdtype`, which takes arrays too."""
    return np.issubdtype(*(x.dtype if isinstance(x, np.ndarray) else x for x in (arg1, arg2)))


def itemset(array: Any, *args: Any) -> None:
    """Set one element, given its flat or its full index and then its value."""
    *index, value = args
    place = index[0] if len(index) == 1 else tuple(index) or 0
    (array if isinstance(place, tuple) else array.flat)[place] = value


def msort(a: Any) -> Any:
    """A copy that is sorted along its first axis."""
    return np.sort(a, axis=0)


def simps(y: Any, x: Any = None, dx: float = 1, axis: int = -1, even: str = "avg") -> Any:
    """Simpson's rule. An interval that is left over, `even` says at which end, is a trapezoid."""
    from scipy.integrate import simpson  # type: ignore[import-untyped]

    if even not in ("avg", "first", "last"):
        raise ValueError(f"`even` must be avg, first or last, not {even!r}.")
    y = np.moveaxis(np.asarray(y), axis, -1)
    x = np.arange(y.shape[-1]) * dx if x is None else np.asarray(x)
    x = x if x.ndim == 1 else np.moveaxis(x, axis, -1)
    if y.shape[-1] % 2:
        return simpson(y, x=x)
    parts = {"first": (np.s_[..., :-1], np.s_[..., -2:]), "last": (np.s_[..., 1:], np.s_[..., :2])}
    sums = [
        simpson(y[most], x=x[most]) + np.trapezoid(y[rest], x[rest])
        for end, (most, rest) in parts.items()
        if even in (end, "avg")
    ]
    return sum(sums) / len(sums)
