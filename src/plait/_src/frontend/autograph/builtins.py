"""Python's built-in functions, on traced tensors and variables. `abs` needs no help."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.frontend.autograph.truths import asserting, scalar, truth
from plait._src.frontend.autograph.values import as_tensor, is_traced
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.callbacks import PyFunc
from plait._src.ops.creation import Range
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Max, Min
from plait._src.ops.shaping import Shape


def length(value: Any) -> int | Tensor:
    """The size of a tensor's first axis: a number if that is known."""
    shape = value.shape
    if shape.rank == 0:
        raise TypeError(located("A scalar tensor has no len().", user_location()))
    size = shape.as_list()[0] if shape.rank else None
    return Shape(value)[0] if size is None else size


def _len(*args: Any) -> Any:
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
        if is_tensor_like(value) and not value.dtype.is_integer:
            message = f"range() needs integers, not {value.dtype.name}. Use tf.range or tf.cast."
            raise TypeError(located(message, user_location()))
    wide = any(is_tensor_like(value) and value.dtype.size == 8 for value in args)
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
        if len(args) == 1 and is_traced(args[0]) and args[0].shape.rank == 1:
            message = f"{name}() was given an empty tensor"
            if not asserting(truth(length(args[0]) > 0), lambda: message):
                raise ValueError(located(message, user_location()))
            return reduction(args[0], 0)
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
    id(print): _print,
}
