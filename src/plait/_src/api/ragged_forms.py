"""What the functions of dense tensors do with ragged ones.

A function's entry point comes here when it has failed to convert a ragged argument, so dense calls
pay nothing. Each form takes the dense function, and then that function's arguments by position.
A function that has a form must do nothing that lasts before it converts its arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from plait._src.api import (
    arrays,
    bitwise,
    clipping,
    creation,
    debugging,
    indexing,
    math,
    nn,
    strings,
    transcendental,
    unicode,
)
from plait._src.core import seams
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import fact_of
from plait._src.frontend import ragged_operations
from plait._src.frontend.ragged_operations import refusal, values_beside
from plait._src.frontend.ragged_tensor import RaggedTensor

Function = Callable[..., Any]


def _first_ragged(function: Function, operands: Sequence[Any]) -> RaggedTensor:
    for operand in operands:
        if isinstance(operand, RaggedTensor):
            return operand
    raise NotImplementedError(refusal(f"A ragged tensor in that place of {function.__name__}"))


def _value_by_value(count: int, function: Function, *args: Any) -> RaggedTensor:
    """The first `count` arguments broadcast with one another."""
    rows = _first_ragged(function, args[:count])
    operands = [values_beside(rows, operand) for operand in args[:count]]
    return rows.with_values(function(*operands, *args[count:]))


def _of_first(form: Function, function: Function, first: Any, *rest: Any) -> Any:
    return form(function, _first_ragged(function, [first]), *rest)


def _of_list(function: Function, inputs: Any, *rest: Any) -> RaggedTensor:
    if isinstance(inputs, Iterator):  # The first attempt has used it up.
        raise TypeError(f"Give {function.__name__} its ragged tensors in a list, not an iterator.")
    rows = _first_ragged(function, inputs)
    return rows.with_values(function([values_beside(rows, x) for x in inputs], *rest))


def _where(function: Function, condition: Any, x: Any, y: Any, name: Any) -> Any:
    if x is None or y is None:
        raise NotImplementedError(refusal("`where` without `x` and `y`"))
    return _value_by_value(3, function, condition, x, y, name)


def _dropout(function: Function, rows: Any, rate: Any, noise_shape: Any, *rest: Any) -> Any:
    if noise_shape is not None:
        raise ValueError("The dropout of a ragged tensor takes no `noise_shape`.")
    return rows.with_values(function(rows.values, rate, None, *rest))


def _inner_axis(rows: RaggedTensor, axis: Any, extra: int = 0) -> int:
    """`axis` as an axis of the values. `extra` counts the axes that the function adds."""
    rank = rows.shape.rank
    if (found := ragged_operations.known_axis(axis, rank and rank + extra)) < 2:
        raise NotImplementedError(refusal(f"This operation along axis {axis}"))
    return found - 1


def _expand_dims(function: Function, rows: Any, axis: Any, name: Any) -> RaggedTensor:
    return rows.with_values(function(rows.values, _inner_axis(rows, axis, 1), name))


def _squeeze(function: Function, rows: Any, axis: Any, name: Any) -> RaggedTensor:
    if axis is None:
        raise ValueError("Squeezing a ragged tensor needs an `axis`.")
    axes = [_inner_axis(rows, x) for x in (axis if isinstance(axis, (list, tuple)) else [axis])]
    return rows.with_values(function(rows.values, axes, name))


def _one_hot(
    function: Function, rows: Any, depth: Any, on: Any, off: Any, axis: Any, *rest: Any
) -> RaggedTensor:
    inner = _inner_axis(rows, -1 if axis is None else axis, 1)
    return rows.with_values(function(rows.values, depth, on, off, inner, *rest))


def _softmax(function: Function, rows: Any, axis: Any, name: Any) -> RaggedTensor:
    found = ragged_operations.known_axis(-1 if axis is None else axis, rows.shape.rank)
    if found != 1:
        return rows.with_values(function(rows.values, _inner_axis(rows, found), name))
    shifted = rows - ragged_operations.reduced("Max", rows, 1, keepdims=True)
    powers = shifted.with_values(transcendental.exp(shifted.values))
    return powers / ragged_operations.reduced("Sum", powers, 1, keepdims=True)


def _reduce_join(function: Function, rows: Any, axis: Any, keepdims: bool, *rest: Any) -> Any:
    if axis is not None or keepdims:
        raise NotImplementedError(refusal(f"Joining along axis {axis}"))
    return function(rows.values, None, False, *rest)


def _numbers(vector: Any, name: str) -> list[int]:
    if (known := fact_of(convert_to_tensor(vector, dtype_hint="int32")).constant) is None:
        raise NotImplementedError(refusal(f"`{name}` that is known only when the graph runs"))
    return known.ravel().tolist()


def _reverse(function: Function, rows: Any, axis: Any, name: Any) -> RaggedTensor:
    rank = rows.shape.rank
    axes = {ragged_operations.known_axis(x, rank) for x in _numbers(axis, "axis")}
    return rows[tuple(slice(None, None, -1 if x in axes else None) for x in range(rank or 2))]


def _tile(function: Function, rows: Any, multiples: Any, name: Any) -> RaggedTensor:
    counts = _numbers(multiples, "multiples")
    if len(counts) != rows.shape.rank or min(counts) < 0:
        raise ValueError(f"A ragged tensor of shape {rows.shape} cannot be tiled by {counts}.")
    down, across, *within = counts
    rows = rows.with_values(function(rows.values, [1, *within], name))
    rows = ragged_operations.joined([rows] * across, 1) if across else rows[:, :0]
    return ragged_operations.joined([rows] * down, 0) if down else rows[:0]


_BY_OPERANDS: dict[int, dict[Any, str]] = {
    1: {
        arrays: "stop_gradient",
        bitwise: "invert",
        clipping: "clip_by_value",
        creation: "ones_like zeros_like",
        debugging: "check_numerics",
        math: """abs ceil floor is_finite is_inf is_nan logical_not negative reciprocal rint round
            saturate_cast sign square""",
        nn: "elu gelu leaky_relu relu relu6 selu silu softplus softsign",
        strings: "as_string regex_full_match substr to_hash_bucket to_hash_bucket_strong",
        transcendental: """acos acosh asin asinh atan atanh cos cosh erf erfc exp expm1 log log1p
            log_sigmoid rsqrt sigmoid sin sinh sqrt tan tanh""",
        unicode: "unicode_script unicode_transcode",
    },
    2: {
        bitwise: "bitwise_and bitwise_or bitwise_xor left_shift right_shift",
        math: """add divide divide_no_nan equal floordiv floormod greater greater_equal less
            less_equal logical_and logical_or logical_xor maximum minimum multiply multiply_no_nan
            not_equal realdiv squared_difference subtract truediv truncatediv truncatemod""",
        transcendental: "atan2 pow",
    },
}

_OF_FIRST: dict[Function, Function] = {
    arrays.expand_dims: _expand_dims,
    arrays.rank: lambda function, rows, name: function(rows.values, name) + 1,
    arrays.reverse: _reverse,
    arrays.size: lambda function, rows, *rest: function(rows.values, *rest),
    arrays.squeeze: _squeeze,
    arrays.tile: _tile,
    creation.one_hot: _one_hot,
    nn.dropout: _dropout,
    nn.softmax: _softmax,
    strings.reduce_join: _reduce_join,
}

_FORMS: dict[Function, Function] = {
    getattr(module, name): partial(_value_by_value, count)
    for count, modules in _BY_OPERANDS.items()
    for module, names in modules.items()
    for name in names.split()
}
_FORMS |= {function: partial(_of_first, form) for function, form in _OF_FIRST.items()}
_FORMS |= {indexing.where: _where, math.add_n: _of_list, strings.join: _of_list}


def ragged_form(function: Function) -> Function | None:
    """What takes the place of `function` when an argument is ragged, if anything does."""
    return partial(_FORMS[function], function) if function in _FORMS else None


seams.ragged_form = ragged_form
