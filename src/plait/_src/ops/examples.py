"""Parsing `Example` and `SequenceExample` records into tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, Int64, String
from plait._src.ops.features import (
    Batch,
    as_array,
    batched,
    by_kind,
    dense_facts,
    dense_features,
    joined,
    keyed,
    parsed,
    ragged_facts,
    sparse_facts,
    splits_of,
)
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank


def example_facts(
    serialized: Fact,
    names: Fact,
    sparse_keys: Fact,
    dense_keys: Fact,
    ragged_keys: Fact,
    dense_defaults: list[Fact],
    *,
    num_sparse: int,
    sparse_types: Sequence[DType],
    ragged_value_types: Sequence[DType],
    ragged_split_types: Sequence[DType],
    dense_shapes: Sequence[DeclaredShape],
) -> list[Fact]:
    batch = batched(serialized.shape)
    return [
        *sparse_facts(batch, sparse_keys, sparse_types, num_sparse, 1),
        *dense_facts(batch, dense_keys, [each.dtype for each in dense_defaults], dense_shapes),
        *ragged_facts(ragged_keys, ragged_value_types, ragged_split_types, 1),
    ]


@op(
    shape=example_facts,
    outputs=(
        *("num_sparse", "sparse_types", "num_sparse", "dense_shapes"),
        *("ragged_value_types", "ragged_split_types"),
    ),
    differentiable=False,
)
def ParseExampleV2(
    serialized: String,
    names: String,
    sparse_keys: String,
    dense_keys: String,
    ragged_keys: String,
    dense_defaults: list[Array],
    *,
    num_sparse: int,
    sparse_types: Sequence[DType],
    ragged_value_types: Sequence[DType],
    ragged_split_types: Sequence[DType],
    dense_shapes: Sequence[DeclaredShape],
) -> tuple[list[Int64], list[Array], list[Int64], list[Array], list[Array], list[Array]]:
    """Sparse, dense and ragged features of one `Example` or a vector of them."""
    outputs: Any = None
    if not (serialized.ndim or names.size or sparse_types or ragged_value_types):
        outputs = dense_features(serialized.item(), dense_keys, dense_defaults, dense_shapes)
    outputs = outputs or parsed(
        Batch("Example", serialized, names),
        keyed(sparse_keys, sparse_types),
        keyed(dense_keys, dense_defaults, dense_shapes),
        keyed(ragged_keys, ragged_value_types, ragged_split_types),
    )
    return outputs


def former_example_facts(
    serialized: Fact,
    names: Fact,
    sparse_keys: list[Fact],
    dense_keys: list[Fact],
    dense_defaults: list[Fact],
    *,
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[DeclaredShape],
) -> list[Fact]:
    batch = require_rank(serialized.shape, 1, "`serialized`")
    for key in (*sparse_keys, *dense_keys):
        require_rank(key.shape, 0, "a key")
    sparse, dense = (Fact(dtypes.string, (len(keys),)) for keys in (sparse_keys, dense_keys))
    return [
        *sparse_facts(batch, sparse, sparse_types, len(sparse_keys), 1),
        *dense_facts(batch, dense, [each.dtype for each in dense_defaults], dense_shapes),
    ]


@op(
    shape=former_example_facts,
    outputs=("sparse_types", "sparse_types", "sparse_types", "dense_shapes"),
    differentiable=False,
)
def ParseExample(
    serialized: String,
    names: String,
    sparse_keys: list[String],
    dense_keys: list[String],
    dense_defaults: list[Array],
    *,
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[DeclaredShape],
) -> tuple[list[Int64], list[Array], list[Int64], list[Array]]:
    """`ParseExampleV2` of a vector, with an input for each key."""
    sparse, dense = (np.array([k.item() for k in ks], object) for ks in (sparse_keys, dense_keys))
    outputs: Any = parsed(
        Batch("Example", serialized, names),
        keyed(sparse, sparse_types),
        keyed(dense, dense_defaults, dense_shapes),
        (),
    )
    return outputs


def sequence_facts(
    serialized: Fact,
    debug_name: Fact,
    context_sparse_keys: Fact,
    context_dense_keys: Fact,
    context_ragged_keys: Fact,
    sparse_keys: Fact,
    dense_keys: Fact,
    ragged_keys: Fact,
    optional: Fact,
    defaults: list[Fact],
    *,
    Ncontext_sparse: int,
    context_sparse_types: Sequence[DType],
    context_ragged_value_types: Sequence[DType],
    context_ragged_split_types: Sequence[DType],
    context_dense_shapes: Sequence[DeclaredShape],
    Nfeature_list_sparse: int,
    Nfeature_list_dense: int,
    feature_list_dense_types: Sequence[DType],
    feature_list_sparse_types: Sequence[DType],
    feature_list_ragged_value_types: Sequence[DType],
    feature_list_ragged_split_types: Sequence[DType],
    feature_list_dense_shapes: Sequence[DeclaredShape],
) -> list[Fact]:
    batch, default_types = batched(serialized.shape), [each.dtype for each in defaults]
    require_pattern(optional.shape, (Nfeature_list_dense,), "the flags of missing lists")
    if any(shape is None for shape in feature_list_dense_shapes):
        raise ShapeError("needs the shape of each step")
    if Nfeature_list_dense != len(feature_list_dense_types):
        raise ShapeError(f"needs the types of {Nfeature_list_dense} dense lists")
    stepped = [(None, *(shape or ())) for shape in feature_list_dense_shapes]
    return [
        *sparse_facts(batch, context_sparse_keys, context_sparse_types, Ncontext_sparse, 1),
        *dense_facts(batch, context_dense_keys, default_types, context_dense_shapes),
        *ragged_facts(
            context_ragged_keys, context_ragged_value_types, context_ragged_split_types, 1
        ),
        *sparse_facts(batch, sparse_keys, feature_list_sparse_types, Nfeature_list_sparse, 2),
        *dense_facts(batch, dense_keys, feature_list_dense_types, stepped),
        *[Fact(dtypes.int64, batch) for _ in stepped],
        *ragged_facts(
            ragged_keys, feature_list_ragged_value_types, feature_list_ragged_split_types, 2
        ),
    ]


@op(
    shape=sequence_facts,
    outputs=(
        *("Ncontext_sparse", "context_sparse_types", "Ncontext_sparse", "context_dense_shapes"),
        *("context_ragged_value_types", "context_ragged_split_types"),
        *("Nfeature_list_sparse", "feature_list_sparse_types", "Nfeature_list_sparse"),
        *("feature_list_dense_types", "Nfeature_list_dense", "feature_list_ragged_value_types"),
        *("feature_list_ragged_split_types", "feature_list_ragged_split_types"),
    ),
    differentiable=False,
)
def ParseSequenceExampleV2(
    serialized: String,
    debug_name: String,
    context_sparse_keys: String,
    context_dense_keys: String,
    context_ragged_keys: String,
    feature_list_sparse_keys: String,
    feature_list_dense_keys: String,
    feature_list_ragged_keys: String,
    feature_list_dense_missing_assumed_empty: Bool,
    context_dense_defaults: list[Array],
    *,
    Ncontext_sparse: int = 0,
    context_sparse_types: Sequence[DType] = (),
    context_ragged_value_types: Sequence[DType] = (),
    context_ragged_split_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[DeclaredShape] = (),
    Nfeature_list_sparse: int = 0,
    Nfeature_list_dense: int = 0,
    feature_list_dense_types: Sequence[DType] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_ragged_value_types: Sequence[DType] = (),
    feature_list_ragged_split_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[DeclaredShape] = (),
) -> tuple[
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Array],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Array],
    list[Array],
]:
    """The context, as `ParseExampleV2` gives it, and then the feature lists."""
    batch = Batch("SequenceExample", serialized, debug_name)
    outputs: Any = parsed(
        batch,
        keyed(context_sparse_keys, context_sparse_types),
        keyed(context_dense_keys, context_dense_defaults, context_dense_shapes),
        keyed(context_ragged_keys, context_ragged_value_types, context_ragged_split_types),
    )
    sparse = keyed(feature_list_sparse_keys, feature_list_sparse_types)
    outputs += by_kind([batch.sparse(batch.steps(key, dtype), dtype, 2) for key, dtype in sparse])
    dense = keyed(
        feature_list_dense_keys,
        feature_list_dense_types,
        feature_list_dense_shapes,
        feature_list_dense_missing_assumed_empty,
    )
    outputs += by_kind([batch.dense_steps(*feature) for feature in dense])
    uneven = []
    for key, dtype, split_type in keyed(
        feature_list_ragged_keys, feature_list_ragged_value_types, feature_list_ragged_split_types
    ):
        steps = joined(rows := batch.steps(key, dtype))
        splits = splits_of(rows, split_type), splits_of(steps, split_type)
        uneven.append((as_array(joined(steps), dtype), *splits))
    return outputs + by_kind(uneven)
