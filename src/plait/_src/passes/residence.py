"""Which variables a compiled plan can hold in its own registers while it runs."""

from __future__ import annotations

from plait._src.core import dtypes
from plait._src.core.graph import bodies_of
from plait._src.ops.cells import Cell
from plait._src.passes.liveness import Liveness
from plait._src.passes.plan_graph import PlanGraph, cell_of, is_dense


class Residence:
    """A variable is resident if the plan only reads and assigns it, and no Python could look."""

    def __init__(self, graph: PlanGraph, liveness: Liveness) -> None:
        ranks: dict[Cell, int] = {}
        assigned: set[Cell] = set()
        self.others: set[Cell] = set()
        """The variables that NumPy kernels work on."""
        pending = [graph]
        while pending:
            current = pending.pop()
            escaping = list(current.results)
            for node in current.nodes:
                if node not in liveness.nodes:
                    continue
                pending += bodies_of(node)  # type: ignore[arg-type]
                is_assignment = node.type == "AssignVariableOp"
                if is_assignment or node.type == "ReadVariableOp":
                    cell = cell_of(node.arguments[0])
                    value = (node.arguments[1] if is_assignment else node.outputs[0])._fact
                    if cell and is_dense(value) and not node.impossible:
                        rank = node.arguments[0]._fact.content.shape
                        if rank is not None:
                            ranks[cell] = len(rank)
                            assigned.update([cell] * is_assignment)
                            continue
                escaping += node.inputs
            handles = [tensor for tensor in escaping if tensor.dtype is dtypes.resource]
            self.others.update(filter(None, map(cell_of, handles)))
        if graph.runs_python:
            self.others |= assigned | ranks.keys()
        self.resident = {cell: rank for cell, rank in ranks.items() if cell not in self.others}
        """The rank of each resident variable."""
        self.assigned = assigned - self.others
        self.updated_elsewhere = set() if graph.runs_python else assigned & self.others
        """Variables that are read and assigned by separate callbacks, which need one lock."""
