"""Rules about types that several blocks have in common. `None` is a type that is not known yet."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from plait._src.fold.io_base import IOBase
from plait._src.fold.result_types import (
    BroadcastSequenceType,
    PyObjectType,
    ResultType,
    SequenceType,
    TupleType,
    VoidType,
)

OBJECT = PyObjectType()
VOID = VoidType()
ITERABLES = SequenceType, TupleType, PyObjectType


def tuple_of(items: Iterable[ResultType | None]) -> TupleType | None:
    known = []
    for item in items:
        if item is None:
            return None
        known.append(item)
    return TupleType(known)


def items_of(whole: ResultType | None, count: int, block: IOBase) -> list[Any]:
    """The types that make up `whole`, which `block` needs to be a tuple of `count` values."""
    if whole is None or (count and whole == OBJECT):
        return [whole] * count
    if not isinstance(whole, TupleType) or len(whole) != count:
        raise TypeError(f"Type mismatch in {block}: expected a tuple of {count}, but got {whole}.")
    return list(whole)


def element_of(iterable: ResultType | None, block: IOBase) -> ResultType | None:
    if iterable is None or iterable == OBJECT:
        return iterable
    if isinstance(iterable, SequenceType):
        return iterable.element_type
    if isinstance(iterable, TupleType) and len(set(iterable)) == 1:
        return iterable[0]
    raise TypeError(
        f"{block} needs a sequence, or a non-empty tuple whose items have one type, "
        f"but got {iterable}."
    )


def is_endless(sequence: ResultType | None) -> bool:
    return isinstance(sequence, BroadcastSequenceType)


def sequence_of(element: ResultType, endless: bool) -> SequenceType:
    return BroadcastSequenceType(element) if endless else SequenceType(element)


def require_finite(sequence: ResultType | None, block: IOBase) -> None:
    if is_endless(sequence):
        raise TypeError(f"{block} cannot take an infinite sequence, but got {sequence}.")


def require_zeros(wanted: ResultType | None, block: IOBase) -> None:
    if isinstance(wanted, TupleType):
        for item in wanted:
            require_zeros(item, block)
    elif wanted == OBJECT or is_endless(wanted):
        raise TypeError(f"{block} needs zeros of type {wanted}, which has none.")


def join(source: IOBase, target: IOBase) -> None:
    """The output of `source` is the input of `target`."""
    target.set_input_type(source.output_type)
    source.set_output_type(target.input_type)


def share_input(first: IOBase, second: IOBase) -> None:
    second.set_input_type(first.input_type)
    first.set_input_type(second.input_type)


def share_output(first: IOBase, second: IOBase) -> None:
    second.set_output_type(first.output_type)
    first.set_output_type(second.output_type)
