"""Python functions as ops."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.autodiff.forms import dense, with_shape_of
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, from_array
from plait._src.core.dtypes import DType
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.tape import GradientTape
from plait._src.ops.callbacks import EagerPyFunc, PyFunc, returned_array

__all__ = ["numpy_function", "py_function"]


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


def py_function(
    func: Callable[..., Any] | None = None,
    inp: Any = None,
    Tout: Any = None,
    name: str | None = None,
) -> Any:
    """Call `func` on `inp` as eager tensors when the graph runs. Without `inp`, a decorator.

    The results have the types `Tout` and unknown shapes. First gradients flow back to `inp`.
    """
    if Tout is None:
        raise TypeError("py_function needs `Tout`, the types of the results.")
    if func is None:
        return functools.partial(py_function, Tout=Tout, name=name)
    if not callable(func):
        raise ValueError(f"`func` must be callable, not {func!r}.")
    if inp is None:

        @functools.wraps(func)
        def decorated(*args: Any, **kwargs: Any) -> Any:
            def call(*flat: Tensor) -> Any:
                return func(*flat[: len(args)], **dict(zip(kwargs, flat[len(args) :], strict=True)))

            return py_function(call, [*args, *kwargs.values()], Tout, name)

        return decorated
    is_list = isinstance(Tout, (list, tuple))
    types = [
        kind.dtype if isinstance(kind, TensorSpec) else dtypes.as_dtype(kind)
        for kind in (Tout if is_list else [Tout])
    ]
    inputs = [convert_to_tensor(value) for value in inp]
    token = _EagerCall(func, types)
    *outputs, recording = EagerPyFunc(inputs, token=token, Tout=[*types, dtypes.string], name=name)
    if not outputs and not executing_eagerly():
        return recording.op
    return outputs if is_list else outputs[0]


class _Recording(bytes):
    """The tape of one call, as the element of a string tensor.

    The gradient takes that tensor as an input, so the tape lives just as long as it is needed, and
    the function, which may be random or have effects, never runs twice.
    """

    tape: GradientTape
    inputs: list[Tensor]
    outputs: list[Tensor]


def _is_inexact(tensor: Tensor) -> bool:
    return tensor.dtype.is_floating or tensor.dtype.is_complex


def _eager(value: Any) -> Tensor:
    return from_array(returned_array(value))


class _EagerCall:
    """Runs the user's function on eager tensors. Its last result is the `_Recording`."""

    def __init__(self, function: Callable[..., Any], types: Sequence[DType]) -> None:
        self._function, self._types = function, types

    def __call__(self, *arrays: Any) -> list[Any]:
        recording = _Recording()
        with scopes.inside(None), GradientTape(True, watch_accessed_variables=False) as tape:
            recording.tape, recording.inputs = tape, list(map(_eager, arrays))
            tape.watch(list(filter(_is_inexact, recording.inputs)))
            recording.outputs = self._converted(self._function(*recording.inputs))
        holder = np.empty((), object)
        holder[()] = recording
        return [*(tensor._value for tensor in recording.outputs), holder]

    def _converted(self, result: Any) -> list[Tensor]:
        if not self._types:
            return []
        values = list(result) if isinstance(result, (list, tuple)) else [result]
        if len(values) != len(self._types):
            raise ValueError(f"`Tout` lists {len(self._types)} results, not {len(values)}.")
        return list(map(convert_to_tensor, values, self._types))

    def gradients(
        self, dy: list[Tensor | None], inputs: list[Tensor], outputs: list[Tensor]
    ) -> list[Tensor | None]:
        seeds = {index: gradient for index, gradient in enumerate(dy) if gradient is not None}
        sources = {index: tensor for index, tensor in enumerate(inputs) if _is_inexact(tensor)}
        seeded, wanted = list(seeds), list(sources)

        def backward(recording: _Recording, *arrays: Any) -> list[Any]:
            with scopes.inside(None):
                found = recording.tape.gradient(
                    [recording.outputs[index] for index in seeded],
                    [recording.inputs[index] for index in wanted],
                    list(map(_eager, arrays[: len(seeded)])),
                    unconnected_gradients="zero",
                )
                return [*(dense(gradient)._value for gradient in found), np.array(b"", object)]

        # The sources are inputs too, so that a second gradient is refused, and not silently zero.
        *results, _ = EagerPyFunc(
            [outputs[-1], *seeds.values(), *sources.values()],
            token=backward,
            Tout=[*(source.dtype.base_dtype for source in sources.values()), dtypes.string],
        )
        by_position = dict(zip(wanted, map(with_shape_of, results, sources.values()), strict=True))
        return [by_position.get(index) for index in range(len(inputs))]
