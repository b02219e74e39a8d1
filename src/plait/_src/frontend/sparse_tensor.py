"""`SparseTensor`: a composite of the indices and values of some entries, and a dense shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.core import dtypes, seams, switches
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.lifting import TracedGraph
from plait._src.frontend.scopes import control_dependencies
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.trace_types import TypeSpec
from plait._src.ops.scattering import GatherNd
from plait._src.ops.shaping import Shape
from plait._src.shapes.requirements import numbers_of


class SparseTensorValue(NamedTuple):
    """The arrays of a `SparseTensor` that is fetched or fed."""

    indices: Array
    values: Array
    dense_shape: Array


class SparseTensor(PickledByAttributes):
    """A tensor of shape `dense_shape` that is zero, except for `values[i]` at `indices[i]`."""

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self._indices = convert_to_tensor(indices, dtypes.int64)
        self._values = convert_to_tensor(values)
        self._dense_shape = convert_to_tensor(dense_shape, dtypes.int64)
        count, rank = self._indices.shape.with_rank(2)
        self._values.shape.assert_is_compatible_with([count])
        self._dense_shape.shape.assert_is_compatible_with([rank])
        self._declared = TensorShape(None)
        """What is claimed of the shape, beyond the facts of `dense_shape`."""

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        value = sparse_tensor_value
        if not isinstance(value, (SparseTensor, SparseTensorValue)):
            raise TypeError(f"Expected a SparseTensor, not a {type(value).__name__}.")
        return value if isinstance(value, SparseTensor) else cls(*value)

    @property
    def indices(self) -> Tensor:
        return self._indices

    @property
    def values(self) -> Tensor:
        return self._values

    @property
    def dense_shape(self) -> Tensor:
        return self._dense_shape

    @property
    def dtype(self) -> DType:
        return self._values.dtype

    @property
    def op(self) -> Any:
        return self._values.op

    @property
    def graph(self) -> Any:
        return self._indices.graph

    @property
    def shape(self) -> TensorShape:
        sizes = numbers_of(fact_of(self._dense_shape).sizes())
        if sizes is None and (length := numbers_of(fact_of(self._dense_shape).shape)):
            sizes = None if length[0] is None else (None,) * length[0]
        return TensorShape(sizes).merge_with(self._declared)

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Say more about `shape`."""
        self._declared = self.shape.merge_with(shape)

    def with_values(self, new_values: Any) -> SparseTensor:
        """The same entries with other values."""
        result = SparseTensor(self._indices, new_values, self._dense_shape)
        result._declared = self._declared
        return result

    def consumers(self) -> list[Any]:
        """The ops that read any of the three tensors."""
        return list(dict.fromkeys(op for part in self._components() for op in part.consumers()))

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        """The value, from a run of `session` or of the default session."""
        return seams.run_in_session(self, feed_dict, session)

    def _spread(self, dense: Any) -> Tensor:
        """The element of `dense`, broadcast to this shape, at each index."""
        dense = convert_to_tensor(dense, self.dtype)
        if dense.ndim == 0:
            return dense
        sizes = Shape(dense, out_type=dtypes.int64)
        skipped = Shape(self._dense_shape)[0] - Shape(sizes)[0]
        own = self._dense_shape[skipped:]
        equal = seams.apply_named("Equal")
        fits = (skipped >= 0) & seams.apply_named("All")(equal(sizes, 1) | equal(sizes, own), 0)
        message = ["Cannot broadcast", sizes, "to", self._dense_shape]
        with control_dependencies([seams.apply_named("Assert")(fits, message)]):
            return GatherNd(dense, self._indices[:, skipped:] % sizes)

    def __mul__(self, dense: Any) -> SparseTensor:
        return self.with_values(self._values * self._spread(dense))

    def __truediv__(self, dense: Any) -> SparseTensor:
        return self.with_values(self._values / self._spread(dense))

    @property
    def _type_spec(self) -> SparseTensorSpec:
        return SparseTensorSpec(self.shape, self.dtype)

    def _components(self) -> list[Tensor]:
        return [self._indices, self._values, self._dense_shape]

    def _static_parts(self) -> Any:
        return self.shape._sizes

    def _rebuilt(self, components: Sequence[Any]) -> Any:
        return _assembled(components, self.shape)

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self._indices!s}, values={self._values!s}, "
            f"dense_shape={self._dense_shape!s})"
        )


def _assembled(components: Sequence[Any], shape: TensorShape) -> SparseTensor:
    result = SparseTensor(*components)
    sizes = result.dense_shape
    # A trace is keyed by the dense shape, but a branch or a loop may well change it.
    graph = None if is_eager(sizes) else sizes.graph
    if isinstance(graph, TracedGraph) and sizes.op.type == "Placeholder":
        result.set_shape(shape)
    return result


class SparseTensorSpec(TypeSpec):
    """Describes the sparse tensors of one dtype that fit a shape."""

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)

    @classmethod
    def from_value(cls, value: Any) -> SparseTensorSpec:
        value = SparseTensor.from_value(value)
        return cls(value.shape, value.dtype)

    @property
    def value_type(self) -> type[SparseTensor]:
        return SparseTensor

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        return (
            isinstance(spec_or_value, (SparseTensor, SparseTensorSpec))
            and self.dtype.is_compatible_with(spec_or_value.dtype)
            and self.shape.is_compatible_with(spec_or_value.shape)
        )

    def _covering(self, other: SparseTensorSpec) -> SparseTensorSpec | None:
        shape = self.shape.most_specific_compatible_shape(other.shape)
        return SparseTensorSpec(shape, self.dtype) if self.dtype is other.dtype else None

    def _components(self) -> list[TensorSpec]:
        return [
            TensorSpec([None, self.shape.rank], dtypes.int64),
            TensorSpec([None], self.dtype),
            TensorSpec([self.shape.rank], dtypes.int64),
        ]

    def _static_parts(self) -> Any:
        return self.shape._sizes

    def _rebuilt(self, components: Sequence[Any]) -> SparseTensor:
        result = SparseTensor(*components)
        result.set_shape(self.shape)
        return result

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SparseTensorSpec) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"SparseTensorSpec({self.shape!r}, {self.dtype!r})"


SparseTensor.__module__ = switches.class_modules.get("SparseTensor", SparseTensor.__module__)
