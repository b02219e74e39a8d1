"""`Defun`, which programs use to give a piece of a graph its own gradient."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.autodiff.custom import with_gradient
from plait._src.autodiff.registered import AppliedOp, checked_gradients
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.ops.plumbing import IdentityN


class Defun:
    """Decorate a function of tensors. Each call builds its ops in place, where they can fuse.

    `python_grad_func(op, *gradients)` or `grad_func(*inputs, *gradients)` replaces its gradient.
    The other keywords only guide TensorFlow's own inlining and shape inference.
    """

    def __init__(self, *input_types: Any, **kwargs: Any) -> None:
        self._types, self._name = input_types, kwargs.get("func_name")
        self._of_op, self._of_tensors = kwargs.get("python_grad_func"), kwargs.get("grad_func")

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(func):
            raise ValueError(f"Defun decorates a function, not {func!r}.")

        @functools.wraps(func)
        def call(*args: Any, name: str | None = None, **hints: Any) -> Any:
            types = self._types or [None] * len(args)
            if len(types) != len(args):
                raise ValueError(f"Expected {len(types)} arguments, but got {len(args)}.")
            with scopes.entered_name_scope(name or self._name or "Defun") as scope:
                inputs = list(map(convert_to_tensor, args, types))
                result = func(*inputs)
                if result is None or isinstance(result, Node):
                    return result or scopes.group([])
                listed = result if isinstance(result, (list, tuple)) else [result]
                outputs = self._finished(inputs, list(map(convert_to_tensor, listed)), scope[:-1])
            return outputs[0] if len(outputs) == 1 else tuple(outputs)

        vars(call)["name"] = self._name or getattr(func, "__name__", "Defun")
        return call

    def _finished(self, inputs: list[Tensor], outputs: list[Tensor], name: str) -> list[Tensor]:
        if self._of_op is None and self._of_tensors is None:
            return outputs
        count = len(inputs)

        def backward(dy: list[Tensor], kept: list[Tensor]) -> list[Any]:
            if self._of_op is not None:
                op = AppliedOp(IdentityN, [kept[:count]], {}, kept[count:], name)
                found = self._of_op(op, *dy)
            else:
                found = self._of_tensors(*kept[:count], *dy)  # type: ignore[misc]
            return checked_gradients(found, kept[:count], name)

        return with_gradient(outputs, inputs, inputs + outputs, backward)
