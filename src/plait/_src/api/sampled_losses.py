"""Losses over many classes that look at only a few."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing, losses, nn
from plait._src.api.candidates import compute_accidental_hits, log_uniform_candidate_sampler
from plait._src.api.linalg import matmul
from plait._src.api.math import cast
from plait._src.api.reductions import reduce_sum
from plait._src.api.transcendental import log
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


def _logits_and_labels(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    removes_hits: bool,
    seed: int | None,
) -> dict[str, Tensor]:
    """Those of the true classes and then the drawn ones, corrected for their chances."""
    labels, inputs = cast(labels, dtypes.int64), convert_to_tensor(inputs)
    if sampled_values is None:
        sampled_values = log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes, seed
        )
    sampled, true_counts, sampled_counts = map(arrays.stop_gradient, sampled_values)
    sampled, dtype = cast(sampled, dtypes.int64), inputs.dtype.base_dtype
    true_ids = arrays.reshape(labels, [-1, num_true])

    def rows(table: Any, ids: Tensor) -> Tensor:
        return cast(nn.embedding_lookup(table, ids), dtype)

    true = reduce_sum(arrays.expand_dims(inputs, 1) * rows(weights, true_ids), 2)
    true += rows(biases, true_ids) - cast(log(true_counts), dtype)
    drawn = matmul(inputs, rows(weights, sampled), transpose_b=True)
    drawn += rows(biases, sampled) - cast(log(sampled_counts), dtype)
    if removes_hits:
        examples, places, lowest = compute_accidental_hits(labels, sampled, num_true)
        hits = arrays.stack([examples, cast(places, dtypes.int32)], 1)
        drawn += cast(indexing.scatter_nd(hits, lowest, arrays.shape(drawn)), dtype)
    targets = [creation.ones_like(true) / num_true, creation.zeros_like(drawn)]
    return {"logits": arrays.concat([true, drawn], 1), "labels": arrays.concat(targets, 1)}


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    name: str | None = "nce_loss",
) -> Tensor:
    """For each example, the logistic loss of telling its true classes from drawn ones."""
    pair = _logits_and_labels(
        weights,
        biases,
        labels,
        inputs,
        num_sampled,
        num_classes,
        num_true,
        sampled_values,
        remove_accidental_hits,
        None,
    )
    each = losses.sigmoid_cross_entropy_with_logits(pair["labels"], pair["logits"])
    return reduce_sum(each, 1, name=name)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    seed: int | None = None,
    name: str | None = "sampled_softmax_loss",
) -> Tensor:
    """For each example, the softmax cross entropy over its true classes and drawn ones."""
    pair = _logits_and_labels(
        weights,
        biases,
        labels,
        inputs,
        num_sampled,
        num_classes,
        num_true,
        sampled_values,
        remove_accidental_hits,
        seed,
    )
    return losses.softmax_cross_entropy_with_logits(pair["labels"], pair["logits"], name=name)
