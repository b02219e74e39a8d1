"""Ops. Each is declared whole in one place: kernel, shape rule, gradient and expansion."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from plait._src.core import seams, switches
from plait._src.core.application import LARGE, apply
from plait._src.core.context import state
from plait._src.core.dtypes import BY_NUMPY, DType
from plait._src.core.signature import Signature
from plait._src.core.tensor import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])

OPS: dict[str, Op] = {}
seams.apply_named = OPS.__getitem__


class Rule:
    """A function of an op's inputs that also gets whichever keywords it names."""

    __slots__ = ("function", "keywords")

    def __init__(self, function: Callable[..., Any]) -> None:
        code = function.__code__
        self.function = function
        self.keywords = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]

    def __call__(self, inputs: Sequence[Any], offered: Mapping[str, Any]) -> Any:
        if not self.keywords:
            return self.function(*inputs)
        return self.function(*inputs, **{k: offered[k] for k in self.keywords if k in offered})


class Op:
    """An op, under TensorFlow's name. Call it with its inputs, and attributes as keywords."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        *,
        shape: Callable[..., Any],
        dtype: str | None = None,
        outputs: str | None = None,
        stateful: bool = False,
        effectful: bool = False,
        reference: bool = False,
        runs_python: bool = False,
        self_checking: bool = False,
        carries_values: bool = False,
        differentiable: bool = True,
        internal: bool = False,
        **allowed: frozenset[DType],
    ) -> None:
        """Declare an op. `docs/adding_an_op.md` has examples.

        Args:
            kernel: Defines the op on NumPy arrays, which it must not write to.
            shape: Takes a `Fact` for each input, and gives a shape or a `Fact`, or a list of them.
            dtype: The attribute that gives the dtype of outputs annotated `Array`.
            outputs: The attribute that gives the length of a list of outputs.
            stateful: Equal inputs may give different outputs.
            effectful: It changes something, so a function runs it even if nothing uses it.
            reference: Its first input, and an output of open type, refer to a version 1 variable.
            runs_python: The kernel runs other ops or the user's code, and its errors are theirs.
            self_checking: The kernel refuses all that the shape rule does, so it runs without it.
            carries_values: The kernel also works on object arrays of symbolic sizes.
            differentiable: `False` stops gradients. An op that merely lacks one is an error.
            internal: TensorFlow has no such op.
            **allowed: The dtypes that each type variable may take.
        """
        self.name, self.kernel, self.__doc__ = kernel.__name__, kernel, kernel.__doc__
        self.shape_rule, self.dtype_attribute, self.count_attribute = Rule(shape), dtype, outputs
        self.stateful, self.effectful = stateful or effectful, effectful
        self.reference, self.runs_python, self.internal = reference, runs_python, internal
        self.self_checking, self.differentiable = self_checking, differentiable
        self.is_pure = not (self.stateful or runs_python or reference)
        self.value_rule = Rule(kernel) if carries_values else None
        self.gradient_rule: Rule | None = None
        self.expansion_rule: Rule | None = None
        self.checked_types: set[tuple[DType, ...]] = set()
        self._allowed = allowed

    @functools.cached_property
    def signature(self) -> Signature:
        return Signature(self.name, self.kernel, self._allowed)

    @functools.cached_property
    def takes_short_path(self) -> bool:
        signature = self.signature
        return (
            self.self_checking
            and self.is_pure
            and signature.has_one_output
            and not any(port.is_list for port in signature.inputs)
        )

    def count_outputs(self, arguments: Sequence[Any], attributes: Mapping[str, Any]) -> int:
        if self.count_attribute is not None:
            declared = attributes[self.count_attribute]
            return declared if isinstance(declared, int) else len(declared)
        if any(port.is_list for port in self.signature.outputs):
            return len(arguments[0])
        return len(self.signature.outputs)

    def gradient(self, function: Function) -> Function:
        """Register `function(dy, *inputs)`, which gives a gradient or a tuple, one per input.

        It may name attributes as keywords, and also `result` (the output or outputs) and `needed`
        (a flag for each input). With several outputs, `dy` is a list that may hold `None`. Inputs
        past the end of the tuple get no gradient.
        """
        self.gradient_rule = Rule(function)
        return function

    def expansion(self, function: Function) -> Function:
        """Register `function(*inputs)`, which computes the op from simpler ones, for the compiler.

        It may name attributes as keywords, and also `result` (the `Fact`, or list of them, that
        the shape rule gave). All ranks are known and the rule's requirements hold. It returns
        `NotImplemented` to leave the op to its NumPy kernel.
        """
        self.expansion_rule = Rule(function)
        return function

    def values(self, function: Function) -> Function:
        """Register how the op acts on arrays of symbolic sizes. `None` stands for "unknown"."""
        self.value_rule = Rule(function)
        return function

    def __call__(self, *inputs: Any, name: str | None = None, **given: Any) -> Any:
        attributes = self.signature.complete(given) if given else self._default_attributes
        # The short path: one or two small eager tensors, of types that this op has taken before.
        if self.checked_types and state.graph is None and switches.eager_execution:
            first, last = inputs[0], inputs[-1]
            if type(first) is Tensor and type(last) is Tensor and len(inputs) <= 2:
                x, y = first._value, last._value
                types = (first.dtype,) if len(inputs) == 1 else (first.dtype, last.dtype)
                if (
                    types in self.checked_types
                    and x is not None
                    and y is not None
                    and x.size < LARGE > y.size
                ):
                    arrays = (x,) if len(inputs) == 1 else (x, y)
                    try:
                        value = np.asarray(state.run_quietly(self.kernel, *arrays, **attributes))
                        output = Tensor(value, BY_NUMPY[value.dtype])
                    except Exception:
                        pass  # The long path handles strings, and words errors.
                    else:
                        for tape in state.tapes:
                            tape.record(self, inputs, attributes, [output])
                        return output
        return apply(self, inputs, attributes, name)

    @functools.cached_property
    def _default_attributes(self) -> dict[str, Any]:
        return self.signature.complete({})

    def __repr__(self) -> str:
        return f"<op {self.name}>"


def op(**declaration: Any) -> Callable[[Callable[..., Any]], Op]:
    """Register the decorated NumPy kernel as an op. `Op` describes the keywords."""

    def register(kernel: Callable[..., Any]) -> Op:
        if kernel.__name__ in OPS:
            raise KeyError(f"The op {kernel.__name__} is registered already.")
        OPS[kernel.__name__] = Op(kernel, **declaration)
        return OPS[kernel.__name__]

    return register
