"""Python functions as ops."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.core.conversion import convert_to_tensor, from_array
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.ops.callbacks import PyFunc, returned_array

__all__ = ["numpy_function"]


def numpy_function(
    func: Callable[..., Any] | None = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """Call `func` on the NumPy values of `inp` when the graph runs. Without `inp`, a decorator.

    The results have the types `Tout`, unknown shapes and no gradient.
    """
    if Tout is None:
        raise TypeError("numpy_function needs `Tout`, the types of the results.")
    if func is None:
        return functools.partial(numpy_function, Tout=Tout, stateful=stateful, name=name)
    if inp is None:
        return functools.wraps(func)(lambda *args: numpy_function(func, args, Tout, stateful, name))
    inputs = [convert_to_tensor(value) for value in inp]
    if executing_eagerly():
        result = func(*[tensor._value.copy() for tensor in inputs])
        values = result if isinstance(result, (list, tuple)) else [result]
        tensors = [None if x is None else from_array(returned_array(x)) for x in values]
        return tensors[0] if len(tensors) == 1 else tensors
    is_list = isinstance(Tout, (list, tuple))
    outputs = PyFunc(inputs, token=func, Tout=Tout if is_list else [Tout], name=name)
    if not outputs:
        return get_default_graph().nodes[-1]
    return outputs if is_list else outputs[0]
