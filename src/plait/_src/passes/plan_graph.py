"""The graph that a plan runs, and where each of its symbols gets its value."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plait._src.core import dtypes
from plait._src.core.context import state
from plait._src.core.facts import MOST_VALUES, Fact, with_symbolic_values
from plait._src.core.graph import FunctionGraph
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.cells import Cell
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import Requirement
from plait._src.shapes.sizes import Expression, Size, Symbol, as_atom

NATIVE_DTYPES = dtypes.INTEGERS | {dtypes.float32, dtypes.float64, dtypes.bool}
"""The element types that compiled code works on."""


# Not registered: it is a note to the driver, and no kernel could evaluate its symbols.
def _require(*, requirement: Requirement, subject: str, operands: Any) -> None:
    """Stop the plan unless `requirement` holds. `operands` are the facts that its rule saw."""


_require.__name__ = "Require"
Require = Op(_require, shape=scalar, effectful=True, internal=True)


class Source(NamedTuple):
    """A symbol is the "size" of an axis of `tensor`, one "element" of it, or its "length"."""

    tensor: Tensor
    kind: str
    position: int


def is_dense(fact: Fact) -> bool:
    """Whether compiled code can work on the tensor's elements."""
    return fact.dtype in NATIVE_DTYPES and fact.shape is not None


def is_native_list(fact: Fact) -> bool:
    content = fact.content
    return fact.dtype is dtypes.variant and content is not None and content.dtype in NATIVE_DTYPES


def cell_of(handle: Tensor) -> Cell | None:
    """The variable behind a handle, if it is the same on every run."""
    value = handle._fact.value if handle.dtype is dtypes.resource else None
    return value.item() if value is not None and isinstance(value.item(), Cell) else None


def sizes_in(attributes: dict[str, Any]) -> list[Size]:
    """The symbolic sizes among a node's attributes."""
    found: list[Size] = []
    pending = list(attributes.values())
    while pending:
        item = pending.pop()
        if isinstance(item, Expression):
            found.append(item)
        elif isinstance(item, tuple):
            pending += item
    return found


class PlanGraph(FunctionGraph):
    """A lowered graph. Its nodes run in order, and carry the name and line of their origin."""

    def __init__(
        self, outer: PlanGraph | None, rewrite: Callable[[PlanGraph, Op, Any, Any], list[Tensor]]
    ) -> None:
        super().__init__("plan", outer)
        self.rewrite = lambda *application: rewrite(self, *application)
        self.late_errors = True
        self.sources: dict[Symbol, Source] = {} if outer is None else outer.sources
        self.runs_python: bool = outer is not None and outer.runs_python
        """The plan calls the user's code, which may look at any variable, or change it."""
        self.checked: ChainMap[object, None] = outer.checked.new_child() if outer else ChainMap()
        """The requirements that hold by the time the next node runs."""
        self.demands: list[Sequence[Size]] = [] if outer is None else outer.demands
        """The zeros of every requirement, even in a body that was lowered again afterwards."""
        self.named: ChainMap[int, tuple[Tensor, int, Node]] = (
            outer.named.new_child() if outer else ChainMap()
        )
        """By a name's `id`: the first tensor and axis to bear it, and the node that says so."""
        self.computed: dict[object, list[Tensor]] = {}
        self.variable_values: dict[Cell, Tensor] = {}
        self.kept: list[Tensor] = []
        """Tensors that are computed for the errors they may raise, even if nothing uses them."""

    def add_node(
        self,
        op: Op,
        arguments: Sequence[Any],
        attributes: dict[str, Any],
        facts: Sequence[Fact],
        name: str | None = None,
    ) -> Node:
        origin = state.origin
        name, location = (origin.name, origin.location) if origin else (op.name, None)
        node = Node(self, op, arguments, attributes, name, location)
        node.origin = origin
        self.nodes.append(node)
        for fact in facts:
            self.note_sources(node.add_output(with_symbolic_values(fact)))
        return node

    def add_constant(self, fact: Fact, name: str | None = None) -> Tensor:
        value = fact.constant
        assert value is not None
        contents: object = id(value)
        if value.size <= MOST_VALUES and fact.dtype is dtypes.string:
            contents = tuple(value.flat)
        elif value.size <= MOST_VALUES and value.dtype.kind != "O":
            contents = value.tobytes()
        key = (fact.dtype, value.shape, contents)
        if key not in self.computed:
            self.computed[key] = [super().add_constant(fact)]
        return self.computed[key][0]

    def add_parameter(self, fact: Fact, name: str | None = None) -> Tensor:
        parameter = super().add_parameter(fact, name)
        self.note_sources(parameter)
        return parameter

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor._value is None and tensor._node.graph is self:
            return tensor
        fact = fact_of(tensor)
        return super().capture(tensor) if fact.constant is None else self.add_constant(fact)

    def note_sources(self, tensor: Tensor) -> None:
        """Make `tensor` the source of each of its symbols that has none yet."""
        fact = tensor._fact
        found = [("size", fact.shape or ())]
        if fact.value is not None and fact.constant is None:
            found.append(("element", fact.sizes() or ()))
        if fact.content is not None:
            found.append(("length", (fact.content.length,)))
        for kind, sizes in found:
            for position, size in enumerate(sizes):
                if type(size) is Expression and isinstance(atom := as_atom(size), Symbol):
                    self.sources.setdefault(atom, Source(tensor, kind, position))

    def require(
        self, requirements: Sequence[Requirement], subject: str, operands: Any = None
    ) -> None:
        for requirement in requirements:
            key = frozenset(requirement.zeros)
            if key not in self.checked:
                self.checked[key] = None
                self.demands.append(requirement.zeros)
                self.add_node(
                    Require,
                    (),
                    {"requirement": requirement, "subject": subject, "operands": operands},
                    (),
                )
