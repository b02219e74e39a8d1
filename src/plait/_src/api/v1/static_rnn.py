"""Running a cell over a list of inputs, with nodes of its own for each step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.api import arrays
from plait._src.api.refusals import refuse
from plait._src.api.v1 import rnn_steps as steps
from plait._src.api.v1.dynamic_rnn import reversed_in_time
from plait._src.api.v1.rnn_wrappers import check_cell
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.frontend import nest, scopes


def _check_steps(inputs: Any) -> None:
    if not nest.is_nested(inputs):
        raise TypeError(f"`inputs` must be a sequence with an item for each step, not {inputs!r}.")
    if not inputs:
        raise refuse("`inputs` must not be empty.")


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """The outputs of `cell` for each of `inputs`, and its last state.

    After a row's `sequence_length`, its outputs are zero and its state stays as it is.
    """
    check_cell(cell)
    _check_steps(inputs)
    with variable_scope(scope or "rnn") as entered:
        first = nest.flatten(inputs[0])[0]
        if not first.shape[1:].is_fully_defined() and first.shape.ndims is not None:
            raise refuse(f"Only the first size of an input may be unknown: {first.shape}.")
        state = steps.first_state(cell, initial_state, steps.size_of(first, 0), dtype)
        lengths = None if sequence_length is None else steps.as_lengths(sequence_length)
        outputs = []
        for time, current in enumerate(inputs):
            if time:
                entered.reuse_variables()
            output, new_state = cell(current, state)
            if lengths is not None:
                is_over = lengths <= time
                output = steps.zeroed_where(is_over, output)
                new_state = steps.kept_where(is_over, state, new_state)
            outputs.append(output)
            state = new_state
        return outputs, state


def static_state_saving_rnn(
    cell: Any,
    inputs: Sequence[Any],
    state_saver: Any,
    state_name: Any,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """`static_rnn` from `state_saver.state(name)`, ending in `state_saver.save_state`."""
    names = nest.flatten(state_name)
    if len(names) != len(nest.flatten(cell.state_size)):
        raise refuse(f"{state_name!r} does not name each part of {cell.state_size}.")
    state = nest.pack_sequence_as(cell.state_size, [state_saver.state(name) for name in names])
    outputs, state = static_rnn(cell, inputs, state, None, sequence_length, scope)
    with scopes.control_dependencies(list(map(state_saver.save_state, names, nest.flatten(state)))):
        outputs[-1], state = nest.map_structure(arrays.identity, (outputs[-1], state))
    return outputs, state


def reversed_steps(items: Sequence[Any], lengths: Any) -> list[Any]:
    """`reversed_in_time` for a list with an item for each step."""
    if lengths is None:
        return list(reversed(items))
    stacks = [arrays.stack(list(parts)) for parts in zip(*map(nest.flatten, items), strict=True)]
    columns = [arrays.unstack(x, len(items)) for x in reversed_in_time(stacks, lengths, 0)]
    return [nest.pack_sequence_as(items[0], parts) for parts in zip(*columns, strict=True)]


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """`static_rnn` forwards and backwards: the outputs side by side, and the two last states."""
    check_cell(cell_fw)
    check_cell(cell_bw)
    _check_steps(inputs)
    lengths = sequence_length
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as inner:
            ahead, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, lengths, inner)
        with variable_scope("bw") as inner:
            inputs = reversed_steps(inputs, lengths)
            back, state_bw = static_rnn(cell_bw, inputs, initial_state_bw, dtype, lengths, inner)
    joined = nest.map_structure(
        lambda *two: arrays.concat(two, -1), ahead, reversed_steps(back, lengths)
    )
    return joined, state_fw, state_bw
