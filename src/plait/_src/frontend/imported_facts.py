"""Tightening the facts of imported nodes, once all of them are in the graph.

A node is added knowing nothing of what comes round a loop, or out of a stack or a tensor array. So
the nodes are then inferred again: first as if no shape ever changed, and then with a gap wherever
one did, until no more open. A plan checks whatever of this it cannot prove for itself.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from plait._src.control.dataflow import array_behind, is_gradient_array, kind_of
from plait._src.core import errors
from plait._src.core.facts import Fact, join, with_symbolic_values
from plait._src.core.inference import infer
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.noted_shapes import Notes
from plait._src.shapes.requirements import Pattern, common_pattern, numbers_of

_MOST_SWEEPS = 24
"""A change may pass on to one more variable in each sweep. After these, nothing is assumed."""

# The input that each op stores.
_WRITES = {
    "StackPushV2": 1,
    "TensorArrayWriteV3": 2,
    "TensorArrayScatterV3": 2,
    "TensorArraySplitV3": 1,
}
_READS = ("StackPopV2", "TensorArrayReadV3", "TensorArrayGatherV3", "TensorArrayConcatV3")

Steady = tuple[bool, ...] | None
"""Whether a loop variable keeps its first size, for each axis. `None` if its rank may change."""


def tighten(nodes: Sequence[Node], notes: Notes, refine: Callable[[Node], None] | None) -> None:
    """`refine` is called again on each node whose facts are inferred anew."""
    sweeper = _Sweeper(nodes, notes, refine)
    if not any(sweeper.sweep() for _ in range(_MOST_SWEEPS)):
        sweeper.assumes = False
        sweeper.sweep()
    for node in notes.claimed:
        if kind_of(node) is None:
            node.claimed_at = node.location
        else:
            # A copy of the node must have the shape too, and no check may stand inside a frame.
            node.attributes["shapes"] = tuple(numbers_of(x._fact.shape) for x in node.outputs)


class _Sweeper:
    def __init__(
        self, nodes: Sequence[Node], notes: Notes, refine: Callable[[Node], None] | None
    ) -> None:
        self.nodes, self.notes, self.refine = nodes, notes, refine
        self.assumes, self.sweeps = True, 0
        self.merges = [node for node in nodes if node.back_edges and kind_of(node)]
        self.steady: dict[Node, Steady] = {}
        self.elements: dict[Node | None, Pattern] = {}
        """What fits all that is put in each stack or array. `None` is one that cannot be traced."""
        self.declared = {n: n.attributes["shapes"] for n in nodes if kind_of(n) in _READS}

    def sweep(self) -> bool:
        """Infer again all that may have changed. Tells whether the assumptions held."""
        changed: set[Node] = set()
        doubted = len(self.notes.doubted)
        read: list[tuple[Node, Pattern]] = []
        for node in self.nodes:
            kind = kind_of(node)
            is_stale = node in self.notes.claimed or (kind is not None and self._assume(node))
            if is_stale or (changed and any(x._node in changed for x in node.inputs)):
                self.notes.claimed.discard(node)
                _infer_again(node)
                changed.add(node)
                if self.refine is not None:
                    self.refine(node)
            if self.notes.apply(node):
                changed.add(node)
            if kind in _WRITES:
                self._note_write(node, kind)
            elif kind in _READS:
                read.append((node, self._element(node)))
        self.sweeps += 1
        late = [element for node, element in read if element != self._element(node)]
        if None in late:
            # What was read before its elements were known proves nothing about the loops.
            self.steady.clear()
            return False
        widened = [self._widen(merge) for merge in self.merges]
        has_new_doubts = bool(self.merges) and len(self.notes.doubted) > doubted
        return not (late or any(widened) or has_new_doubts)

    def _assume(self, node: Node) -> bool:
        """Put what is assumed so far in the node's attributes. Tells whether that changed them."""
        assumed: dict[str, object]
        if node.back_edges:
            first = _first_fact(node).shape
            steady = self.steady.get(node, None if first is None else (True,) * len(first))
            assumed = {"steady": steady if self.assumes else None}
        elif node in self.declared:
            declared, *rest = self.declared[node]
            assumed = {"shapes": (_read_shape(node, declared, self._element(node)), *rest)}
        else:
            return node.type == "TensorArraySizeV3" and not self.sweeps
        is_new = any(node.attributes[name] != value for name, value in assumed.items())
        node.attributes.update(assumed)
        return is_new

    def _widen(self, merge: Node) -> bool:
        """Open the axes that a turn may change. Tells whether there were any."""
        before = after = merge.attributes["steady"]
        shape = _first_fact(merge).shape
        for tensor in merge.back_edges.values():
            common = common_pattern(shape, tensor._fact.shape)
            if after is None or common is None or len(common) != len(after):
                after = None
            else:
                after = tuple(a and b is not None for a, b in zip(after, common, strict=True))
        if after != before:
            self.steady[merge] = after
        return after != before

    def _note_write(self, node: Node, kind: str) -> None:
        handle, shape = node.inputs[0], numbers_of(node.inputs[_WRITES[kind]]._fact.shape)
        if is_gradient_array(handle):
            return
        if kind == "TensorArrayScatterV3":
            shape = shape[1:] if shape else None
        elif kind == "TensorArraySplitV3":
            shape = (None, *shape[1:]) if shape else None
        home = array_behind(handle)
        self.elements[home] = common_pattern(self.elements.get(home, shape), shape)
        if id(node.inputs[_WRITES[kind]]) in self.notes.doubted and home is not None:
            self.notes.doubted.add(id(home.outputs[0]))

    def _element(self, reader: Node) -> Pattern:
        if not self.assumes or None in self.elements:
            return None
        return self.elements.get(array_behind(reader.inputs[0]))


def _first_fact(merge: Node) -> Fact:
    return functools.reduce(join, map(fact_of, merge.inputs))


def _read_shape(node: Node, declared: Pattern, element: Pattern) -> Pattern:
    """What the node gives of such elements. What the file declares comes first."""
    if element is not None and node.type == "TensorArrayGatherV3":
        element = (None, *element)
    elif element is not None and node.type == "TensorArrayConcatV3":
        element = (None, *element[1:])
    if declared is None or element is None or len(declared) != len(element):
        return element if declared is None else declared
    return tuple(e if d is None else d for d, e in zip(declared, element, strict=True))


def _infer_again(node: Node) -> None:
    arguments = map_arguments(fact_of, node.arguments)
    try:
        facts, node.requirements, node.impossible = infer(
            node.definition, arguments, node.attributes, late=True
        )
    except (TypeError, ValueError, errors.OpError):
        # The node will fail in the same way if it ever runs.
        facts = [Fact(tensor._fact.dtype, None) for tensor in node.outputs]
    if node.type == "TensorArraySizeV3" and (size := _fixed_size(node.inputs[0])):
        facts = [size]
    for tensor, fact in zip(node.outputs, facts, strict=True):
        tensor._fact = with_symbolic_values(fact)


def _fixed_size(handle: Tensor) -> Fact | None:
    home = array_behind(handle)
    if home is None or home.attributes["settings"].get("dynamic_size"):
        return None
    size = fact_of(home.inputs[0])
    return size if size.shape == () else None
