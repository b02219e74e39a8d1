"""The places where a graph loses a rank or a size, and what would restore each."""

from __future__ import annotations

from typing import NamedTuple

from plait._src.core import dtypes
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.probes import ELEMENT, RANK, SIZE, numbers
from plait._src.core.provenance import (
    DATA_DEPENDENT,
    INPUT,
    LOST,
    VARIABLE,
    Origin,
    Place,
    Tracer,
)
from plait._src.core.size_names import nodes_within
from plait._src.core.tensor import Tensor
from plait._src.shapes.sizes import Symbol, symbols_of

_CLAIM = "tf.ensure_shape or set_shape"
_FROM_DATA = f"It is computed from data. If it is always the same, say so with {_CLAIM}."


class Loss(NamedTuple):
    tensor: Tensor
    axis: int | None
    """`None` for the rank."""
    node: Node
    advice: str


def advice_for(origin: Origin) -> str:
    """Why a rank or a size is unknown, and what would restore it."""
    node, place = origin.node, origin.place
    if origin.how == VARIABLE or node is None:
        if place.is_rank:
            return (
                "The variable may take any shape. Declare its rank with shape=[None, ...], "
                f"or use {_CLAIM} on what is read."
            )
        return (
            "The variable may change this size, so each read has its own. "
            f"Give it a number in the variable's shape, or use {_CLAIM} on what is read."
        )
    if origin.how == INPUT:
        return _advice_for_input(place, node)
    if place.kind == ELEMENT:
        return _FROM_DATA
    if node.type in ("While", "Placeholder"):
        return (
            "It may change from one iteration to the next. If it should not, give its number in "
            f"shape_invariants, or use {_CLAIM} on what the body returns."
        )
    if node.type == "If":
        return f"The branches do not agree on it. Make them agree, or use {_CLAIM} on the result."
    if node.type == "LoomSchedule":
        return "It counts the rows that the examples of a batch give, so it changes with the batch."
    if node.definition.runs_python:
        return f"A Python function may return any shape. Use {_CLAIM} on its result."
    if any(operand.dtype is dtypes.variant for operand in node.inputs):
        return (
            "The elements of the TensorArray are not known to agree on it. "
            f"Give the TensorArray an element_shape, or use {_CLAIM} on the result."
        )
    if origin.causes:
        lacks = "rank of an input" if origin.causes[0].is_rank else "length of the shape given"
        return f"The {lacks} is unknown. Restore that, or use {_CLAIM} on the result."
    if node.type in DATA_DEPENDENT:
        return f"It depends on the data. Use {_CLAIM} on the result. The first also takes a name."
    if node.type == "Squeeze":
        return f"Any open size might be 1. Give the axis to remove, or use {_CLAIM} on the result."
    return (
        "It depends on values that are not known until the graph runs. "
        f"Make them constants, or use {_CLAIM} on the result."
    )


def _advice_for_input(place: Place, node: Node) -> str:
    if place.kind == ELEMENT:
        return f"It is a value that is passed in. Pass a Python number, or use {_CLAIM}."
    where = "the function's input_signature"
    if not node.graph.building_function:
        where = "the placeholder's shape"
    if place.is_rank:
        return f"Give {where} a rank, as in [None, None], or use {_CLAIM}."
    return f"Give it a number or a name in {where}, or use {_CLAIM}."


def _is_root(origin: Place | Origin) -> bool:
    """Whether something is lost here, as opposed to missing because of an earlier loss."""
    if not isinstance(origin, Origin) or origin.how not in (LOST, VARIABLE):
        return False
    return origin.node is not None and (origin.node.type in ("If", "While") or not origin.causes)


def losses(graph: Graph) -> list[Loss]:
    """Where ranks and sizes are first lost in `graph` and its bodies. Inputs are not losses."""
    tracer = Tracer()
    found: list[Loss] = []
    seen: set[Symbol] = set()
    variables: set[object] = set()

    def note(tensor: Tensor, axis: int | None) -> None:
        origin = tracer.step(Place(tensor, RANK) if axis is None else Place(tensor, SIZE, axis))
        if not isinstance(origin, Origin) or not _is_root(origin):
            return
        # Every read of a variable has the same cause.
        if origin.how == VARIABLE:
            if (origin.location, axis) in variables:
                return
            variables.add((origin.location, axis))
        found.append(Loss(tensor, axis, tensor._node, advice_for(origin)))

    for node in nodes_within(graph.nodes):
        is_input = node.type in ("Placeholder", "PlaceholderWithDefault")
        for tensor in node.outputs:
            fact = tensor._fact
            if fact.shape is None and not is_input:
                note(tensor, None)
            for axis, size in enumerate(fact.shape or ()):
                new = [each for each in symbols_of(size) - seen if not each.name]
                seen.update(new)
                if is_input or not new:
                    continue
                if all(each.low < 0 for each in new):
                    found.append(Loss(tensor, axis, node, _FROM_DATA))
                else:
                    note(tensor, axis)
            if is_input:
                seen.update(*map(symbols_of, numbers(fact, ELEMENT)))
    return found
