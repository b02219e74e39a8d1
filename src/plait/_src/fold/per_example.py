"""Outside tensors that have an entry for each example, and the rows that they meet in a cell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from plait._src.control.bodies import Body, inside
from plait._src.control.conditionals import make_if
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array, Fact
from plait._src.core.graph import FunctionGraph, current_graph
from plait._src.core.node import flatten, map_arguments
from plait._src.core.registry import Op, op
from plait._src.core.signature import Int64
from plait._src.core.tensor import Tensor, fact_of, is_eager, shape_of, sizes_of
from plait._src.ops.comparison import Equal
from plait._src.ops.gathering import Gather
from plait._src.ops.joining import ConcatV2
from plait._src.ops.primitives import broadcast_step, size_tensor
from plait._src.ops.rules import broadcasting
from plait._src.ops.shaping import Rank, Reshape, Shape, Size
from plait._src.shapes import sizes
from plait._src.shapes.requirements import ShapeError, as_text, require_any_zero

_ALSO_BROADCAST = frozenset(
    {"Equal", "NotEqual", "FloorDiv", "FloorMod", "ClipByValue", "BatchMatMulV2"}
    | {"SoftmaxCrossEntropyWithLogits"}
)
# These match rows one to one, so a whole tensor could only be right by accident.
_PAIR_ROWS = frozenset({"AddN", "Select", "SparseSoftmaxCrossEntropyWithLogits"})
_JOIN = frozenset({"ConcatV2", "Pack"})


def indices_fact(
    tensor: Fact, examples: Fact, batch: Fact, *, label: str, broadcasts: bool
) -> Fact:
    if tensor.shape == ():
        raise ShapeError(f"needs an entry of {label} for each example, but it is a scalar")
    if tensor.shape is not None and batch.value is not None:
        length, (size,) = tensor.shape[0], batch.sizes() or ()
        message = (
            f"needs an entry of {as_text(label)} for each example, "
            "but its length is {} and the batch size is {}"
        )
        require_any_zero([length - size, *[length - 1] * broadcasts], message, length, size)
    return Fact(dtypes.int64, examples.shape)


@op(shape=indices_fact, differentiable=False, internal=True)
def ExampleIndices(
    tensor: Array, examples: Int64, batch: Int64, *, label: str, broadcasts: bool
) -> Int64:
    """The entry of `tensor` for each row. If it `broadcasts`, one entry serves all examples."""
    return np.zeros_like(examples) if len(tensor) == 1 else examples


@ExampleIndices.expansion
def expand_indices(tensor: Tensor, examples: Tensor, batch: Tensor) -> Any:
    step = broadcast_step(sizes_of(tensor)[0], -1)
    return examples if step == 1 else examples * size_tensor(step)


class CellBody(Body):
    """Its parameters are the example of each row, the batch size, and then the arguments."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.scopes.name = self.outer.get_name_scope() if self.outer else ""
        self.adapt = None
        self._mark = sizes.watermark()
        self.rows = sizes.symbol("rows")
        self.examples = self.add_parameter(Fact(dtypes.int64, (self.rows,)), "examples")
        self.batch = self.add_parameter(Fact(dtypes.int64, ()), "batch_size")
        self._dependent: set[int] = set()
        self._surveyed: dict[FunctionGraph, int] = {}

    def entries(self, tensor: Tensor, broadcasts: bool) -> Tensor:
        indices = ExampleIndices(
            tensor, self.examples, self.batch, label=_label(tensor), broadcasts=broadcasts
        )
        # The reshape keeps the gradient of what was written as a broadcast a plain tensor.
        return Gather(Reshape(tensor, Shape(tensor)) if broadcasts else tensor, indices)

    def give_rows_their_entries(
        self, op: Op, arguments: list[Any], attributes: dict[str, Any]
    ) -> list[Any]:
        """`arguments`, but an outside tensor whose first axis meets the rows is per example."""
        # Gradients add to the branches and loops of a cell after it has been traced.
        operands = _operands_that_meet(op, arguments, attributes) if self.adapt else []
        outside = [x for x in operands if x.ndim != 0 and not self._depends_on_arguments(x)]
        partners = [x for x in operands if x.ndim != 0 and not any(x is y for y in outside)]
        partners = list(filter(self._may_start_with_rows, partners))
        if not outside or not partners:
            return arguments
        partner = max(partners, key=lambda tensor: tensor.ndim or 0)
        replaced = {id(x): self._beside(x, partner, op) for x in outside}
        return map_arguments(lambda x: replaced.get(id(x), x), arguments)

    def _beside(self, tensor: Tensor, partner: Tensor, op: Op) -> Tensor:
        own, theirs = shape_of(tensor), shape_of(partner)
        if own and own[0] == 1 and op.name not in _JOIN | _PAIR_ROWS:
            return tensor
        if op.name == "BatchMatMulV2" and 2 in (tensor.ndim, partner.ndim):
            return tensor
        if own and theirs:
            if len(own) != len(theirs) and op.name not in _PAIR_ROWS:
                return tensor
            if theirs[0] == self.rows:
                return self.entries(tensor, broadcasts=True)
        # Once ranks are known, a plan keeps one side of this.
        first = ConcatV2([Shape(partner), np.array([-1], np.int32)], 0)[0]
        has_rows = Equal(first, Size(self.examples))
        is_paired = op.name in _PAIR_ROWS
        meets = (Rank(tensor) > 0 if is_paired else Equal(Rank(tensor), Rank(partner))) & has_rows
        chosen, other = Body("per_example"), Body("whole")
        with inside(chosen):
            chosen.finish([self.entries(tensor, broadcasts=True)])
        with inside(other):
            other.finish([tensor])
        return make_if(meets, chosen, other)[0]

    def _may_start_with_rows(self, tensor: Tensor) -> bool:
        """Its first size is the rows, or one that nothing is known of, as from a `py_func`."""
        shape = shape_of(tensor)
        if shape is None or shape[0] == self.rows:
            return True
        is_bare = isinstance(sizes.as_atom(shape[0]), sizes.Symbol)
        return is_bare and not sizes.predates(shape[0], self._mark)

    def _depends_on_arguments(self, tensor: Tensor) -> bool:
        graph = None if is_eager(tensor) else tensor.graph
        if not isinstance(graph, FunctionGraph) or not (graph is self or graph.is_inside(self)):
            return False
        # A loop's variables may come to depend on them.
        self._dependent.update(map(id, graph.parameters))
        outside = {id(stand_in): outer for outer, stand_in in graph.captures}
        for node in graph.nodes[self._surveyed.get(graph, 0) :]:
            if node.type == "Placeholder" and id(node.outputs[0]) in outside:
                depends = self._depends_on_arguments(outside[id(node.outputs[0])])
            else:
                depends = not self._dependent.isdisjoint(map(id, node.inputs))
            if depends:
                self._dependent.update(map(id, node.outputs))
        self._surveyed[graph] = len(graph.nodes)
        return id(tensor) in self._dependent


def _operands_that_meet(op: Op, arguments: list[Any], attributes: dict[str, Any]) -> list[Tensor]:
    if op.shape_rule.function is broadcasting or op.name in _ALSO_BROADCAST | _PAIR_ROWS:
        return flatten(arguments)
    if op.name not in _JOIN:
        return []
    parts = arguments[0]
    is_new_axis = op.name == "Pack"
    (axis,) = (attributes["axis"],) if is_new_axis else fact_of(arguments[1]).integers() or (0,)
    ranks = [part.ndim + is_new_axis for part in parts if part.ndim is not None]
    return [] if axis == 0 or (ranks and axis == -ranks[0]) else parts


def _label(tensor: Tensor) -> str:
    if is_eager(tensor):
        return f"a tensor of shape {list(sizes_of(tensor))}"
    return f"the tensor {tensor.name!r}"


def _enclosing() -> Iterator[Any]:
    graph = current_graph()
    while isinstance(graph, FunctionGraph):
        yield graph
        graph = graph.outer


def current_cell() -> CellBody:
    return next(graph for graph in _enclosing() if isinstance(graph, CellBody))


def example_rows(tensor: Any) -> Tensor:
    """Inside a cell: for each row, its example's entry of `tensor`."""
    return current_cell().entries(convert_to_tensor(tensor), broadcasts=False)
