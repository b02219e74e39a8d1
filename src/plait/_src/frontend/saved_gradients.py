"""The custom gradients of a file: `IdentityN` nodes that name a function as their gradient."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Any

from plait._src.autodiff.forms import dense, zero_gradient
from plait._src.core import errors
from plait._src.core.node import Node
from plait._src.core.registry import Rule
from plait._src.core.tensor import Tensor
from plait._src.frontend.function_edges import Template
from plait._src.frontend.libraries import CustomGradient, Library, copy_of

_ATTRIBUTE = "_gradient_op_type"


def with_kept_inputs(
    library: Library, template: Template
) -> tuple[Any, dict[str, CustomGradient | None]]:
    """The function's nodes, where those with a custom gradient also read what that needs.

    So every copy of such a node has copies of those tensors. The second result has each of these
    nodes' gradient by its name, or `None` if the gradient needs a tensor that is out of reach.
    """
    graph_def, found = template.graph_def, dict[str, CustomGradient | None]()
    for position, node in enumerate(graph_def.node if library.custom_gradients else ()):
        if node.op != "IdentityN" or _ATTRIBUTE not in node.attr:
            continue
        gradient = library.custom_gradients.get(node.attr[_ATTRIBUTE].s.decode(errors="replace"))
        if gradient is None:
            continue
        names = {*template.arguments, *(each.name for each in graph_def.node)}
        if any(f != template.name or x.partition(":")[0] not in names for f, x in gradient.kept):
            found[node.name] = None
            continue
        if graph_def is template.graph_def:
            graph_def = copy_of(graph_def)
        changed, found[node.name] = graph_def.node[position], gradient
        edges = [*node.input, *(edge for _, edge in gradient.kept)]
        changed.input[:] = sorted(edges, key=lambda edge: edge.startswith("^"))
        changed.attr.pop("T", None)
        del changed.attr[_ATTRIBUTE]
    return graph_def, found


def attach_gradients(nodes: Sequence[Node], gradients: Iterable[CustomGradient | None]) -> None:
    for node, gradient in zip(nodes, gradients, strict=True):
        if node.type == "IdentityN":
            node.definition = copy.copy(node.definition)
            node.definition.gradient_rule = _rule(gradient)


def _rule(custom: CustomGradient | None) -> Rule:
    def gradient(dy: Sequence[Any], inputs: list[Tensor]) -> tuple[list[Any]]:
        if custom is None:
            raise errors.unimplemented(
                "A saved custom gradient reads a tensor of another function, which plait cannot do."
            )
        count = len(inputs) - len(custom.kept)
        pairs = zip(inputs[:count], dy, strict=False)
        given = [dense(zero_gradient(x) if g is None else g) for x, g in pairs]
        return (custom.backward(given, inputs[count:]) + [None] * len(custom.kept),)

    return Rule(gradient)
