"""Version 1's signatures for connectionist temporal classification. The blank is the last class."""

from __future__ import annotations

from typing import Any

from plait._src.api import alignments, arrays
from plait._src.api.v1.synonyms import either
from plait._src.core.tensor import Tensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.alignments import CTCLoss


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """For each example, -log of the chance of its sparse labels, over all their alignments."""
    if not isinstance(labels, SparseTensor):
        raise TypeError(f"`labels` must be a SparseTensor, not {labels!r}.")
    logits = either(inputs=inputs, logits=logits)
    loss, _ = CTCLoss(
        logits if time_major else arrays.transpose(logits, [1, 0, 2]),
        labels.indices,
        labels.values,
        sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    )
    return loss


def ctc_beam_search_decoder(
    inputs: Any,
    sequence_length: Any,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest labellings and their log chances. `merge_repeated` makes each run one label."""
    return alignments.beam_paths(inputs, sequence_length, beam_width, top_paths, merge_repeated)
