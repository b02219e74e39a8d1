"""Ops. Each is declared whole in one place: kernel, shape rule, gradient and expansion."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from plait._src.core import forks, seams
from plait._src.core.application import apply
from plait._src.core.context import state
from plait._src.core.dtypes import DType
from plait._src.core.interrupts import import_whole
from plait._src.core.large_sizes import LARGE_SIZES
from plait._src.core.short_path import short_path
from plait._src.core.signature import Signature

Function = TypeVar("Function", bound=Callable[..., Any])

_CALLS_BEFORE_SHORT_PATH = 2


class _Registry(Mapping[str, "Op"]):
    """Every op by its name. A family is imported when one of its ops is first wanted."""

    def __init__(self) -> None:
        self.loaded: dict[str, Op] = {}
        self.homes: dict[str, dict[str, Any]] = {}
        """The globals of the module of plait's whose import registered each op."""
        self._whole: dict[str, Op] = {}
        self._is_complete = False

    def _load(self, name: str | None = None) -> dict[str, Op]:
        if not self._is_complete:
            self._is_complete = all(name not in self.loaded for _ in seams.load_ops(name))
        return self.loaded

    def __getitem__(self, name: str) -> Op:
        if name not in self._whole:
            if name not in self.loaded and name not in self._load(name):
                raise KeyError(name)
            # Its rules may be missing: another thread is importing them, or Ctrl-C ended that.
            if name in self.homes:
                import_whole(self.homes[name]["__name__"])
            self._whole[name] = self.loaded[name]
        return self._whole[name]

    def add(self, name: str, made: Op) -> None:
        """An import that was interrupted is tried again, and then replaces the ops that it left."""
        frame = sys._getframe()
        while frame.f_back is not None and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        home, former = frame.f_globals, self.homes.get(name)
        is_retry = former and former is not home and former["__name__"] == home.get("__name__")
        if name in self.loaded and not is_retry:
            raise KeyError(f"The op {name} is registered already.")
        if str(home.get("__name__")).startswith("plait._src."):
            self.homes[name] = home
        self.loaded[name] = made
        self._whole.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._load()))

    def __len__(self) -> int:
        return len(self._load())


OPS = _Registry()
# Operators look their ops up on every call, and this finds one without running any Python.
seams.apply_named = functools.cache(OPS.__getitem__)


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

    __slots__ = ("__call__", "__dict__", "__weakref__")
    __call__: Callable[..., Any]
    call: Callable[..., Any]
    """The same as calling the op, but 0.2 µs quicker, since it is a plain function."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        *,
        shape: Callable[..., Any],
        dtype: str | None = None,
        outputs: str | tuple[str, ...] | None = None,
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
            outputs: The attribute that gives the length of a list of outputs, or one for each of
                several lists. The kernel and the shape rule give those as one flat list.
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
        # The ops on a reference give it back, but for those that tell something about it.
        tells = self.name in ("IsVariableInitialized", "CountUpTo")
        self.gives_reference = reference > 0 and not tells
        self.is_pure = not (self.stateful or runs_python or reference)
        self.value_rule = Rule(kernel) if carries_values else None
        self.gradient_rule: Rule | None = None
        self.expansion_rule: Rule | None = None
        self.accepted_shapes: set[Any] = set()
        self.__call__ = self.call = self._call_at_first
        self._eager_calls = 0
        self.large_size = LARGE_SIZES.get(self.name, 1 << 62)
        """An eager input of this many elements goes to compiled code."""
        self._allowed = allowed

    @forks.cached_property
    def signature(self) -> Signature:
        return Signature(self.name, self.kernel, self._allowed)

    def count_outputs(self, arguments: Sequence[Any], attributes: Mapping[str, Any]) -> int:
        if self.count_attribute is not None:
            return sum(self.list_lengths(attributes))
        if any(port.is_list for port in self.signature.outputs):
            return len(self.mirrored_list(arguments))
        return len(self.signature.outputs)

    def list_lengths(self, attributes: Mapping[str, Any]) -> list[int]:
        """The length of each list of outputs that an attribute describes."""
        names = self.count_attribute or ()
        declared = [attributes[name] for name in ([names] if isinstance(names, str) else names)]
        return [each if isinstance(each, int) else len(each) for each in declared]

    def mirrored_list(self, arguments: Sequence[Any]) -> Sequence[Any]:
        """The first list of inputs. A list of outputs that no attribute describes follows it."""
        ports = zip(self.signature.inputs, arguments, strict=True)
        return next((argument for port, argument in ports if port.is_list), ())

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

    def call_in_full(self, *inputs: Any, name: str | None = None, **given: Any) -> Any:
        """The long path, which serves every call."""
        attributes = self.signature.complete(given) if given else self._default_attributes
        return apply(self, inputs, attributes, name)

    def _call_at_first(self, *inputs: Any, name: str | None = None, **given: Any) -> Any:
        # Writing the short path takes as long as many calls, so an op that runs once goes without.
        if state.graph is None:
            self._eager_calls += 1
            if self._eager_calls > _CALLS_BEFORE_SHORT_PATH:
                has_one = self.is_pure and self.signature.inputs and self.signature.outputs
                self.__call__ = self.call = short_path(self) if has_one else self.call_in_full
        attributes = self.signature.complete(given) if given else self._default_attributes
        return apply(self, inputs, attributes, name)

    def __copy__(self) -> Op:
        other = object.__new__(Op)
        vars(other).update(vars(self), _eager_calls=0)
        other.__call__ = other.call = other._call_at_first
        return other

    @forks.cached_property
    def _default_attributes(self) -> dict[str, Any]:
        return self.signature.complete({})

    def __repr__(self) -> str:
        return f"<op {self.name}>"


def op(**declaration: Any) -> Callable[[Callable[..., Any]], Op]:
    """Register the decorated NumPy kernel as an op. `Op` describes the keywords."""

    def register(kernel: Callable[..., Any]) -> Op:
        made = Op(kernel, **declaration)
        OPS.add(kernel.__name__, made)
        return made

    return register
