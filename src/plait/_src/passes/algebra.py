"""Cheaper forms of an op, which depend on the op that made its operand."""

from __future__ import annotations

import collections
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core.conversion import from_array
from plait._src.core.facts import Array
from plait._src.core.node import Node, flatten
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.pooling import taps_of
from plait._src.ops.primitives import narrow
from plait._src.ops.windows import Axis, Sliding, surround
from plait._src.passes.plan_graph import is_dense

_SHAPE_READERS = ("Shape", "ShapeN", "Size", "Rank")
_LINEAR = ("Conv2D", "DepthwiseConv2dNative", "MatMul")
_LEAST_SPARE_SHARE = 0.1


class _Application(NamedTuple):
    op: Op
    arguments: list[Any]
    attributes: dict[str, Any]


class _Affine(NamedTuple):
    """`base * scale + shift`, with a constant for each column."""

    base: Tensor
    scale: Array
    shift: Array
    scaled: Tensor


class Algebra:
    """Hears of the user's ops as they are lowered. The ops that it bypasses are left unused."""

    def __init__(self) -> None:
        self._made_by: dict[Node, _Application] = {}
        self._affine: dict[Node, _Affine] = {}
        self._shared: set[Node] = set()

    @staticmethod
    def used_twice(nodes: Sequence[Node], results: Sequence[Tensor]) -> set[int]:
        """The ids of the tensors whose elements have several users."""
        used = [x for node in nodes if node.type not in _SHAPE_READERS for x in node.inputs]
        uses = collections.Counter(map(id, (*used, *results)))
        return {key for key, count in uses.items() if count > 1}

    def share(self, tensor: Tensor) -> None:
        """`tensor` is computed whatever one of its users does, so to bypass it saves nothing."""
        self._shared.add(tensor._node)

    def note(self, op: Op, arguments: list[Any], attributes: Any, outputs: list[Tensor]) -> None:
        if op.name in (*_LINEAR, "MaxPool", "MaxPoolGrad") and not outputs[0]._node.impossible:
            self._made_by.setdefault(outputs[0]._node, _Application(op, arguments, attributes))

    def improved(
        self, op: Op, arguments: list[Any], attributes: Any, outputs: list[Tensor]
    ) -> list[Tensor]:
        """`outputs`, which `op` gave, or the same values by a shorter way."""
        self.note(op, arguments, attributes, outputs)
        rule = _RULES.get(op.name)
        if rule is None or not outputs[0].dtype.is_floating or outputs[0]._node.impossible:
            return outputs
        if not all(is_dense(fact_of(x)) for x in (*flatten(arguments), outputs[0])):
            return outputs
        better = rule(self, _Application(op, arguments, attributes), outputs[0])
        is_alike = better is not None and sizes_of(better) == sizes_of(outputs[0])
        return [better, *outputs[1:]] if better is not None and is_alike else outputs

    def _unpooling(self, tensor: Tensor) -> tuple[_Application, list[Axis]] | None:
        """If `tensor` is the gradient of a pool without padding, so that none of it is lost."""
        made = self._made_by.get(tensor._node)
        if made is None or made.op.name != "MaxPoolGrad":
            return None
        image, largest, _ = made.arguments
        pool = self._made_by.get(largest._node)
        if pool is None or pool.op.name != "MaxPool" or pool.arguments[0] is not image:
            return None
        sliding = Sliding(**made.attributes)
        if sliding != Sliding(**pool.attributes) or sliding.data_format != "NHWC":
            return None
        axes = sliding.axes(sizes_of(image))
        return None if any(a.before != 0 or a.after != 0 for a in axes) else (made, axes)

    def mask_before_unpooling(self, applied: _Application, _: Tensor) -> Tensor | None:
        """Only the winner of each window has a gradient, so only it needs the mask."""
        gradient, features = applied.arguments
        found = self._unpooling(gradient)
        if found is None or gradient._node in self._shared:
            return None
        (unpool, (image, largest, dy), attributes), axes = found
        if features is not image or sizes_of(dy) != sizes_of(largest):
            return None
        # The winner of a window that holds a NaN is its first element.
        is_number = OPS["Equal"](largest, largest)
        winner = OPS["SelectV2"](is_number, largest, next(taps_of(image, axes)))
        arguments = [image, largest, applied.op(dy, winner)]
        result = unpool(*arguments, **attributes)
        self.note(unpool, arguments, attributes, [result])
        return result

    def sum_before_unpooling(self, applied: _Application, _: Tensor) -> Tensor | None:
        gradient, *rest = applied.arguments
        found = self._unpooling(gradient)
        if found is None or applied.attributes.get("data_format", "NHWC") != "NHWC":
            return None
        if rest and not np.array_equal(fact_of(rest[0]).constant, [0, 1, 2]):  # type: ignore[arg-type]
            return None
        return applied.op(found[0].arguments[2], *rest, **applied.attributes)

    def _covered_part(self, applied: _Application) -> tuple[Tensor, list[int]] | None:
        """For a convolution's gradient op: `out_backprop` without the last rows and columns, which
        no window of a pool covers and so are zero, and how many of each there are."""
        sliding = Sliding(**{k: v for k, v in applied.attributes.items() if k in Sliding._fields})
        is_plain = sliding.padding == "VALID" and {*sliding.strides, *sliding.dilations} == {1}
        found = self._unpooling(applied.arguments[2])
        if found is None or not is_plain or sliding.data_format != "NHWC":
            return None
        (unpool, (image, *pooled), attributes), axes = found
        if any(type(axis.size) is not int or axis.count < 1 for axis in axes):
            return None
        spare = [axis.size - (axis.count - 1) * axis.stride - axis.taps for axis in axes]
        if sum(x / axis.size for x, axis in zip(spare, axes, strict=True)) < _LEAST_SPARE_SHARE:
            return None
        return unpool(_cropped(image, spare), *pooled, **attributes), spare

    def filter_gradient_where_pooled(self, applied: _Application, _: Tensor) -> Tensor | None:
        if (found := self._covered_part(applied)) is None:
            return None
        (image, sizes, _), (dy, spare) = applied.arguments, found
        return applied.op(_cropped(image, spare), sizes, dy, **applied.attributes)

    def input_gradient_where_pooled(self, applied: _Application, result: Tensor) -> Tensor | None:
        if (found := self._covered_part(applied)) is None:
            return None
        (sizes, filter, _), (dy, spare) = applied.arguments, found
        smaller = sizes - from_array(np.array([0, *spare, 0], np.int32))
        part = applied.op(smaller, filter, dy, **applied.attributes)
        return surround(part, [(0, 0), (0, spare[0]), (0, spare[1]), (0, 0)])

    def scale_or_shift(self, applied: _Application, result: Tensor) -> Tensor | None:
        (x, y), name = applied.arguments, applied.op.name
        if fact_of(y).constant is None and name != "Sub":
            x, y = y, x
        value = _per_column(y, result)
        if value is None or applied.attributes.get("data_format", "NHWC") != "NHWC":
            return None
        if name == "Mul":
            return self._then(x, result, value, np.zeros(1))
        return self._then(x, result, np.ones(1), -value if name == "Sub" else value)

    def normalize(self, applied: _Application, result: Tensor) -> Tensor | None:
        (x, *vectors), attributes = applied.arguments, applied.attributes
        values: list[Any] = [_per_column(vector, result) for vector in vectors]
        if attributes["is_training"] or not attributes["data_format"].endswith("C"):
            return None
        if any(value is None for value in values):
            return None
        scale, offset, mean, variance = values
        with np.errstate(all="ignore"):
            gain = scale / np.sqrt(variance + attributes["epsilon"])
            return self._then(x, result, gain, offset - mean * gain)

    def _then(self, x: Tensor, result: Tensor, scale: Array, shift: Array) -> Tensor | None:
        """`x * scale + shift`, if `x` is a product with constant weights, scaled and shifted."""
        if x._node in self._shared or sizes_of(x) != sizes_of(result):
            return None
        base, earlier_scale, earlier_shift, scaled = self._affine.get(x._node) or (x, 1.0, 0.0, x)
        made = self._made_by.get(base._node)
        if made is None or made.op.name not in _LINEAR:
            return None
        weights = fact_of(made.arguments[1]).constant
        if weights is None or made.attributes.get("data_format", "NHWC") != "NHWC":
            return None
        scale, shift = earlier_scale * scale, earlier_shift * scale + shift
        # Within these bounds, nothing overflows or vanishes for being multiplied in another order.
        if not np.all((abs(scale) > 1e-6) & (abs(scale) < 1e6) & (abs(shift) < 1e12)):
            return None
        if np.any(scale != earlier_scale):
            scaled = _scaled(made, weights, base, scale)
        better = scaled + from_array(shift.astype(weights.dtype)) if shift.any() else scaled
        if better is not base:
            self._affine[better._node] = _Affine(base, scale, shift, scaled)
        return better


def _per_column(tensor: Tensor, like: Tensor) -> Array | None:
    """A constant that varies along the last axis alone, as a vector in double precision."""
    value = fact_of(tensor).constant
    if value is None or not like.ndim or math.prod(value.shape[:-1]) != 1 or not value.size:
        return None
    return value.reshape(-1).astype(np.float64) if np.isfinite(value).all() else None


def _scaled(made: _Application, weights: Array, base: Tensor, scale: Array) -> Tensor:
    """Scale the weights if there are fewer of them than of results: a copy takes memory."""
    scale = scale.astype(weights.dtype)
    count = math.prod(size for size in sizes_of(base) if isinstance(size, int))
    if weights.size > count or scale.size not in (1, sizes_of(base)[-1]):
        return base * from_array(scale)
    if made.attributes.get("transpose_b"):
        scale = scale[:, None]
    elif made.op.name == "DepthwiseConv2dNative" and scale.size > 1:
        scale = scale.reshape(weights.shape[2:])
    with np.errstate(all="ignore"):
        return made.op(made.arguments[0], from_array(weights * scale), **made.attributes)


def _cropped(image: Tensor, spare: Sequence[int]) -> Tensor:
    for axis, count in enumerate(spare, 1):
        image = narrow(image, axis, 0, sizes_of(image)[axis] - count)
    return image


_RULES: dict[str, Callable[[Algebra, _Application, Tensor], Tensor | None]] = {
    **dict.fromkeys(("ReluGrad", "Relu6Grad"), Algebra.mask_before_unpooling),
    **dict.fromkeys(("BiasAddGrad", "Sum"), Algebra.sum_before_unpooling),
    "Conv2DBackpropFilter": Algebra.filter_gradient_where_pooled,
    "Conv2DBackpropInput": Algebra.input_gradient_where_pooled,
    **dict.fromkeys(("Add", "AddV2", "BiasAdd", "Sub", "Mul"), Algebra.scale_or_shift),
    **dict.fromkeys(("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"), Algebra.normalize),
}
