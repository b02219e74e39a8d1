"""The functions of Keras 2's back end that only compute on tensors, as losses use them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, reductions, transcendental
from plait._src.api.math import cast, maximum, minimum
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor


def epsilon() -> float:
    """The small number that keeps divisions and logarithms finite."""
    return 1e-7


def floatx() -> str:
    """The name of the default float type."""
    return "float32"


def _reduction(reduce: Callable[..., Tensor], summary: str, bools_as: Any = None) -> Any:
    def function(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
        x = convert_to_tensor(x)
        is_cast = bools_as is not None and dtypes.bool in (x.dtype, bools_as)
        return reduce(cast(x, bools_as) if is_cast else x, axis, keepdims)

    function.__name__ = function.__qualname__ = reduce.__name__.removeprefix("reduce_")
    function.__doc__ = f"{summary} along `axis`, or of all the elements."
    return function


sum = _reduction(reductions.reduce_sum, "The sum")
prod = _reduction(reductions.reduce_prod, "The product")
max = _reduction(reductions.reduce_max, "The maximum")
min = _reduction(reductions.reduce_min, "The minimum")
mean = _reduction(reductions.reduce_mean, "The mean", dtypes.float32)
var = _reduction(reductions.reduce_variance, "The variance", dtypes.float32)
std = _reduction(reductions.reduce_std, "The standard deviation", dtypes.float32)
any = _reduction(reductions.reduce_any, "Whether any is not 0,", dtypes.bool)
all = _reduction(reductions.reduce_all, "Whether none is 0,", dtypes.bool)


def sqrt(x: Any) -> Tensor:
    """The square root, which is 0 for a negative number."""
    return transcendental.sqrt(maximum(x, 0))


def clip(x: Any, min_value: Any, max_value: Any) -> Tensor:
    """x between two bounds, of which `None` is no bound. If they cross, the lower one holds."""
    x = convert_to_tensor(x)
    x = x if max_value is None else minimum(x, cast(max_value, x.dtype.base_dtype))
    return x if min_value is None else maximum(x, cast(min_value, x.dtype.base_dtype))


def int_shape(x: Any) -> tuple[int | None, ...] | None:
    """The sizes that are known, or `None` if the rank is not."""
    shape = convert_to_tensor(x).shape
    return None if shape.rank is None else tuple(shape.as_list())


def ndim(x: Any) -> int | None:
    """The rank, if it is known."""
    return convert_to_tensor(x).shape.rank


def flatten(x: Any) -> Tensor:
    """All the elements in one vector."""
    return arrays.reshape(x, [-1])


def batch_flatten(x: Any) -> Tensor:
    """Each example's elements in one row."""
    return arrays.reshape(x, [-1, reductions.reduce_prod(arrays.shape(x)[1:])])


def expand_dims(x: Any, axis: int = -1) -> Tensor:
    """x with a new axis of size 1."""
    return arrays.expand_dims(x, axis)


def squeeze(x: Any, axis: int) -> Tensor:
    """x without an axis of size 1."""
    return arrays.squeeze(x, [axis])


def concatenate(tensors: Any, axis: int = -1) -> Tensor:
    """The tensors, joined along an axis."""
    return arrays.concat(tensors, axis)


def permute_dimensions(x: Any, pattern: Any) -> Tensor:
    """x with its axes in this order."""
    return arrays.transpose(x, pattern)


def repeat(x: Any, n: Any) -> Tensor:
    """Each row of a matrix n times, along a new second axis."""
    x = convert_to_tensor(x)
    x.shape.assert_has_rank(2)
    return arrays.tile(x[:, None], [1, n, 1])
