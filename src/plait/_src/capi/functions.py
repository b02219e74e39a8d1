"""`TF_Function`, and a graph's library."""

from __future__ import annotations

import ctypes
from typing import Any

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, Handle
from plait._src.capi.memory import (
    Address,
    fill_buffer,
    parse,
    read_array,
    read_bytes,
    read_ports,
    write_array,
)
from plait._src.core.graph import is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend.function_writing import Outline, digest
from plait._src.frontend.graph_defs import function_writer
from plait._src.frontend.libraries import Library, copy_of, library_of, names_in


class CFunction(Handle):
    def __init__(self, definition: Any, needs: Library | None = None) -> None:
        self.definition = definition
        self.needs = needs or Library()
        """The functions that it calls. The bodies of its loops are among them."""

    def add_to(self, library: Library) -> None:
        called = {name for node in self.definition.node_def for name in names_in(node)}
        with library.all_or_nothing():
            library.add(self.definition)
            library.include(self.needs, sorted(called))


def _tensors(graph: CGraph, address: Address, count: int, role: str) -> list[Tensor]:
    tensors = [port.tensor(graph) for port in read_ports(address, count)]
    for index, tensor in enumerate(tensors):
        if is_reference(tensor):
            raise ValueError(f"{role} {index} of a function, {tensor.name!r}, is a reference.")
    return tensors


def _nodes(graph: CGraph, address: Address, count: int) -> list[Node]:
    return list(map(graph.node_at, read_array(address, count, ctypes.c_size_t)))


def _names(address: Address, count: int) -> list[str] | None:
    if not address:
        return None
    names = read_array(address, count, ctypes.c_char_p)
    if None in names:
        raise ValueError("The name of an output is null.")
    return [name.decode() for name in names]


def _all_but(graph: CGraph, inputs: list[Tensor]) -> list[Node]:
    sources = {tensor.op for tensor in inputs}
    for node in sources:
        if len(node.outputs) != 1:
            raise ValueError(
                f"With `num_opers` at -1, an input must be its operation's only output, "
                f"but {node.name!r} has {len(node.outputs)}."
            )
    return [node for node in graph.graph.nodes if node not in sources]


@entry
def TF_GraphToFunctionWithControlOutputs(
    fn_body: CGraph,
    fn_name: str,
    append_hash_to_fn_name: bool,
    num_opers: int,
    opers: Address,
    ninputs: int,
    inputs: Address,
    noutputs: int,
    outputs: Address,
    output_names: Address,
    ncontrol_outputs: int,
    control_outputs: Address,
    control_output_names: Address,
    opts: Address,
    description: str | None,
) -> CFunction:
    with fn_body.lock:
        arguments = _tensors(fn_body, inputs, ninputs, "Input")
        if len(set(map(id, arguments))) < len(arguments):
            raise ValueError(f"A tensor is more than once among the inputs of {fn_name!r}.")
        results = _tensors(fn_body, outputs, noutputs, "Output")
        nodes = (
            _all_but(fn_body, arguments) if num_opers == -1 else _nodes(fn_body, opers, num_opers)
        )
        outline = Outline(
            [[tensor] for tensor in arguments],
            nodes,
            results,
            _nodes(fn_body, control_outputs, ncontrol_outputs),
            _names(output_names, noutputs),
            _names(control_output_names, ncontrol_outputs),
        )
        writer = function_writer(Library())
        definition = writer.definition(outline)
    definition.signature.description = description or ""
    suffix = f"_{digest(definition)}" if append_hash_to_fn_name else ""
    definition.signature.name = fn_name + suffix
    return CFunction(definition, writer.library).give()


@entry
def TF_GraphToFunction(
    fn_body: CGraph,
    fn_name: str,
    append_hash_to_fn_name: bool,
    num_opers: int,
    opers: Address,
    ninputs: int,
    inputs: Address,
    noutputs: int,
    outputs: Address,
    output_names: Address,
    opts: Address,
    description: str | None,
) -> CFunction:
    body = fn_body, fn_name, append_hash_to_fn_name, num_opers, opers
    ends = ninputs, inputs, noutputs, outputs, output_names
    return TF_GraphToFunctionWithControlOutputs(*body, *ends, 0, 0, 0, opts, description)


@entry
def TF_FunctionName(func: CFunction) -> Address:
    return func.text(func.definition.signature.name)


@entry
def TF_FunctionToFunctionDef(func: CFunction, output_func_def: Address) -> None:
    fill_buffer(output_func_def, func.definition.SerializeToString(deterministic=True))


@entry
def TF_FunctionImportFunctionDef(proto: Address, proto_len: int) -> CFunction:
    return CFunction(parse("FunctionDef", read_bytes(proto, proto_len))).give()


@entry
def TF_FunctionSetAttrValueProto(
    func: CFunction, attr_name: str, proto: Address, proto_len: int
) -> None:
    value = parse("AttrValue", read_bytes(proto, proto_len))
    func.definition.attr[attr_name].CopyFrom(value)


@entry
def TF_FunctionGetAttrValueProto(
    func: CFunction, attr_name: str, output_attr_value: Address
) -> None:
    if attr_name not in func.definition.attr:
        name = func.definition.signature.name
        raise ValueError(f"The function {name!r} has no attribute {attr_name!r}.")
    fill_buffer(output_attr_value, func.definition.attr[attr_name].SerializeToString())


@entry
def TF_DeleteFunction(func: CFunction | None) -> None:
    if func is not None:
        func.take_back()


@entry
def TF_GraphCopyFunction(g: CGraph, func: CFunction, grad: CFunction | None) -> None:
    library = library_of(g.graph)
    with g.lock, library.all_or_nothing():
        func.add_to(library)
        if grad is not None:
            grad.add_to(library)
            library.add_gradient(func.definition.signature.name, grad.definition.signature.name)


@entry
def TF_GraphNumFunctions(g: CGraph) -> int:
    return len(library_of(g.graph).functions)


@entry
def TF_GraphGetFunctions(g: CGraph, funcs: Address, max_func: int) -> int:
    with g.lock:
        library = library_of(g.graph).copy()
    definitions = list(library.functions.values())[: max(max_func, 0)]
    found = [CFunction(copy_of(definition), library) for definition in definitions]
    write_array(funcs, [function.address for function in found], ctypes.c_size_t)
    for function in found:
        function.give()
    return len(found)


@entry
def TF_GraphRemoveFunction(g: CGraph, func_name: str) -> None:
    with g.lock:
        if func_name not in library_of(g.graph):
            raise ValueError(f"The graph has no function {func_name!r} to remove.")
        library_of(g.graph).remove(func_name)
