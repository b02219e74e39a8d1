"""`legacy_seq2seq`'s decoders, which take and give lists with an item for each step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api import creation
from plait._src.api.arrays import stop_gradient
from plait._src.api.contrib.rnn.linear import attended, keys_of, linear, width_of
from plait._src.api.reductions import argmax
from plait._src.api.refusals import refuse
from plait._src.api.v1.embeddings import embedding_lookup
from plait._src.api.v1.nn import xw_plus_b
from plait._src.api.v1.rnn_steps import known_size, size_of
from plait._src.api.v1.variable_scopes import get_variable, get_variable_scope, variable_scope
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


def extract_argmax_and_embed(
    embedding: Any, output_projection: Any = None, update_embedding: bool = True
) -> Callable[[Any, Any], Tensor]:
    """A `loop_function` that feeds a decoder the embedding of its likeliest symbol."""

    def embed(previous: Any, _: Any) -> Tensor:
        if output_projection is not None:
            previous = xw_plus_b(previous, *output_projection)
        embedded = embedding_lookup(embedding, argmax(previous, 1))
        return embedded if update_embedding else stop_gradient(embedded)

    return embed


def check_projection(output_projection: Any, num_symbols: int) -> None:
    if output_projection is not None:
        weights, biases = map(convert_to_tensor, output_projection)
        weights.shape.assert_is_compatible_with([None, num_symbols])
        biases.shape.assert_is_compatible_with([num_symbols])


def _unrolled(step: Any, inputs: Any, state: Any, loop_function: Any) -> tuple[list[Any], Any]:
    """Apply `step` to each input, or after the first to what `loop_function` makes of an output."""
    outputs: list[Any] = []
    for index, current in enumerate(inputs):
        if index:
            get_variable_scope().reuse_variables()
            if loop_function is not None:
                with variable_scope("loop_function"):
                    current = loop_function(outputs[-1], index)
        output, state = step(current, state)
        outputs.append(output)
    return outputs, state


def rnn_decoder(
    decoder_inputs: Any, initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> tuple[list[Any], Any]:
    """A cell's outputs and last state. `loop_function(output, index)` replaces later inputs."""
    with variable_scope(scope or "rnn_decoder"):
        return _unrolled(cell, decoder_inputs, initial_state, loop_function)


def _embedded(
    ids: Any, num_symbols: int, size: int, projection: Any, feed_previous: bool, updates: bool
) -> tuple[list[Tensor], Any]:
    """The embeddings of `ids`, and the decoder's loop function."""
    check_projection(projection, num_symbols)
    embedding = get_variable("embedding", [num_symbols, size])
    feed = extract_argmax_and_embed(embedding, projection, updates) if feed_previous else None
    return [embedding_lookup(embedding, step) for step in ids], feed


def embedding_rnn_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """`rnn_decoder` on symbols. With `feed_previous` it decodes greedily from the first."""
    with variable_scope(scope or "embedding_rnn_decoder"):
        inputs, feed = _embedded(
            decoder_inputs,
            num_symbols,
            embedding_size,
            output_projection,
            feed_previous,
            update_embedding_for_previous,
        )
        return rnn_decoder(inputs, initial_state, cell, feed)


def attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> tuple[list[Any], Any]:
    """`rnn_decoder` that also reads `[batch, time, depth]` `attention_states` at every step."""
    if not decoder_inputs or num_heads < 1 or not (output_size is None or output_size > 0):
        raise refuse("An attention decoder needs at least one input, one head and one output.")
    memory = convert_to_tensor(attention_states)
    depth = known_size(memory, 2) if memory.shape.ndims == 3 else None
    if depth is None:
        raise refuse(f"`attention_states` needs rank 3 and a known depth, not {memory.shape}.")
    with variable_scope(scope or "attention_decoder", dtype=dtype) as entered:
        heads = [
            (
                keys_of(memory, get_variable(f"AttnW_{head}", [1, 1, depth, depth])),
                get_variable(f"AttnV_{head}", [depth]),
            )
            for head in range(num_heads)
        ]

        def read(query: Any, reuse: bool) -> list[Tensor]:
            found = []
            for head, (keys, vector) in enumerate(heads):
                with variable_scope(f"Attention_{head}", reuse=reuse):
                    found.append(attended(query, memory, keys, vector))
            return found

        def step(inputs: Any, carried: Any) -> Any:
            state, contexts = carried
            output, state = cell(linear([inputs, *contexts], width_of(inputs), True), state)
            contexts = read(state, initial_state_attention)
            with variable_scope("AttnOutputProjection"):
                output = linear([output, *contexts], output_size or cell.output_size, True)
            return output, (state, contexts)

        if initial_state_attention:
            first = read(initial_state, False)
        else:
            rows = size_of(decoder_inputs[0], 0)
            first = [creation.zeros([rows, depth], entered.dtype)] * num_heads
        outputs, (state, _) = _unrolled(step, decoder_inputs, (initial_state, first), loop_function)
    return outputs, state


def embedding_attention_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> tuple[list[Any], Any]:
    """`attention_decoder` on symbols. With `feed_previous` it decodes greedily from the first."""
    with variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        inputs, feed = _embedded(
            decoder_inputs,
            num_symbols,
            embedding_size,
            output_projection,
            feed_previous,
            update_embedding_for_previous,
        )
        return attention_decoder(
            inputs,
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            feed,
            initial_state_attention=initial_state_attention,
        )
