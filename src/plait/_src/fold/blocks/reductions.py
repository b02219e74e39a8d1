"""Blocks that combine the elements of a sequence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from plait._src.api import arrays, math
from plait._src.core.tensor import Tensor
from plait._src.fold.blocks.base import Block, convert_to_block, public
from plait._src.fold.blocks.choices import write_default
from plait._src.fold.blocks.python_values import Length
from plait._src.fold.blocks.sequences import write_items
from plait._src.fold.blocks.tensors import Function, Zeros
from plait._src.fold.blocks.type_rules import (
    ITERABLES,
    OBJECT,
    VOID,
    element_of,
    items_of,
    require_finite,
    require_zeros,
    share_output,
    tuple_of,
)
from plait._src.fold.blocks.wiring import AllOf, Chain, Identity
from plait._src.fold.result_types import SequenceType, TensorType, TupleType

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


class Fold(Block):
    """Runs `combine_block` on `(state, x)` for each element, from what `start_block` gives."""

    def __init__(self, combine_block: Any, start_block: Any, name: str | None = None) -> None:
        self._combine_block = convert_to_block(combine_block)
        self._start_block = convert_to_block(start_block).set_input_type(VOID)
        super().__init__(name=name)
        self.set_input_type_classes(*ITERABLES)
        self._adopt(self._combine_block, self._start_block)

    @property
    def combine_block(self) -> Block:
        return self._combine_block

    @property
    def start_block(self) -> Block:
        return self._start_block

    def _arguments(self) -> dict[str, Any]:
        return {"combine_block": self._combine_block, "start_block": self._start_block}

    def _infer(self) -> None:
        combine = self._combine_block
        require_finite(self.input_type, self)
        share_output(self, self._start_block)
        share_output(self, combine)
        combine.set_input_type(tuple_of([self.output_type, element_of(self.input_type, self)]))
        state, element = items_of(combine.input_type, 2, self)
        self.set_output_type(state)
        if element == OBJECT:
            self.set_input_type(OBJECT)

    def _write(self, writer: Writer, value: Value) -> Value:
        items = write_items(self.input_type, writer, value)
        state, element = writer.variables(self.output_type), writer.variable()
        writer.assign(state, writer.run(self._start_block, "None"))
        with writer.loop(f"for {element} in {items}"):
            writer.assign(state, writer.run(self._combine_block, (state, element)))
        return state


class Reduce(Block):
    """Combines neighbours in rounds, as a balanced tree. `default_block` is for an empty input."""

    def __init__(
        self, combine_block: Any, default_block: Any = None, name: str | None = None
    ) -> None:
        self._combine_block = convert_to_block(combine_block)
        self._default_block = None
        children = [self._combine_block]
        if default_block is not None:
            self._default_block = convert_to_block(default_block).set_input_type(VOID)
            children.append(self._default_block)
        super().__init__(name=name)
        self.set_input_type_classes(SequenceType, TupleType)
        self._adopt(*children)

    @property
    def combine_block(self) -> Block:
        return self._combine_block

    def _arguments(self) -> dict[str, Any]:
        return {"combine_block": self._combine_block}

    def _infer(self) -> None:
        combine = self._combine_block
        require_finite(self.input_type, self)
        self.set_output_type(element_of(self.input_type, self))
        for child in self._children:
            share_output(self, child)
        self.set_output_type(items_of(combine.input_type, 2, self)[0])
        combine.set_input_type(tuple_of([self.output_type] * 2))
        if self._default_block is None and isinstance(self.input_type, SequenceType):
            require_zeros(self.output_type, self)

    def _write(self, writer: Writer, value: Value) -> Value:
        items, result = writer.bind(writer.text(value)), writer.variables(self.output_type)
        with writer.loop(f"while len({items}) > 1"):
            merged, each = writer.bind("[]"), writer.bind(f"iter({items})")
            left, right = writer.variable(), writer.variable()
            with writer.loop(f"for {left}, {right} in zip({each}, {each})"):
                combined = writer.run(self._combine_block, (left, right))
                writer.line(f"{merged}.append({writer.text(combined)})")
            writer.line(f"if len({items}) & 1: {merged}.append({items}[-1])")
            writer.assign(items, merged)
        with writer.suite(f"if {items}"):
            writer.assign(result, f"{items}[0]")
        if isinstance(self.input_type, SequenceType):
            with writer.suite("else"):
                writer.assign(result, write_default(self._default_block, self, writer))
        return result


def Sum(name: str | None = None) -> Reduce:
    """Adds up a sequence of tensors. An empty one gives zeros."""
    return public(Reduce(Function(math.add), name=name), "Sum")


def Min(name: str | None = None) -> Reduce:
    """The elementwise minimum of a sequence of tensors. An empty one gives zeros."""
    return public(Reduce(Function(math.minimum), name=name), "Min")


def Max(name: str | None = None) -> Reduce:
    """The elementwise maximum of a sequence of tensors. An empty one gives zeros."""
    return public(Reduce(Function(math.maximum), name=name), "Max")


def divide_by_length(total: Tensor, length: Tensor) -> Tensor:
    scale = math.reciprocal(math.maximum(length, 1.0))
    for _ in range(len(total.shape) - 1):
        scale = arrays.expand_dims(scale, 1)
    return total * scale


class Mean(Chain):
    """The mean of a sequence of float32 tensors. An empty one gives zeros."""

    def __init__(self, name: str | None = None) -> None:
        self._sum = Sum()
        super().__init__([AllOf(self._sum, Length()), Function(divide_by_length)], name)
        public(self, "Mean")

    def _infer(self) -> None:
        super()._infer()
        share_output(self, self._sum)
        mean = self.output_type
        if mean is not None and not (isinstance(mean, TensorType) and mean.dtype == "float32"):
            raise TypeError(f"{self} takes the mean of float32 tensors only, but got {mean}.")


class _Recurrence(Block):
    """Takes `(sequence, state)`, and gives `(outputs, last state)`."""

    _is_internal = True

    def __init__(self, cell: Block, name: str | None) -> None:
        self._cell = cell
        super().__init__(name=name)
        public(self, "RNN")._adopt(cell)

    def _infer(self) -> None:
        cell = self._cell
        sequence, first_state = items_of(self.input_type, 2, self)
        outputs, last_state = items_of(self.output_type, 2, self)
        element, state_before = items_of(cell.input_type, 2, self)
        output, state_after = items_of(cell.output_type, 2, self)
        require_finite(sequence, self)
        states = first_state, state_before, state_after, last_state
        state = next((each for each in states if each is not None), None)
        if sequence is not None:
            element = element_of(sequence, self)
        elif element == OBJECT:
            sequence = OBJECT
        if output is None:
            output = element_of(outputs, self)
        self.set_input_type(tuple_of([sequence, state]))
        cell.set_input_type(tuple_of([element, state]))
        cell.set_output_type(tuple_of([output, state]))
        if output is not None:
            self.set_output_type(tuple_of([SequenceType(output), state]))

    def _write(self, writer: Writer, value: Value) -> Value:
        sequence_type, state_type = items_of(self.input_type, 2, self)
        sequence, first_state = writer.spread(value, 2)
        items = write_items(sequence_type, writer, sequence)
        outputs, state, element = writer.bind("[]"), writer.variables(state_type), writer.variable()
        writer.assign(state, first_state)
        with writer.loop(f"for {element} in {items}"):
            output, next_state = writer.spread(writer.run(self._cell, (element, state)), 2)
            writer.line(f"{outputs}.append({writer.text(output)})")
            writer.assign(state, next_state)
        return outputs, state


def RNN(
    cell: Any,
    initial_state: Any = None,
    initial_state_from_input: bool = False,
    name: str | None = None,
) -> Block:
    """Runs `cell`, from `(x, state)` to `(output, state)`, and gives `(outputs, last state)`."""
    cell = convert_to_block(cell)
    if initial_state_from_input:
        if initial_state is not None:
            raise ValueError("Give initial_state or initial_state_from_input, but not both.")
        return _Recurrence(cell, name)
    if initial_state is None:
        if cell.output_type is None:
            raise TypeError(
                f"The type of the state of {cell} is not known yet. Set the cell's output type, "
                "or give initial_state."
            )
        initial_state = Zeros(items_of(cell.output_type, 2, cell)[1])
    return public(Chain([AllOf(Identity(), initial_state), _Recurrence(cell, name)], name), "RNN")
