"""`legacy_seq2seq`'s whole models: an encoder, and a decoder that starts from its last state."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from plait._src.api.arrays import stack
from plait._src.api.contrib.rnn.wrappers import EmbeddingWrapper, OutputProjectionWrapper
from plait._src.api.contrib.seq2seq import legacy_decoders as decoders
from plait._src.api.v1.embeddings import embedding_lookup
from plait._src.api.v1.rnn_cells import unused_copy
from plait._src.api.v1.static_rnn import static_rnn
from plait._src.api.v1.variable_scopes import get_variable, get_variable_scope, variable_scope
from plait._src.core import dtypes
from plait._src.frontend.control_flow import cond

Decoded = tuple[list[Any], Any]


def _fed(decode: Callable[..., Decoded], feed_previous: Any, trains_fed: bool = False) -> Decoded:
    """What `decode` gives for a `feed_previous` that may be a tensor.

    If it is one, embeddings that are fed back get gradients only with `trains_fed`.
    """
    if isinstance(feed_previous, bool):
        return decode(feed_previous=feed_previous, update_embedding_for_previous=True)

    def branch(feeds: bool) -> Decoded:
        with variable_scope(get_variable_scope(), reuse=not feeds):
            return decode(feed_previous=feeds, update_embedding_for_previous=trains_fed)

    return cond(feed_previous, lambda: branch(True), lambda: branch(False))


def _encoded(cell: Any, inputs: Any, num_symbols: int, embedding_size: int) -> Decoded:
    embedding = EmbeddingWrapper(cell, num_symbols, embedding_size)
    return static_rnn(embedding, inputs, dtype=get_variable_scope().dtype)


def _projecting(cell: Any, output_projection: Any, num_symbols: int) -> Any:
    """A cell that gives logits, unless the caller projects the outputs."""
    return OutputProjectionWrapper(cell, num_symbols) if output_projection is None else cell


def basic_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """The decoder's outputs and last state. The encoder has weights of its own."""
    with variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = static_rnn(unused_copy(cell), encoder_inputs, dtype=dtype)
        return decoders.rnn_decoder(decoder_inputs, state, cell)


def tied_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    loop_function: Any = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """`basic_rnn_seq2seq` with one set of weights for both halves."""
    scope = scope or "tied_rnn_seq2seq"
    with variable_scope("combined_tied_rnn_seq2seq") as entered:
        _, state = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        entered.reuse_variables()
        return decoders.rnn_decoder(decoder_inputs, state, cell, loop_function, scope)


def embedding_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """`basic_rnn_seq2seq` from symbols to logits, or to what `output_projection` takes."""
    with variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encoded(unused_copy(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        decode = functools.partial(
            decoders.embedding_rnn_decoder,
            decoder_inputs,
            state,
            _projecting(cell, output_projection, num_decoder_symbols),
            num_decoder_symbols,
            embedding_size,
            output_projection,
        )
        return _fed(decode, feed_previous)


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """`embedding_rnn_seq2seq` with one embedding and one set of weights for both halves."""
    with variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as entered:
        decoders.check_projection(output_projection, num_symbols)
        embedding = get_variable("embedding", [num_symbols, embedding_size])
        read, written = (
            [embedding_lookup(embedding, ids) for ids in steps]
            for steps in (encoder_inputs, decoder_inputs)
        )
        cell = _projecting(cell, output_projection, num_decoder_symbols or num_symbols)

        def decode(feed_previous: bool, update_embedding_for_previous: bool) -> Decoded:
            feed = decoders.extract_argmax_and_embed(
                embedding, output_projection, update_embedding_for_previous
            )
            return tied_rnn_seq2seq(
                read, written, cell, feed if feed_previous else None, entered.dtype
            )

        return _fed(decode, feed_previous)


def embedding_attention_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_seq2seq` whose decoder attends to the encoder's outputs."""
    with variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        outputs, state = _encoded(
            unused_copy(cell), encoder_inputs, num_encoder_symbols, embedding_size
        )
        decode = functools.partial(
            decoders.embedding_attention_decoder,
            decoder_inputs,
            state,
            stack(outputs, 1),
            _projecting(cell, output_projection, num_decoder_symbols),
            num_decoder_symbols,
            embedding_size,
            num_heads,
            output_projection=output_projection,
            initial_state_attention=initial_state_attention,
        )
        return _fed(decode, feed_previous)


def one2many_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs_dict: Mapping[Any, Any],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """One encoder for several decoders: their logits and their last states, by name."""
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError("`dec_cells_dict` and `decoder_inputs_dict` must have the same keys.")
    outputs, states = {}, {}
    with variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, state = _encoded(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size)
        for name, inputs in decoder_inputs_dict.items():
            count = num_decoder_symbols_dict[name]
            cell = OutputProjectionWrapper(dec_cells_dict[name], count)
            decode = functools.partial(
                decoders.embedding_rnn_decoder, inputs, state, cell, count, embedding_size
            )
            with variable_scope(f"one2many_decoder_{name}"):
                outputs[name], states[name] = _fed(decode, feed_previous, trains_fed=True)
    return outputs, states
