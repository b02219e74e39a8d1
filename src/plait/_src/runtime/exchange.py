"""Instructions that pass values between a program and Python, and the Python on the other side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.compiler.steps import Command
from plait._src.compiler.views import Buffer, View, fresh
from plait._src.core import dtypes, errors
from plait._src.core.application import run_kernel
from plait._src.core.facts import Array, Fact
from plait._src.core.node import map_arguments
from plait._src.interpreter.evaluation import arrays_at
from plait._src.ops.tensor_list import TensorList
from plait._src.runtime.attempts import attempt_at, write_attempt
from plait._src.runtime.native import bridge, instructions, lists, memory
from plait._src.runtime.program import Program, Site
from plait._src.shapes.requirements import show


def to_native(buffer: Buffer, value: Array) -> Any:
    """What a program takes in for this value."""
    return list(value.item().items) if buffer.kind == "list" else value


def from_native(buffer: Buffer, value: Any) -> Array:
    return TensorList(buffer.dtype, value).boxed() if buffer.kind == "list" else value


def take_in(program: Program, view: View, fact: Fact, place: int, kind: int) -> None:
    """Load a value from a place. It defines its sizes that are new, and must fit the rest."""
    _take_in(program, view, fact, place, kind, _shape_of(program, view, fact))


def _shape_of(program: Program, view: View, fact: Fact) -> list[int]:
    return [-1] if fact.shape is None or view.buffer.kind == "list" else program.shape(fact.shape)


def _take_in(
    program: Program, view: View, fact: Fact, place: int, kind: int, shape: list[int]
) -> None:
    buffer, block = view.buffer, program.block(view.buffer)
    if buffer.kind == "list":
        program.emit(bridge.take_in_list, block, place, program.dtype(buffer))
    else:
        dtype = program.dtype(buffer) if buffer.kind == "dense" else 0
        program.emit(bridge.take_in, block, place, dtype, kind, *shape)
    measure(program, view, fact)


def measure(program: Program, view: View, fact: Fact) -> None:
    """If this is a list whose length is a new symbol, define it."""
    length = None if fact.content is None else program.define(fact.content.length)
    if length is None:
        return
    if view.buffer.kind == "list":
        program.emit(lists.measure_list, length, program.block(view.buffer))
        return
    place, counted = program.place(), fresh(dtypes.int64, ())

    def count(values: list[Any]) -> None:
        values[place] = np.array(len(values[place].item().items), np.int64)

    hand_out(program, view, place, bridge.SHARING)
    program.emit(bridge.call_python, program.keep(count))
    take_in(program, counted, Fact(dtypes.int64, ()), place, memory.KEPT_ARRAY)
    program.element(counted, 0, length)
    program.emit(instructions.drop_block, program.block(counted.buffer))


def hand_out(program: Program, view: View, place: int, how: int) -> None:
    buffer, block = view.buffer, program.block(view.buffer)
    if buffer.kind == "object":
        program.emit(bridge.hand_out_object, block, place)
    elif buffer.kind == "list":
        program.emit(bridge.hand_out_list, block, place, program.dtype(buffer), buffer.dtype.size)
    else:
        shape = program.shape(view.shape)
        program.emit(
            bridge.hand_out, block, place, program.dtype(buffer), buffer.dtype.size, how, *shape
        )


def call_back(program: Program, step: Command) -> None:
    """Run a node's NumPy kernel, unless an attempt in machine code gives its results."""
    facts = [tensor._fact for tensor in step.node.outputs]
    shapes = [_shape_of(program, *pair) for pair in zip(step.outputs, facts, strict=True)]
    if (attempt := attempt_at(step)) is None:
        return _run_kernel(program, step, shapes)
    jump = write_attempt(program, step, attempt, shapes)
    with program.scope():
        _run_kernel(program, step, shapes)
    program.land(jump)


def _run_kernel(program: Program, step: Command, shapes: list[list[int]]) -> None:
    sources = [program.place() for _ in step.inputs]
    results = [program.place() for _ in step.outputs]
    for view, place in zip(step.inputs, sources, strict=True):
        hand_out(program, view, place, bridge.SHARING)
    program.emit(bridge.call_python, program.keep(_callback(step, sources, results)))
    outputs = zip(step.outputs, step.node.outputs, results, shapes, strict=True)
    for view, tensor, place, shape in outputs:
        claim = f"{step.node.type} gave a result that does not fit {show(tensor._fact.shape)}."
        program.blame(Site(step.node, lambda _, claim=claim: claim))  # type: ignore[misc]
        _take_in(program, view, tensor._fact, place, memory.KEPT_ARRAY, shape)


def _callback(step: Command, sources: list[int], results: list[int]) -> Callable[[list[Any]], None]:
    node, unused = step.node, iter(sources)
    arguments = map_arguments(lambda _: next(unused), node.arguments)
    given_lists, made_lists = _lists(step.inputs, sources), _lists(step.outputs, results)

    def callback(values: list[Any]) -> None:
        for buffer, place in given_lists:
            values[place] = from_native(buffer, values[place])
        arrays = arrays_at(arguments, values)
        for place in sources:
            values[place] = None
        computed = run_kernel(node.definition, arrays, node.attributes, node)
        if node.impossible:
            raise errors.InvalidArgumentError(None, node, node.describe(node.impossible))
        assert len(computed) == len(results), f"{node.type} has the wrong number of results"
        for index, array in enumerate(computed):
            values[results[index]] = array
        for buffer, place in made_lists:
            values[place] = to_native(buffer, values[place])

    return callback


def _lists(views: Sequence[View], places: list[int]) -> list[tuple[Buffer, int]]:
    pairs = zip(views, places, strict=True)
    return [(view.buffer, place) for view, place in pairs if view.buffer.kind == "list"]
