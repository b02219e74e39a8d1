"""`tf.contrib.crf`: linear-chain conditional random fields over `[batch, time, tags]` scores."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.api import arrays, creation
from plait._src.api.indexing import gather, where
from plait._src.api.math import cast, maximum, minimum
from plait._src.api.ordering import reverse_sequence
from plait._src.api.reductions import argmax, reduce_logsumexp, reduce_max, reduce_sum
from plait._src.api.v1.dynamic_rnn import dynamic_rnn
from plait._src.api.v1.rnn_cells import RNNCell
from plait._src.api.v1.rnn_steps import known_size, size_of
from plait._src.api.v1.variable_scopes import get_variable
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


class _Transitions(RNNCell):
    """A cell whose state is a score for each tag."""

    def __init__(self, transition_params: Any) -> None:
        super().__init__()
        self._transition_params = convert_to_tensor(transition_params)

    @property
    def state_size(self) -> Any:
        return known_size(self._transition_params, 0)

    output_size = state_size

    def _paths(self, state: Tensor) -> Tensor:
        """The score of going from each tag, on axis 1, to each tag, on axis 2."""
        return arrays.expand_dims(state, 2) + self._transition_params


class CrfForwardRnnCell(_Transitions):
    """One step of the forward algorithm."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        totals = inputs + reduce_logsumexp(self._paths(state), 1)
        return totals, totals


class CrfDecodeForwardRnnCell(_Transitions):
    """One step of Viterbi's algorithm. It gives the best tag before each tag."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        paths = self._paths(state)
        return argmax(paths, 1, dtypes.int32), inputs + reduce_max(paths, 1)


class CrfDecodeBackwardRnnCell(RNNCell):
    """One step back along the best path."""

    def __init__(self, num_tags: Any) -> None:
        super().__init__()

    @property
    def state_size(self) -> Any:
        return 1

    output_size = state_size

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:  # type: ignore[override]
        tags = gather(inputs, state, batch_dims=1)
        return tags, tags


def _sum_within(scores: Tensor, lengths: Any) -> Tensor:
    return reduce_sum(scores * creation.sequence_mask(lengths, size_of(scores, 1), scores.dtype), 1)


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Tensor:
    """The sum of each sequence's scores for its own tags."""
    tags, inputs = convert_to_tensor(tag_indices), convert_to_tensor(inputs)
    # Padding may hold any tag.
    tags *= creation.sequence_mask(sequence_lengths, size_of(tags, 1), tags.dtype)
    own = gather(inputs[:, : size_of(tags, 1)], tags, axis=2, batch_dims=2)
    return _sum_within(own, sequence_lengths)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    """The sum of the scores of each sequence's transitions."""
    tags, transitions = cast(tag_indices, dtypes.int32), convert_to_tensor(transition_params)
    tags *= creation.sequence_mask(sequence_lengths, size_of(tags, 1), tags.dtype)
    pairs = tags[:, :-1] * size_of(transitions, 0) + tags[:, 1:]
    scores = gather(arrays.reshape(transitions, [-1]), pairs)
    return _sum_within(scores, convert_to_tensor(sequence_lengths) - 1)


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> Tensor:
    """The unnormalized log chance of each sequence of tags."""
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def _later_steps(scores: Tensor, lengths: Any) -> tuple[Tensor, Tensor]:
    """The steps after the first, padded so that there is always one, and how many count."""
    counts = minimum(cast(lengths, dtypes.int32), size_of(scores, 1)) - 1
    return arrays.concat([scores[:, 1:], creation.zeros_like(scores[:, :1])], 1), maximum(counts, 0)


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    """The log of the sum, over all sequences of tags, of the exponentials of their scores."""
    scores, lengths = convert_to_tensor(inputs), convert_to_tensor(sequence_lengths)
    cell = CrfForwardRnnCell(transition_params)
    _, totals = dynamic_rnn(cell, *_later_steps(scores, lengths), scores[:, 0])
    norms = reduce_logsumexp(totals, 1)
    return where(lengths > 0, norms, creation.zeros_like(norms))


def crf_multitag_sequence_score(
    inputs: Any, tag_bitmap: Any, sequence_lengths: Any, transition_params: Any
) -> Tensor:
    """`crf_log_norm` over the sequences whose tags `tag_bitmap` allows."""
    scores = convert_to_tensor(inputs)
    allowed = where(tag_bitmap, scores, convert_to_tensor(-math.inf, scores.dtype))
    return crf_log_norm(allowed, sequence_lengths, transition_params)


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[Tensor, Any]:
    """Each sequence's log chance, and the transitions: a variable of that name unless given."""
    scores = convert_to_tensor(inputs)
    if transition_params is None:
        transition_params = get_variable("transitions", [known_size(scores, 2)] * 2)
    own = crf_sequence_score(scores, tag_indices, sequence_lengths, transition_params)
    return own - crf_log_norm(scores, sequence_lengths, transition_params), transition_params


def crf_decode(
    potentials: Any, transition_params: Any, sequence_length: Any
) -> tuple[Tensor, Tensor]:
    """The best tags, with zeros after each sequence's end, and their scores."""
    scores = convert_to_tensor(potentials)
    later, counts = _later_steps(scores, sequence_length)
    ahead = CrfDecodeForwardRnnCell(transition_params)
    pointers, totals = dynamic_rnn(ahead, later, counts, scores[:, 0], dtypes.int32)
    last = arrays.expand_dims(argmax(totals, 1, dtypes.int32), 1)
    back = CrfDecodeBackwardRnnCell(ahead.state_size)
    earlier, _ = dynamic_rnn(back, reverse_sequence(pointers, counts, 1, 0), counts, last)
    tags = arrays.concat([last, earlier[:, :-1, 0]], 1)
    return reverse_sequence(tags, counts + 1, 1, 0), reduce_max(totals, 1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """`crf_decode` of one sequence's `[time, tags]` scores, in NumPy."""
    totals, pointers = np.asarray(score[0]), []
    for step in score[1:]:
        paths = totals[:, None] + transition_params
        pointers.append(paths.argmax(0).astype(np.int32))
        totals = step + paths.max(0)
    tags = [totals.argmax()]
    for best in reversed(pointers):
        tags.append(best[tags[-1]])
    return tags[::-1], totals.max()
