"""`einsum`, written in transposes, reshapes and matrix products so that it compiles."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import Fill, Range
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import Pack
from plait._src.ops.plumbing import EnsureShape
from plait._src.ops.products import BatchMatMulV2
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import Reshape, Shape, Transpose

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


class _Operand(NamedTuple):
    """A tensor with a label for each axis. An ellipsis's labels start with a dot."""

    tensor: Tensor
    labels: list[str]

    def sizes(self, labels: Sequence[str]) -> list[Any]:
        known = self.tensor.shape.as_list()
        axes = [self.labels.index(label) for label in labels]
        return [Shape(self.tensor)[a] if known[a] is None else known[a] for a in axes]

    def arranged(self, labels: list[str]) -> _Operand:
        if labels == self.labels:
            return self
        return _Operand(Transpose(self.tensor, [self.labels.index(x) for x in labels]), labels)

    def summed_to(self, kept: set[str]) -> _Operand:
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        labels = [label for label in self.labels if label in kept]
        return _Operand(Sum(self.tensor, axes), labels) if axes else self


def _refuse(message: str) -> ValueError:
    return ValueError(located(f"einsum {message}.", user_location()))


def _labels(term: str, count: int) -> list[str]:
    """The labels of a term whose ellipsis stands for `count` axes, numbered from the right."""
    before, _, after = term.partition("...")
    return [*before, *(f".{place}" for place in range(count, 0, -1)), *after]


def _labelled(term: str, x: Tensor) -> _Operand:
    letters = len(term.replace("...", ""))
    if x.ndim is None and "..." in term:
        raise NotImplementedError("einsum needs a known rank for `...`. Use tf.ensure_shape.")
    rank = letters if x.ndim is None else x.ndim
    if rank < letters or (rank > letters and "..." not in term):
        raise _refuse(f"got the labels {term!r} for a tensor of shape {x.shape}")
    x = EnsureShape(x, shape=[None] * rank) if x.ndim is None else x
    return _Operand(x, _labels(term, rank - letters))


def _same_size(left: Any, right: Any) -> Any:
    """A size that two axes must share, neither of them being broadcast."""
    if isinstance(left, int) and isinstance(right, int):
        if left != right:
            raise _refuse(f"got sizes {left} and {right} for one label")
        return left
    return Shape(Pack([Fill([size, 0], False) for size in (left, right)]))[1]


def _diagonals(operand: _Operand) -> _Operand:
    """The operand with each label once."""
    for label in dict.fromkeys(operand.labels):
        while operand.labels.count(label) > 1:
            names = list(map(str, range(len(operand.labels))))
            pair = [name for name in names if operand.labels[int(name)] == label][:2]
            others = [name for name in names if name not in pair]
            moved = _Operand(operand.tensor, names).arranged(others + pair)
            size = _same_size(*moved.sizes(pair))
            flat = Reshape(moved.tensor, [*moved.sizes(others), size * size])
            diagonal = GatherV2(flat, Range(0, size, 1) * (size + 1), -1)
            operand = _Operand(diagonal, [*(operand.labels[int(name)] for name in others), label])
    return operand


def _contracted(a: _Operand, b: _Operand, kept: set[str]) -> _Operand:
    a, b = a.summed_to(kept | set(b.labels)), b.summed_to(kept | set(a.labels))
    shared = [label for label in a.labels if label in b.labels]
    batch, inner = ([x for x in shared if (x in kept) == wanted] for wanted in (True, False))
    rows, columns = ([label for label in x.labels if label not in shared] for x in (a, b))
    # Only the axes of an ellipsis broadcast.
    agreed = {x: _same_size(*a.sizes([x]), *b.sizes([x])) for x in shared if x[0] != "."}

    def matrices(x: _Operand, free: list[str], free_first: bool) -> Tensor:
        front = [agreed[label] if label in agreed else x.sizes([label])[0] for label in batch]
        sides = [math.prod(x.sizes(free)), math.prod(agreed[label] for label in inner)]
        order = batch + (free + inner if free_first else inner + free)
        return Reshape(x.arranged(order).tensor, front + (sides if free_first else sides[::-1]))

    product = BatchMatMulV2(matrices(a, rows, True), matrices(b, columns, False))
    shape = _Operand(product, batch).sizes(batch) + a.sizes(rows) + b.sizes(columns)
    return _Operand(Reshape(product, shape), batch + rows + columns)


def contract(equation: str, *inputs: Any) -> Tensor:
    """Sums of products over labelled axes. Operands join left to right."""
    left, arrow, wanted = "".join(equation.split()).partition("->")
    terms = left.split(",")
    if not all(map(_TERM.fullmatch, [*terms, wanted])) or len(terms) != len(inputs):
        raise _refuse(f"cannot apply {equation!r} to {len(inputs)} operands")
    hint = next((x.dtype for x in inputs if is_tensor_like(x)), None)
    tensors = [convert_to_tensor(x, dtype_hint=hint) for x in inputs]
    operands = [_diagonals(operand) for operand in map(_labelled, terms, tensors)]
    present = {label for operand in operands for label in operand.labels}
    spread = sum(label[0] == "." for label in present)
    if not arrow:
        wanted = "..." + "".join(sorted(x for x in present if left.count(x) == 1))
    labels = _labels(wanted, spread)
    if len(set(labels)) < len(labels) or not present >= set(labels):
        raise _refuse(f"needs each label of the result once, and in an operand: {equation!r}")
    if spread and "..." not in wanted:
        raise _refuse(f"needs `...` in the result of {equation!r}")
    result = operands[0]
    for index, operand in enumerate(operands[1:], 2):
        later = {label for other in operands[index:] for label in other.labels}
        result = _contracted(result, operand, later | set(labels))
    return result.summed_to(set(labels)).arranged(labels).tensor
