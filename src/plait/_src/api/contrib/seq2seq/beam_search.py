"""Beam search. Each row of the batch has `beam_width` hypotheses, on the second axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from plait._src.api import arrays, creation, nn
from plait._src.api.contrib.seq2seq.attention_wrapper import AttentionWrapperState
from plait._src.api.contrib.seq2seq.decoders import Decoder, check_output_layer
from plait._src.api.contrib.seq2seq.feeding import embedder, of_rank
from plait._src.api.indexing import gather, where
from plait._src.api.math import add_n, cast, equal, minimum
from plait._src.api.ordering import top_k
from plait._src.api.reductions import cumsum, reduce_all, reduce_max, reduce_sum
from plait._src.api.refusals import refuse
from plait._src.api.transcendental import log
from plait._src.api.v1.rnn_steps import as_tensors, is_per_row, size_of
from plait._src.api.v1.rnn_wrappers import check_cell
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest, scopes
from plait._src.frontend.control_flow import cond
from plait._src.frontend.functional_ops import scan
from plait._src.frontend.tensor_array import TensorArray


class BeamSearchDecoderState(NamedTuple):
    """What is known of each hypothesis."""

    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any


class BeamSearchDecoderOutput(NamedTuple):
    """One step's hypotheses: their scores, their last symbols, and those that they extend."""

    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    """The whole hypotheses, best first, and the outputs of all the steps."""

    predicted_ids: Any
    beam_search_decoder_output: Any


def _regrouped(tensor: Tensor, axes: int, sizes: list[Any]) -> Tensor:
    """`tensor` with `sizes` in place of its first `axes` axes."""
    if tensor.shape.ndims is None:
        raise refuse(f"A beam search needs to know the rank of {tensor!r}.")
    rest = [size_of(tensor, axis) for axis in range(axes, tensor.shape.ndims)]
    return arrays.reshape(tensor, [*sizes, *rest])


def _map_rows(function: Callable[[Tensor], Tensor], structure: Any) -> Any:
    return nest.map_structure(lambda x: function(x) if is_per_row(x) else x, structure)


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Each row of each tensor in `t`, `multiplier` times in a row."""

    def tiled(tensor: Tensor) -> Tensor:
        if not tensor.shape.ndims:
            raise refuse(f"`tile_batch` needs a known rank of 1 or more, not {tensor.shape}.")
        counts = [1, multiplier] + [1] * (tensor.shape.ndims - 1)
        copies = arrays.tile(arrays.expand_dims(tensor, 1), counts)
        return _regrouped(copies, 2, [size_of(tensor, 0) * multiplier])

    with scopes.entered_name_scope(name or "tile_batch"):
        return nest.map_structure(tiled, as_tensors(t))


def _of_beams(values: Tensor, beams: Tensor) -> Tensor:
    return gather(values, beams, batch_dims=1)


def _ancestors(parent_ids: Tensor, is_run: Tensor) -> Tensor:
    """For each time and each final hypothesis, the place that it had then."""
    places = creation.zeros_like(parent_ids[0]) + creation.range(size_of(parent_ids, 2))

    def back(later: Any, step: Any) -> Any:
        (_, beams), (parents, ran) = later, step
        return beams, where(ran, _of_beams(parents, beams), beams)

    return scan(back, (parent_ids, is_run), (places, places), reverse=True)[0]


def _is_before(lengths: Tensor, sequence: Tensor) -> Tensor:
    """Whether each step of a time-major sequence is within `[batch, beams]` lengths."""
    return creation.range(size_of(sequence, 0))[:, None, None] < cast(lengths, dtypes.int32)


def gather_tree(
    step_ids: Any,
    parent_ids: Any,
    max_sequence_lengths: Any,
    end_token: Any,
    name: str | None = None,
) -> Tensor:
    """Whole hypotheses from `[time, batch, beam]` steps, filled with `end_token` once they end."""
    with scopes.entered_name_scope(name or "GatherTree"):
        ids = of_rank("step_ids", step_ids, dtypes.int32, 3)
        parents = of_rank("parent_ids", parent_ids, dtypes.int32, 3)
        is_run = _is_before(convert_to_tensor(max_sequence_lengths)[:, None], ids)
        ids = gather(ids, _ancestors(parents, is_run), batch_dims=2)
        ends = cumsum(cast(equal(ids, end_token), dtypes.int32))
        return where(is_run & equal(ends, 0), ids, end_token)


def _attention_of(state: Any) -> Tensor:
    """The mean alignments of the `AttentionWrapper` whose state this is, or of a stack's."""
    states = [state] if isinstance(state, AttentionWrapperState) else state
    means = [
        add_n(nest.flatten(part.alignments)) / len(nest.flatten(part.alignments))
        for part in (states if isinstance(states, (list, tuple)) else ())
        if isinstance(part, AttentionWrapperState)
    ]
    if not means:
        raise refuse("`coverage_penalty_weight` must be 0 unless the cell has attention.")
    return add_n(means) / len(means)


def _is_zero(weight: Any) -> bool:
    return not is_tensor_like(weight) and weight == 0


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_width` best hypotheses, with the penalties of Wu and others (2016).

    The state and any attention's memory must be repeated with `tile_batch`.
    """

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: Any,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        check_cell(cell)
        check_output_layer(output_layer)
        self._cell, self._output_layer, self._beam_width = cell, output_layer, beam_width
        self._embedding_fn, self._reorder_tensor_arrays = embedder(embedding), reorder_tensor_arrays
        self._length_penalty_weight = length_penalty_weight
        self._coverage_penalty_weight = coverage_penalty_weight
        tokens = of_rank("start_tokens", start_tokens, dtypes.int32, 1)
        self._end_token = of_rank("end_token", end_token, dtypes.int32, 0)
        self._batch_size = arrays.size(tokens)
        self._initial_cell_state = self._split(as_tensors(initial_state))
        self._start_tokens = arrays.tile(tokens[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def _split(self, structure: Any) -> Any:
        sizes = [self._batch_size, self._beam_width]
        return _map_rows(lambda x: _regrouped(x, 1, sizes), structure)

    def _merged(self, structure: Any) -> Any:
        sizes = [self._batch_size * self._beam_width]
        return _map_rows(lambda x: _regrouped(x, 2, sizes), structure)

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def tracks_own_finished(self) -> bool:
        return True

    @property
    def output_size(self) -> Any:
        width = self._beam_width
        size = TensorShape([None if is_tensor_like(width) else width])
        return BeamSearchDecoderOutput(size, size, size)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_cell_state)[0].dtype
        return BeamSearchDecoderOutput(dtype, dtypes.int32, dtypes.int32)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        # All hypotheses start alike, so only the first may be extended.
        is_over = creation.zeros_like(self._start_tokens) + creation.range(self._beam_width) > 0
        certain = creation.zeros_like(is_over, self.output_dtype.scores)
        state = BeamSearchDecoderState(
            self._initial_cell_state,
            where(is_over, convert_to_tensor(-math.inf, certain.dtype), certain),
            is_over,
            creation.zeros_like(is_over, dtypes.int64),
            ()
            if _is_zero(self._coverage_penalty_weight)
            else _attention_of(self._initial_cell_state),
        )
        return is_over, self._start_inputs, state

    def _scored(self, logits: Tensor, cell_state: Any, state: Any) -> tuple[Tensor, Tensor, Any]:
        """The log chance and the score of every extension, and the attention paid so far."""
        dtype, is_over = logits.dtype, state.finished[:, :, None]
        is_end = equal(creation.range(size_of(logits, 2)), self._end_token)
        # A finished hypothesis can only repeat the end token, at no cost.
        idle = cast(~is_end, dtype) * dtype.min
        scores = totals = state.log_probs[:, :, None] + where(is_over, idle, nn.log_softmax(logits))
        if not _is_zero(self._length_penalty_weight):
            lengths = cast(state.lengths[:, :, None], dtype) + cast(~(is_over | is_end), dtype)
            scores /= ((5 + lengths) / 6) ** self._length_penalty_weight
        paid = state.accumulated_attention_probs
        if not _is_zero(self._coverage_penalty_weight):
            paid += _attention_of(cell_state) * cast(~is_over, dtype)
            # Padding gets no attention at all, and costs nothing.
            covered = minimum(paid + cast(equal(paid, 0), dtype), 1)
            penalty = reduce_sum(log(covered), 2, keepdims=True) * cast(is_over, dtype)
            scores += self._coverage_penalty_weight * penalty
        return totals, scores, paid

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with scopes.entered_name_scope(name or "BeamSearchDecoderStep"):
            logits, cell_state = self._split(self._cell(*self._merged((inputs, state.cell_state))))
            if self._output_layer is not None:
                logits = self._output_layer(logits)
            totals, scores, paid = self._scored(logits, cell_state, state)
            symbols = size_of(logits, 2)
            flat = [self._batch_size, self._beam_width * symbols]
            scores, best = top_k(arrays.reshape(scores, flat), self._beam_width)
            ids, parents = best % symbols, best // symbols
            cell_state, was_over, lengths, paid = _map_rows(
                lambda x: _of_beams(x, parents), (cell_state, state.finished, state.lengths, paid)
            )
            is_over = was_over | equal(ids, self._end_token)
            totals = _of_beams(arrays.reshape(totals, flat), best)
            lengths += cast(~was_over, dtypes.int64)
            inputs = cond(
                reduce_all(is_over), lambda: self._start_inputs, lambda: self._embedding_fn(ids)
            )
        state = BeamSearchDecoderState(cell_state, totals, is_over, lengths, paid)
        return BeamSearchDecoderOutput(scores, ids, parents), state, inputs, is_over

    def _reordered(self, array: Any, parents: Tensor, lengths: Tensor) -> Any:
        """The stack of a history in the cell's state, with the rows of the final hypotheses."""
        if not (isinstance(array, TensorArray) and array.element_shape.ndims):
            return array
        history = array.stack()
        is_run = _is_before(reduce_max(lengths, 1, keepdims=True), parents)
        own = creation.range(self._beam_width)
        places = where(_is_before(lengths, parents), _ancestors(parents, is_run), own)
        sizes = [size_of(parents, 0), self._batch_size, self._beam_width, -1]
        moved = gather(arrays.reshape(history, sizes), places, batch_dims=2)
        return arrays.reshape(moved, arrays.shape(history))

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        parents, lengths = outputs.parent_ids, final_state.lengths
        ids = gather_tree(outputs.predicted_ids, parents, reduce_max(lengths, 1), self._end_token)
        if self._reorder_tensor_arrays:
            cell_state = nest.map_structure(
                lambda part: self._reordered(part, parents, lengths), final_state.cell_state
            )
            final_state = final_state._replace(cell_state=cell_state)
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
