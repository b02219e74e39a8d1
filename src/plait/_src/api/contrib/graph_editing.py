"""`contrib.graph_editor`: building a part of a graph again, on other inputs."""

from __future__ import annotations

import operator
from typing import Any

from plait._src.api.deep.dependencies import get_backward_walk_ops
from plait._src.control.replay import Copier
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import is_reference
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest, scopes


class _Replacer(Copier):
    """What has not been copied stands for itself."""

    def __init__(self, replacements: dict[int, Tensor], source: str, target: str) -> None:
        super().__init__()
        self._replacements, self._source, self._target = replacements, source, target

    def __getitem__(self, tensor: Tensor) -> Tensor:
        return self._replacements.get(id(tensor), self.tensors.get(id(tensor), tensor))

    def apply_again(self, node: Node, arguments: list[Any]) -> list[Tensor]:
        if not node.name.startswith(self._source):
            raise ValueError(f"{node.name!r} is not in the scope {self._source!r}.")
        if _writes(node):
            arguments = [
                old if isinstance(old, Tensor) and is_reference(old) else new
                for old, new in zip(node.arguments, arguments, strict=True)
            ]
        folder = (self._target + node.name.removeprefix(self._source)).rpartition("/")[0]
        with scopes.entered_name_scope(f"{folder}/" if folder else ""):
            return super().apply_again(_under_last_name(node), arguments)


def _writes(node: Node) -> bool:
    return any(map(is_reference, node.outputs))


def _spellings(tensor: Tensor) -> list[Tensor]:
    """Ops take a reference variable itself, where TensorFlow's take its `read`."""
    inputs = tensor.op.inputs
    is_read = inputs and is_reference(inputs[0]) and tensor.op.name == f"{inputs[0].op.name}/read"
    return [tensor, inputs[0]] if is_read else [tensor]


def _under_last_name(node: Node) -> Node:
    twin = object.__new__(Node)
    vars(twin).update(vars(node), name=node.name.rpartition("/")[2])
    return twin


def _as_folder(scope: str) -> str:
    return scope and f"{scope.rstrip('/')}/"


def _dependents(targets: list[Tensor], replacements: dict[int, Tensor]) -> list[Node]:
    """The nodes between the replaced tensors and the targets, in order."""
    changed: dict[Node, None] = {}
    everything = get_backward_walk_ops(targets, control_inputs=True)
    stops = [x for node in everything for x in node.outputs if id(x) in replacements]
    ancestors = get_backward_walk_ops(targets, stop_at_ts=stops, control_inputs=True)
    for node in sorted(ancestors, key=lambda node: node.position):
        values = [x for x in node.inputs if not (_writes(node) and is_reference(x))]
        reads = any(id(x) in replacements or x.op in changed for x in values)
        if reads or any(control in changed for control in node.control_inputs):
            changed[node] = None
    return list(changed)


def rebuilt(
    targets: list[Tensor], replacements: dict[int, Tensor], source: str = "", target: str = ""
) -> list[Tensor]:
    """The targets, made again in the current context. `replacements` is keyed by `id`."""
    replacer, nodes = _Replacer(replacements, source, target), _dependents(targets, replacements)
    replacer.nodes.update({control: control for node in nodes for control in node.control_inputs})
    replacer.copy(nodes)
    return [replacer[tensor] for tensor in targets]


def graph_replace(
    target_ts: Any,
    replacement_ts: dict[Any, Any],
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """The targets, as they would be with each key of `replacement_ts` replaced by its value."""
    targets = [x for x in nest.flatten(target_ts) if isinstance(x, Tensor)]
    with scopes.inside(scopes.graph_of(targets)):
        replacements = {
            id(spelling): convert_to_tensor(new)
            for old, new in replacement_ts.items()
            for spelling in _spellings(convert_to_tensor(old))
        }
        if dst_scope and not reuse_dst_scope:
            dst_scope = targets[0].graph.unique_name(dst_scope.rstrip("/"))
        copies = rebuilt(targets, replacements, _as_folder(src_scope), _as_folder(dst_scope))
    if all(map(operator.is_, copies, targets)):
        raise ValueError("The targets do not depend on any of the replaced tensors.")
    made = iter(copies)
    leaves = [next(made) if isinstance(x, Tensor) else x for x in nest.flatten(target_ts)]
    return nest.pack_sequence_as(target_ts, leaves)
