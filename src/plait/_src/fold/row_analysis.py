"""Whether a cell treats each row on its own, so that its rows may be grouped in any way."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence

from plait._src.control.bodies import symbols_in
from plait._src.core.graph import FunctionGraph, bodies_of
from plait._src.core.node import Node
from plait._src.core.size_names import nodes_within
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.traversal import needed_nodes
from plait._src.fold.row_rules import RULES, MayMixRows, Operand, require
from plait._src.shapes.polynomials import exact_quotient
from plait._src.shapes.sizes import Size, Symbol, product, symbols_of


class _Without(enum.Enum):
    """The roles of tensors that have no rows."""

    FREE = "the same however the rows are grouped"
    COUNTED = "may depend on the number of rows, as a shape does"


_FREE, _COUNTED = _Without.FREE, _Without.COUNTED
_Role = int | _Without
"""An int is the axis along which a tensor has one entry, or one run of entries, for each row."""

_READS = frozenset(
    ["ReadVariableOp", "ResourceGather", "VarIsInitializedOp", "PlaceholderWithDefault"]
)
_DRAWS = frozenset(["RandomUniform", "RandomStandardNormal", "TruncatedNormal", "RandomUniformInt"])
_MEASURES = frozenset(["Shape", "ShapeN", "Size", "Rank"])
_SIZE_OPERANDS = {"Reshape": 1, "BroadcastTo": 1, "Tile": 1, "Slice": 2, "StridedSlice": 2}
_SIZE_OPERANDS.update(dict.fromkeys([*_DRAWS, "Fill"], 0))
"""The one operand of each op that may hold the number of rows."""


def is_row_wise(graph: FunctionGraph) -> bool:
    """Whether each row of a finished cell's results depends on its own argument rows alone.

    Then nothing but the draws of random ops can show how rows were grouped or ordered. When in
    doubt the answer is no.
    """
    examples, _, *arguments = graph.parameters
    analysis = _Analysis((fact_of(examples).shape or (0,))[0])
    roles: list[_Role] = [0, _FREE, *[0] * len(arguments), *[_FREE] * len(graph.captures)]
    try:
        results = analysis.results(graph, roles)
    except MayMixRows:
        return False
    return all(
        role == 0 and _sizes(tensor)[0] == analysis.rows
        for role, tensor in zip(results, graph.results, strict=True)
    )


def is_repeatable(graph: FunctionGraph) -> bool:
    """Whether a cell that is row-wise gives equal rows for equal arguments, in any example."""
    kinds = {node.type for node in nodes_within(graph.nodes)}
    return kinds.isdisjoint({*_DRAWS, "ExampleIndices"})


def _sizes(tensor: Tensor) -> tuple[Size, ...]:
    shape = fact_of(tensor).shape
    if shape is None:
        raise MayMixRows
    return shape


def _only_reads(node: Node) -> bool:
    if bodies := bodies_of(node):
        inner = [n for body in bodies for n in needed_nodes(body.results, body.effects)]
        is_plain = node.type in ("If", "While")
        return is_plain and all(n.type == "Placeholder" or _only_reads(n) for n in inner)
    return node.definition.is_pure or node.type in _READS


class _Analysis:
    """Gives each tensor a role. Symbolic sizes tell where the number of rows has gone."""

    def __init__(self, rows: Size) -> None:
        self.rows = rows
        self._roles: dict[int, _Role] = {}
        self._free_symbols: set[Symbol] = set()

    def results(self, graph: FunctionGraph, roles: Sequence[_Role]) -> list[_Role]:
        self._assign(graph.inputs, roles)
        for node in needed_nodes(graph.results, graph.effects, graph.inputs):
            require(not node.impossible)
            self._assign(node.outputs, self._outputs(node))
        return [self._roles[id(tensor)] for tensor in graph.results]

    def _assign(self, tensors: Sequence[Tensor], roles: Sequence[_Role]) -> None:
        for tensor, role in zip(tensors, roles, strict=True):
            fact = fact_of(tensor)
            symbols: set[Symbol] = set()
            if isinstance(role, int):
                sizes = _sizes(tensor)
                require(role < len(sizes) and self._is_count(sizes[role]))
                symbols.update(*map(symbols_of, sizes[:role] + sizes[role + 1 :]))
            elif role is _FREE:
                symbols = symbols_in([fact])
            elif fact.value is not None and symbols_in([fact]) <= self._free_symbols:
                role = _FREE
            require(symbols.isdisjoint(symbols_of(self.rows)))
            self._free_symbols |= symbols
            self._roles[id(tensor)] = role

    def _is_count(self, size: Size) -> bool:
        run = exact_quotient(size, self.rows)
        return isinstance(run, int) and run > 0

    def _counted_place(self, sizes: Iterable[Size] | None) -> int:
        """The place of the one size that is not free, which must count the rows."""
        sizes = list(sizes or ())
        places = [i for i, size in enumerate(sizes) if not symbols_of(size) <= self._free_symbols]
        require(len(places) == 1 and self._is_count(sizes[places[0]]))
        return places[0]

    def _outputs(self, node: Node) -> Sequence[_Role]:
        roles = [self._roles[id(tensor)] for tensor in node.inputs]
        count = len(node.outputs)
        if node.type == "If" and any(role is not _FREE for role in roles):
            return self._branches(node, roles)
        # A draw that all the rows of a call share would show which rows those are.
        require(_only_reads(node) or (node.type in _DRAWS and roles[0] is _COUNTED))
        if all(role is _FREE for role in roles):
            return [_FREE] * count
        if node.type == "IdentityN":
            return roles
        if node.type in _MEASURES:
            return [_COUNTED] * count
        has_rows = any(isinstance(role, int) for role in roles)
        sized = _SIZE_OPERANDS.get(node.type)
        is_sized = sized is not None and roles[sized] is _COUNTED
        if not has_rows and not (is_sized and roles.count(_COUNTED) == 1):
            require(node.type not in _DRAWS)
            return [_COUNTED] * count
        require(roles.count(_COUNTED) == is_sized)
        axis = self._row_axis(node, roles, node.inputs[sized or 0] if is_sized else None)
        if node.type.startswith("FusedBatchNorm"):
            return [axis, *[_COUNTED] * (count - 1)]
        return [axis] * count

    def _branches(self, node: Node, roles: Sequence[_Role]) -> Sequence[_Role]:
        require(roles[0] is _FREE)
        middle = 1 + len(node.arguments[1])
        first = self.results(node.attributes["then_branch"], roles[1:middle])
        require(first == self.results(node.attributes["else_branch"], roles[middle:]))
        return first

    def _row_axis(self, node: Node, roles: Sequence[_Role], size: Tensor | None) -> int:
        operands = [
            Operand(fact_of(tensor), role if isinstance(role, int) else None)
            for tensor, role in zip(node.inputs, roles, strict=True)
        ]
        place = None if size is None else self._counted_place(fact_of(size).sizes())
        first, result = operands[0], _sizes(node.outputs[0])
        if node.type == "Reshape":
            axis = self._counted_place(result)
            require(product(result[:axis]) == product(_sizes(node.inputs[0])[: first.rows]))
            return axis
        counts = {(x.fact.shape or ())[x.axis] for x in operands if x.axis is not None}
        if place is not None and not counts:
            # Each row gets the same values, or draws of its own.
            if node.type in ("Tile", "BroadcastTo"):
                along = place - len(result)
                require(first.rank < -along or _sizes(node.inputs[0])[along] == 1)
            else:
                require(node.type == "Fill" or node.type in _DRAWS)
            return place
        if node.type == "BroadcastTo":
            axis = first.rows + len(result) - first.rank
        else:
            require(node.type in RULES)
            axis = RULES[node.type](*operands, **node.attributes)
        require(axis < len(result) and counts == {result[axis]})
        return axis
