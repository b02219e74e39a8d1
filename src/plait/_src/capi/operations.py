"""An operation's name, inputs, outputs and neighbours."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, COperation, Port
from plait._src.capi.memory import Address, fill_buffer, write_array, write_ports
from plait._src.core import dtypes, errors
from plait._src.core.node import Node, flatten
from plait._src.core.tensor import Tensor
from plait._src.frontend.function_reading import source_of
from plait._src.frontend.function_writing import is_functional, written_inputs
from plait._src.frontend.graph_defs import node_to_proto
from plait._src.frontend.libraries import BRANCH_OPS, CALL_OPS, library_of
from plait._src.frontend.op_spellings import input_name, output_names
from plait._src.frontend.stand_ins import data_inputs, is_verbatim, op_name


class _Readers:
    """Who reads each output, and who waits for each node. It catches up as the graph grows.

    It holds positions and no nodes, so that it does not keep its graph alive.
    """

    def __init__(self) -> None:
        self.count = 0
        self.consumers: dict[tuple[int, int], list[tuple[int, int]]] = {}
        self.followers: dict[int, list[int]] = {}

    def add(self, node: Node) -> None:
        for index, tensor in enumerate(flatten(_arguments(node))):
            key = tensor.op.position, tensor.value_index
            self.consumers.setdefault(key, []).append((node.position, index))
        for control in node.control_inputs:
            self.followers.setdefault(control.position, []).append(node.position)
        self.count += 1


_readers: weakref.WeakKeyDictionary[CGraph, _Readers] = weakref.WeakKeyDictionary()


def _readers_in(graph: CGraph) -> _Readers:
    with graph.lock:
        readers = _readers.get(graph) or _readers.setdefault(graph, _Readers())
        for node in graph.graph.nodes[readers.count :]:
            readers.add(node)
        return readers


def _consumers(output: Port) -> list[tuple[int, int]]:
    operation = COperation.at(output.operation)
    return _readers_in(operation.owner).consumers.get((operation.node.position, output.index), [])


def _followers(operation: COperation) -> list[int]:
    return _readers_in(operation.owner).followers.get(operation.node.position, [])


def _op_type(node: Node) -> str:
    source = source_of(node) if is_functional(node) else None
    return op_name(node) if source is None else source.node_def.op


def _arguments(node: Node) -> Sequence[Any]:
    """The inputs as TensorFlow's node has them, with the edge that closes a version 1 loop."""
    if is_verbatim(node):
        return [data_inputs(node)]
    return [written_inputs(node)] if is_functional(node) else node.arguments


def _lengths(node: Node) -> tuple[dict[str, int], dict[str, int]]:
    """How many tensors each input has, and each output, by their names in TensorFlow."""
    op, library, outputs = _op_type(node), library_of(node.graph), len(node.outputs)
    if is_verbatim(node):
        raise errors.unimplemented(f"plait has no names for the edges of this {op}.")
    if is_functional(node):
        if op in library:
            signature = library.functions[op].signature
            return {x.name: 1 for x in signature.input_arg}, {
                x.name: 1 for x in signature.output_arg
            }
        count = len(written_inputs(node))
        if op in BRANCH_OPS:
            return {"cond": 1, "input": count - 1}, {"output": outputs}
        return {"args" if op in CALL_OPS else "input": count}, {"output": outputs}
    inputs = {
        input_name(node.definition, port): len(argument) if port.is_list else 1
        for port, argument in zip(node.definition.signature.inputs, node.arguments, strict=True)
    }
    names = output_names(node.definition)
    return inputs, dict.fromkeys(names, outputs if len(names) == 1 else 1)


def _length(lengths: dict[str, int], side: str, name: str) -> int:
    if name not in lengths:
        raise ValueError(f"{side} arg {name!r} not found: the operation has {list(lengths)}.")
    return lengths[name]


def _input(port: Port) -> Tensor:
    node, index = COperation.at(port.operation).node, port.index
    # Flattening the arguments on each call would make a walk over a long list quadratic.
    for argument in _arguments(node) if index >= 0 else ():
        items = argument if type(argument) is list else (argument,)
        if index < len(items):
            return items[index]
        index -= len(items)
    raise IndexError(f"The operation {node.name!r} has no input {port.index}.")


def _write_operations(address: Address, graph: CGraph, nodes: list[Node]) -> None:
    write_array(address, [graph.operation(node).address for node in nodes], ctypes.c_size_t)


@entry
def TF_OperationName(operation: COperation) -> Address:
    return operation.text(operation.node.name)


@entry
def TF_OperationOpType(operation: COperation) -> Address:
    return operation.owner.text(_op_type(operation.node))


@entry
def TF_OperationDevice(operation: COperation) -> Address:
    return operation.owner.text(operation.node.device)


@entry
def TF_OperationNumOutputs(operation: COperation) -> int:
    return len(operation.node.outputs)


@entry
def TF_OperationOutputType(output: Port) -> int:
    return output.tensor().dtype.as_datatype_enum


@entry(failure=-1)
def TF_OperationOutputListLength(operation: COperation, name: str) -> int:
    return _length(_lengths(operation.node)[1], "Output", name)


@entry
def TF_OperationNumInputs(operation: COperation) -> int:
    return sum(len(item) if type(item) is list else 1 for item in _arguments(operation.node))


@entry
def TF_OperationInputType(port: Port) -> int:
    dtype = _input(port).dtype.base_dtype
    takes_reference = port.index < COperation.at(port.operation).node.definition.reference
    return (dtypes.reference_to(dtype) if takes_reference else dtype).as_datatype_enum


@entry(failure=-1)
def TF_OperationInputListLength(operation: COperation, name: str) -> int:
    return _length(_lengths(operation.node)[0], "Input", name)


@entry
def TF_OperationInput(port: Port, result: Address) -> None:
    owner = COperation.at(port.operation).owner
    try:
        write_ports(result, owner, [_input(port)])
    except IndexError:
        write_ports(result, owner, [(None, -1)])


@entry
def TF_OperationAllInputs(operation: COperation, inputs: Address, most: int) -> None:
    write_ports(inputs, operation.owner, flatten(_arguments(operation.node))[: max(most, 0)])


@entry
def TF_OperationOutputNumConsumers(output: Port) -> int:
    return len(_consumers(output))


@entry
def TF_OperationOutputConsumers(output: Port, consumers: Address, most: int) -> int:
    owner, found = COperation.at(output.operation).owner, _consumers(output)
    nodes = owner.graph.nodes
    write_ports(consumers, owner, [(nodes[at], index) for at, index in found[: max(most, 0)]])
    return len(found)


@entry
def TF_OperationNumControlInputs(operation: COperation) -> int:
    return len(operation.node.control_inputs)


@entry
def TF_OperationGetControlInputs(operation: COperation, controls: Address, most: int) -> int:
    found = operation.node.control_inputs
    _write_operations(controls, operation.owner, found[: max(most, 0)])
    return len(found)


@entry
def TF_OperationNumControlOutputs(operation: COperation) -> int:
    return len(_followers(operation))


@entry
def TF_OperationGetControlOutputs(operation: COperation, controls: Address, most: int) -> int:
    owner, found = operation.owner, _followers(operation)
    _write_operations(controls, owner, [owner.graph.nodes[at] for at in found[: max(most, 0)]])
    return len(found)


@entry
def TF_OperationToNodeDef(operation: COperation, buffer: Address) -> None:
    fill_buffer(buffer, node_to_proto(operation.node).SerializeToString())
