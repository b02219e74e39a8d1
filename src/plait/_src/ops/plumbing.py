"""Ops that bring values into a graph, or pass them on unchanged."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.dtypes import ANY, DType
from plait._src.core.facts import Array, Fact, dtype_of_array, fact_of_array
from plait._src.core.registry import op
from plait._src.core.signature import DeclaredShape, T
from plait._src.core.tensor import Tensor
from plait._src.ops.rules import same_fact, scalar
from plait._src.shapes.requirements import as_text, instantiate, require_equal, require_pattern
from plait._src.shapes.sizes import Shape


def constant_fact(*, value: Array, dtype: DType) -> Fact:
    return fact_of_array(value, dtype)


@op(shape=constant_fact, dtype="dtype", self_checking=True)
def Const(*, value: Array, dtype: DType) -> Array:
    """`value`, which nothing may write to."""
    return value


def declared_shape(*_: Fact, shape: DeclaredShape) -> Shape:
    return instantiate(shape)


@op(shape=declared_shape, dtype="dtype", stateful=True)
def Placeholder(*, dtype: DType, shape: DeclaredShape = None) -> Array:
    """A tensor that must be fed."""
    raise errors.invalid_argument(f"This {dtype.name} placeholder must be fed a value.")


def default_fact(input: Fact, *, shape: DeclaredShape) -> Fact:
    # The default says nothing about the shape or value of a feed.
    require_pattern(input.shape, shape, "its default")
    return Fact(input.dtype, instantiate(shape))


@op(T=ANY, shape=default_fact, stateful=True)
def PlaceholderWithDefault(input: T, *, shape: DeclaredShape) -> T:
    """`input`, unless it is fed."""
    return input


@op(shape=scalar)
def NoOp() -> None:
    """Nothing. It gathers control edges."""


@op(T=ANY, shape=same_fact, self_checking=True)
def Identity(input: T) -> T:
    """`input`."""
    return input


@op(T=ANY, shape=same_fact, self_checking=True, differentiable=False)
def StopGradient(input: T) -> T:
    """`input`, as a constant for the purposes of gradients."""
    return input


def same_facts(input: list[Fact]) -> list[Fact]:
    return list(input)


@op(shape=same_facts, self_checking=True)
def IdentityN(input: list[Array]) -> list[Array]:
    """Each of `input`."""
    return input


@IdentityN.gradient
def identity_n_gradient(dy: list[Any], _: list[Tensor]) -> tuple[list[Any]]:
    return (dy,)


def ensured_fact(input: Fact, *, shape: DeclaredShape) -> Fact:
    checked = require_pattern(input.shape, shape, "its input")
    return Fact(input.dtype, checked, input.value, input.content)


@op(T=ANY, shape=ensured_fact, self_checking=True)
def EnsureShape(input: T, *, shape: DeclaredShape) -> T:
    """`input`, which must fit `shape`."""
    if input.shape != shape:
        ensured_fact(Fact(dtype_of_array(input), input.shape), shape=shape)
    return input


def tied_fact(
    input: Fact, other: Fact, *, axis: int, other_axis: int, name_and_sides: Sequence[str]
) -> Fact:
    if input.shape is None or other.shape is None:
        return input
    name, here, there = map(as_text, name_and_sides)
    message = f"needs `{name}` to be one size, but it is {{}} in {here} and {{}} in {there}"
    size = require_equal(input.shape[axis], other.shape[other_axis], message)
    size = size if isinstance(size, int) else other.shape[other_axis]
    return Fact(input.dtype, (*input.shape[:axis], size, *input.shape[axis + 1 :]), input.value)


@op(T=ANY, shape=tied_fact, internal=True)
def SameSize(
    input: T, other: Array, *, axis: int, other_axis: int, name_and_sides: Sequence[str]
) -> T:
    """`input`, one of whose sizes has the same name as one of `other`'s. Only plans hold it."""
    return input


def pass_on(x: Any, *_: Any) -> Any:
    return x


for _passing in (Identity, PlaceholderWithDefault, EnsureShape, SameSize):
    _passing.gradient(pass_on)
for _passing in (Identity, IdentityN, StopGradient, PlaceholderWithDefault, EnsureShape, SameSize):
    _passing.expansion(pass_on)
