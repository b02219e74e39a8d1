"""Blocks that make sequences, or pick from them."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from plait._src.fold.blocks.base import Block, convert_to_block, public
from plait._src.fold.blocks.type_rules import (
    ITERABLES,
    OBJECT,
    element_of,
    is_endless,
    items_of,
    require_finite,
    sequence_of,
)
from plait._src.fold.blocks.wiring import Chain
from plait._src.fold.result_types import (
    BroadcastSequenceType,
    PyObjectType,
    SequenceType,
    TupleType,
)

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


def _never_ends(items: Any) -> bool:
    """A broadcast PyObject has the type PyObject, so only the value shows that it is endless."""
    return type(items) is itertools.repeat and operator.length_hint(items, -1) < 0


def _finite(items: Any) -> Any:
    if _never_ends(items):
        raise TypeError("This block cannot take an infinite sequence of Python values.")
    return items


def _one_if_endless(items: Any) -> Any:
    return [next(items)] if _never_ends(items) else items


def _zip(sequences: Iterable[Any]) -> Any:
    sequences = list(sequences)
    rows = zip(*sequences, strict=False)
    if sequences and all(map(_never_ends, sequences)):
        return itertools.repeat(next(rows))
    return list(rows)


def write_items(iterable: Any, writer: Writer, value: Value) -> str:
    """An expression that a loop can run over, for a value of the type `iterable`."""
    items = writer.named(value)
    if iterable == OBJECT:
        writer.line(f"if type({items}) is repeat: {writer.constant(_finite)}({items})")
    return items


class Map(Block):
    """Runs `elem_block` on each element, and gives the sequence of its outputs."""

    def __init__(self, elem_block: Any, name: str | None = None) -> None:
        self._element_block = convert_to_block(elem_block)
        super().__init__(name=name)
        self.set_input_type_classes(*ITERABLES).set_output_type_classes(SequenceType, PyObjectType)
        self._adopt(self._element_block)

    @property
    def element_block(self) -> Block:
        return self._element_block

    def _arguments(self) -> dict[str, Any]:
        return {"element_block": self._element_block}

    def _infer(self) -> None:
        child = self._element_block
        child.set_input_type(element_of(self.input_type, self))
        child.set_output_type(element_of(self.output_type, self))
        if child.input_type == OBJECT:
            self.set_input_type(OBJECT)
        # Only the input tells whether the output is endless.
        if child.output_type == OBJECT or None not in (child.output_type, self.input_type):
            self.set_output_type(sequence_of(child.output_type, is_endless(self.input_type)))

    def _write(self, writer: Writer, value: Value) -> Value:
        if is_endless(self.input_type):
            result = writer.run(self._element_block, writer.bind(f"next({value})"))
            return writer.bind(f"repeat({writer.text(result)})")
        may_be_endless = self.input_type == self.output_type == OBJECT
        if may_be_endless:
            value = writer.named(value)
            items = writer.bind(f"{writer.constant(_one_if_endless)}({value})")
        else:
            items = write_items(self.input_type, writer, value)
        results, element = writer.bind("[]"), writer.variable()
        with writer.loop(f"for {element} in {items}"):
            result = writer.run(self._element_block, element)
            writer.line(f"{results}.append({writer.text(result)})")
        if may_be_endless:
            writer.line(f"if {items} is not {value}: {results} = repeat({results}[0])")
        return results


class Broadcast(Block):
    """Repeats its input for ever."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self.set_output_type_classes(BroadcastSequenceType, PyObjectType)

    def _infer(self) -> None:
        self.set_input_type(element_of(self.output_type, self))
        if self.input_type is not None:
            self.set_output_type(BroadcastSequenceType(self.input_type))

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.bind(f"repeat({writer.text(value)})")


class Zip(Block):
    """Turns a tuple of sequences into a sequence of tuples, as long as the shortest."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self.set_input_type_classes(TupleType, PyObjectType)
        self.set_output_type_classes(SequenceType, PyObjectType)

    def _infer(self) -> None:
        given = self.input_type
        if not isinstance(given, TupleType):
            self.set_output_type(given)
            return
        if not len(given) or not all(isinstance(x, (SequenceType, PyObjectType)) for x in given):
            raise TypeError(f"{self} needs a non-empty tuple of sequences, but got {given}.")
        element = TupleType([element_of(item, self) for item in given])
        self.set_output_type(sequence_of(element, all(map(is_endless, given))))

    def _write(self, writer: Writer, value: Value) -> Value:
        rows = f"{writer.constant(_zip)}({writer.text(value)})"
        if self.output_type != OBJECT and not is_endless(self.output_type):
            rows = f"{writer.constant(_finite)}({rows})"
        return writer.bind(rows)


def ZipWith(elem_block: Any, name: str | None = None) -> Block:
    """Zips a tuple of sequences, and runs `elem_block` on each tuple."""
    return public(Chain([Zip(), Map(elem_block)], name), "ZipWith")


class NGrams(Block):
    """Turns a sequence into the sequence of its tuples of `n` neighbours."""

    def __init__(self, n: int, name: str | None = None) -> None:
        self._n = operator.index(n)
        if self._n <= 0:
            raise ValueError(f"n must be positive, but it is {n}.")
        super().__init__(name=name)
        self.set_input_type_classes(SequenceType).set_output_type_classes(SequenceType)

    @property
    def n(self) -> int:
        return self._n

    def _arguments(self) -> dict[str, Any]:
        return {"n": self._n}

    def _infer(self) -> None:
        given, wanted = self.input_type, self.output_type
        if given is not None:
            self.set_output_type(
                sequence_of(TupleType([given.element_type] * self._n), is_endless(given))
            )
        elif wanted is not None:
            element = items_of(wanted.element_type, self._n, self)[0]
            self.set_input_type(sequence_of(element, is_endless(wanted)))

    def _windows(self, items: list[Any]) -> list[tuple[Any, ...]]:
        return list(zip(*[items[start:] for start in range(self._n)], strict=False))

    def _write(self, writer: Writer, value: Value) -> Value:
        if is_endless(self.input_type):
            return writer.bind(f"repeat((next({value}),) * {self._n})")
        return writer.bind(f"{writer.constant(self._windows)}({value})")


class Nth(Block):
    """Takes `(sequence, index)`, where the index is a Python int, and gives that element."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self.set_input_type_classes(TupleType)

    def _infer(self) -> None:
        if self.input_type is None:
            return
        sequence, index = items_of(self.input_type, 2, self)
        if not isinstance(sequence, SequenceType):
            raise TypeError(f"The first input to {self} must be a sequence, but it is {sequence}.")
        require_finite(sequence, self)
        if index != OBJECT:
            raise TypeError(f"The second input to {self} must be a PyObject, but it is {index}.")
        self.set_output_type(sequence.element_type)

    def _write(self, writer: Writer, value: Value) -> Value:
        sequence, index = writer.spread(value, 2)
        # A slice would give a list where an element is due.
        position = f"{writer.constant(operator.index)}({writer.text(index)})"
        return writer.bind(f"{sequence}[{position}]")
