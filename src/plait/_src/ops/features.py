"""The features of records as arrays, and as facts, for the ops that parse examples."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, dtype_of_array
from plait._src.formats.schema import message_class
from plait._src.ops.row_places import left_aligned
from plait._src.shapes.requirements import ShapeError, require_pattern
from plait._src.shapes.sizes import Shape, symbol

_KINDS = {dtypes.float32: "float_list", dtypes.int64: "int64_list", dtypes.string: "bytes_list"}
_KINDS_BY_NUMPY = {dtypes.numpy_dtype(dtype): kind for dtype, kind in _KINDS.items()}


@functools.cache
def _decoder(kind: str) -> tuple[Callable[[bytes], Any], type[Exception]]:
    """What decodes a record, and what that raises."""
    from google.protobuf.message import DecodeError

    return message_class(kind).FromString, DecodeError


def dense_features(
    record: bytes, keys: Array, defaults: list[Array], shapes: Sequence[Any]
) -> list[Array] | None:
    """The features of one `Example`, or `None` to leave padding and every error to a `Batch`."""
    decode, malformed = _decoder("Example")
    try:
        features = decode(record).features.feature
    except malformed:
        return None
    arrays = []
    for index, key in enumerate(keys.tolist()):
        default, shape = defaults[index], shapes[index]
        if default.size and default.shape != shape:
            return None
        feature, dtype = features[key.decode("utf-8", "replace")], default.dtype
        values = getattr(feature, _KINDS_BY_NUMPY[dtype]).value[:]
        if not values:
            if not default.size or feature.WhichOneof("kind"):
                return None
            arrays.append(default)
        elif not shape and len(values) == 1:
            arrays.append(np.array(values[0], dtype))
        elif None not in shape and len(values) == math.prod(shape):
            arrays.append(np.fromiter(values, dtype, len(values)).reshape(shape))
        else:
            return None
    return arrays


class Batch:
    """Decoded records, and the tensors that each of their features makes."""

    def __init__(self, kind: str, serialized: Array, names: Array) -> None:
        if names.size not in (0, serialized.size):
            raise errors.invalid_argument(f"{serialized.size} records have {names.size} names.")
        self.shape, self.names, self.records = serialized.shape, names.ravel(), []
        decode, malformed = _decoder(kind)
        for data in serialized.ravel().tolist():
            try:
                self.records.append(decode(data))
            except malformed:
                message = f"Could not parse example input, value: {data[:60]!r}"
                raise errors.invalid_argument(message) from None
        field = "features" if kind == "Example" else "context"
        self.features = [getattr(record, field).feature for record in self.records]
        self.layouts: dict[tuple[int, ...], tuple[Array, Array]] = {}

    def refusal(self, row: int, key: str, problem: str) -> errors.OpError:
        name = repr(self.names[row]) if self.names.size else row
        return errors.invalid_argument(f"Feature: {key} {problem}, in record {name}.")

    def values(self, feature: Any, dtype: DType, row: int, key: str) -> list[Any] | None:
        kind = None if feature is None else feature.WhichOneof("kind")
        if kind is None:
            return None
        if kind != _KINDS[dtype]:
            raise self.refusal(row, key, f"must be {dtype.name}, but is a {kind}")
        return getattr(feature, kind).value[:]

    def column(self, key: str, dtype: DType) -> list[Any]:
        """Each record's values, or `None` where it has no such feature."""
        listed = operator.attrgetter(f"{_KINDS[dtype]}.value")
        return [
            listed(feature := features[key])[:] or self.values(feature, dtype, row, key)
            if key in features
            else None
            for row, features in enumerate(self.features)
        ]

    def steps(self, key: str, dtype: DType) -> list[Any]:
        """Each record's list of lists of values, or `None` where it has no such feature list."""
        return [
            [self.values(step, dtype, row, key) or [] for step in lists[key].feature]
            if key in (lists := record.feature_lists.feature_list)
            else None
            for row, record in enumerate(self.records)
        ]

    def sparse(self, rows: list[Any], dtype: DType, depth: int) -> tuple[Array, Array, Array]:
        """The indices, values and shape of lists that are nested `depth` deep."""
        if depth == 1 and self.shape:
            # Most features of a batch have the same lengths, often one value for each record.
            lengths = tuple([len(row) if row else 0 for row in rows])
            if lengths not in self.layouts:
                self.layouts[lengths] = left_aligned(lengths)
            indices, sizes = self.layouts[lengths]
            return indices, as_array(joined(rows), dtype), sizes
        places: list[tuple[int, ...]] = [(row,) if self.shape else () for row in range(len(rows))]
        shape = list(self.shape)
        for _ in range(depth):
            rows = [row or () for row in rows]
            shape.append(max(map(len, rows), default=0))
            pairs = zip(places, rows, strict=True)
            places = [(*place, index) for place, row in pairs for index in range(len(row))]
            rows = joined(rows)
        indices = np.array(joined(places), np.int64).reshape(-1, len(shape))
        return indices, as_array(rows, dtype), np.array(shape, np.int64)

    def dense(self, key: str, default: Array, shape: Any) -> Array:
        dtype = dtype_of_array(default)
        rows = self.column(key, dtype)
        if shape and shape[0] is None:
            if default.size != 1:
                raise errors.invalid_argument(f"The padding of {key} must be a single value.")
            return self.padded(key, [row or [] for row in rows], default, shape[1:])
        if default.size and default.shape != shape:
            message = f"The default of {key} has the shape {default.shape}, not {shape}."
            raise errors.invalid_argument(message)
        size = math.prod(shape)
        for index, row in enumerate(rows):
            if row is None and not default.size:
                problem = f"(data type: {dtype.name}) is required but could not be found"
                raise self.refusal(index, key, problem)
            if row is None:
                rows[index] = default.ravel().tolist()
            elif len(row) != size:
                raise self.refusal(index, key, f"has {len(row)} values for the shape {shape}")
        return as_array(joined(rows), dtype).reshape(self.shape + shape)

    def padded(self, key: str, rows: list[list[Any]], padding: Array, shape: Any) -> Array:
        """Each row as steps of this shape, filled up to the length of the longest."""
        size, longest = math.prod(shape) or 1, max(map(len, rows), default=0)
        result = np.full((len(rows), longest), padding.reshape(()), padding.dtype)
        for index, row in enumerate(rows):
            if len(row) % size or (row and 0 in shape):
                raise self.refusal(index, key, f"has {len(row)} values for steps of shape {shape}")
            result[index, : len(row)] = as_array(row, dtype_of_array(padding))
        return result.reshape(*self.shape, longest // size, *shape)

    def dense_steps(self, key: str, dtype: DType, shape: Any, optional: bool) -> tuple[Array, ...]:
        """A feature list's padded steps, and their number in each record."""
        rows = self.steps(key, dtype)
        for index, row in enumerate(rows):
            if row is None and not optional:
                raise self.refusal(index, key, "is a required list but could not be found")
            if any(len(step) != math.prod(shape) for step in row or ()):
                raise self.refusal(index, key, f"has a step that does not fit the shape {shape}")
        padding = as_array([b"" if dtype is dtypes.string else 0], dtype)
        lengths = np.array([len(row or ()) for row in rows], np.int64).reshape(self.shape)
        return self.padded(key, [joined(row or ()) for row in rows], padding, shape), lengths


def joined(rows: Any) -> list[Any]:
    return list(itertools.chain.from_iterable(filter(None, rows)))


def as_array(values: list[Any], dtype: DType) -> Array:
    return np.array(values, dtypes.numpy_dtype(dtype))


def splits_of(rows: list[Any], dtype: DType) -> Array:
    return as_array([0, *itertools.accumulate(len(row or ()) for row in rows)], dtype)


def keyed(keys: Any, *columns: Any) -> Any:
    names = [key.decode(errors="replace") for key in keys.tolist()]
    return zip(names, *columns, strict=True)


def by_kind(groups: Sequence[Sequence[Any]]) -> list[Any]:
    """Ops give the first part of every feature, then the second of every one, and so on."""
    return list(itertools.chain.from_iterable(zip(*groups, strict=True)))


def parsed(batch: Batch, sparse: Any, dense: Any, ragged: Any) -> list[Array]:
    outputs = by_kind([batch.sparse(batch.column(key, t), t, 1) for key, t in sparse])
    outputs += [batch.dense(*feature) for feature in dense]
    uneven = []
    for key, dtype, split_type in ragged:
        rows = batch.column(key, dtype)
        uneven.append((as_array(joined(rows), dtype), splits_of(rows, split_type)))
    return outputs + by_kind(uneven)


def _require_features(keys: Fact, types: Sequence[DType], *counts: int) -> None:
    if any(count != len(types) for count in counts):
        raise ShapeError(f"has {len(types)} types of features, but describes {list(counts)}")
    if not set(types) <= _KINDS.keys():
        raise TypeError(f"Features are float32, int64 or string, not {[t.name for t in types]}.")
    require_pattern(keys.shape, (len(types),), "the keys")


def batched(batch: Shape, *sizes: Any) -> Shape:
    if batch is not None and len(batch) > 1:
        raise ShapeError("needs one record, or a vector of them")
    return None if batch is None else (*batch, *sizes)


def sparse_facts(batch: Shape, keys: Fact, types: Any, count: int, depth: int) -> list[Fact]:
    _require_features(keys, types, count)
    rank, groups = symbol() if batch is None else len(batch) + depth, []
    for dtype in types:
        size = symbol()
        groups.append(
            (Fact(dtypes.int64, (size, rank)), Fact(dtype, (size,)), Fact(dtypes.int64, (rank,)))
        )
    return by_kind(groups)


def dense_facts(batch: Shape, keys: Fact, types: Any, shapes: Any) -> list[Fact]:
    _require_features(keys, types, len(shapes))
    if any(shape is None or None in shape[1:] for shape in shapes):
        raise ShapeError(f"needs every size of a feature but the first, and has {list(shapes)}")
    return [
        Fact(dtype, batched(batch, *(symbol() if size is None else size for size in shape)))
        for dtype, shape in zip(types, shapes, strict=True)
    ]


def ragged_facts(keys: Fact, types: Any, split_types: Any, depth: int) -> list[Fact]:
    _require_features(keys, types, len(split_types))
    return [Fact(dtype, (symbol(),)) for dtype in (*types, *split_types * depth)]
