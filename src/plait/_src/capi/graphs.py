"""Graphs, and what they know of their tensors before a run."""

from __future__ import annotations

import ctypes

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, COperation, Port
from plait._src.capi.memory import Address, read_array, write_array
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.tensor import shape_of
from plait._src.shapes.requirements import numbers_of


def node_named(graph: Graph, name: str) -> Node | None:
    return graph._by_name.get(name)


@entry
def TF_NewGraph() -> CGraph:
    return CGraph().give()


@entry
def TF_DeleteGraph(graph: CGraph | None) -> None:
    if graph is not None:
        graph.take_back()


@entry
def TF_GraphOperationByName(graph: CGraph, name: str) -> COperation | None:
    # The lock hides nodes that a failing call is about to take away again.
    with graph.lock:
        node = node_named(graph.graph, name)
        return None if node is None else graph.operation(node)


@entry
def TF_GraphNextOperation(graph: CGraph, position: Address) -> COperation | None:
    (index,) = read_array(position, 1, ctypes.c_size_t)
    with graph.lock:
        if index >= len(graph.graph.nodes):
            return None
        write_array(position, [index + 1], ctypes.c_size_t)
        return graph.operation(graph.graph.nodes[index])


@entry(failure=-1, keeps_status=True)
def TF_GraphGetTensorNumDims(graph: CGraph, output: Port) -> int:
    rank = output.tensor(graph).ndim
    return -1 if rank is None else rank


@entry(keeps_status=True)
def TF_GraphGetTensorShape(graph: CGraph, output: Port, sizes: Address, rank: int) -> None:
    tensor = output.tensor(graph)
    shape = numbers_of(shape_of(tensor))
    known = -1 if shape is None else len(shape)
    if rank != known:
        raise ValueError(f"The rank of {tensor.name!r} is {known}, and not {rank}.")
    write_array(sizes, [-1 if size is None else size for size in shape or ()], ctypes.c_int64)


@entry
def TF_GraphSetTensorShape(graph: CGraph, output: Port, sizes: Address, rank: int) -> None:
    tensor = output.tensor(graph)
    if rank == -1:
        return
    given = read_array(sizes, rank, ctypes.c_int64)
    if any(size < -1 for size in given):
        raise ValueError(f"{given} is not a valid shape.")
    claim = [None if size == -1 else size for size in given]
    with graph.lock:
        if not tensor.shape.is_compatible_with(claim):
            known = [-1 if size is None else size for size in tensor.shape.as_list()]
            raise ValueError(f"The shape of {tensor.name!r} is {known}, so it cannot be {given}.")
        tensor.set_shape(claim)
