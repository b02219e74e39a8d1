"""Reading the small operands of array ops: axes, shapes and lists of sizes.

The first half serves shape rules and takes facts. The second serves gradients and API functions,
and takes tensors.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import FunctionGraph
from plait._src.core.tensor import Tensor, fact_of
from plait._src.shapes.requirements import (
    ShapeError,
    require_equal,
    require_rank,
    require_size,
    show,
)
from plait._src.shapes.sizes import Shape, Size, maximum, minimum, symbol

_READ_ONLY_SHAPES = frozenset({"Shape", "ShapeN", "Size", "Rank"})
_ONLY_MOVE = frozenset(
    {"Cast", "ConcatV2", "GatherV2", "Identity", "Pack", "Slice", "StridedSlice", "Unpack"}
)


def vector_length(vector: Fact, what: str) -> int | None:
    """Demand a vector, and return its length if that is a number."""
    (length,) = require_rank(vector.shape, 1, what)
    return length if isinstance(length, int) else None


def scalar_size(operand: Fact, what: str) -> Size:
    """Demand a scalar that is not negative, and return it as a size."""
    require_rank(operand.shape, 0, what)
    return require_size((operand.sizes() or (symbol(),))[0])


def require_flat(vector: Fact, what: str) -> None:
    """Demand a vector or a scalar, which TensorFlow's oldest ops take for a vector of one."""
    if vector.shape is not None and len(vector.shape) > 1:
        raise ShapeError(f"needs {what} to be a vector, but its shape is {show(vector.shape)}")


def single_integer(operand: Fact, what: str) -> int | None:
    """Demand exactly one element, and return it if it is a number."""
    for size in operand.shape or ():
        require_equal(size, 1, f"needs {what} to be one number, but an axis has {{}}, not {{}}")
    values = operand.integers()
    return values[0] if values else None


def agreed_sizes(left: Sequence[Size], right: Sequence[Size], what: str) -> tuple[Size, ...]:
    """Demand that two shapes are one, and return the simpler form of it."""
    if left == right:
        return tuple(left)
    if len(left) != len(right):
        shapes = f"{show(tuple(left))} and {show(tuple(right))}"
        raise ShapeError(f"needs {what} to have one rank, but the shapes are {shapes}")
    message = f"needs {what} to match, but sizes {{}} and {{}} differ"
    return tuple(require_equal(a, b, message) for a, b in zip(left, right, strict=True))


def agreed_shape(shapes: Sequence[Shape], what: str) -> Shape:
    agreed: Shape = None
    for shape in shapes:
        if shape is not None:
            agreed = shape if agreed is None else agreed_sizes(agreed, shape, what)
    return agreed


def triples_shape(shape: Shape) -> Shape:
    """Demand a last axis of 3. An open size is left to the kernel's `require_triples`."""
    if shape is None:
        return None
    if not shape:
        raise ShapeError("needs a last axis of 3, but got a scalar")
    if isinstance(shape[-1], int):
        require_equal(shape[-1], 3, "got a last axis of {}, and not {}")
    return (*shape[:-1], 3)


def require_triples(array: Array) -> None:
    if not array.ndim:
        raise ValueError("needs a last axis of 3, but got a scalar")
    if array.shape[-1] != 3:
        message = f"The last axis must have 3 elements, not {array.shape[-1]}."
        raise errors.FailedPreconditionError(None, None, message)


def replaced(shape: Sequence[Size], axis: int, *sizes: Size) -> tuple[Size, ...]:
    """`shape`, with any number of sizes in the place of one."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def negativity(value: Size) -> Size:
    """1 if `value` is negative and otherwise 0: how a formula branches on a sign."""
    return minimum(maximum(-value, 0), 1)


def static_value(tensor: Tensor) -> Array | None:
    """The tensor's value, if it is known now. Whatever it came from can no longer be fed."""
    if tensor._value is not None:
        return tensor._value
    value = fact_of(tensor).constant
    pending = [] if value is None else [tensor]
    sources: dict[int, Tensor] = {}
    while pending:
        source = pending.pop()
        if source._value is not None or id(source) in sources:
            continue
        node, graph = source.op, source.graph
        if not graph.is_feedable(source):
            continue
        sources[id(source)] = source
        if node.type == "Placeholder":
            captures = graph.captures if isinstance(graph, FunctionGraph) else []
            outside = [outer for outer, inner in captures if inner is source]
            if not outside:
                return None
            pending += outside
        elif node.type not in _READ_ONLY_SHAPES:
            inputs = [item for item in node.inputs if fact_of(item).value is not None]
            # A number that is left when symbols cancel is wrong once a feed parts them.
            if node.type not in _ONLY_MOVE and any(fact_of(x).constant is None for x in inputs):
                return None
            pending += inputs
    for source in sources.values():
        source.graph.prevent_feeding(source)
    return value


def static_integer(tensor: Tensor) -> int | None:
    value = static_value(tensor)
    return None if value is None else int(value.item())


def known_number(value: Any, name: str) -> Any:
    """An argument that becomes an attribute. A tensor will do if its value is known now."""
    if not isinstance(value, Tensor):
        return value
    if (number := static_integer(value)) is None:
        raise TypeError(f"`{name}` must be known before the graph runs, but it is {value!r}.")
    return number


def folded(tensor: Tensor) -> Any:
    """The value if it is known, and otherwise the tensor.

    A gradient that passes its operands through this needs no copy of them from a loop's body.
    """
    value = None if tensor._value is not None else static_value(tensor)
    return tensor if value is None else value
