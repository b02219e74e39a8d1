"""The shape that a reshape gives, when sizes are symbols and any of them may be -1.

TensorFlow finds the size for -1 by division. If another requested size is zero, it first leaves
the zeros out of both products. The user's graph shows the quotient after cancelling factors,
which differs from that only for some empty tensors. A plan follows TensorFlow there, unless the
quotient is a number: the program may have relied on a number, so it is a claim.
"""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.core.context import state
from plait._src.ops.operands import negativity, replaced
from plait._src.shapes import proofs
from plait._src.shapes.requirements import (
    ShapeError,
    excess,
    require_any_zero,
    require_at_most,
    require_size,
    template,
)
from plait._src.shapes.sizes import Shape, Size, exact_quotient, maximum, product, symbol


def reshaped(source: Shape, target: Sequence[Size]) -> tuple[Size, ...]:
    """Demand that `source` can be laid out as `target`, and return the resulting shape."""
    open_axes = _open_axes(source, target)
    for axis, size in enumerate(target):
        if axis in open_axes:
            require_at_most(-1, size, "needs sizes of -1 or more, but one is {}", size)
    target = [s if axis in open_axes else require_size(s) for axis, s in enumerate(target)]
    if source is None:
        return tuple(symbol() if axis in open_axes else s for axis, s in enumerate(target))
    message = f"cannot lay a tensor of shape {template(source)} out as {template(target)}"
    shown = (*source, *target)
    result = tuple(target)
    if len(open_axes) == 1:
        result = _with_one_open_axis(source, target, open_axes[0], message)
    elif open_axes:
        result = _with_any_open_axes(source, target, open_axes)
    require_any_zero([product(source) - product(result)], message, *shown)
    return result


def _open_axes(source: Shape, target: Sequence[Size]) -> list[int]:
    """The axes whose size may be -1."""
    written = [axis for axis, size in enumerate(target) if size == -1]
    if len(written) > 1:
        raise ShapeError("can work out only one size, but more than one is -1")
    if written or (source is not None and product(source) == product(target) != 0):
        return written
    # A formula that is the size of some axis cannot be negative, whatever its bounds say.
    return [
        axis
        for axis, size in enumerate(target)
        if not proofs.at_most(0, size) and size not in (source or ())
    ]


def _is_planning() -> bool:
    return state.graph is not None and state.graph.rewrite is not None


def _with_one_open_axis(
    source: Sequence[Size], target: Sequence[Size], axis: int, message: str
) -> tuple[Size, ...]:
    asked, others = target[axis], replaced(target, axis)
    rest = product(others)
    cancelled = exact_quotient(product(source), rest)
    if proofs.less(0, rest):
        size = product(source) // rest
        require_any_zero([asked + 1, asked - size], message, *source, *target)
    elif asked != -1 or cancelled is None or product(source) == 0:
        size = maximum(asked, 0) + negativity(asked) * _inferred(source, others)
    elif not isinstance(cancelled, int):
        size = _inferred(source, others) if _is_planning() else cancelled
    else:
        size = cancelled
        if_empty = product(maximum(s, 1) for s in source) // product(maximum(s, 1) for s in others)
        disagreement = "took -1 to be {}, but with these sizes of zero TensorFlow makes it {}"
        require_any_zero([excess(1, rest), size - if_empty], disagreement, size, if_empty)
    return replaced(target, axis, size)


def _with_any_open_axes(
    source: Sequence[Size], target: Sequence[Size], open_axes: Sequence[int]
) -> tuple[Size, ...]:
    flags = [negativity(size) if axis in open_axes else 0 for axis, size in enumerate(target)]
    require_at_most(sum(flags), 1, "can work out only one size, but {} are -1", sum(flags))
    inferred = _inferred(
        source, [size + 2 * flag for size, flag in zip(target, flags, strict=True)]
    )
    return tuple(
        maximum(size, 0) + flags[axis] * inferred if axis in open_axes else size
        for axis, size in enumerate(target)
    )


def _inferred(source: Sequence[Size], given: Sequence[Size]) -> Size:
    """TensorFlow's value for -1, beside the sizes that are `given`."""
    has_zero = negativity(product(given) - 1)
    divisor = product(maximum(size, 1) for size in given)
    return product(maximum(size, has_zero) for size in source) // divisor
