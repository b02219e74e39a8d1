"""`tf.import_graph_def`."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.core.application import apply
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph, get_default_graph
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor
from plait._src.formats.tensors import dtype_from_proto
from plait._src.frontend.attributes import attributes_from_proto
from plait._src.frontend.graph_defs import GRAPH_DEF_VERSION
from plait._src.frontend.stand_ins import stand_in_attributes, stand_in_op

__all__ = ["import_graph_def"]

_CONTROL = -1
_MOST_OUTPUTS = 1 << 16


class _Edge(NamedTuple):
    node: str
    output: int
    """`_CONTROL` for an edge that only orders."""


def _parse_edge(text: str | bytes) -> _Edge:
    text = text.decode() if isinstance(text, bytes) else text
    if text.startswith("^"):
        return _Edge(text[1:], _CONTROL)
    node, colon, index = text.partition(":")
    if colon and not (index.isdecimal() and int(index) < _MOST_OUTPUTS):
        raise ValueError(f"{text!r} is not of the form '<operation>:<index>'.")
    return _Edge(node, int(index) if colon else 0)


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
    importer = _Importer(graph, graph_def, input_map or {}, wanted or [], producer_op_list)
    with graph.as_default(), graph.name_scope("import" if name is None else name) as prefix:
        importer.run(prefix)
    return None if wanted is None else [importer.element(item) for item in wanted]


def graph_from(graph_def: Any, refine: Callable[[Node], None] | None = None) -> Graph:
    """A new graph of these nodes. `refine` may change a node's facts before they are read."""
    graph = Graph()
    with graph.as_default():
        _Importer(graph, graph_def, {}, [], None).run("", refine)
    return graph


def _are_names(items: Any) -> bool:
    return all(isinstance(item, (str, bytes)) for item in items)


def _known_op(name: str) -> Op | None:
    op = OPS.get(name)
    # Primitives trust their inputs, so a file may not name them.
    return None if op is None or op.internal else op


class _Importer:
    def __init__(
        self,
        graph: Graph,
        graph_def: Any,
        input_map: Mapping[str, Any],
        wanted: list[str],
        producer_op_list: Any,
    ) -> None:
        """Check the GraphDef's structure, before anything is added to `graph`."""
        if graph_def.versions.min_consumer > GRAPH_DEF_VERSION:
            raise ValueError(
                f"The GraphDef needs a reader of version {graph_def.versions.min_consumer}, "
                f"and plait reads up to {GRAPH_DEF_VERSION}."
            )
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
        self.edges = {name: self._edges_of(node) for name, node in self.definitions.items()}
        self.mapped = {_parse_edge(key): value for key, value in input_map.items()}
        self.named = [*self.mapped, *map(_parse_edge, wanted)]
        for edge in self.named:
            if edge.node not in self.definitions:
                where = "input_map" if edge in self.mapped else "return_elements"
                raise ValueError(f"`{where}` names {edge.node!r}, which is not in the GraphDef.")
        self.order = self._sorted_names()
        self.nodes: dict[str, Node] = {}
        self._uses: dict[str, dict[int, DType | None]] | None = None

    def _edges_of(self, node_def: Any) -> list[_Edge]:
        edges = [_parse_edge(text) for text in node_def.input]
        for edge in edges:
            if edge.node not in self.definitions:
                raise ValueError(
                    f"The node {node_def.name!r} reads {edge.node!r}, which is not in the GraphDef."
                )
        if node_def.op in ("Merge", "RefMerge"):
            # These edges close version 1's loops, which cannot run yet.
            return [e for e in edges if not self.definitions[e.node].op.endswith("NextIteration")]
        return edges

    def _sorted_names(self) -> list[str]:
        """Inputs first; then, given a choice, reads before writes; then the file's order."""
        waiting = {name: len(edges) for name, edges in self.edges.items()}
        readers: dict[str, list[str]] = {name: [] for name in self.edges}
        keys = {}
        for position, (name, edges) in enumerate(self.edges.items()):
            op = _known_op(self.definitions[name].op)
            keys[name] = (op is not None and op.effectful, position, name)
            for edge in edges:
                readers[edge.node].append(name)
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

    def run(self, prefix: str, refine: Callable[[Node], None] | None = None) -> None:
        graph = self.graph
        for edge, value in self.mapped.items():
            if edge.output != _CONTROL:
                self.mapped[edge] = convert_to_tensor(value)
        late_errors, graph.late_errors = graph.late_errors, True
        try:
            with graph.name_scope(None), graph.control_dependencies(None):
                for name in self.order:
                    self._add(name, f"{prefix}{name}/")
                    if refine is not None:
                        refine(self.nodes[name])
        finally:
            graph.late_errors = late_errors
        for edge in self.mapped:
            if edge.output != _CONTROL:
                self._tensor(edge)

    def _add(self, name: str, new_name: str) -> None:
        node_def, edges = self.definitions[name], self.edges[name]
        inputs = [self._tensor(edge) for edge in edges if edge.output != _CONTROL]
        controls = [self.mapped.get(e, self.nodes[e.node]) for e in edges if e.output == _CONTROL]
        if controls:
            with self.graph.control_dependencies(controls):
                node = self._build(node_def, inputs, new_name)
        else:
            node = self._build(node_def, inputs, new_name)
        if node_def.device:
            node.device = node_def.device
        self.nodes[name] = node

    def _build(self, node_def: Any, inputs: list[Tensor], name: str) -> Node:
        op = _known_op(node_def.op)
        failure: errors.OpError
        try:
            if op is None:
                raise errors.NotFoundError(None, None, f"plait has no op {node_def.op!r}.")
            arguments = op.signature.group(inputs)
            defaults = self.producer_defaults.get(op.name, {})
            attributes = attributes_from_proto(op, node_def, arguments, self.producer, defaults)
            if op.count_outputs(arguments, attributes) > _MOST_OUTPUTS:
                raise ValueError(f"{op.name} has too many outputs.")
            return _node_of(apply(op, arguments, attributes, name), self.graph)
        except errors.OpError as error:
            failure = error
        except (TypeError, ValueError) as error:
            # The rest of the message is the importing line, which the run-time error adds again.
            failure = errors.invalid_argument(str(error).partition("\n")[0])
        uses = self._uses_of(node_def.name)
        attributes = stand_in_attributes(node_def, len(inputs), uses, failure)
        return _node_of(apply(stand_in_op(node_def.op), [inputs], attributes, name), self.graph)

    def _tensor(self, edge: _Edge) -> Tensor:
        outputs = self.nodes[edge.node].outputs
        if edge.output >= len(outputs):
            raise ValueError(
                f"There is no tensor '{edge.node}:{edge.output}': {len(outputs)} outputs exist."
            )
        original = outputs[edge.output]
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
        return self._tensor(edge) if is_tensor else self.nodes[edge.node]

    def _uses_of(self, name: str) -> dict[int, DType | None]:
        """Only its readers can tell how many outputs an unknown op has, and of what types."""
        if self._uses is None:
            self._uses = {}
            for edge, dtype in self._expectations():
                outputs = self._uses.setdefault(edge.node, {})
                outputs[edge.output] = outputs.get(edge.output) or dtype
        return self._uses.get(name, {})

    def _expectations(self) -> Iterator[tuple[_Edge, DType | None]]:
        for reader, node_def in self.definitions.items():
            edges = [edge for edge in self.edges[reader] if edge.output != _CONTROL]
            yield from ((edge, None) for edge in edges)
            if (op := _known_op(node_def.op)) is None:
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
            if edge.output != _CONTROL:
                yield edge, self.mapped[edge].dtype.base_dtype if edge in self.mapped else None


def _node_of(result: Any, graph: Graph) -> Node:
    first = next(iter(result), None) if isinstance(result, list) else result
    return first.op if isinstance(first, Tensor) else first or graph.nodes[-1]
