"""`plait.shapes`: shapes with their symbols, and where those came from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from plait._src.core import dtypes, explanations
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.locations import located
from plait._src.core.size_names import Names, names_for, names_for_variable
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.variables import Variable
from plait._src.shapes.requirements import Pattern


class SymbolicSize(str):
    """A size that is not a number, as the text of its formula."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class SymbolicShape:
    """A shape whose sizes are ints or formulas. It equals its text, and a list of its sizes."""

    __slots__ = ("_sizes",)

    def __init__(self, sizes: tuple[int | SymbolicSize, ...] | None) -> None:
        self._sizes = sizes

    @property
    def rank(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    def _known(self) -> tuple[int | SymbolicSize, ...]:
        if self._sizes is None:
            raise ValueError("A shape of unknown rank has no sizes.")
        return self._sizes

    def __len__(self) -> int:
        return len(self._known())

    def __iter__(self) -> Iterator[int | SymbolicSize]:
        return iter(self._known())

    def __getitem__(self, key: Any) -> Any:
        found: Any = self._known()[key]
        return SymbolicShape(found) if isinstance(key, slice) else found

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return str(self) == other
        if isinstance(other, (SymbolicShape, TensorShape)):
            return self._sizes == other._sizes
        if isinstance(other, (list, tuple)):
            return self._sizes == tuple(other)
        return NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __format__(self, specification: str) -> str:
        return format(str(self), specification)

    def __repr__(self) -> str:
        return "<unknown>" if self._sizes is None else str(list(self._sizes))


def _shape(pattern: Pattern, names: Names, owner: object) -> SymbolicShape:
    if pattern is None:
        return SymbolicShape(None)
    shown = names.filled(pattern, owner) or ()
    return SymbolicShape(tuple(s if type(s) is int else SymbolicSize(names.size(s)) for s in shown))


def _subject(tensor: Any) -> Tensor:
    """A variable stands as its handle, so that looking at it adds no read to a graph."""
    return tensor.handle if isinstance(tensor, Variable) else convert_to_tensor(tensor)


def of(tensor: Any) -> SymbolicShape:
    """The shape of a tensor or a variable, which prints like `[batch, 2*time + 1, 128]`."""
    if isinstance(tensor, TensorSpec):
        return _shape(tensor._declared, Names(), tensor)
    subject = _subject(tensor)
    fact = fact_of(subject)
    if isinstance(tensor, Variable) and fact.dtype is dtypes.resource and fact.content:
        names = names_for_variable(subject)
        return _shape(fact.content.shape, names, subject)
    return _shape(fact.shape, names_for(subject), subject)


def _text(shape: SymbolicShape) -> str:
    return str(shape) if shape else " of unknown rank"


def explain(tensor: Any) -> str:
    """The line that each size came from; for an unknown one, what lost it and what restores it."""
    if isinstance(tensor, TensorSpec):
        return located(f"{tensor.dtype.name}{_text(of(tensor))} is declared at", tensor._location)
    return explanations.explain(_subject(tensor))
