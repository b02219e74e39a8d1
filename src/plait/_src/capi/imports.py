"""GraphDefs, into and out of a graph."""

from __future__ import annotations

import ctypes
import itertools
import re
import weakref
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph, Handle, Port
from plait._src.capi.memory import (
    Address,
    PortStruct,
    fill_buffer,
    parse,
    read_buffer,
    write_array,
    write_ports,
)
from plait._src.core import dtypes, errors
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.formats.attributes import field_of
from plait._src.formats.schema import message_class
from plait._src.formats.tensorflow_ops import is_tensorflow_op
from plait._src.frontend.graph_defs import GRAPH_DEF_VERSION
from plait._src.frontend.importer import CONTROL, Edge, Importer
from plait._src.frontend.libraries import Library, library_of
from plait._src.frontend.stand_ins import is_stand_in

_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./-]*(>[A-Za-z0-9.][A-Za-z0-9_./-]*)*")
_COMMON_TYPES = frozenset(
    dtype.as_datatype_enum
    for dtype in (
        dtypes.float32,
        dtypes.float64,
        dtypes.int32,
        dtypes.int64,
        dtypes.bool,
        dtypes.string,
    )
)

_versions: weakref.WeakKeyDictionary[CGraph, Any] = weakref.WeakKeyDictionary()


class CImportOptions(Handle):
    """Operations are kept as addresses, and checked by the import, which has a status."""

    def __init__(self) -> None:
        self.prefix = self.device = ""
        self.uniquifies_names = self.uniquifies_prefix = self.has_null_string = False
        self.checks_colocations = True
        self.mappings: dict[Edge, Port] = {}
        self.controls: list[Address] = []
        self.outputs: list[Edge] = []
        self.operations: list[str] = []

    def accept(self, text: str | None) -> str:
        self.has_null_string |= text is None
        return text or ""


class CImportResults(Handle):
    def __init__(
        self,
        graph: CGraph,
        outputs: Sequence[tuple[Node, int]],
        operations: Sequence[Node],
        missing: Sequence[Edge],
    ) -> None:
        self.graph, self.ports = graph, outputs
        self.outputs = (PortStruct * len(outputs))()
        write_ports(ctypes.addressof(self.outputs), graph, outputs)
        self.operations = _pointers([graph.operation(node).address for node in operations])
        self.missing_names = _pointers([self.text(edge.node) for edge in missing])
        self.missing_indices = (ctypes.c_int * len(missing))(*[edge.output for edge in missing])


def _pointers(addresses: Sequence[Address]) -> Any:
    return (ctypes.c_size_t * len(addresses))(*addresses)


def _versions_of(graph: CGraph) -> Any:
    found = _versions.get(graph)
    return message_class("VersionDef")(producer=GRAPH_DEF_VERSION) if found is None else found


def _note_versions(graph: CGraph, imported: Any) -> None:
    """A graph is as old as its oldest part, whose ops a reader might refuse in a newer one."""
    versions = _versions[graph] = _versions_of(graph)
    versions.producer = min(versions.producer, imported.producer)
    versions.min_consumer = max(versions.min_consumer, imported.min_consumer)
    versions.bad_consumers[:] = sorted({*versions.bad_consumers, *imported.bad_consumers})


def _check_nodes(graph_def: Any, library: Library) -> None:
    functions = {*library.functions, *(item.signature.name for item in graph_def.library.function)}
    for node_def in graph_def.node:
        name = node_def.name
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a valid name for a node.")
        if not node_def.op:
            raise ValueError(f"The node {name!r} has no op.")
        if not is_tensorflow_op(node_def.op) and node_def.op not in functions:
            message = f"Op type not registered {node_def.op!r}, which the node {name!r} needs."
            raise errors.NotFoundError(None, None, message)
        are_controls = [text.startswith("^") for text in node_def.input]
        if are_controls != sorted(are_controls):
            raise ValueError(f"The control inputs of the node {name!r} must come after the others.")


def _check_colocations(graph_def: Any, names: Collection[str]) -> None:
    for node_def in graph_def.node:
        for group in node_def.attr["_class"].list.s if "_class" in node_def.attr else ():
            other = group[5:].decode(errors="replace")
            if group.startswith(b"loc:@") and other not in names:
                raise ValueError(f"{node_def.name!r} is colocated with the unknown node {other!r}.")


def _names_and_scopes(names: Collection[str]) -> set[str]:
    return {
        scope
        for name in names
        for scope in itertools.accumulate(name.split("/"), lambda outer, part: f"{outer}/{part}")
    }


def _numbered(name: str, *taken: Collection[str]) -> str:
    candidates = (f"{name}_{number}" for number in itertools.count(1))
    return next(new for new in candidates if not any(new in names for names in taken))


def _choose_names(
    graph: Graph, names: Collection[str], options: CImportOptions
) -> tuple[str, dict[str, str]]:
    """The prefix, and the new names of the nodes that it does not make unique."""
    present = {node.name for node in graph.nodes}
    taken, prefix = _names_and_scopes(present), options.prefix.removesuffix("/")
    if options.prefix:
        if not _NAME.fullmatch(prefix):
            raise ValueError(f"{options.prefix!r} is not a valid prefix for names.")
        if options.uniquifies_prefix and prefix in taken:
            prefix = _numbered(prefix, taken)
        prefix += "/"
    renamed, arriving = {}, _names_and_scopes([prefix + name for name in names] if taken else ())
    for name in names:
        if options.uniquifies_names and prefix + name in taken:
            renamed[name] = _numbered(prefix + name, taken, arriving)
            arriving.add(renamed[name])
        elif prefix + name in (present if prefix else taken):
            raise ValueError(f"The name {prefix + name!r} already exists in the graph.")
    return prefix, renamed


def _mappings(graph: CGraph, options: CImportOptions) -> Iterator[tuple[Edge, Any]]:
    for edge, port in options.mappings.items():
        if (edge.output == CONTROL) != (port.index == CONTROL):
            raise ValueError(f"The mapping of {edge.node!r} mixes a control edge with a tensor.")
        yield edge, graph.node_at(port.operation) if port.index == CONTROL else port.tensor(graph)


def _is_beyond_plait(node_def: Any) -> bool:
    """Whether plait may refuse this node though TensorFlow takes it."""
    op = OPS.get(node_def.op)
    if op is None or op.runs_python:
        return True
    return any(
        field_of(value)[0] == "func" or (value.type and value.type not in _COMMON_TYPES)
        for value in node_def.attr.values()
    )


def _refuse_faults(importer: Importer) -> None:
    """Raise for a node that is wrong, as TensorFlow does. One that plait cannot run may stay."""
    # The types and shapes that follow from a stand-in are guesses.
    doubtful: set[Node] = set()
    for name, node in importer.nodes.items():
        fault = node.impossible
        if is_stand_in(node) and node.attributes["error"] is errors.InvalidArgumentError:
            fault = (
                None if _is_beyond_plait(importer.definitions[name]) else node.attributes["reason"]
            )
        if any(tensor.op in doubtful or is_stand_in(tensor.op) for tensor in node.inputs):
            doubtful.add(node)
        elif fault:
            raise ValueError(f"The node {name!r} cannot be imported: {fault}")


def _returned(importer: Importer, edge: Edge) -> tuple[Node, int]:
    if edge.output == CONTROL:
        return importer.mapped.get(edge) or importer.nodes[edge.node], CONTROL
    tensor = importer.mapped[edge] if edge in importer.mapped else importer.original(edge)
    return tensor.op, tensor.value_index


def _import(graph: CGraph, buffer: Address, options: CImportOptions) -> CImportResults:
    if options.has_null_string:
        raise ValueError("A string that was given to the import options is null.")
    graph_def = parse("GraphDef", read_buffer(buffer))
    mapped = dict(_mappings(graph, options))
    controls = [graph.node_at(address) for address in options.controls]
    names = {node_def.name for node_def in graph_def.node}
    for name in [*options.operations, *(e.node for e in options.outputs if e not in mapped)]:
        if name not in names:
            raise ValueError(f"{name!r} is to be returned, but is not in the GraphDef.")
    if options.checks_colocations:
        _check_colocations(graph_def, names)
    with graph.building() as target, library_of(target).all_or_nothing():
        importer = Importer(target, graph_def, mapped, options.outputs)
        prefix, renamed = _choose_names(target, importer.order, options)
        _check_nodes(graph_def, library_of(target))
        importer.run(prefix, renamed=renamed, controls=controls, device=options.device)
        _refuse_faults(importer)
        nodes = importer.nodes
        results = CImportResults(
            graph,
            [_returned(importer, edge) for edge in options.outputs],
            [nodes[name] for name in options.operations],
            [
                edge
                for edge in sorted(importer.unread_mappings())
                if edge.node not in nodes or edge.output >= len(nodes[edge.node].outputs)
            ],
        )
        _note_versions(graph, graph_def.versions)
    return results


@entry
def TF_GraphImportGraphDef(graph: CGraph, buffer: Address, options: CImportOptions) -> None:
    _import(graph, buffer, options)


@entry
def TF_GraphImportGraphDefWithResults(
    graph: CGraph, buffer: Address, options: CImportOptions
) -> CImportResults:
    return _import(graph, buffer, options).give()


@entry
def TF_GraphImportGraphDefWithReturnOutputs(
    graph: CGraph, buffer: Address, options: CImportOptions, outputs: Address, count: int
) -> None:
    if count != len(options.outputs):
        raise ValueError(f"The options ask for {len(options.outputs)} outputs, and not {count}.")
    if count and not outputs:
        raise ValueError(f"The array for {count} outputs is null.")
    write_ports(outputs, graph, _import(graph, buffer, options).ports)


@entry
def TF_GraphToGraphDef(graph: CGraph, buffer: Address) -> None:
    with graph.lock:
        graph_def = graph.graph.as_graph_def()
        graph_def.versions.CopyFrom(_versions_of(graph))
    fill_buffer(buffer, graph_def.SerializeToString(deterministic=True))


@entry
def TF_GraphVersions(graph: CGraph, buffer: Address) -> None:
    with graph.lock:
        fill_buffer(buffer, _versions_of(graph).SerializeToString())


@entry
def TF_NewImportGraphDefOptions() -> CImportOptions:
    return CImportOptions().give()


@entry
def TF_DeleteImportGraphDefOptions(options: CImportOptions | None) -> None:
    if options is not None:
        options.take_back()


@entry
def TF_ImportGraphDefOptionsSetPrefix(options: CImportOptions, prefix: str | None) -> None:
    options.prefix = options.accept(prefix)


@entry
def TF_ImportGraphDefOptionsSetDefaultDevice(options: CImportOptions, device: str | None) -> None:
    options.device = options.accept(device)


@entry
def TF_ImportGraphDefOptionsSetUniquifyNames(options: CImportOptions, enabled: bool) -> None:
    options.uniquifies_names = enabled


@entry
def TF_ImportGraphDefOptionsSetUniquifyPrefix(options: CImportOptions, enabled: bool) -> None:
    options.uniquifies_prefix = enabled


@entry
def TF_ImportGraphDefOptionsSetValidateColocationConstraints(
    options: CImportOptions, enabled: bool
) -> None:
    options.checks_colocations = enabled


@entry
def TF_ImportGraphDefOptionsAddInputMapping(
    options: CImportOptions, name: str | None, index: int, replacement: Port
) -> None:
    options.mappings[Edge(options.accept(name), index)] = replacement


@entry
def TF_ImportGraphDefOptionsRemapControlDependency(
    options: CImportOptions, name: str | None, replacement: Address
) -> None:
    options.mappings[Edge(options.accept(name), CONTROL)] = Port(replacement, CONTROL)


@entry
def TF_ImportGraphDefOptionsAddControlDependency(
    options: CImportOptions, operation: Address
) -> None:
    options.controls.append(operation)


@entry
def TF_ImportGraphDefOptionsAddReturnOutput(
    options: CImportOptions, name: str | None, index: int
) -> None:
    options.outputs.append(Edge(options.accept(name), index))


@entry
def TF_ImportGraphDefOptionsNumReturnOutputs(options: CImportOptions) -> int:
    return len(options.outputs)


@entry
def TF_ImportGraphDefOptionsAddReturnOperation(options: CImportOptions, name: str | None) -> None:
    options.operations.append(options.accept(name))


@entry
def TF_ImportGraphDefOptionsNumReturnOperations(options: CImportOptions) -> int:
    return len(options.operations)


def _lend(array: Any, count: Address, items: Address) -> None:
    write_array(count, [len(array)], ctypes.c_int)
    write_array(items, [ctypes.addressof(array) if len(array) else 0], ctypes.c_size_t)


@entry
def TF_ImportGraphDefResultsReturnOutputs(
    results: CImportResults, count: Address, outputs: Address
) -> None:
    _lend(results.outputs, count, outputs)


@entry
def TF_ImportGraphDefResultsReturnOperations(
    results: CImportResults, count: Address, operations: Address
) -> None:
    _lend(results.operations, count, operations)


@entry
def TF_ImportGraphDefResultsMissingUnusedInputMappings(
    results: CImportResults, count: Address, names: Address, indices: Address
) -> None:
    _lend(results.missing_names, count, names)
    _lend(results.missing_indices, count, indices)


@entry
def TF_DeleteImportGraphDefResults(results: CImportResults | None) -> None:
    if results is not None:
        results.take_back()
