"""The shapes that a file notes in `_output_shapes`. Those that add anything become claims.

Notes outlive edits to a file, so none is heeded after an input that may differ from its own note,
or after a tensor that contradicts its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from plait._src.control.dataflow import kind_of
from plait._src.core import dtypes
from plait._src.core.facts import Fact, with_symbolic_values
from plait._src.core.graph import is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.shapes.requirements import (
    Pattern,
    ShapeError,
    fresh_shape,
    proves_numbers,
    require_countable,
)
from plait._src.shapes.sizes import Shape

_MOST_AXES = 64


def noted_shapes(node_def: Any) -> list[Pattern]:
    if "_output_shapes" not in node_def.attr:
        return []
    return [
        None if shape.unknown_rank else tuple([None if d.size < 0 else d.size for d in shape.dim])
        for shape in node_def.attr["_output_shapes"].list.shape
    ]


def fits_note(shape: Shape, notes: list[Pattern], index: int) -> bool:
    """Whether the output has a note, which is true of every tensor of this shape."""
    if index >= len(notes):
        return False
    return (note := notes[index]) is None or proves_numbers(shape, note)


class Notes:
    def __init__(self, shapes: Mapping[Node, list[Pattern]], unlike: Iterable[Tensor]) -> None:
        """`unlike` has the tensors that replace the file's, and may not fit their notes."""
        self._shapes = shapes
        self.doubted = set(map(id, unlike))
        """The tensors after which no note is heeded, by `id`."""
        self.claimed: set[Node] = set()

    def apply(self, node: Node) -> bool:
        """Add to the facts of the node's outputs what their notes say. Tells if that was news."""
        if not self._shapes:
            return False
        notes, is_news = self._shapes.get(node, []), False
        sources = [*node.inputs, *node.back_edges.values()]
        if self.doubted and not self.doubted.isdisjoint(map(id, sources)):
            self.doubted.update(map(id, node.outputs))
            return False
        for index, tensor in enumerate(node.outputs):
            fact = tensor._fact
            if fits_note(fact.shape, notes, index):
                continue
            if node.type == "Placeholder":
                self.doubted.add(id(tensor))
            elif len(notes) == len(node.outputs) and _can_be_checked(tensor):
                if (shape := _narrowed(fact.shape, notes[index] or ())) is None:
                    self.doubted.add(id(tensor))
                else:
                    tensor._fact, is_news = with_symbolic_values(Fact(fact.dtype, shape)), True
                    self.claimed.add(node)
        return is_news


def _can_be_checked(tensor: Tensor) -> bool:
    # A plan would check both outputs of a `Switch`, though only one of them is taken.
    if is_reference(tensor) or kind_of(tensor._node) == "Switch":
        return False
    return tensor.dtype not in (dtypes.resource, dtypes.variant)


def _narrowed(shape: Shape, note: tuple[int | None, ...]) -> Shape:
    """What the two say together, or `None` if no tensor has both shapes."""
    if len(note) > _MOST_AXES or (shape is not None and len(shape) != len(note)):
        return None
    pairs = list(zip(shape or fresh_shape(len(note)), note, strict=True))
    if any(isinstance(size, int) and number not in (None, size) for size, number in pairs):
        return None
    try:
        require_countable(tuple(number or 1 for number in note))
    except ShapeError:
        return None
    return tuple(size if number is None else number for size, number in pairs)
