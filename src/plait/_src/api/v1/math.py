"""The mathematical functions that TensorFlow 1.15 names or calls differently."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import linalg, math, reductions, version
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Add, FloorDiv, true_divide

__all__ = [
    "add",
    "arg_max",
    "arg_min",
    "argmax",
    "argmin",
    "count_nonzero",
    "div",
    "div_no_nan",
    "floor_div",
    "matmul",
    "norm",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "to_bfloat16",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
]


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y. Strings are joined."""
    # Programs see the type, as in `gradient_override_map`. In 1.15 only `+` makes an `AddV2`.
    if version.RELEASES[1] == version.VERSION:
        return Add.call(x, y, name=name)
    return math.add(x, y, name)


def _with_old_names(current: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduce(
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis = either(axis=axis, reduction_indices=reduction_indices)
        return current(input_tensor, axis, either(keepdims=keepdims, keep_dims=keep_dims), name)

    reduce.__name__ = reduce.__qualname__ = current.__name__
    reduce.__doc__ = current.__doc__
    return reduce


reduce_sum = _with_old_names(reductions.reduce_sum)
reduce_mean = _with_old_names(reductions.reduce_mean)
reduce_prod = _with_old_names(reductions.reduce_prod)
reduce_max = _with_old_names(reductions.reduce_max)
reduce_min = _with_old_names(reductions.reduce_min)
reduce_all = _with_old_names(reductions.reduce_all)
reduce_any = _with_old_names(reductions.reduce_any)
reduce_logsumexp = _with_old_names(reductions.reduce_logsumexp)
div_no_nan = math.divide_no_nan
floor_div = math.floordiv


def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
    input: Any = None,
) -> Tensor:
    """How many elements are not zero, false or the empty string."""
    return reductions.count_nonzero(
        either(input=input, input_tensor=input_tensor),
        either(axis=axis, reduction_indices=reduction_indices),
        either(keepdims=keepdims, keep_dims=keep_dims),
        dtype,
        name,
    )


def argmax(
    input: Any,
    axis: Any = None,
    name: str | None = None,
    dimension: Any = None,
    output_type: Any = dtypes.int64,
) -> Tensor:
    """The first position of the greatest element along one axis, by default the first."""
    return reductions.argmax(input, either(axis=axis, dimension=dimension), output_type, name)


def arg_max(
    input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """`argmax`, in its oldest form."""
    return reductions.argmax(input, dimension, output_type, name)


def argmin(
    input: Any,
    axis: Any = None,
    name: str | None = None,
    dimension: Any = None,
    output_type: Any = dtypes.int64,
) -> Tensor:
    """The first position of the least element along one axis, by default the first."""
    return reductions.argmin(input, either(axis=axis, dimension=dimension), output_type, name)


def arg_min(
    input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """`argmin`, in its oldest form."""
    return reductions.argmin(input, dimension, output_type, name)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The norm of the whole tensor, of vectors along one axis, or of matrices along two."""
    return linalg.norm(tensor, ord, axis, either(keepdims=keepdims, keep_dims=keep_dims), name)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
    *,
    output_type: Any = None,
) -> Tensor:
    """The product of two matrices, or of two batches of them, which broadcast."""
    flags = transpose_a, transpose_b, adjoint_a, adjoint_b, a_is_sparse, b_is_sparse
    return linalg.matmul(a, b, *flags, output_type=output_type, name=name)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y as in Python 2: the quotient of integers is rounded down."""
    x = convert_to_tensor(x, dtype_hint=y.dtype if is_tensor_like(y) else None)
    return (FloorDiv if x.dtype.is_integer else true_divide)(x, y, name=name or "div")


def to_float(x: Any, name: str | None = "ToFloat") -> Any:
    """x as float32."""
    return math.cast(x, dtypes.float32, name)


def to_double(x: Any, name: str | None = "ToDouble") -> Any:
    """x as float64."""
    return math.cast(x, dtypes.float64, name)


def to_int32(x: Any, name: str | None = "ToInt32") -> Any:
    """x as int32."""
    return math.cast(x, dtypes.int32, name)


def to_int64(x: Any, name: str | None = "ToInt64") -> Any:
    """x as int64."""
    return math.cast(x, dtypes.int64, name)


def to_bfloat16(x: Any, name: str | None = "ToBFloat16") -> Any:
    """x as bfloat16."""
    return math.cast(x, dtypes.bfloat16, name)
