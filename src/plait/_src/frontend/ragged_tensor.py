"""`RaggedTensor`, with one ragged dimension and the few operations that preparing text needs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from plait._src.core import dtypes, switches
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType, int64
from plait._src.core.facts import Array
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.core.tracebacks import RaggedOperandError
from plait._src.frontend.ragged_operations import (
    RaggedOperators,
    checked,
    known_axis,
    refusal,
    splits_of,
    subscripted,
)
from plait._src.frontend.row_partitions import RowPartition, partition_vector, rises
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.trace_types import TypeSpec
from plait._src.ops.casting import cast_to
from plait._src.ops.ragged import RaggedTensorToTensor
from plait._src.ops.ragged_rows import RaggedTensorToSparse
from plait._src.ops.shaping import shape_vector


def _length(x: Tensor) -> Tensor:
    return shape_vector(x, int64)[0]


class RaggedTensor(RaggedOperators, PickledByAttributes):
    """Rows of unequal lengths: row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    ragged_rank = 1

    def __init__(self, values: Any, row_splits: Any, internal: bool = False) -> None:
        if not internal:
            raise ValueError("Make a ragged tensor with a method such as from_row_splits.")
        if isinstance(values, RaggedTensor):
            raise NotImplementedError(refusal("A second ragged dimension"))
        self._values, self._row_splits = convert_to_tensor(values), convert_to_tensor(row_splits)
        self._values.shape.with_rank_at_least(1)

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """From the start of each row, and then the end of the last."""
        splits = partition_vector(row_splits, "row_splits")
        rows = cls(values, splits, internal=True)
        if validate:
            ends = OPS["Equal"](cast_to(splits[-1], int64), _length(rows.values))
            holds = OPS["Equal"](splits[0], 0) & rises(splits) & ends
            message = "Row splits must rise from 0 to the number of values:"
            rows._row_splits = checked(splits, holds, message)
        return rows

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """From the length of each row."""
        splits = splits_of(partition_vector(row_lengths, "row_lengths"))
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> RaggedTensor:
        """From the row of each value, in order."""
        splits = RowPartition.from_value_rowids(value_rowids, nrows, validate).row_splits()
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = int64,
    ) -> RaggedTensor:
        """The rows of a dense tensor, cut to `lengths`, or without the `padding` at their ends."""
        tensor, dtype = convert_to_tensor(tensor), dtypes.as_dtype(row_splits_dtype)
        tensor.shape.with_rank_at_least(2)
        if lengths is not None and padding is not None:
            raise ValueError("Give `lengths` or `padding`, not both.")
        if ragged_rank != 1 or (padding is not None and tensor.ndim != 2):
            raise NotImplementedError(refusal("from_tensor of more than a matrix's rows"))
        sizes = shape_vector(tensor, dtype)
        places = OPS["Range"](0, sizes[1], 1)
        if padding is not None:
            lengths = OPS["Max"](cast_to(OPS["NotEqual"](tensor, padding), dtype) * (places + 1), 1)
        elif lengths is None:
            lengths = OPS["Fill"](sizes[:1], sizes[1])
        lengths = cast_to(partition_vector(lengths, "lengths"), dtype)
        lengths = OPS["Minimum"](OPS["Maximum"](lengths, 0), sizes[1])
        values = OPS["GatherNd"](tensor, OPS["Where"](places < lengths[:, None]))
        return cls.from_row_lengths(values, lengths, name, validate=False)

    @classmethod
    def from_sparse(
        cls, st_input: SparseTensor, name: str | None = None, row_splits_dtype: Any = int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix, whose entries must start each row and have no gaps."""
        st_input.shape.with_rank(2)
        dtype = dtypes.as_dtype(row_splits_dtype)
        indices, sizes = cast_to(st_input.indices, dtype), cast_to(st_input.dense_shape, dtype)
        splits = RowPartition.from_value_rowids(indices[:, 0], sizes[0]).row_splits()
        places = OPS["Range"](0, splits[-1], 1) - OPS["GatherV2"](splits, indices[:, 0], 0)
        has_no_gaps = OPS["All"](OPS["Equal"](places, indices[:, 1]), 0)
        splits = checked(splits, has_no_gaps, "The sparse rows have gaps:")
        return cls(st_input.values, splits, internal=True)

    @property
    def values(self) -> Tensor:
        """All the rows, end to end."""
        return self._values

    flat_values = values

    @property
    def row_splits(self) -> Tensor:
        return self._row_splits

    @property
    def dtype(self) -> DType:
        return self._values.dtype

    @property
    def shape(self) -> TensorShape:
        (ends,) = self._row_splits.shape.with_rank(1).as_list()
        return TensorShape([ends and ends - 1, None]).concatenate(self._values.shape[1:])

    def get_shape(self) -> TensorShape:
        return self.shape

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        """The number of rows."""
        dtype = dtypes.as_dtype(out_type or self._row_splits.dtype)
        return shape_vector(self._row_splits, dtype)[0] - 1

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Tensor:
        """The length of each row."""
        if axis not in (1, 1 - (self.shape.rank or 0)):
            raise NotImplementedError(refusal(f"row_lengths(axis={axis})"))
        return self._row_splits[1:] - self._row_splits[:-1]

    def row_starts(self, name: str | None = None) -> Tensor:
        return self._row_splits[:-1]

    def row_limits(self, name: str | None = None) -> Tensor:
        return self._row_splits[1:]

    @property
    def nested_row_splits(self) -> tuple[Tensor]:
        return (self._row_splits,)

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor]:
        return (self.row_lengths(),)

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Tensor:
        """With the axes 0 and 1, the rows end to end."""
        if [known_axis(axis, self.shape.rank) for axis in (outer_axis, inner_axis)] != [0, 1]:
            raise NotImplementedError(refusal(f"merge_dims({outer_axis}, {inner_axis})"))
        return self._values

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row of each value."""
        splits = self._row_splits
        places = cast_to(OPS["Range"](0, _length(self._values), 1), splits.dtype)
        return OPS["UpperBound"](splits[None], places[None], out_type=splits.dtype)[0] - 1

    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The shape of `to_tensor()`, or its sizes along `axis`."""
        splits_type = self._row_splits.dtype
        outer = [self.nrows(), OPS["Maximum"](OPS["Max"](self.row_lengths(), 0), 0)]
        sizes = OPS["ConcatV2"]([outer, shape_vector(self._values, splits_type)[1:]], 0)
        sizes = cast_to(sizes, dtypes.as_dtype(out_type or splits_type))
        return sizes if axis is None else OPS["GatherV2"](sizes, axis, 0)

    def with_values(self, new_values: Any) -> RaggedTensor:
        """The same rows with other values."""
        rows = RaggedTensor(new_values, self._row_splits, internal=True)
        rows.values.shape[:1].assert_is_compatible_with(self._values.shape[:1])
        return rows

    with_flat_values = with_values

    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """The rows, padded or cut to `shape`. An open size is that of the longest row."""
        if default_value is None:
            default_value = _zero(self.dtype)
        if isinstance(shape, TensorShape):
            shape = None if shape.rank is None else shape.as_list()
        if isinstance(shape, (list, tuple)):
            sizes = (convert_to_tensor(-1 if size is None else size) for size in shape)
            shape = OPS["Pack"]([cast_to(size, int64) for size in sizes])
        return RaggedTensorToTensor(
            -1 if shape is None else shape,
            self._values,
            default_value,
            [self._row_splits],
            row_partition_types=["ROW_SPLITS"],
            name=name,
        )

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """A sparse tensor with an entry for each element."""
        result = SparseTensor(*RaggedTensorToSparse([self._row_splits], self._values, name=name))
        result.set_shape(self.shape)
        return result

    def _arrays(self) -> list[Array]:
        if not all(map(is_eager, self._components())):
            raise ValueError("Only an eager ragged tensor has values to read.")
        values = self._values.numpy()
        return [values[start:end] for start, end in itertools.pairwise(self._row_splits.numpy())]

    def to_list(self) -> list[Any]:
        """The rows as Python lists."""
        return [row.tolist() for row in self._arrays()]

    def numpy(self) -> Array:
        """An array of the rows, each of which is an object unless they are equally long."""
        rows = self._arrays()
        if len(set(map(len, rows))) > 1:
            return np.fromiter(rows, object)
        return np.stack(rows) if rows else self._values.numpy()[:, None][:, :0]

    def __getitem__(self, key: Any) -> Any:
        return subscripted(self, key)

    def __iter__(self) -> Iterator[Tensor]:
        if (count := self.shape[:1].num_elements()) is None:
            raise NotImplementedError(refusal("Iterating over an open number of rows"))
        return map(self.__getitem__, range(count))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise RaggedOperandError(refusal("This operation on a ragged tensor"))

    __array__ = __bool__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(refusal(f"RaggedTensor.{name}"))

    @property
    def _type_spec(self) -> RaggedTensorSpec:
        return RaggedTensorSpec(self.shape, self.dtype, 1, self._row_splits.dtype)

    def _components(self) -> list[Tensor]:
        return [self._values, self._row_splits]

    def _rebuilt(self, components: Sequence[Any]) -> RaggedTensor:
        return RaggedTensor(components[0], components[1], internal=True)

    def __repr__(self) -> str:
        if all(map(is_eager, self._components())):
            return f"<tf.RaggedTensor {_text(self.numpy())}>"
        return f"tf.RaggedTensor(values={self._values!s}, row_splits={self._row_splits!s})"


RaggedTensor.__module__ = switches.class_modules.get("RaggedTensor", RaggedTensor.__module__)


def _text(item: Any) -> str:
    """Like nested lists, but a float has only the digits that its own dtype needs."""
    if isinstance(item, np.ndarray) and item.size:
        return np.array2string(item, separator=", ", formatter={"all": _text})
    return str(item.tolist() if isinstance(item, np.ndarray) else item)


def _zero(dtype: DType) -> Any:
    return b"" if dtype is dtypes.string else np.zeros((), dtypes.numpy_dtype(dtype))


class RaggedTensorSpec(TypeSpec):
    """Describes the ragged tensors of one dtype that fit a shape.

    With a ragged rank of 0 it describes one row: a dense tensor that batches into a ragged one.
    """

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = int64,
    ) -> None:
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)
        self.row_splits_dtype = dtypes.as_dtype(row_splits_dtype)
        if ragged_rank is None and self.shape.rank is None:
            raise ValueError("A ragged spec needs `ragged_rank`, or a shape of known rank.")
        self.ragged_rank = (self.shape.rank or 0) - 1 if ragged_rank is None else ragged_rank
        if self.ragged_rank not in (0, 1):
            raise NotImplementedError(refusal(f"A ragged rank of {self.ragged_rank}"))

    @property
    def value_type(self) -> type:  # type: ignore[override]
        return RaggedTensor if self.ragged_rank else Tensor

    @classmethod
    def from_value(cls, value: RaggedTensor) -> RaggedTensorSpec:
        """The spec of a ragged tensor."""
        return value._type_spec

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.ragged_rank, self.row_splits_dtype

    def _has_types_of(self, other: Any) -> bool:
        is_alike = isinstance(other, RaggedTensorSpec) and self.dtype is other.dtype
        is_alike = is_alike and self.ragged_rank == other.ragged_rank
        return is_alike and self.row_splits_dtype is other.row_splits_dtype

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        if not self.ragged_rank and isinstance(spec_or_value, (Tensor, TensorSpec)):
            return self._components()[0].is_compatible_with(spec_or_value)
        other = getattr(spec_or_value, "_type_spec", spec_or_value)
        return self._has_types_of(other) and self.shape.is_compatible_with(other.shape)

    def _covering(self, other: Any) -> RaggedTensorSpec | None:
        if not self._has_types_of(other):
            return None
        shape = self.shape.most_specific_compatible_shape(other.shape)
        return RaggedTensorSpec(shape, self.dtype, self.ragged_rank, self.row_splits_dtype)

    def _components(self) -> list[TensorSpec]:
        if not self.ragged_rank:
            return [TensorSpec(self.shape, self.dtype)]
        rows = self.shape[:1].num_elements()
        return [
            TensorSpec(TensorShape([None]).concatenate(self.shape[2:]), self.dtype),
            TensorSpec([None if rows is None else rows + 1], self.row_splits_dtype),
        ]

    def _rebuilt(self, components: Sequence[Any]) -> Any:
        if not self.ragged_rank:
            return components[0]
        return RaggedTensor(components[0], components[1], internal=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RaggedTensorSpec) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"RaggedTensorSpec{self._arguments!r}"
