"""The weighted cross-entropy of sequences, as tensors and as the older lists of steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from plait._src.api.arrays import reshape, shape
from plait._src.api.losses import sparse_softmax_cross_entropy_with_logits
from plait._src.api.math import add_n, cast, divide_no_nan
from plait._src.api.reductions import count_nonzero, reduce_sum
from plait._src.api.refusals import refuse
from plait._src.api.v1.rnn_steps import as_tensors, size_of
from plait._src.api.v1.variable_scopes import get_variable_scope, variable_scope
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes

_TINY = 1e-12
"""Added to a total weight, which may be zero."""


def _entropy(function: Any, labels: Any, logits: Any) -> Tensor:
    if function is not None:
        return function(labels=labels, logits=logits)
    return sparse_softmax_cross_entropy_with_logits(labels=reshape(labels, [-1]), logits=logits)


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """The loss of `[batch, time, classes]` logits.

    An average divides by the sum of the weights, and a sum by the number that are not zero.
    """
    logits, targets, weights = map(convert_to_tensor, (logits, targets, weights))
    if [x.shape.ndims for x in (logits, targets, weights)] != [3, 2, 2]:
        raise refuse(
            "`logits`, `targets` and `weights` must have ranks 3, 2 and 2, but their shapes are "
            f"{logits.shape}, {targets.shape} and {weights.shape}."
        )
    averaged = [
        a for a, wanted in enumerate((average_across_batch, average_across_timesteps)) if wanted
    ]
    summed = [a for a, wanted in enumerate((sum_over_batch, sum_over_timesteps)) if wanted]
    if averaged and summed:
        raise refuse("A `sum_over` option needs both `average_across` options to be False.")
    with scopes.entered_name_scope(name or "sequence_loss"):
        rows = reshape(logits, [-1, size_of(logits, 2)])
        losses = _entropy(softmax_loss_function, reshape(targets, [-1]), rows)
        losses = reshape(losses * reshape(weights, [-1]), shape(logits)[:2])
        if averaged:
            return divide_no_nan(reduce_sum(losses, averaged), reduce_sum(weights, averaged))
        if summed:
            count = cast(count_nonzero(weights, summed), losses.dtype)
            return divide_no_nan(reduce_sum(losses, summed), count)
        return losses


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each row's loss over lists that have an item for each step."""
    if not len(logits) == len(targets) == len(weights):
        raise refuse(
            "`logits`, `targets` and `weights` must be equally long, not "
            f"{len(logits)}, {len(targets)} and {len(weights)}."
        )
    with scopes.entered_name_scope(name or "sequence_loss_by_example"):
        steps = zip(logits, targets, weights, strict=True)
        total = add_n([_entropy(softmax_loss_function, y, x) * weight for x, y, weight in steps])
        return (
            total / (add_n(as_tensors(list(weights))) + _TINY)
            if average_across_timesteps
            else total
        )


def legacy_sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """The sum or the mean over the batch of `sequence_loss_by_example`."""
    with scopes.entered_name_scope(name or "sequence_loss"):
        total = reduce_sum(
            sequence_loss_by_example(
                logits, targets, weights, average_across_timesteps, softmax_loss_function
            )
        )
        return total / cast(shape(targets[0])[0], total.dtype) if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[[Any, Any], Any],
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Tensor]]:
    """The outputs and the loss of one shared model for each pair of lengths in `buckets`."""
    for what, given, needed in (
        ("encoder_inputs", encoder_inputs, buckets[-1][0]),
        ("targets", targets, buckets[-1][1]),
        ("weights", weights, buckets[-1][1]),
    ):
        if len(given) < needed:
            raise refuse(f"`{what}` has {len(given)} steps, but the last bucket needs {needed}.")
    loss_of = sequence_loss_by_example if per_example_loss else legacy_sequence_loss
    outputs, losses = [], []
    with scopes.entered_name_scope(name or "model_with_buckets"):
        for index, (read, written) in enumerate(buckets):
            with variable_scope(get_variable_scope(), reuse=index > 0):
                outputs.append(seq2seq(encoder_inputs[:read], decoder_inputs[:written])[0])
                losses.append(
                    loss_of(
                        outputs[-1],
                        targets[:written],
                        weights[:written],
                        softmax_loss_function=softmax_loss_function,
                    )
                )
    return outputs, losses
