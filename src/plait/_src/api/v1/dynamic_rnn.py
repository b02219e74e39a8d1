"""Running a cell over a sequence in a loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.math import maximum, minimum
from plait._src.api.ordering import reverse_sequence
from plait._src.api.reductions import reduce_all, reduce_max
from plait._src.api.refusals import refuse
from plait._src.api.v1 import rnn_steps as steps
from plait._src.api.v1.rnn_wrappers import check_cell
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.tensor_array import TensorArray


def _common_sizes(sequences: list[Tensor]) -> tuple[int | None, int | None]:
    """The number of steps and the batch size, as far as they are known."""
    for sequence in sequences:
        shape = sequence.shape
        if shape.ndims is None or shape.ndims < 3 or not shape[2:].is_fully_defined():
            raise refuse(
                "Inputs need axes of batch and time, and then at least one more, of known size. "
                f"One has the time-major shape {shape}."
            )
        if not shape[:2].is_compatible_with(sequences[0].shape[:2]):
            raise refuse(
                f"Inputs differ in time steps or batch size: {sequences[0].shape} and {shape}."
            )
    return steps.known_size(sequences[0], 0), steps.known_size(sequences[0], 1)


def _state_dtype(state: Any) -> Any:
    found = {leaf.dtype.base_dtype for leaf in nest.flatten(state)}
    if len(found) != 1:
        raise refuse("`dtype` must be given unless the state's tensors have one dtype.")
    return found.pop()


def run_over_time(cell: Any, inputs: Any, state: Any, lengths: Any, dtype: Any) -> tuple[Any, Any]:
    """The outputs and the last state of `cell` on time-major inputs."""
    sequences = nest.flatten(inputs)
    count, rows = _common_sizes(sequences)
    length = steps.size_of(sequences[0], 0)
    # Steps after the end of the longest sequence are not run. Their outputs stay zero.
    bound = length if lengths is None else minimum(length, maximum(1, reduce_max(lengths)))
    shapes = [steps.element_shape(rows, size) for size in nest.flatten(cell.output_size)]
    written = [TensorArray(dtype or _state_dtype(state), length, element_shape=s) for s in shapes]
    sources = list(map(steps.unstack_steps, sequences))

    def step(time: Tensor, written: list[TensorArray], state: Any) -> Any:
        current = nest.pack_sequence_as(inputs, [source.read(time) for source in sources])
        outputs, new_state = cell(current, state)
        nest.assert_same_structure(cell.output_size, outputs, check_types=False)
        if lengths is not None:
            is_over = time >= lengths
            outputs = steps.zeroed_where(is_over, outputs)
            new_state = steps.kept_where(is_over, state, new_state)
        pairs = zip(written, nest.flatten(outputs), strict=True)
        return time + 1, [array.write(time, output) for array, output in pairs], new_state

    _, written, state = steps.cell_loop(
        lambda time, *_: time < bound, step, (creation.constant(0, name="time"), written, state)
    )
    stacks = [array.stack() for array in written]
    for stack, shape in zip(stacks, shapes, strict=True):
        stack.set_shape(steps.element_shape(count, shape))
    return nest.pack_sequence_as(cell.output_size, stacks), state


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """The outputs of `cell` at every step, and its last state.

    After a row's `sequence_length`, its outputs are zero and its state stays as it is.
    """
    check_cell(cell)
    turned = convert_to_tensor if time_major else steps.transpose_batch_time
    with variable_scope(scope or "rnn"):
        inputs = nest.map_structure(turned, inputs)
        batch_size = steps.best_effort_input_batch_size(nest.flatten(inputs))
        lengths = None if sequence_length is None else steps.as_lengths(sequence_length)
        state = steps.first_state(cell, initial_state, batch_size, dtype)
        outputs, state = run_over_time(cell, inputs, state, lengths, dtype)
        return nest.map_structure(turned, outputs), state


def reversed_in_time(structure: Any, lengths: Any, time_axis: int) -> Any:
    """Each sequence backwards, with its padding left at the end."""
    if lengths is None:
        return nest.map_structure(lambda x: arrays.reverse(x, [time_axis]), structure)
    return nest.map_structure(
        lambda x: reverse_sequence(x, lengths, time_axis, 1 - time_axis), structure
    )


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """`dynamic_rnn` forwards and backwards: a pair of outputs and a pair of last states."""
    check_cell(cell_fw)
    check_cell(cell_bw)
    axis = 0 if time_major else 1
    options = {"sequence_length": sequence_length, "dtype": dtype, "time_major": time_major}
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as inner:
            ahead = dynamic_rnn(
                cell_fw, inputs, initial_state=initial_state_fw, scope=inner, **options
            )
        with variable_scope("bw") as inner:
            inputs = reversed_in_time(inputs, sequence_length, axis)
            back = dynamic_rnn(
                cell_bw, inputs, initial_state=initial_state_bw, scope=inner, **options
            )
    return (ahead[0], reversed_in_time(back[0], sequence_length, axis)), (ahead[1], back[1])


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Run `cell` on the inputs that `loop_fn` gives, until it says that every row has finished.

    `loop_fn(time, output, state, loop_state)` returns which rows have finished, the next input, the
    next state, what to emit, and its own next state. Its first call gets `None` for all but the
    time. The results are arrays of what was emitted, the last state and the last loop state.
    """
    check_cell(cell)
    if not callable(loop_fn):
        raise TypeError(f"`loop_fn` must be callable, not {loop_fn!r}.")
    with variable_scope(scope or "rnn"):
        start = creation.constant(0)
        is_over, inputs, state, sample, given = loop_fn(start, None, None, None)
        inputs, state = steps.as_tensors((inputs, state))
        rows = steps.known_size(nest.flatten(inputs)[0], 0)
        if sample is None:
            sample, dtype = cell.output_size, nest.flatten(state)[0].dtype
            kinds = [(dtype, size) for size in nest.flatten(sample)]
        else:
            kinds = [(leaf.dtype, leaf.shape) for leaf in nest.flatten(sample)]
        emitted = [
            TensorArray(dtype, 0, True, element_shape=steps.element_shape(rows, size))
            for dtype, size in kinds
        ]

        def step(time: Any, is_over: Any, inputs: Any, emitted: Any, state: Any, own: Any) -> Any:
            ends, inputs, new_state, emit, new_own = loop_fn(time + 1, *cell(inputs, state), own)
            nest.assert_same_structure(sample, emit, check_types=False)
            pairs = zip(emitted, nest.flatten(steps.zeroed_where(is_over, emit)), strict=True)
            emitted = [array.write(time, value) for array, value in pairs]
            state = steps.kept_where(is_over, state, new_state)
            own = own if new_own is None else new_own
            return time + 1, is_over | ends, inputs, emitted, state, own

        *_, emitted, state, own = steps.cell_loop(
            lambda _, is_over, *rest: ~reduce_all(is_over),
            step,
            (
                start,
                convert_to_tensor(is_over),
                inputs,
                emitted,
                state,
                start if given is None else given,
            ),
        )
        return nest.pack_sequence_as(sample, emitted), state, None if given is None else own
