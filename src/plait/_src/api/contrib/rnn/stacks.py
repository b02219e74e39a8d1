"""Layers of bidirectional networks, each of which reads both directions of the one below."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api.arrays import concat
from plait._src.api.refusals import refuse
from plait._src.api.v1.dynamic_rnn import bidirectional_dynamic_rnn
from plait._src.api.v1.static_rnn import static_bidirectional_rnn
from plait._src.api.v1.variable_scopes import get_variable_scope, variable_scope


def _stacked(
    run: Callable[..., Any], inputs: Any, scope: Any, **lists: Any
) -> tuple[Any, Any, Any]:
    """Apply `run` once for each layer, to that layer's item of each of `lists`."""
    for name, given in lists.items():
        if given is None and name.startswith("initial"):
            lists[name] = [None] * len(lists["cells_fw"])
        elif not (isinstance(given, list) and given and len(given) == len(lists["cells_fw"])):
            raise refuse(f"`{name}` must be a list with an item for each layer, not {given!r}.")
    states = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for index, layer in enumerate(zip(*lists.values(), strict=True)):
            with variable_scope(f"cell_{index}"):
                inputs, *pair = run(inputs, *layer)
            states.append(pair)
    states_fw, states_bw = zip(*states, strict=True)
    return inputs, states_fw, states_bw


def stack_bidirectional_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """The top layer's list of outputs, and every layer's last state in each direction."""

    def run(below: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        return static_bidirectional_rnn(
            cell_fw,
            cell_bw,
            below,
            state_fw,
            state_bw,
            dtype,
            sequence_length,
            get_variable_scope(),
        )

    return _stacked(
        run,
        inputs,
        scope,
        cells_fw=cells_fw,
        cells_bw=cells_bw,
        initial_states_fw=initial_states_fw,
        initial_states_bw=initial_states_bw,
    )


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, Any, Any]:
    """The top layer's outputs, and every layer's last state in each direction."""

    def run(below: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        outputs, states = bidirectional_dynamic_rnn(
            cell_fw,
            cell_bw,
            below,
            sequence_length,
            state_fw,
            state_bw,
            dtype,
            time_major=time_major,
        )
        return concat(outputs, 2), *states

    return _stacked(
        run,
        inputs,
        scope,
        cells_fw=cells_fw,
        cells_bw=cells_bw,
        initial_states_fw=initial_states_fw,
        initial_states_bw=initial_states_bw,
    )
