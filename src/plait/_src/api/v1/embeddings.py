"""Lookups and sampled losses, on tables whose shards version 1 deals ids out to in two ways."""

from __future__ import annotations

from typing import Any

from plait._src.api import embeddings, sampled_losses
from plait._src.api.sparse import embeddings as sparse_embeddings
from plait._src.core.tensor import Tensor


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: Any = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows `ids` of `params`, which may be a list of shards."""
    return embeddings.look_up(params, ids, partition_strategy, max_norm, name)


def _dealt(params: Any, strategy: str) -> Any:
    """Version 2's functions deal ids out by "div", so shards by "mod" are marked as such."""
    if strategy not in ("mod", "div"):
        raise ValueError(f"`partition_strategy` must be mod or div, not {strategy!r}.")
    is_parted = isinstance(params, list) or hasattr(params, "_get_variable_list")
    return embeddings.ShardsByMod(params) if is_parted and strategy == "mod" else params


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Tensor:
    """The weighted "sum", "mean" or "sqrtn" of each row's embeddings."""
    table = _dealt(params, partition_strategy)
    return sparse_embeddings.embedding_lookup_sparse(
        table, sp_ids, sp_weights, combiner, max_norm, name
    )


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: Any = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Tensor:
    """`embedding_lookup_sparse` that leaves out negative ids, and has a result for every row."""
    table = _dealt(embedding_weights, partition_strategy)
    return sparse_embeddings.safe_embedding_lookup_sparse(
        table, sparse_ids, sparse_weights, combiner, default_id, max_norm, name
    )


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
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    """For each example, the logistic loss of telling its true classes from drawn ones."""
    weights, biases = (_dealt(x, partition_strategy) for x in (weights, biases))
    problem = weights, biases, labels, inputs, num_sampled, num_classes, num_true
    return sampled_losses.nce_loss(*problem, sampled_values, remove_accidental_hits, name)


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
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """For each example, the softmax cross entropy over its true classes and drawn ones."""
    weights, biases = (_dealt(x, partition_strategy) for x in (weights, biases))
    problem = weights, biases, labels, inputs, num_sampled, num_classes, num_true
    return sampled_losses.sampled_softmax_loss(
        *problem, sampled_values, remove_accidental_hits, seed, name
    )
