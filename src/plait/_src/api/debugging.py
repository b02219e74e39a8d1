"""Assertions. Each fails at once if it can be decided now, and otherwise when its graph runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import arrays, creation
from plait._src.api.reductions import reduce_all
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import executing_eagerly
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops import text
from plait._src.ops.comparison import Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual
from plait._src.ops.plumbing import NoOp
from plait._src.ops.summaries import summarize_start

__all__ = [
    "Assert",
    "assert_all_finite",
    "assert_equal",
    "assert_greater",
    "assert_greater_equal",
    "assert_integer",
    "assert_less",
    "assert_less_equal",
    "assert_near",
    "assert_negative",
    "assert_non_negative",
    "assert_non_positive",
    "assert_none_equal",
    "assert_positive",
    "assert_rank",
    "assert_rank_at_least",
    "assert_scalar",
    "assert_type",
    "check_numerics",
]

_RELATIONS = {"==": Equal, "!=": NotEqual, "<": Less, "<=": LessEqual, ">": Greater}
_RELATIONS[">="] = GreaterEqual


def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    """Raise `InvalidArgumentError`, showing the tensors in `data`, unless `condition` holds."""
    condition = convert_to_tensor(condition)
    if executing_eagerly():
        condition = convert_to_tensor(bool(condition))
    return text.Assert(condition, list(data), summarize=summarize, name=name)


def _shown(item: Any, summarize: int | None) -> str:
    if isinstance(item, str):
        return item
    value = creation.get_static_value(convert_to_tensor(item))
    count = 3 if summarize is None else int(summarize)
    return str(item) if value is None else f"[{summarize_start(np.asarray(value), count)}]"


def require(holds: Tensor, data: list[Any], message: Any, summarize: Any, name: str) -> Any:
    """Assert that `holds` is true throughout."""
    data = data if message is None else [message, *data]
    known = fact_of(holds).constant
    if known is None:
        return Assert(reduce_all(holds), data, summarize, name)
    if not known.all():
        report = "\n".join(_shown(item, summarize) for item in data)
        raise errors.invalid_argument(located(report, user_location()))
    return NoOp(name=name)


def dense_or_sparse(x: Any) -> Any:
    """`x` as a tensor, unless it is a sparse one, whose dtype and shape can be checked as well."""
    return x if isinstance(x, SparseTensor) else convert_to_tensor(x)


def _operands(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    x = convert_to_tensor(x, dtype_hint=y.dtype if is_tensor_like(y) else None)
    return x, convert_to_tensor(y, dtype_hint=x.dtype)


def compare(
    relation: str, x: Any, y: Any, data: Any, message: Any, summarize: Any, name: str
) -> Any:
    x, y = _operands(x, y)
    if data is None:
        data = [f"Condition x {relation} y did not hold element-wise:", "x =", x, "y =", y]
    return require(_RELATIONS[relation](x, y), list(data), message, summarize, name)


def compare_with_zero(
    relation: str, x: Any, data: Any, message: Any, summarize: Any, name: str
) -> Any:
    x = convert_to_tensor(x)
    if data is None:
        data = [f"Condition x {relation} 0 did not hold element-wise:", "x =", x]
    return compare(relation, x, 0, data, message, summarize, name)


def compare_nearly(
    x: Any, y: Any, rtol: Any, atol: Any, data: Any, message: Any, summarize: Any, name: str
) -> Any:
    x, y = _operands(x, y)
    default = 10 * float(np.finfo(x.dtype.as_numpy_dtype).eps)
    rtol, atol = (default if tolerance is None else tolerance for tolerance in (rtol, atol))
    if data is None:
        data = ["x and y not equal to tolerance", "x =", x, "y =", y]
    return require(abs(x - y) < abs(y) * rtol + atol, list(data), message, summarize, name)


def compare_rank(
    relation: str, x: Any, rank: Any, data: Any, message: Any, summarize: Any, name: str
) -> Any:
    x, rank = dense_or_sparse(x), convert_to_tensor(rank)
    if rank.dtype is not dtypes.int32:
        raise TypeError(f"A rank must be int32, not {rank.dtype.name}.")
    if rank.ndim not in (0, None):
        raise ValueError(f"A rank must be a scalar, but its shape is {rank.shape}.")
    wanted = "The tensor must have rank" + ("" if relation == "==" else " at least")
    holds = _RELATIONS[relation](arrays.rank(x), rank)
    known = fact_of(holds).constant
    if known is not None and not known:
        report = f"{wanted} {creation.get_static_value(rank)}, but its shape is {x.shape}."
        raise ValueError(located(_prefixed(message, report), user_location()))
    if data is None:
        data = [wanted, rank, "but its shape is", arrays.shape(x)]
    return require(holds, list(data), message, summarize, name)


def _prefixed(message: Any, report: str) -> str:
    return f"{message}. {report}" if message else report


def named(function: Callable[..., Any], name: str, doc: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _binary(title: str, relation: str) -> Callable[..., Any]:
    def assertion(
        x: Any, y: Any, message: Any = None, summarize: int | None = None, name: str | None = None
    ) -> Any:
        return compare(relation, x, y, None, message, summarize, name or title)

    return named(assertion, title, f"Assert `x {relation} y` for every element.")


def _unary(title: str, relation: str) -> Callable[..., Any]:
    def assertion(
        x: Any, message: Any = None, summarize: int | None = None, name: str | None = None
    ) -> Any:
        return compare_with_zero(relation, x, None, message, summarize, name or title)

    return named(assertion, title, f"Assert `x {relation} 0` for every element.")


assert_equal = _binary("assert_equal", "==")
assert_less = _binary("assert_less", "<")
assert_less_equal = _binary("assert_less_equal", "<=")
assert_greater = _binary("assert_greater", ">")
assert_greater_equal = _binary("assert_greater_equal", ">=")
assert_positive = _unary("assert_positive", ">")
assert_negative = _unary("assert_negative", "<")
assert_non_negative = _unary("assert_non_negative", ">=")
assert_non_positive = _unary("assert_non_positive", "<=")


def assert_none_equal(
    x: Any, y: Any, summarize: int | None = None, message: Any = None, name: str | None = None
) -> Any:
    """Assert `x != y` for every element."""
    return compare("!=", x, y, None, message, summarize, name or "assert_none_equal")


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: Any = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """Assert `|x - y| < atol + rtol * |y|`. Each tolerance is ten epsilons by default."""
    return compare_nearly(x, y, rtol, atol, None, message, summarize, name or "assert_near")


def assert_rank(x: Any, rank: Any, message: Any = None, name: str | None = None) -> Any:
    """Assert a rank. One that is known to be wrong is a `ValueError`."""
    return compare_rank("==", x, rank, None, message, None, name or "assert_rank")


def assert_rank_at_least(x: Any, rank: Any, message: Any = None, name: str | None = None) -> Any:
    """Assert a least rank. One that is known to be too low is a `ValueError`."""
    return compare_rank(">=", x, rank, None, message, None, name or "assert_rank_at_least")


def assert_scalar(tensor: Any, message: Any = None, name: str | None = None) -> None:
    """Raise `ValueError` unless the tensor is known to be a scalar."""
    shape = convert_to_tensor(tensor).shape
    if shape.rank != 0:
        raise ValueError(_prefixed(message, f"Expected a scalar, but the shape is {shape}."))


def assert_type(tensor: Any, tf_type: Any, message: Any = None, name: str | None = None) -> None:
    """Raise `TypeError` unless the tensor has this dtype."""
    dtype, wanted = dense_or_sparse(tensor).dtype.base_dtype, dtypes.as_dtype(tf_type)
    if dtype is not wanted:
        raise TypeError(_prefixed(message, f"Expected {wanted.name}, but got {dtype.name}."))


def assert_integer(x: Any, message: Any = None, name: str | None = None) -> None:
    """Raise `TypeError` unless the tensor holds integers."""
    dtype = dense_or_sparse(x).dtype
    if not dtype.is_integer:
        raise TypeError(_prefixed(message, f"Expected integers, but got {dtype.name}."))


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """`tensor`, but an `InvalidArgumentError` if it holds a NaN or an infinity."""
    return text.CheckNumerics(tensor, message=message, name=name)


def assert_all_finite(x: Any, message: str, name: str | None = None) -> Tensor:
    """`check_numerics` under another name."""
    return check_numerics(x, message, name)
