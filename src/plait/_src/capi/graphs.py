"""Graphs, and what they know of their tensors before a run."""

from __future__ import annotations

import ctypes

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, COperation, Port
from plait._src.capi.memory import Address, read_array, write_array
from plait._src.capi.tensors import new_tensor
from plait._src.core.application import run_kernel
from plait._src.core.facts import Array
from plait._src.core.graph import Graph, bodies_of
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor, fact_of, shape_of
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


def _constant_value(tensor: Tensor) -> Array | None:
    """The tensor's value, if it depends on no feed and no state."""
    values: dict[int, Array] = {}
    needed: set[Node] = set()
    pending = [tensor]
    while pending:
        wanted = pending.pop()
        node = wanted.op
        if (known := fact_of(wanted).constant) is not None:
            values[id(wanted)] = known
        elif not node.definition.is_pure or bodies_of(node):
            return None
        elif node not in needed:
            needed.add(node)
            pending += node.inputs
    for node in sorted(needed, key=lambda node: node.position):
        arrays = map_arguments(lambda argument: values[id(argument)], node.arguments)
        results = run_kernel(node.definition, arrays, node.attributes, node)
        values.update(zip(map(id, node.outputs), results, strict=True))
    return values[id(tensor)]


@entry
def TF_TryEvaluateConstant(graph: CGraph, output: Port, result: Address) -> bool:
    write_array(result, [0], ctypes.c_size_t)
    tensor = output.tensor(graph)
    value = _constant_value(tensor) if tensor.dtype.is_numpy_compatible else None
    if value is not None:
        write_array(result, [new_tensor(value, tensor.dtype.base_dtype)], ctypes.c_size_t)
    return value is not None
