"""Version 1's SavedModels as objects, whose functions are cut from the model's one graph."""

from __future__ import annotations

import functools
import importlib
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from plait._src.control.bodies import Body, inside
from plait._src.control.calls import call_op, make_call
from plait._src.control.replay import Copier
from plait._src.core import context, dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import Graph, bodies_of, has_effect, is_reference
from plait._src.core.node import Node, map_arguments
from plait._src.core.pickling import Reduction, reduced
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.core.traversal import needed_nodes
from plait._src.formats.saved_models import PathLike
from plait._src.frontend import nest, scopes
from plait._src.frontend.composite_specs import type_spec_from_value
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.session import Session
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.tracking import AutoTrackable, TrackableResource
from plait._src.frontend.variables import Variable
from plait._src.ops.cells import Cell
from plait._src.ops.plumbing import Identity
from plait._src.ops.variables import ReadVariableOp
from plait._src.saving.assets import Asset
from plait._src.saving.meta_graphs import import_meta_graph
from plait._src.saving.model_constants import INIT_OP_SIGNATURE_KEY, TRAIN_OP_SIGNATURE_KEY
from plait._src.saving.restored_functions import RestoredConcreteFunction, SignatureMap
from plait._src.saving.saver_graphs import DECLARATIONS
from plait._src.saving.session_loading import assets_of, start
from plait._src.saving.signature_defs import get_tensor_from_tensor_info


def load_graph_model(meta_graph: Any, folder: PathLike) -> AutoTrackable:
    """An object with `signatures`, `variables`, `graph` and `prune`."""
    graph = Graph()
    with graph.as_default(), context.changed(tapes=()), Session(graph=graph) as session:
        start(session, meta_graph, import_meta_graph(meta_graph), folder)
        resources = dict(session._resources)
    with scopes.init_scope(), scopes.entered_name_scope(""):
        assets = {name: Asset(path) for name, path in assets_of(meta_graph, folder).items()}
    model, root = GraphModel(graph, resources, assets, meta_graph), AutoTrackable()
    vars(root).update(
        signatures=signatures_of(model),
        variables=list(model.variables.values()),
        asset_paths=list(model.assets.values()),
        _tables=model.tables,
        graph=model.graph,
        prune=model.prune,
    )
    return root


def signatures_of(model: GraphModel) -> SignatureMap:
    keys = set(model.meta_graph.signature_def) - {INIT_OP_SIGNATURE_KEY, TRAIN_OP_SIGNATURE_KEY}
    found = SignatureMap({key: functools.partial(model.signature, key) for key in sorted(keys)})
    found.reduce = functools.partial(reduced, "graph signatures", model)
    return found


class _Table(AutoTrackable, TrackableResource):
    """Holds a table of the graph, so that the model can be saved again."""

    def __init__(self, table: Any) -> None:
        self.resource_handle = Tensor(table.boxed(), dtypes.resource)


class GraphModel:
    """A graph, and the state that a session had after loading it."""

    def __init__(
        self,
        graph: Graph,
        resources: dict[Any, Any],
        assets: dict[str, Asset],
        meta_graph: Any = None,
    ) -> None:
        self.graph, self.assets, self.meta_graph = graph, assets, meta_graph
        self.loaded_version = graph.version, graph.claims
        """While the graph has these, `meta_graph` describes it."""
        graph.loaded_with = weakref.ref(self)
        trainable = {v.handle.op for v in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)}
        self.variables: dict[Node, Variable] = {}
        self.handles: dict[Node, Tensor] = {}
        with scopes.init_scope(), scopes.entered_name_scope(""):
            for node in graph.nodes:
                if node.type in DECLARATIONS:
                    self._take_variable(node, resources, node in trainable)
        # Each node that makes a table is tied to the session's, so that all functions share that.
        for node, owner in table_nodes(graph):
            node.attributes = {**node.attributes, "state": resources.setdefault(owner, {})}
        kept = [state.get("table") for state in resources.values() if isinstance(state, dict)]
        self.tables = [_Table(x) for x in kept if x is not None and x.entries is not None]

    def __reduce__(self) -> Reduction:
        return importlib.import_module("plait._src.saving.graph_pickles").reduce_graph_model(self)

    def _take_variable(self, node: Node, resources: dict[Any, Any], trainable: bool) -> None:
        key, dtype = storage_key(node), node.attributes["dtype"]
        held = resources.setdefault(key, Cell(dtype, node.attributes["shape"], key[1]))
        if isinstance(held, Cell) and (value := held.peek()) is not None:
            shape = TensorShape(held.declared)
            held = Variable(Tensor(value, dtype), trainable, name=node.name, shape=shape)
            resources[key] = held
        if isinstance(held, Cell):
            self.handles[node] = Tensor(held.boxed(), dtypes.resource)
        else:
            self.variables[node], self.handles[node] = held, held.handle

    def _element(self, item: Any) -> Any:
        return item if nest.is_composite(item) else self.graph.as_graph_element(item)

    def signature(self, key: str) -> RestoredConcreteFunction:
        signature_def = self.meta_graph.signature_def[key]

        def elements(infos: Any) -> dict[str, Any]:
            return {
                name: self._element(info.name or get_tensor_from_tensor_info(info, self.graph))
                for name, info in sorted(infos.items())
            }

        feeds = elements(signature_def.inputs)
        specs = {name: _spec_of(feed, name) for name, feed in feeds.items()}
        function = self._function(key, feeds, elements(signature_def.outputs), ((), specs))
        function.keywords, function.most_positional = list(feeds), int(len(feeds) == 1)
        function.reduce = functools.partial(reduced, "graph signature", self, key)
        return function

    def prune(
        self,
        feeds: Any,
        fetches: Any,
        name: str | None = None,
        input_signature: Any = None,
        are_keyword_args_also_positional: bool = False,
    ) -> RestoredConcreteFunction:
        """A function from the tensors `feeds` to `fetches`. Both may be given by name."""
        feeds = nest.flatten(nest.map_structure(self._element, feeds), expand_composites=True)
        if not all(isinstance(feed, Tensor) for feed in feeds):
            raise ValueError("Each of `feeds` must be a tensor, or the name of one, as in 'x:0'.")
        inputs: Any = input_signature or (tuple(_spec_of(x, x.op.name) for x in feeds), {})
        fetches = nest.map_structure(self._element, fetches)
        function = self._function(name or "pruned", feeds, fetches, inputs)
        function.keywords, function.most_positional = [x.op.name for x in feeds], len(feeds)
        if not any(map(nest.is_composite, nest.flatten(fetches))):
            names = nest.map_structure(lambda element: element.name, (feeds, fetches))
            arguments = *names, name, input_signature
            function.reduce = functools.partial(reduced, "graph function", self, *arguments)
        return function

    def _function(
        self, name: str, feeds: Any, fetches: Any, inputs: Any
    ) -> RestoredConcreteFunction:
        flat = [nest.flatten(each, expand_composites=True) for each in (feeds, fetches)]
        outputs = nest.map_structure(_spec_of, fetches)
        apply = functools.partial(self._call, name, *flat)
        return RestoredConcreteFunction(name, apply, inputs, outputs)

    def _call(
        self, name: str, feeds: Sequence[Tensor], fetches: Sequence[Any], tensors: list[Tensor]
    ) -> list[Tensor]:
        results = [fetch for fetch in fetches if isinstance(fetch, Tensor)]
        targets = [fetch for fetch in fetches if isinstance(fetch, Node)]
        given = [(self._element(key), asset.asset_path) for key, asset in self.assets.items()]
        given += zip(feeds, tensors, strict=True)
        nodes = needed_nodes(results, targets, [original for original, _ in given])
        if unfed := [node.name for node in nodes if node.type == "Placeholder"]:
            raise ValueError(f"{name} needs {', '.join(unfed)}, which are not among its feeds.")
        for node in self.variables.keys() & nodes:
            self.variables[node]._note_use()
        given[:0] = [
            (node.outputs[0], self.handles[node]) for node in nodes if node in self.handles
        ]
        body = Body(name)
        with inside(body):
            copier = _GraphCopier({id(old): body.capture(new) for old, new in given})
            copier.copy([node for node in nodes if node not in self.handles])
            copies = [Identity(copier.read(result)) for result in results]
            body.finish(copies, keep_effects=False)
        # As in a session, only those effects run that the fetches need.
        body.effects = [copier.nodes[node] for node in targets if node in copier.nodes]
        if any(map(has_effect, nodes)):
            body.effects += [copy.op for copy in copies]
        return list(make_call(call_op("pruned"), body, _NoSource(), "call").outputs)


def storage_key(node: Node) -> tuple[str, str]:
    """Under what a session keeps the variable that a node declares."""
    return node.attributes["container"], node.attributes["shared_name"] or node.name


def table_nodes(graph: Graph) -> Iterator[tuple[Node, Any]]:
    """Each node that makes a table, and under what a session keeps that."""
    graphs = [graph]
    for each in graphs:
        for node in each.nodes:
            graphs += bodies_of(node)
            if "state" in node.attributes and "Table" in node.type:
                name = node.attributes.get("shared_name")
                yield node, (node.type, node.attributes.get("container"), name) if name else node


class _NoSource:
    """The callee of a call that no library defines."""

    outputs = -1

    def declares_gradient(self) -> bool:
        return False

    def declared_gradient(self, args: list[Tensor], dy: list[Tensor]) -> list[Tensor]:
        raise NotImplementedError


class _GraphCopier(Copier):
    """Leaves what is fed alone, and turns reference variables into handles that are read."""

    def __init__(self, given: dict[int, Tensor]) -> None:
        super().__init__()
        self.given = given

    def __getitem__(self, tensor: Tensor) -> Tensor:
        return self.given[id(tensor)] if id(tensor) in self.given else self.tensors[id(tensor)]

    def read(self, tensor: Tensor) -> Tensor:
        copy = convert_to_tensor(self[tensor])
        if is_reference(tensor) and copy.dtype is dtypes.resource:
            return ReadVariableOp(copy, dtype=tensor.dtype.base_dtype)
        return copy

    def apply_again(self, node: Node, arguments: list[Any]) -> list[Tensor]:
        op, count = node.definition, int(node.definition.reference)
        if not count:
            return super().apply_again(node, map_arguments(self.read, node.arguments))
        handles = [self[tensor] for tensor in node.inputs[:count]]
        if op.expansion_rule is None or any(x.dtype is not dtypes.resource for x in handles):
            message = "In a function, a reference variable can change only outside control flow."
            raise errors.unimplemented(node.describe(message))
        result = op.expansion_rule(
            [*handles, *map(self.read, node.inputs[count:])], node.attributes
        )
        update = result.graph.nodes[-1]
        with result.graph.control_dependencies([update]):
            return [Identity(result)]


def _spec_of(element: Any, name: str | None = None) -> Any:
    if isinstance(element, Tensor):
        return TensorSpec(element.shape, element.dtype.base_dtype, name)
    return None if isinstance(element, Node) else type_spec_from_value(element)
