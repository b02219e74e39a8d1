"""Connectionist temporal classification (CTC), and edit distances."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing
from plait._src.api.math import cast, equal, maximum, not_equal
from plait._src.api.reductions import reduce_max, reduce_min, reduce_sum
from plait._src.api.sparse import is_sparse
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_ops import decode_beams
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops import alignments
from plait._src.ops.logic import SelectV2
from plait._src.ops.scans import Cumsum
from plait._src.ops.scattering import ScatterNd


def ctc_loss(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: str | None = None,
) -> Tensor:
    """For each example, -log of the chance of its labels, over all their alignments in time.

    `labels` is padded or sparse. `unique` only speeds up TensorFlow's kernel, and is not needed.
    """
    if is_sparse(labels) and blank_index is None:
        raise ValueError("Sparse labels need a `blank_index`.")
    logits = convert_to_tensor(logits)
    dtype, blank = logits.dtype.base_dtype, blank_index or 0
    logits = cast(logits, dtypes.float32) if dtype.is_floating and dtype.size == 2 else logits
    logits = logits if logits_time_major else arrays.transpose(logits, [1, 0, 2])
    lengths = cast(logit_length, dtypes.int32)
    if is_sparse(labels):
        blank = arrays.shape(logits)[2] + blank if blank < 0 else blank
        moved = [logits[:, :, :blank], logits[:, :, blank + 1 :], logits[:, :, blank : blank + 1]]
        values = cast(labels.values, dtypes.int32)
        values = SelectV2(values < blank, values, values - 1)
        loss, _ = alignments.CTCLoss(arrays.concat(moved, 2), labels.indices, values, lengths)
    else:
        labels, counts = cast(labels, dtypes.int32), cast(label_length, dtypes.int32)
        loss, _ = alignments.DenseCTCLoss(logits, labels, counts, lengths, blank=blank)
    return cast(loss, dtype, name)


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True, blank_index: int | None = None
) -> tuple[list[SparseTensor], Tensor]:
    """The best class of each time step, without blanks, and minus the sum of the best logits."""
    *parts, costs = alignments.CTCGreedyDecoder(
        inputs, sequence_length, merge_repeated=merge_repeated, blank_index=blank_index
    )
    return [SparseTensor(*parts)], costs


def _longest(is_kept: Tensor) -> Tensor:
    return maximum(reduce_max(reduce_sum(cast(is_kept, dtypes.int64), 1)), 0)


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest labellings, best first, and their log chances. The last class is the blank."""
    return beam_paths(inputs, sequence_length, beam_width, top_paths, merges=False)


def beam_paths(
    inputs: Any, sequence_length: Any, beam_width: int, top_paths: int, merges: bool
) -> tuple[list[SparseTensor], Tensor]:
    *parts, chances = decode_beams(
        inputs, sequence_length, beam_width=beam_width, top_paths=top_paths, merge_repeated=merges
    )
    return [SparseTensor(*parts[path::top_paths]) for path in range(top_paths)], chances


def _packed(rows: Tensor, is_kept: Tensor, width: Tensor) -> Tensor:
    """The kept elements at the start of each row, and zeros after them."""
    indices = indexing.where(is_kept)
    places = indexing.gather_nd(Cumsum(cast(is_kept, dtypes.int64), 1, exclusive=True), indices)
    shape = arrays.stack([arrays.shape(rows, dtypes.int64)[0], width])
    return ScatterNd(
        arrays.stack([indices[:, 0], places], 1), indexing.gather_nd(rows, indices), shape
    )


def collapse_repeated(
    labels: Any, seq_length: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The labels with each run as one, padded with zeros, and the new lengths."""
    labels, lengths = convert_to_tensor(labels), convert_to_tensor(seq_length)
    places = creation.range(arrays.shape(labels)[1])
    is_new = equal(places, 0) | not_equal(labels, arrays.concat([labels[:, :1], labels[:, :-1]], 1))
    is_kept = is_new & (places < cast(lengths, dtypes.int32)[:, None])
    return _packed(labels, is_kept, _longest(is_kept)), reduce_sum(cast(is_kept, lengths.dtype), 1)


def ctc_unique_labels(labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row's distinct labels, padded with zeros, and the place of each label among those."""
    labels = cast(labels, dtypes.int64)
    width = arrays.shape(labels, dtypes.int64)[1]
    places = creation.range(width)
    first = reduce_min(SelectV2(equal(labels[:, :, None], labels[:, None]), places, width), 2)
    is_first = equal(first, places)
    numbers = Cumsum(cast(is_first, dtypes.int32), 1, exclusive=True)
    return _packed(labels, is_first, width), indexing.gather(numbers, first, batch_dims=1)


def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: str = "edit_distance"
) -> Tensor:
    """The Levenshtein distances along the last axis, over the lengths of `truth` by default."""
    if not is_sparse(hypothesis) or not is_sparse(truth):
        raise TypeError("`hypothesis` and `truth` must be sparse tensors.")
    parts = [part for x in (hypothesis, truth) for part in (x.indices, x.values, x.dense_shape)]
    return alignments.EditDistance(*parts, normalize=normalize, name=name)
