"""Describing the features of `Example` records, and parsing them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from plait._src.api.arrays import concat
from plait._src.api.sparse import reorder
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.ragged_operations import refusal
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.examples import ParseExampleV2, ParseSequenceExampleV2
from plait._src.ops.plumbing import EnsureShape
from plait._src.ops.shaping import Reshape


class FixedLenFeature(NamedTuple):
    """A feature of one shape. Without a `default_value`, every record must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature of any length, which is parsed into a `SparseTensor`."""

    dtype: Any


class FixedLenSequenceFeature(NamedTuple):
    """Any number of steps of one shape, padded to the longest with `default_value`."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class SparseFeature(NamedTuple):
    """A `SparseTensor` of shape `size`, stored as a feature for each axis and one for values."""

    index_key: Any
    value_key: Any
    dtype: Any
    size: Any
    already_sorted: bool = False


class RaggedFeature(NamedTuple):
    """A feature of any length, parsed into a ragged row for each record of a batch."""

    dtype: Any
    value_key: str | None = None
    partitions: Any = ()
    row_splits_dtype: Any = dtypes.int32
    validate: bool = False


_COMPOSED = SparseFeature, RaggedFeature


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _stored_features(features: Mapping[str, Any]) -> dict[str, Any]:
    """`features`, with those that each sparse or ragged feature is stored as in its place."""
    stored = {key: each for key, each in features.items() if not isinstance(each, _COMPOSED)}
    for key, feature in features.items():
        if isinstance(feature, _COMPOSED):
            for part, dtype in _parts(key, feature):
                known = stored.setdefault(part, VarLenFeature(dtype))
                if (
                    not isinstance(known, VarLenFeature)
                    or dtypes.as_dtype(known.dtype) is not dtype
                ):
                    raise ValueError(
                        f"Conflicting types for {part}: {known}, and {dtype.name} for {key}."
                    )
    return stored


def _parts(key: str, feature: SparseFeature | RaggedFeature) -> list[tuple[str, dtypes.DType]]:
    if isinstance(feature, RaggedFeature):
        if feature.partitions:
            raise NotImplementedError(refusal("A RaggedFeature with `partitions`"))
        return [(feature.value_key or key, dtypes.as_dtype(feature.dtype))]
    for field in ("index_key", "value_key", "dtype", "size"):
        if getattr(feature, field) is None:
            raise ValueError(f"The feature {key} has no `{field}`.")
    if len(_listed(feature.index_key)) != len(_listed(feature.size)):
        raise ValueError(f"The feature {key} needs one size for each of its index keys.")
    axes = [(each, dtypes.int64) for each in _listed(feature.index_key)]
    return [*axes, (feature.value_key, dtypes.as_dtype(feature.dtype))]


def _assembled(key: str, feature: Any, stored: Mapping[str, SparseTensor]) -> Any:
    if isinstance(feature, RaggedFeature):
        rows = stored[feature.value_key or key]
        if rows.shape.rank == 1:
            return rows.values
        return RaggedTensor.from_sparse(rows, row_splits_dtype=feature.row_splits_dtype)
    values, axes = stored[feature.value_key], [stored[key] for key in _listed(feature.index_key)]
    indices = concat([axes[0].indices[:, :-1], *(axis.values[:, None] for axis in axes)], 1)
    sizes = convert_to_tensor(_listed(feature.size), dtypes.int64)
    result = SparseTensor(indices, values.values, concat([values.dense_shape[:-1], sizes], 0))
    return result if feature.already_sorted else reorder(result)


def _strings(values: Any) -> Tensor:
    return convert_to_tensor([] if values is None else values, dtypes.string)


def _take(outputs: Iterator[Tensor], count: int) -> list[Tensor]:
    return list(itertools.islice(outputs, count))


class _Features:
    """Features in the order of their keys, as the ops take them."""

    def __init__(self, features: Mapping[str, Any] | None, *dense_kinds: type) -> None:
        self.sparse: dict[str, Any] = {}
        self.dense: dict[str, Any] = {}
        for key, feature in sorted((features or {}).items()):
            if not isinstance(feature, (VarLenFeature, *dense_kinds)):
                raise ValueError(f"The feature {key} cannot be a {type(feature).__name__} here.")
            for field in ("dtype", "shape"):
                if getattr(feature, field, ()) is None:
                    raise ValueError(f"The feature {key} has no `{field}`.")
            (self.sparse if isinstance(feature, VarLenFeature) else self.dense)[key] = feature
        self.keys = _strings(list(self.sparse)), _strings(list(self.dense)), _strings([])
        self.sparse_types = [feature.dtype for feature in self.sparse.values()]
        self.step_shapes = [TensorShape(feature.shape) for feature in self.dense.values()]
        for key, shape in zip(self.dense, self.step_shapes, strict=True):
            if not shape.is_fully_defined():
                raise ValueError(f"The feature {key} needs a fully known shape, not {shape}.")

    def shapes_and_defaults(self) -> tuple[list[Any], list[Tensor]]:
        shapes, defaults = [], []
        for (key, feature), shape in zip(self.dense.items(), self.step_shapes, strict=True):
            dtype, value, sizes = (
                dtypes.as_dtype(feature.dtype),
                feature.default_value,
                shape.as_list(),
            )
            is_sequence = isinstance(feature, FixedLenSequenceFeature)
            if is_sequence and not feature.allow_missing:
                raise ValueError(f"The FixedLenSequenceFeature {key} needs allow_missing=True.")
            if value is None and is_sequence:
                default = convert_to_tensor("" if dtype is dtypes.string else 0, dtype)
            elif value is None:
                default = convert_to_tensor(np.empty(0, dtypes.numpy_dtype(dtype)), dtype)
            elif is_tensor_like(value):
                default = convert_to_tensor(value, dtype)
            else:
                default = Reshape(
                    convert_to_tensor(value, dtype),
                    np.array([] if is_sequence else sizes, np.int64),
                )
            shapes.append([None, *sizes] if is_sequence else sizes)
            defaults.append(default)
        return shapes, defaults

    def results(self, outputs: Iterator[Tensor]) -> dict[str, Any]:
        parts = [_take(outputs, len(self.sparse)) for _ in range(3)]
        values = [*map(SparseTensor, *parts), *_take(outputs, len(self.dense))]
        return dict(zip([*self.sparse, *self.dense], values, strict=True))


def parse_example(
    serialized: Any, features: Any, example_names: Any = None, name: str | None = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from a vector of serialized `Example`s or from one."""
    if not features:
        raise ValueError("There is nothing to parse: `features` is missing or empty.")
    wanted = _Features(_stored_features(features), FixedLenFeature, FixedLenSequenceFeature)
    shapes, defaults = wanted.shapes_and_defaults()
    outputs = ParseExampleV2(
        serialized,
        _strings(example_names),
        *wanted.keys,
        defaults,
        num_sparse=len(wanted.sparse),
        sparse_types=wanted.sparse_types,
        ragged_value_types=(),
        ragged_split_types=(),
        dense_shapes=shapes,
        name=name,
    )
    stored = wanted.results(iter(outputs))
    made = {k: _assembled(k, f, stored) for k, f in features.items() if isinstance(f, _COMPOSED)}
    return {key: value for key, value in stored.items() if key in features} | made


def _one_record(serialized: Any) -> Tensor:
    record = _strings(serialized)
    if record.shape.rank:
        raise ValueError(f"Expected one record, as a scalar, but the shape is {record.shape}.")
    return record if record.shape.rank == 0 else EnsureShape(record, shape=())


def parse_single_example(
    serialized: Any, features: Any, example_names: Any = None, name: str | None = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from one serialized `Example`."""
    return parse_example(_one_record(serialized), features, example_names, name)


def parse_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    """The context and the feature lists of `SequenceExample`s, and the dense lists' lengths."""
    if not (context_features or sequence_features):
        raise ValueError("At least one of `context_features` and `sequence_features` is needed.")
    context = _Features(context_features, FixedLenFeature)
    lists = _Features(sequence_features, FixedLenSequenceFeature)
    if any(feature.default_value is not None for feature in lists.dense.values()):
        raise ValueError("A feature list takes no `default_value`. Use `allow_missing`.")
    shapes, defaults = context.shapes_and_defaults()
    outputs = ParseSequenceExampleV2(
        serialized,
        _strings(example_names),
        *context.keys,
        *lists.keys,
        np.array([feature.allow_missing for feature in lists.dense.values()], bool),
        defaults,
        Ncontext_sparse=len(context.sparse),
        context_sparse_types=context.sparse_types,
        context_dense_shapes=shapes,
        Nfeature_list_sparse=len(lists.sparse),
        Nfeature_list_dense=len(lists.dense),
        feature_list_sparse_types=lists.sparse_types,
        feature_list_dense_types=[feature.dtype for feature in lists.dense.values()],
        feature_list_dense_shapes=lists.step_shapes,
        name=name,
    )
    rest = iter(outputs)
    return context.results(rest), lists.results(rest), dict(zip(lists.dense, rest, strict=True))


def parse_single_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context and the feature lists of one serialized `SequenceExample`."""
    record = _one_record(serialized)
    context, lists, _ = parse_sequence_example(
        record, context_features, sequence_features, example_name, name
    )
    return context, lists
