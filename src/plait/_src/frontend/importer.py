"""Adding the nodes of a GraphDef to a graph, for `tf.import_graph_def` and for C."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from plait._src.autodiff.registered import is_registered
from plait._src.core import errors
from plait._src.core.application import apply
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph, get_default_graph
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor, fact_of
from plait._src.formats.schema import message_class
from plait._src.formats.tensorflow_ops import MOST_OUTPUTS
from plait._src.formats.tensors import dtype_from_proto, refuse_inflated_constants
from plait._src.frontend.attributes import attributes_from_proto, input_lengths, keep_attributes
from plait._src.frontend.dataflow_nodes import DATAFLOW_OPS, add_dataflow_node
from plait._src.frontend.function_reading import FunctionReader, is_loop_accumulator
from plait._src.frontend.graph_defs import GRAPH_DEF_VERSION
from plait._src.frontend.imported_facts import tighten
from plait._src.frontend.libraries import library_of
from plait._src.frontend.noted_shapes import Notes, fits_note, noted_shapes
from plait._src.frontend.own_ops import WRITTEN_AS_THEY_ARE
from plait._src.frontend.stand_ins import stand_in_attributes, stand_in_op

__all__ = ["import_graph_def"]

CONTROL = -1


class Edge(NamedTuple):
    node: str
    output: int
    """`CONTROL` for an edge that only orders."""


def _parse_edge(text: str | bytes) -> Edge:
    text = text.decode() if isinstance(text, bytes) else text
    if text.startswith("^"):
        return Edge(text[1:], CONTROL)
    node, colon, index = text.partition(":")
    if colon and not (index.isdecimal() and int(index) < MOST_OUTPUTS):
        raise ValueError(f"{text!r} is not of the form '<operation>:<index>'.")
    return Edge(node, int(index) if colon else 0)


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Add the nodes of a GraphDef to the default graph, under the scope `name`.

    `input_map` gives tensors to use in place of the named ones. The result has the tensor or
    operation for each name in `return_elements`. A node that plait cannot run is imported all the
    same, and is an error only if it has to run.
    """
    if getattr(getattr(graph_def, "DESCRIPTOR", None), "name", None) != "GraphDef":
        raise TypeError(f"`graph_def` must be a GraphDef, not a {type(graph_def).__name__}.")
    if not isinstance(input_map or {}, Mapping) or not _are_names(input_map or ()):
        raise TypeError("`input_map` must be a dictionary whose keys are names.")
    wanted = None if return_elements is None else list(return_elements)
    if not _are_names(wanted or ()):
        raise TypeError("`return_elements` must be a list of names.")
    graph = get_default_graph()
    mapped = {_parse_edge(key): value for key, value in (input_map or {}).items()}
    named = [_parse_edge(item) for item in wanted or ()]
    importer = Importer(graph, graph_def, mapped, named, producer_op_list)
    for edge in importer.unread_mappings():
        if edge.node not in importer.definitions:
            raise ValueError(f"`input_map` names {edge.node!r}, which is not in the GraphDef.")
    with graph.as_default(), graph.name_scope("import" if name is None else name) as prefix:
        for edge, value in mapped.items():
            if edge.output != CONTROL:
                importer.mapped[edge] = convert_to_tensor(value)
        importer.run(prefix)
    for edge in importer.unread_mappings():
        if edge.output != CONTROL:
            importer.original(edge)
            importer.tensor(edge)
    return None if wanted is None else [importer.element(item) for item in wanted]


def graph_from(graph_def: Any, refine: Callable[[Node], None] | None = None) -> Graph:
    """A new graph of these nodes. `refine` may change a node's facts before they are read."""
    graph = Graph()
    with graph.as_default():
        Importer(graph, graph_def).run("", refine)
    return graph


def _are_names(items: Any) -> bool:
    return all(isinstance(item, (str, bytes)) for item in items)


def known_op(name: str) -> Op | None:
    op = OPS.get(name)
    # Primitives trust their inputs, so a file may not name them.
    return None if op is None or (op.internal and name not in WRITTEN_AS_THEY_ARE) else op


def _check_versions(versions: Any) -> None:
    if versions.min_consumer > GRAPH_DEF_VERSION:
        raise ValueError(
            f"The GraphDef needs a reader of version {versions.min_consumer}, "
            f"and plait reads up to {GRAPH_DEF_VERSION}."
        )
    if GRAPH_DEF_VERSION in versions.bad_consumers:
        raise ValueError(f"The GraphDef bars readers of plait's version, {GRAPH_DEF_VERSION}.")
    if versions.producer < 0:
        raise ValueError(f"The GraphDef's version, {versions.producer}, is negative.")


class Importer:
    def __init__(
        self,
        graph: Graph,
        graph_def: Any,
        mapped: Mapping[Edge, Any] | None = None,
        wanted: Sequence[Edge] = (),
        producer_op_list: Any = None,
    ) -> None:
        """Check the GraphDef's structure, before anything is added to `graph`.

        `mapped` has what to read in place of an edge, which need not be in the GraphDef.
        `wanted` has the edges that will be asked for.
        """
        _check_versions(graph_def.versions)
        refuse_inflated_constants(graph_def)
        self.library = graph_def.library
        self.graph, self.producer = graph, graph_def.versions.producer
        self.producer_defaults = {
            op.name: {attribute.name: attribute.default_value for attribute in op.attr}
            for op in (producer_op_list.op if producer_op_list else ())
        }
        self.definitions: dict[str, Any] = {}
        for node_def in graph_def.node:
            if not node_def.name or ":" in node_def.name or node_def.name in self.definitions:
                raise ValueError(f"The node name {node_def.name!r} is invalid or not unique.")
            self.definitions[node_def.name] = node_def
        self.mapped = dict(mapped or {})
        self.edges = {name: self._edges_of(node) for name, node in self.definitions.items()}
        self.named = [*self.mapped, *wanted]
        for edge in wanted:
            if edge.node not in self.definitions and edge not in self.mapped:
                raise ValueError(
                    f"`return_elements` names {edge.node!r}, which is not in the GraphDef."
                )
        self.order = self._sorted_names()
        self.nodes: dict[str, Node] = {}
        self._prefix, self._renamed = "", dict[str, str]()
        self._uses: dict[str, dict[int, DType | None]] | None = None

    def _edges_of(self, node_def: Any) -> list[Edge]:
        edges = [_parse_edge(text) for text in node_def.input]
        for edge in edges:
            if edge.node not in self.definitions and edge not in self.mapped:
                raise ValueError(
                    f"The node {node_def.name!r} reads {edge.node!r}, which is not in the GraphDef."
                )
        return [edge for edge in edges if not self._closes_loop(node_def, edge)]

    def _closes_loop(self, reader: Any, edge: Edge) -> bool:
        """Such an edge is not among a node's inputs, but among its `back_edges`."""
        return (
            reader.op in ("Merge", "RefMerge")
            and edge not in self.mapped
            and self.definitions[edge.node].op.endswith("NextIteration")
        )

    def unread_mappings(self) -> list[Edge]:
        """The mapped edges that no node of the GraphDef has among its inputs."""
        read = {edge for edges in self.edges.values() for edge in edges} if self.mapped else set()
        return [edge for edge in self.mapped if edge not in read]

    def _sorted_names(self) -> list[str]:
        """Inputs first; then, given a choice, reads before writes; then the file's order."""
        waiting = {name: len(edges) for name, edges in self.edges.items()}
        readers: dict[str, list[str]] = {name: [] for name in self.edges}
        keys = {}
        for position, (name, edges) in enumerate(self.edges.items()):
            op = known_op(self.definitions[name].op)
            keys[name] = (op is not None and op.effectful, position, name)
            for edge in edges:
                if edge.node in readers:
                    readers[edge.node].append(name)
                else:
                    waiting[name] -= 1
        ready = sorted(keys[name] for name, count in waiting.items() if not count)
        order = []
        while ready:
            order.append(heapq.heappop(ready)[2])
            for reader in readers[order[-1]]:
                waiting[reader] -= 1
                if not waiting[reader]:
                    heapq.heappush(ready, keys[reader])
        if len(order) < len(waiting):
            stuck = next(name for name, count in waiting.items() if count)
            raise ValueError(f"The GraphDef has a cycle, at or before the node {stuck!r}.")
        return order

    def run(
        self,
        prefix: str,
        refine: Callable[[Node], None] | None = None,
        *,
        renamed: Mapping[str, str] | None = None,
        controls: Sequence[Node] = (),
        device: str = "",
        heeds_notes: bool = True,
    ) -> None:
        """Add the nodes to the graph, which must be the default one.

        A node's name is the one in `renamed`, or else its own after `prefix`. Every node runs
        after `controls`, and is on `device` unless it names another.
        """
        graph = self.graph
        self._prefix, self._renamed = prefix, dict(renamed or {})
        late_errors, graph.late_errors = graph.late_errors, True
        try:
            with (
                library_of(graph).adding(self.library),
                graph.name_scope(None),
                graph.control_dependencies(None),
            ):
                for name in self.order:
                    self._add(name, controls, device)
                    if refine is not None:
                        refine(self.nodes[name])
            self._close_loops()
            self._tighten(refine, heeds_notes)
        finally:
            graph.late_errors = late_errors

    def _close_loops(self) -> None:
        for name, node_def in self.definitions.items():
            if len(self.edges[name]) < len(node_def.input):
                self.nodes[name].back_edges = {
                    index: self.original(edge)
                    for index, edge in enumerate(map(_parse_edge, node_def.input))
                    if edge.output != CONTROL and self._closes_loop(node_def, edge)
                }

    def _tighten(self, refine: Callable[[Node], None] | None, heeds_notes: bool) -> None:
        definitions = self.definitions if heeds_notes else {}
        noted = {name: each for name, d in definitions.items() if (each := noted_shapes(d))}
        if not noted and not any(d.op in DATAFLOW_OPS for d in self.definitions.values()):
            return
        unlike = [
            tensor
            for edge, tensor in self.mapped.items()
            if edge.output != CONTROL
            and not fits_note(fact_of(tensor).shape, noted.get(edge.node, []), edge.output)
        ]
        notes = Notes({self.nodes[name]: shapes for name, shapes in noted.items()}, unlike)
        tighten(list(self.nodes.values()), notes, refine)

    def _new_name(self, name: str) -> str:
        return self._renamed.get(name) or self._prefix + name

    def _add(self, name: str, first: Sequence[Node], device: str) -> None:
        node_def, edges = self.definitions[name], self.edges[name]
        inputs = [self.tensor(edge) for edge in edges if edge.output != CONTROL]
        controls = [
            self.mapped.get(e, self.nodes.get(e.node)) for e in edges if e.output == CONTROL
        ]
        # A node that reads another new one waits for `first` through that.
        if first and all(edge in self.mapped for edge in edges):
            controls += first
        new_name = self._new_name(name) + "/"
        if controls:
            with self.graph.control_dependencies(controls):
                node = self._build(node_def, inputs, new_name)
        else:
            node = self._build(node_def, inputs, new_name)
        node.device = node_def.device or device or node.device
        self.nodes[name] = node

    def _build(self, node_def: Any, inputs: list[Tensor], name: str) -> Node:
        op = known_op(node_def.op)
        failure: errors.OpError
        try:
            if functions.handles(self.graph, node_def.op):
                return functions.add_node(self._as_imported(node_def, inputs), inputs, name)
            if node_def.op in DATAFLOW_OPS:
                return add_dataflow_node(self._as_imported(node_def, inputs), inputs, name)
            if op is None:
                raise errors.NotFoundError(None, None, f"plait has no op {node_def.op!r}.")
            arguments = op.signature.group(inputs, input_lengths(node_def))
            if is_loop_accumulator(node_def, self.graph):
                arguments = [arguments[0], convert_to_tensor(-1)]
            defaults = self.producer_defaults.get(op.name, {})
            attributes = attributes_from_proto(op, node_def, arguments, self.producer, defaults)
            if op.count_outputs(arguments, attributes) > MOST_OUTPUTS:
                raise ValueError(f"{op.name} has too many outputs.")
            node = node_of(apply(op, arguments, attributes, name), self.graph)
            self._keep_annotations(node, node_def)
            return node
        except errors.OpError as error:
            failure = error
        except (TypeError, ValueError) as error:
            # The rest of the message is the importing line, which the run-time error adds again.
            failure = errors.invalid_argument(str(error).partition("\n")[0])
        uses = self._uses_of(node_def.name)
        attributes = stand_in_attributes(self._as_imported(node_def, inputs), uses, failure)
        return node_of(apply(stand_in_op(node_def.op), [inputs], attributes, name), self.graph)

    def _keep_annotations(self, node: Node, node_def: Any) -> None:
        signature = node.definition.signature
        # The shapes that a file notes may not hold of mapped inputs.
        names = node_def.attr.keys() - {*signature.attributes, *signature.allowed, "_output_shapes"}
        if names:
            annotations = message_class("NodeDef")(attr={n: node_def.attr[n] for n in names})
            self._follow_colocations(annotations)
            keep_attributes(node, annotations)
        if "_gradient_op_type" in names:
            chosen = node_def.attr["_gradient_op_type"].s.decode(errors="replace")
            # Files also name gradients that only the process that wrote them had.
            node.gradient_name = chosen if is_registered(chosen) else node.gradient_name

    def _as_imported(self, node_def: Any, inputs: Sequence[Tensor]) -> Any:
        """A copy that calls each node by its name in the graph."""
        result = message_class("NodeDef").FromString(node_def.SerializeToString())
        result.name, remaining = self._new_name(node_def.name), iter(inputs)
        result.input[:] = [
            self._new_name(edge.node) if self._closes_loop(node_def, edge) else next(remaining).name
            for edge in map(_parse_edge, node_def.input)
            if edge.output != CONTROL
        ]
        if result.op in ("Enter", "RefEnter") and "frame_name" in result.attr:
            result.attr["frame_name"].s = self._prefix.encode() + result.attr["frame_name"].s
        self._follow_colocations(result)
        return result

    def _follow_colocations(self, node_def: Any) -> None:
        """Rename the nodes in `_class`, and drop those that were pruned from the file."""
        if "_class" in node_def.attr:
            groups = node_def.attr["_class"].list.s
            names = [group.decode(errors="replace").removeprefix("loc:@") for group in groups]
            groups[:] = [f"loc:@{self._new_name(n)}".encode() for n in names if n in self.edges]
            if not groups:
                del node_def.attr["_class"]

    def original(self, edge: Edge) -> Tensor:
        """The imported tensor, even if it is mapped."""
        outputs = self.nodes[edge.node].outputs
        if not 0 <= edge.output < len(outputs):
            raise ValueError(
                f"There is no tensor '{edge.node}:{edge.output}': {len(outputs)} outputs exist."
            )
        return outputs[edge.output]

    def tensor(self, edge: Edge) -> Tensor:
        """What the readers of `edge` get."""
        if edge.node not in self.nodes:
            return self.mapped[edge]
        original = self.original(edge)
        tensor = self.mapped.get(edge, original)
        if tensor.dtype.base_dtype is not original.dtype.base_dtype:
            raise ValueError(
                f"`input_map` gives {tensor.dtype.name} for '{edge.node}:{edge.output}', "
                f"which is {original.dtype.name}."
            )
        return tensor

    def element(self, name: str | bytes) -> Tensor | Node:
        edge = _parse_edge(name)
        is_tensor = (b":" in name) if isinstance(name, bytes) else (":" in name)
        return self.tensor(edge) if is_tensor else self.nodes[edge.node]

    def _uses_of(self, name: str) -> dict[int, DType | None]:
        """Only its readers can tell how many outputs an unknown op has, and of what types."""
        if self._uses is None:
            self._uses = {}
            for edge, dtype in self._expectations():
                outputs = self._uses.setdefault(edge.node, {})
                outputs[edge.output] = outputs.get(edge.output) or dtype
        return self._uses.get(name, {})

    def _expectations(self) -> Iterator[tuple[Edge, DType | None]]:
        for reader, node_def in self.definitions.items():
            edges = [edge for edge in self.edges[reader] if edge.output != CONTROL]
            yield from ((edge, None) for edge in edges)
            if (op := known_op(node_def.op)) is None:
                continue
            try:
                for port, group in zip(op.signature.inputs, op.signature.group(edges), strict=True):
                    dtype = port.fixed
                    if port.variable and port.variable in node_def.attr:
                        dtype = dtype_from_proto(node_def.attr[port.variable].type)
                    yield from ((edge, dtype) for edge in (group if port.is_list else [group]))
            except ValueError:
                continue  # The reader becomes a stand-in too.
        for edge in self.named:
            if edge.output != CONTROL:
                yield edge, self.mapped[edge].dtype.base_dtype if edge in self.mapped else None


def node_of(result: Any, graph: Graph) -> Node:
    first = next(iter(result), None) if isinstance(result, list) else result
    return first.op if isinstance(first, Tensor) else first or graph.nodes[-1]


def _import_body(
    body: Graph, graph_def: Any, arguments: dict[str, Tensor], wanted: list[str]
) -> list[Any]:
    mapped = {Edge(name, 0): tensor for name, tensor in arguments.items()}
    importer = Importer(body, graph_def, mapped, [_parse_edge(name) for name in wanted])
    # A function's notes are of the arguments that it was traced with.
    importer.run("", heeds_notes=False)
    return [importer.element(name) for name in wanted]


functions = FunctionReader(_import_body)
