"""`wrap_function`: code that builds a version 1 graph, as a function of eager tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api.v1 import graphs, variables
from plait._src.core import context
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest, scopes
from plait._src.frontend.session import Session
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.plumbing import Identity
from plait._src.saving.graph_loading import GraphModel


def wrap_function(fn: Callable[..., Any], signature: Any, name: str | None = None) -> Any:
    """Call `fn` once, with a placeholder for each `TensorSpec` of `signature`.

    The result takes a tensor for each, and has `graph`, `variables` and `prune(feeds, fetches)`.
    """
    feeds: list[Tensor] = []

    def argument(item: Any) -> Any:
        if not isinstance(item, TensorSpec):
            return item
        feeds.append(graphs.placeholder(item.dtype, item.shape, item.name or f"args_{len(feeds)}"))
        return feeds[-1]

    graph = Graph()
    with graph.as_default(), context.changed(tapes=()), Session(graph=graph) as session:
        result = fn(*nest.map_structure(argument, list(signature or ())))
        leaves = [
            leaf if leaf is None or isinstance(leaf, Node) else convert_to_tensor(leaf)
            for leaf in nest.flatten(result)
        ]
        # As in a function, every effect happens, whether a result needs it or not.
        made = variables.global_variables() + variables.local_variables()
        starts = {variable.initializer for variable in made}
        effects = [node for node in graph.nodes if node.definition.effectful and node not in starts]
        if made:
            session.run(variables.variables_initializer(made))
        with graph.control_dependencies(effects):
            leaves = [_after_effects(leaf) for leaf in leaves]
        resources = dict(session._resources)
    model = GraphModel(graph, resources, {})
    function = model.prune(feeds, nest.fill(result, iter(leaves)), name or "wrapped_function")
    return WrappedFunction(function, model)


def _after_effects(leaf: Any) -> Any:
    return Identity(leaf) if isinstance(leaf, Tensor) else scopes.group([leaf] if leaf else [])


class WrappedFunction(PickledByAttributes):
    """A function, and the graph that it was cut from."""

    def __init__(self, function: Any, model: GraphModel) -> None:
        self._function, self.graph, self.prune = function, model.graph, model.prune
        self.variables = list(model.variables.values())

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)
