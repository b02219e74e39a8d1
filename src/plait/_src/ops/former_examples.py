"""The ops with which version 1 parsed one `Example`, and `SequenceExample`s."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import DeclaredShape, Int64, String
from plait._src.ops.features import Batch, by_kind, dense_facts, keyed, parsed, sparse_facts
from plait._src.shapes.requirements import ShapeError, require_rank


def _keys(keys: Sequence[Any]) -> Array:
    """A vector of bytes, from an attribute or from scalar inputs."""
    items = [key.item() if isinstance(key, np.ndarray) else key for key in keys]
    return np.array([key.encode() if isinstance(key, str) else key for key in items], object)


def _keys_fact(keys: Sequence[Any]) -> Fact:
    for key in keys:
        if isinstance(key, Fact):
            require_rank(key.shape, 0, "a key")
    return Fact(dtypes.string, (len(keys),))


def single_example_facts(
    serialized: Fact,
    dense_defaults: list[Fact],
    *,
    num_sparse: int,
    sparse_keys: Sequence[str],
    dense_keys: Sequence[str],
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[DeclaredShape],
) -> list[Fact]:
    require_rank(serialized.shape, 0, "`serialized`")
    types = [each.dtype for each in dense_defaults]
    return [
        *sparse_facts((), _keys_fact(sparse_keys), sparse_types, num_sparse, 1),
        *dense_facts((), _keys_fact(dense_keys), types, dense_shapes),
    ]


@op(
    shape=single_example_facts,
    outputs=("num_sparse", "sparse_types", "num_sparse", "dense_shapes"),
    differentiable=False,
)
def ParseSingleExample(
    serialized: String,
    dense_defaults: list[Array],
    *,
    num_sparse: int,
    sparse_keys: Sequence[str],
    dense_keys: Sequence[str],
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[DeclaredShape],
) -> tuple[list[Int64], list[Array], list[Int64], list[Array]]:
    """`ParseExampleV2` of one record, with the keys as attributes."""
    outputs: Any = parsed(
        Batch("Example", serialized, _keys(())),
        keyed(_keys(sparse_keys), sparse_types),
        keyed(_keys(dense_keys), dense_defaults, dense_shapes),
        (),
    )
    return outputs


def _sequence_facts(
    batch: Any,
    keys: Sequence[Sequence[Any]],
    sparse_types: tuple[Sequence[DType], Sequence[DType]],
    context_dense: tuple[Sequence[Fact], Sequence[DeclaredShape]],
    list_dense: tuple[Sequence[DType], Sequence[DeclaredShape]],
) -> list[Fact]:
    """All but the lengths. `keys` are the context's, sparse and dense, and then the lists'."""
    sparse, dense, sparse_lists, dense_lists = map(_keys_fact, keys)
    (defaults, shapes), (types, steps) = context_dense, list_dense
    if any(shape is None for shape in steps):
        raise ShapeError("needs the shape of each step")
    return [
        *sparse_facts(batch, sparse, sparse_types[0], len(keys[0]), 1),
        *dense_facts(batch, dense, [each.dtype for each in defaults], shapes),
        *sparse_facts(batch, sparse_lists, sparse_types[1], len(keys[2]), 2),
        *dense_facts(batch, dense_lists, types, [(None, *(shape or ())) for shape in steps]),
    ]


def _sequences(
    batch: Batch,
    keys: Sequence[Sequence[Any]],
    optional: Sequence[Any],
    sparse_types: tuple[Sequence[DType], Sequence[DType]],
    context_dense: tuple[Sequence[Array], Sequence[DeclaredShape]],
    list_dense: tuple[Sequence[DType], Sequence[DeclaredShape]],
) -> Any:
    sparse, dense, sparse_lists, dense_lists = map(_keys, keys)
    outputs = parsed(batch, keyed(sparse, sparse_types[0]), keyed(dense, *context_dense), ())
    lists = keyed(sparse_lists, sparse_types[1])
    outputs += by_kind([batch.sparse(batch.steps(key, dtype), dtype, 2) for key, dtype in lists])
    may_lack = set(_keys(optional))
    lists = keyed(dense_lists, *list_dense, [key in may_lack for key in dense_lists])
    return outputs + by_kind([batch.dense_steps(*feature) for feature in lists])


_SEQUENCE_OUTPUTS = (
    *("context_sparse_types",) * 3,
    "context_dense_shapes",
    *("feature_list_sparse_types",) * 3,
    "feature_list_dense_types",
)


def batch_facts(
    serialized: Fact,
    debug_name: Fact,
    defaults: list[Fact],
    *,
    context_sparse_keys: Sequence[str],
    context_dense_keys: Sequence[str],
    feature_list_sparse_keys: Sequence[str],
    feature_list_dense_keys: Sequence[str],
    Ncontext_sparse: int,
    Ncontext_dense: int,
    Nfeature_list_sparse: int,
    Nfeature_list_dense: int,
    context_sparse_types: Sequence[DType],
    feature_list_dense_types: Sequence[DType],
    context_dense_shapes: Sequence[DeclaredShape],
    feature_list_sparse_types: Sequence[DType],
    feature_list_dense_shapes: Sequence[DeclaredShape],
) -> list[Fact]:
    batch = require_rank(serialized.shape, 1, "`serialized`")
    keys = (
        context_sparse_keys,
        context_dense_keys,
        feature_list_sparse_keys,
        feature_list_dense_keys,
    )
    counts = [Ncontext_sparse, Ncontext_dense, Nfeature_list_sparse, Nfeature_list_dense]
    if [len(each) for each in keys] != counts:
        raise ShapeError("needs as many keys of each kind as its attributes count")
    facts = _sequence_facts(
        batch,
        keys,
        (context_sparse_types, feature_list_sparse_types),
        (defaults, context_dense_shapes),
        (feature_list_dense_types, feature_list_dense_shapes),
    )
    return facts + [Fact(dtypes.int64, batch) for _ in feature_list_dense_keys]


@op(
    shape=batch_facts,
    outputs=(
        *("Ncontext_sparse", "context_sparse_types", "Ncontext_sparse", "context_dense_shapes"),
        *("Nfeature_list_sparse", "feature_list_sparse_types", "Nfeature_list_sparse"),
        *("feature_list_dense_types", "Nfeature_list_dense"),
    ),
    differentiable=False,
)
def ParseSequenceExample(
    serialized: String,
    debug_name: String,
    context_dense_defaults: list[Array],
    *,
    feature_list_dense_missing_assumed_empty: Sequence[str],
    context_sparse_keys: Sequence[str],
    context_dense_keys: Sequence[str],
    feature_list_sparse_keys: Sequence[str],
    feature_list_dense_keys: Sequence[str],
    Ncontext_sparse: int = 0,
    Ncontext_dense: int = 0,
    Nfeature_list_sparse: int = 0,
    Nfeature_list_dense: int = 0,
    context_sparse_types: Sequence[DType] = (),
    feature_list_dense_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[DeclaredShape] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[DeclaredShape] = (),
) -> tuple[
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
]:
    """`ParseSequenceExampleV2` of a vector, with the keys as attributes."""
    return _sequences(
        Batch("SequenceExample", serialized, debug_name),
        (
            context_sparse_keys,
            context_dense_keys,
            feature_list_sparse_keys,
            feature_list_dense_keys,
        ),
        feature_list_dense_missing_assumed_empty,
        (context_sparse_types, feature_list_sparse_types),
        (context_dense_defaults, context_dense_shapes),
        (feature_list_dense_types, feature_list_dense_shapes),
    )


def single_sequence_facts(
    serialized: Fact,
    optional: Fact,
    context_sparse_keys: list[Fact],
    context_dense_keys: list[Fact],
    feature_list_sparse_keys: list[Fact],
    feature_list_dense_keys: list[Fact],
    defaults: list[Fact],
    debug_name: Fact,
    *,
    context_sparse_types: Sequence[DType],
    feature_list_dense_types: Sequence[DType],
    context_dense_shapes: Sequence[DeclaredShape],
    feature_list_sparse_types: Sequence[DType],
    feature_list_dense_shapes: Sequence[DeclaredShape],
) -> list[Fact]:
    require_rank(serialized.shape, 0, "`serialized`")
    require_rank(optional.shape, 1, "the keys of lists that may be missing")
    keys = (
        context_sparse_keys,
        context_dense_keys,
        feature_list_sparse_keys,
        feature_list_dense_keys,
    )
    return _sequence_facts(
        (),
        keys,
        (context_sparse_types, feature_list_sparse_types),
        (defaults, context_dense_shapes),
        (feature_list_dense_types, feature_list_dense_shapes),
    )


@op(shape=single_sequence_facts, outputs=_SEQUENCE_OUTPUTS, differentiable=False)
def ParseSingleSequenceExample(
    serialized: String,
    feature_list_dense_missing_assumed_empty: String,
    context_sparse_keys: list[String],
    context_dense_keys: list[String],
    feature_list_sparse_keys: list[String],
    feature_list_dense_keys: list[String],
    context_dense_defaults: list[Array],
    debug_name: String,
    *,
    context_sparse_types: Sequence[DType] = (),
    feature_list_dense_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[DeclaredShape] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[DeclaredShape] = (),
) -> tuple[
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
    list[Int64],
    list[Array],
]:
    """`ParseSequenceExample` of one record, with an input for each key and no lengths."""
    outputs = _sequences(
        Batch("SequenceExample", serialized, debug_name),
        (
            context_sparse_keys,
            context_dense_keys,
            feature_list_sparse_keys,
            feature_list_dense_keys,
        ),
        feature_list_dense_missing_assumed_empty.tolist(),
        (context_sparse_types, feature_list_sparse_types),
        (context_dense_defaults, context_dense_shapes),
        (feature_list_dense_types, feature_list_dense_shapes),
    )
    return outputs[: len(outputs) - len(feature_list_dense_keys)]
