"""Python's built-in functions, on traced tensors and variables. `abs` needs no help."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, dtype_of, is_tensor_like
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.frontend.autograph import runs
from plait._src.frontend.autograph.grown_lists import GrownList
from plait._src.frontend.autograph.truths import asserting, not_, scalar, truth
from plait._src.frontend.autograph.values import as_tensor, is_traced
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.callbacks import PyFunc
from plait._src.ops.comparison import Equal, NotEqual
from plait._src.ops.creation import Range
from plait._src.ops.logic import LogicalOr, SelectV2
from plait._src.ops.reductions import Any as AnyOf, Max, Min, Sum
from plait._src.ops.shaping import Shape


def length(value: Any) -> int | Tensor:
    """The size of a tensor's first axis: a number if that is known."""
    shape = value.shape
    if shape.rank == 0:
        raise TypeError(located("A scalar tensor has no len().", user_location()))
    size = shape.as_list()[0] if shape.rank else None
    return Shape(value)[0] if size is None else size


def _len(*args: Any) -> Any:
    if len(args) == 1 and type(args[0]) is GrownList:
        return runs.count(args[0])
    return length(args[0]) if len(args) == 1 and is_traced(args[0]) else len(*args)


def _number(value: Any, name: str) -> Tensor:
    tensor = scalar(value, f"cannot be given to {name}().", TypeError)
    if tensor.dtype is dtypes.string or tensor.dtype.is_complex:
        message = f"{name}() cannot take a traced tensor of {tensor.dtype.name}."
        raise TypeError(located(message, user_location()))
    return tensor


def _int(*args: Any, **kwargs: Any) -> Any:
    if len(args) != 1 or kwargs or not is_traced(args[0]):
        return int(*args, **kwargs)
    tensor = _number(args[0], "int")
    wide = tensor.dtype in (dtypes.int64, dtypes.uint32, dtypes.uint64)
    return as_tensor(tensor, dtypes.int64 if wide else dtypes.int32)


def _float(*args: Any) -> Any:
    if len(args) != 1 or not is_traced(args[0]):
        return float(*args)
    tensor = _number(args[0], "float")
    return tensor if tensor.dtype is dtypes.float64 else as_tensor(tensor, dtypes.float32)


def _bool(*args: Any) -> Any:
    return truth(args[0]) if len(args) == 1 else bool(*args)


def _range(*args: Any) -> Any:
    if current_graph() is None or len(args) > 3 or not any(map(is_tensor_like, args)):
        return range(*args)
    for value in args:
        if is_tensor_like(value) and not dtype_of(value).is_integer:
            message = (
                f"range() needs integers, not {dtype_of(value).name}. Use tf.range or tf.cast."
            )
            raise TypeError(located(message, user_location()))
    wide = any(is_tensor_like(value) and dtype_of(value).size == 8 for value in args)
    bounds = [
        as_tensor(
            x if is_tensor_like(x) else operator.index(x), dtypes.int64 if wide else dtypes.int32
        )
        for x in ((0, *args, 1) if len(args) == 1 else (*args, 1)[:3])
    ]
    start, stop, step = bounds
    # Python's range is empty where the op would fail.
    if len(args) < 3 or (not is_tensor_like(args[2]) and args[2] > 0):
        return Range(start, Maximum(start, stop), step)
    return Range(start, SelectV2(step > 0, Maximum(start, stop), Minimum(start, stop)), step)


def _extreme(original: Any, beats: Callable[[Any, Any], Any], reduction: Any) -> Callable[..., Any]:
    name = original.__name__

    def extreme(*args: Any, **kwargs: Any) -> Any:
        if kwargs or not args or current_graph() is None:
            return original(*args, **kwargs)
        if len(args) == 1 and type(args[0]) is GrownList:
            args = (convert_to_tensor(args[0]),)
        if len(args) == 1 and is_traced(args[0]) and args[0].shape.rank == 1:
            message = f"{name}() was given an empty tensor"
            if not asserting(truth(length(args[0]) > 0), lambda: message):
                raise ValueError(located(message, user_location()))
            # Python picks the first of equal items, which so has all the gradient.
            row = convert_to_tensor(args[0])
            count, found = length(row), LogicalOr(Equal(row, reduction(row, 0)), NotEqual(row, row))
            return row[Min(SelectV2(found, Range(0, count, 1), count), 0)]
        items = list(args[0] if len(args) == 1 else args)
        if not any(map(is_traced, items)):
            return original(items)
        best = items[0]
        for item in items[1:]:
            # Not Maximum or Minimum: Python keeps the first on a tie, or beside a NaN.
            better = truth(beats(item, best))
            best = (
                (item if better else best)
                if isinstance(better, bool)
                else SelectV2(better, item, best)
            )
        return best

    return extreme


def _is_open(value: Any) -> bool:
    """Whether this is a sequence whose length is known only when a graph runs."""
    return type(value) is GrownList or (is_traced(value) and type(length(value)) is not int)


def _sum(iterable: Any, /, start: Any = 0) -> Any:
    if not _is_open(iterable):
        return sum(iterable, start)
    rows = convert_to_tensor(iterable)
    return start + Sum(as_tensor(rows, dtypes.int32) if rows.dtype.is_bool else rows, 0)


def _finds(wanted: bool, iterable: Any) -> bool | Tensor:
    """Whether some item has this truth. Only an item that Python knows ends the search."""
    if _is_open(iterable):
        rows = convert_to_tensor(iterable)
        if rows.ndim != 1:
            message = "any() and all() need scalar items. Use tf.reduce_any or tf.reduce_all."
            raise ValueError(located(message, user_location()))
        truths = as_tensor(rows, dtypes.bool)
        return AnyOf(truths if wanted else not_(truths), 0)
    undecided = []
    for item in iterable:
        found = truth(item) if wanted else not_(truth(item))
        if found is True:
            return True
        if found is not False:
            undecided.append(found)
    return functools.reduce(LogicalOr, undecided) if undecided else False


def _next(*args: Any) -> Any:
    if len(args) == 2 and hasattr(type(args[0]), "_next_or") and current_graph() is not None:
        return args[0]._next_or(args[1])
    return next(*args)


def _list(*args: Any) -> Any:
    return args[0].copy() if len(args) == 1 and type(args[0]) is GrownList else list(*args)


def _print(*args: Any, **kwargs: Any) -> None:
    """If an argument is a traced tensor, print on every call what eager code would."""
    graph = current_graph()
    if graph is None or not graph.building_function or not any(map(is_traced, args)):
        print(*args, **kwargs)
        return
    texts = [None if is_traced(value) else str(value) for value in args]

    def print_values(*arrays: Any) -> None:
        tensors = (
            Tensor(np.asarray(array), dtype) for array, dtype in zip(arrays, types, strict=True)
        )
        print(*[next(tensors) if text is None else text for text in texts], **kwargs)

    inputs = [convert_to_tensor(value) for value in args if is_traced(value)]
    types = [tensor.dtype for tensor in inputs]
    PyFunc(inputs, token=print_values, Tout=[])


STAND_INS: dict[int, Callable[..., Any]] = {
    id(len): _len,
    id(int): _int,
    id(float): _float,
    id(bool): _bool,
    id(range): _range,
    id(min): _extreme(min, operator.lt, Min),
    id(max): _extreme(max, operator.gt, Max),
    id(sum): _sum,
    id(any): functools.partial(_finds, True),
    id(all): lambda iterable: not_(_finds(False, iterable)),
    id(next): _next,
    id(list): _list,
    id(print): _print,
}
