"""Adding gradients to a graph."""

from __future__ import annotations

import re
from collections.abc import Sequence

from plait._src.autodiff.forms import dense
from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph
from plait._src.capi.memory import Address, read_ports, write_ports
from plait._src.core import dtypes, errors
from plait._src.core.graph import Graph
from plait._src.core.tensor import Tensor
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.gradients import gradients
from plait._src.ops.creation import OnesLike

_PREFIX = re.compile(r"[A-Za-z0-9._][A-Za-z0-9_./>-]*")


def _scope_for(graph: Graph, prefix: str | None) -> str:
    if prefix is None:
        used = {node.name.partition("/")[0] for node in graph.nodes}
        scope, number = "gradients", 0
        while scope in used:
            number += 1
            scope = f"gradients_{number}"
        return f"{scope}/"
    if prefix and not _PREFIX.fullmatch(prefix):
        raise ValueError(f"The prefix {prefix!r} contains invalid characters.")
    for node in graph.nodes:
        if f"{node.name}/".startswith(f"{prefix}/"):
            raise ValueError(
                f"prefix [{prefix}] conflicts with existing node in the graph named [{node.name}]"
            )
    return f"{prefix}/"


def _check_ends(targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    reached = set(needed_nodes(targets))
    for source in sources:
        if source.op not in reached:
            raise ValueError(
                f"Cannot compute the partial derivative for node {source.op.name!r} "
                "as it's unreachable from the output node(s)."
            )
    # TensorFlow has these, so to report that no gradient flows would be a wrong answer.
    if all(any(x.dtype.base_dtype.is_integer for x in ends) for ends in (targets, sources)):
        raise errors.unimplemented("plait does not take the gradients of integers.")


def _seed(target: Tensor) -> Tensor | None:
    return OnesLike(target) if target.dtype.base_dtype in dtypes.INEXACT else None


@entry
def TF_AddGradientsWithPrefix(
    graph: CGraph,
    prefix: str | None,
    ys: Address,
    y_count: int,
    xs: Address,
    x_count: int,
    given: Address,
    results: Address,
) -> None:
    def tensors(address: Address, count: int) -> list[Tensor]:
        return [port.tensor(graph) for port in read_ports(address, count)]

    targets, sources = tensors(ys, y_count), tensors(xs, x_count)
    with graph.building() as built:
        scope = _scope_for(built, prefix)
        _check_ends(targets, sources)
        if not sources:
            return
        with built.name_scope(scope):
            seeds = tensors(given, y_count) if given else list(map(_seed, targets))
            try:
                found = gradients(targets, sources, seeds, scope)
            except LookupError as error:
                if type(error) is not LookupError:
                    raise
                # The rest of the message is advice for Python.
                raise errors.NotFoundError(None, None, str(error).partition(" Use ")[0]) from None
            # Where nothing flows, as through `StopGradient`, the result has no operation.
            write_ports(results, graph, [(None, -1) if x is None else dense(x) for x in found])


@entry
def TF_AddGradients(
    graph: CGraph,
    ys: Address,
    y_count: int,
    xs: Address,
    x_count: int,
    given: Address,
    results: Address,
) -> None:
    TF_AddGradientsWithPrefix(graph, None, ys, y_count, xs, x_count, given, results)
