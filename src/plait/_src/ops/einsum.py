"""The `Einsum` of model files. `tf.einsum` is written in products, and never makes this op."""

from __future__ import annotations

import re
import string

import numpy as np

from plait._src.core.dtypes import NUMBERS
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Equal
from plait._src.ops.contractions import contract
from plait._src.ops.creation import OnesLike, Range
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import Reshape, shape_vector
from plait._src.ops.stitching import BroadcastGradientArgs
from plait._src.shapes.requirements import ShapeError, broadcast_shapes, require_equal, require_rank
from plait._src.shapes.sizes import Shape, Size

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_EQUATION = re.compile(f"{_TERM}(?:,{_TERM})?->{_TERM}")


def _terms(equation: str) -> list[str]:
    """Each operand's labels, and then the result's."""
    return equation.replace("->", ",").split(",")


def labelled_shape(inputs: list[Fact], *, equation: str) -> Shape:
    *terms, result = _terms(equation)
    if not _EQUATION.fullmatch(equation) or len(terms) != len(inputs):
        raise ShapeError(f"cannot apply {equation!r} to {len(inputs)} operands")
    sizes: dict[str, Size] = {}
    spread: Shape = ()
    for term, operand in zip(terms, inputs, strict=True):
        before, dots, after = term.partition("...")
        shape, count = operand.shape, len(before + after)
        if dots and shape is None:
            return None
        rank = max(len(shape or ()), count) if dots else count
        shape = require_rank(shape, rank, f"the operand {term!r}")
        stop = rank - len(after)
        spread = broadcast_shapes(spread, shape[len(before) : stop])
        for label, size in zip(before + after, shape[: len(before)] + shape[stop:], strict=True):
            sizes[label] = require_equal(
                sizes.get(label, size), size, "got sizes {} and {} for one label"
            )
    before, dots, after = result.partition("...")
    labels = before + after
    if len(set(labels)) < len(labels) or not set(labels) <= sizes.keys() or (spread and not dots):
        raise ShapeError(f"cannot make the result of {equation!r}")
    return (*(sizes[x] for x in before), *(spread or ()), *(sizes[x] for x in after))


@op(T=NUMBERS, shape=labelled_shape)
def Einsum(inputs: list[T], *, equation: str) -> T:
    """Sums of products over the labelled axes of one or two operands."""
    dtype = inputs[0].dtype
    wide = np.float32 if dtype.itemsize == 2 and dtype.kind not in "iu" else dtype
    operands = [operand.astype(wide, copy=False) for operand in inputs]
    return np.array(np.einsum(equation, *operands, optimize=len(inputs) > 1), dtype, order="C")


@Einsum.expansion
def expand_einsum(inputs: list[Tensor], *, equation: str) -> Tensor:
    return contract(equation, *inputs)


@Einsum.gradient
def einsum_gradient(dy: Tensor, inputs: list[Tensor], *, equation: str) -> tuple[list[Tensor]]:
    *terms, result = _terms(equation)
    gradients = []
    for index, (term, x) in enumerate(zip(terms, inputs, strict=True)):
        letters = "".join(dict.fromkeys(term.replace("...", "")))
        others = [conjugate(y) for y in inputs[:index] + inputs[index + 1 :]]
        # With the ellipsis in front, its axes broadcast as usual. Ones restore the summed axes.
        front = "..." * ("..." in equation) + letters
        ones = OnesLike(contract(f"{term}->{front}", x))
        left = ",".join([result, *terms[:index], *terms[index + 1 :], front])
        full = contract(f"{left}->{front}", dy, *others, ones)
        axes = BroadcastGradientArgs(shape := shape_vector(ones), shape_vector(full))[0]
        own = front if "..." in term else letters
        gradients.append(_laid_out(Reshape(Sum(full, axes), shape), own, term))
    return (gradients,)


def _laid_out(x: Tensor, labels: str, term: str) -> Tensor:
    """`x` with the axes of `term`. Where that repeats a label, it is zero off the diagonal."""
    spare = (letter for letter in string.ascii_letters if letter not in term)
    left, result, identities = [labels], "", []
    for label in term:
        if label != "." and label in result:
            # Counted from the end, since an ellipsis may be in front.
            places = Range(0, shape_vector(x)[labels.index(label) - len(labels)], 1)
            identities.append(cast_to(Equal(places[:, None], places), x.dtype))
            left.append(label + next(spare))
            label = left[-1][1]
        result += label
    equation = f"{','.join(left)}->{result}"
    spread = contract(equation, x, *identities)
    if not identities:
        return spread
    # An infinity times one of the identity's zeros must not show.
    return SelectV2(Equal(contract(equation, OnesLike(x), *identities), 0), 0, spread)
