"""Ops. Each is declared whole in one place: kernel, shape rule, gradient and expansion."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from plait._src.core import seams, switches
from plait._src.core.application import apply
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

    large_size = 1 << 62
    """An eager input of this many elements goes to compiled code. `runtime` lowers it."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        *,
        shape: Callable[..., Any],
        dtype: str | None = None,
        outputs: str | None = None,
        stateful: bool = False,
        effectful: bool = False,
        reference: int = 0,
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
            reference: So many first inputs, and an output of open type, refer to v1 variables.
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
        # The short path: one or two small eager operands, of types that this op has taken before.
        if self.checked_types and state.graph is None and switches.eager_execution:
            arrays: tuple[Any, ...] = ()
            if len(inputs) == 2:
                first, second = inputs
                if type(first) is not Tensor or type(second) is not Tensor:
                    inputs = first, second = self._as_tensors(first, second)
                if type(first) is Tensor and type(second) is Tensor:
                    types: tuple[DType, ...] = first.dtype, second.dtype
                    arrays = first._value, second._value
            elif len(inputs) == 1 and type(first := inputs[0]) is Tensor:
                types, arrays = (first.dtype,), (first._value,)
            if arrays and types in self.checked_types:
                try:
                    # A graph tensor has no value, so it ends up in the long path too.
                    if arrays[0].size < self.large_size > arrays[-1].size:
                        value = state.run_quietly(self.kernel, *arrays, **attributes)
                        value = value if type(value) is np.ndarray else np.asarray(value)
                        output = Tensor(value, BY_NUMPY[value.dtype])
                    else:
                        output = None
                except Exception:
                    output = None  # The long path handles strings, and words errors.
                if output is not None and not switches.check_numerics:
                    for tape in state.tapes:
                        tape.record(self, inputs, attributes, [output])
                    return output
        return apply(self, inputs, attributes, name)

    def _as_tensors(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Read variables, and give a Python number the type of the operand beside it."""
        first, second = _read_if_variable(first), _read_if_variable(second)
        left, right = self.signature.inputs[0], self.signature.inputs[-1]
        if left.variable is not None and left.variable == right.variable:
            if type(first) is Tensor and type(second) in (float, int):
                second = _number_like(second, first)
            elif type(second) is Tensor and type(first) in (float, int):
                first = _number_like(first, second)
        return first, second

    @functools.cached_property
    def _default_attributes(self) -> dict[str, Any]:
        return self.signature.complete({})

    def __repr__(self) -> str:
        return f"<op {self.name}>"


def _read_if_variable(operand: Any) -> Any:
    # A graph's variable is left to the long path, which finds its graph.
    is_eager_variable = getattr(operand, "_cell", None) is not None
    return operand.__tf_tensor__() if is_eager_variable else operand


def _number_like(number: float, tensor: Tensor) -> Any:
    is_plain = tensor.dtype._kind == "f" and -1e4 < number < 1e4 and tensor._value is not None
    return Tensor(np.array(number, tensor._value.dtype), tensor.dtype) if is_plain else number


def op(**declaration: Any) -> Callable[[Callable[..., Any]], Op]:
    """Register the decorated NumPy kernel as an op. `Op` describes the keywords."""

    def register(kernel: Callable[..., Any]) -> Op:
        if kernel.__name__ in OPS:
            raise KeyError(f"The op {kernel.__name__} is registered already.")
        OPS[kernel.__name__] = Op(kernel, **declaration)
        return OPS[kernel.__name__]

    return register
