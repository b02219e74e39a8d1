"""For each op that can leave rows apart: on which axis of its results they then lie.

A rule may assume that every operand with rows has a known rank, and that they all have equally
many. Its caller checks that the results have as many again, which rules out padding, tiling,
slicing, splitting and striding along that axis.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plait._src.core.facts import Fact
from plait._src.ops.slice_geometry import Masks, geometry_of


class Operand(NamedTuple):
    fact: Fact
    axis: int | None
    """Where its rows lie, or `None` if it has none."""

    @property
    def rank(self) -> int:
        require(self.fact.shape is not None)
        return len(self.fact.shape or ())

    @property
    def rows(self) -> int:
        if self.axis is None:
            raise MayMixRows
        return self.axis

    def integers(self) -> tuple[int, ...]:
        values = self.fact.integers()
        if values is None:
            raise MayMixRows
        return values

    def as_axes(self, rank: int) -> list[int]:
        return [axis % rank for axis in self.integers()]


class MayMixRows(Exception):
    """The rows cannot be shown to stay apart."""


def require(holds: bool) -> None:
    if not holds:
        raise MayMixRows


Rule = Callable[..., int]
RULES: dict[str, Rule] = {}
"""By op name. A rule takes the operands in one row, and then all the attributes as keywords."""

ELEMENTWISE = """
    Abs Acos Acosh Add AddN AddV2 AsString Asin Asinh Atan Atan2 Atanh BitwiseAnd BitwiseOr
    BitwiseXor Cast Ceil ClipByValue ComplexAbs Conj Cos Cosh Div DivNoNan Elu EluGrad EnsureShape
    Equal Erf Erfc Exp Expm1 Floor FloorDiv FloorMod Greater GreaterEqual Identity Invert IsFinite
    IsInf IsNan LeakyRelu LeakyReluGrad LeftShift Less LessEqual Log Log1p LogicalAnd LogicalNot
    LogicalOr Maximum Minimum Mul MulNoNan Neg NotEqual OnesLike Pow RealDiv Reciprocal Relu Relu6
    Relu6Grad ReluGrad RightShift Rint Round Rsqrt RsqrtGrad SelectV2 Selu SeluGrad Sigmoid
    SigmoidGrad Sign Sin Sinh Softplus SoftplusGrad Softsign SoftsignGrad Sqrt SqrtGrad Square
    SquaredDifference StopGradient StringJoin Sub Tan Tanh TanhGrad TruncateDiv TruncateMod
    ZerosLike
"""


def _rule(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


def _alone(x: Operand, *others: Operand) -> int:
    """The row axis of `x`, which must be the only operand that has one."""
    require(all(other.axis is None for other in others))
    return x.rows


def _shared(operands: Sequence[Operand]) -> int:
    require(len({operand.rows for operand in operands}) == 1)
    return operands[0].rows


def _without(axis: int, removed: Sequence[int]) -> int:
    require(axis not in removed)
    return axis - sum(other < axis for other in set(removed))


def _with(axis: int, added: int, old_rank: int) -> int:
    return axis + (added % (old_rank + 1) <= axis)


@_rule(ELEMENTWISE)
def _broadcast(*operands: Operand, **_: Any) -> int:
    places = {x.axis - x.rank for x in operands if x.axis is not None}
    require(len(places) == 1)
    place = places.pop()
    for x in operands:
        require(x.axis is not None or x.rank < -place or (x.fact.shape or ())[place] == 1)
    return max(x.rank for x in operands) + place


@_rule("Select")
def _select(condition: Operand, x: Operand, y: Operand) -> int:
    axis = _shared([x, y])
    require(condition.axis == axis or condition.rank == 0)
    return axis


@_rule("SameSize")
def _same_size(x: Operand, other: Operand, *, axis: int, other_axis: int, **_: Any) -> int:
    require((axis == x.axis) == (other_axis == other.axis))
    return x.rows


@_rule("ExampleIndices")
def _example_indices(tensor: Operand, examples: Operand, batch: Operand, **_: Any) -> int:
    return _alone(examples, tensor, batch)


@_rule("BiasAdd")
def _bias(value: Operand, bias: Operand, *, data_format: Any) -> int:
    channels = 1 if data_format in ("NCHW", b"NCHW") else value.rank - 1
    require(_alone(value, bias) != channels)
    return value.rows


@_rule("MatMul BatchMatMul BatchMatMulV2")
def _product(a: Operand, b: Operand, **attributes: Any) -> int:
    if all(x.axis is None or x.axis < x.rank - 2 for x in (a, b)):
        return _broadcast(a, b)
    rank = max(a.rank, b.rank)
    if b.axis is None:
        is_flipped = attributes.get("transpose_a") or attributes.get("adj_x")
        require(a.rows == a.rank - (1 if is_flipped else 2))
        return rank - 2
    is_flipped = attributes.get("transpose_b") or attributes.get("adj_y")
    require(_alone(b, a) == b.rank - (2 if is_flipped else 1))
    return rank - 1


@_rule(
    "Conv2D DepthwiseConv2dNative MaxPool AvgPool DepthToSpace SpaceToDepth "
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"
)
def _images(x: Operand, *others: Operand, **attributes: Any) -> int:
    require(_alone(x, *others) == 0 and not attributes.get("is_training"))
    require(attributes.get("ksize", [1])[0] == 1)
    return 0


@_rule("Softmax LogSoftmax TopKV2")
def _along_last_axis(x: Operand, *others: Operand, **_: Any) -> int:
    return _without(_alone(x, *others), [x.rank - 1])


@_rule("MatrixBandPart")
def _band(x: Operand, *others: Operand) -> int:
    return _without(_alone(x, *others), [x.rank - 2, x.rank - 1])


@_rule("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(features: Operand, labels: Operand) -> int:
    require(_broadcast(features, labels) == 0 and features.rank == 2)
    return 0


@_rule("SparseSoftmaxCrossEntropyWithLogits")
def _sparse_cross_entropy(features: Operand, labels: Operand) -> int:
    return _shared([features, labels])


@_rule("Sum Mean Prod Max Min All Any ArgMax ArgMin")
def _reduction(x: Operand, axes: Operand, *, keep_dims: bool = False, **_: Any) -> int:
    axis = _without(_alone(x, axes), axes.as_axes(x.rank))
    return x.rows if keep_dims else axis


@_rule("Cumsum Cumprod ReverseV2 Roll")
def _along_axes(x: Operand, *others: Operand, **_: Any) -> int:
    require(_alone(x, *others) not in others[-1].as_axes(x.rank))
    return x.rows


@_rule("ReverseSequence")
def _reverse_sequence(x: Operand, lengths: Operand, *, batch_dim: int, **_: Any) -> int:
    require(x.rows == batch_dim % x.rank and lengths.rows == 0)
    return x.rows


@_rule("Pad PadV2 MirrorPad Tile Slice SplitV")
def _resize(x: Operand, *others: Operand, **_: Any) -> int:
    return _alone(x, *others)


@_rule("Split")
def _split(axis: Operand, x: Operand, **_: Any) -> int:
    return _alone(x, axis)


@_rule("ConcatV2")
def _concatenate(*operands: Operand) -> int:
    return _shared(operands[:-1])


@_rule("Pack")
def _stack(*operands: Operand, axis: int) -> int:
    return _with(_shared(operands), axis, operands[0].rank)


@_rule("Unpack")
def _unstack(x: Operand, *, axis: int, **_: Any) -> int:
    return _without(x.rows, [axis % x.rank])


@_rule("ExpandDims")
def _expand(x: Operand, axis: Operand) -> int:
    return _with(x.rows, axis.integers()[0], x.rank)


@_rule("Squeeze")
def _squeeze(x: Operand, *, squeeze_dims: Sequence[int]) -> int:
    # Without axes it would also drop the row axis of a lone row.
    require(bool(squeeze_dims))
    return _without(x.rows, [axis % x.rank for axis in squeeze_dims])


@_rule("Transpose")
def _transpose(x: Operand, order: Operand) -> int:
    axes = order.as_axes(x.rank)
    require(x.rows in axes)
    return axes.index(x.rows)


@_rule("OneHot")
def _one_hot(indices: Operand, *others: Operand, axis: int) -> int:
    return _with(_alone(indices, *others), axis, indices.rank)


@_rule("StridedSlice")
def _subscript(x: Operand, begin: Operand, end: Operand, strides: Operand, **masks: int) -> int:
    axis = _alone(x, begin, end, strides)
    geometry = geometry_of(x.fact.shape, begin.fact, end.fact, strides.fact, Masks(**masks))
    for place, walk in enumerate(geometry.walks if geometry else ()):
        if walk.axis == axis and walk.step == 1:
            return place
    raise MayMixRows


@_rule("Gather GatherV2 ResourceGather")
def _gather(
    table: Operand, indices: Operand, along: Operand | None = None, batch_dims: int = 0, **_: Any
) -> int:
    if batch_dims < 0:
        batch_dims += indices.rank
    axis = batch_dims if along is None else along.integers()[0]
    if axis < 0:
        axis += table.rank
    if table.axis is None:
        require(indices.rows >= batch_dims)
        return axis + indices.rows - batch_dims
    if table.axis < batch_dims:
        return _shared([table, indices])
    require(_alone(table, indices) != axis)
    return table.axis if table.axis < axis else table.axis + indices.rank - batch_dims - 1


@_rule("GatherNd")
def _gather_points(table: Operand, indices: Operand, **_: Any) -> int:
    return _without(_alone(indices, table), [indices.rank - 1])
