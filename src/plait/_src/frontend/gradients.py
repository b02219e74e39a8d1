"""`tf.gradients`, and what it shares with tapes."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

from plait._src.autodiff.forms import (
    ItemGradients,
    dense,
    value_behind,
    zero_gradient,
)
from plait._src.autodiff.sweep import Step, backpropagate, steps_of
from plait._src.control import conditional_gradients, loop_gradients  # noqa: F401  (registers them)
from plait._src.control.dataflow import kind_of
from plait._src.control.jacobians import jacobians
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, from_array, literal
from plait._src.core.graph import FunctionGraph, Graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node, map_arguments
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.traversal import needed_nodes
from plait._src.frontend.scopes import graph_of
from plait._src.ops.creation import Fill
from plait._src.ops.shaping import BroadcastTo, shape_vector

__all__ = ["AggregationMethod", "UnconnectedGradients", "gradients", "hessians"]


class UnconnectedGradients(enum.Enum):
    """What to give for a source that the target does not depend on."""

    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """Ways to add up gradients. They differ only in memory use, and plait picks its own."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def is_variable(value: Any) -> bool:
    return type(value) is not Tensor and hasattr(value, "trainable") and hasattr(value, "handle")


def source_tensor(value: Any) -> Tensor:
    """The tensor that collects the gradient of a tensor or a variable."""
    if type(value) is Tensor:
        return value
    if is_variable(value):
        return value.handle
    raise TypeError(f"Gradients are taken of tensors and variables, not of {value!r}.")


def seed_for(target: Tensor, given: Any) -> tuple[Tensor, Any]:
    """A target with its own gradient: ones, unless the caller gave one."""
    if isinstance(given, IndexedSlices):
        return target, given
    value = value_behind(target)
    dtype = value.dtype._base
    if given is None:
        one = from_array(literal(1, dtype))
        return target, one if value.ndim == 0 else Fill(shape_vector(value), one)
    seed = convert_to_tensor(given, dtype_hint=dtype)
    if seed.dtype._base is not dtype:
        raise TypeError(f"A {dtype.name} tensor cannot have a {seed.dtype.name} gradient.")
    if not seed.shape.is_compatible_with(value.shape):
        # `tf.gradients` gives a list, and arithmetic on that list leaves a leading axis of 1.
        while (seed.ndim or 0) > (value.ndim or 0) and seed.shape.as_list()[0] == 1:
            seed = seed[0]
        seed = BroadcastTo(seed, shape_vector(value))
    return target, seed


def presented(found: Sequence[Any], sources: Sequence[Tensor], unconnected: Any) -> list[Any]:
    """Gradients in the forms that users know."""
    if unconnected is UnconnectedGradients.NONE and ItemGradients not in map(type, found):
        return list(found)
    wants_zeros = UnconnectedGradients(unconnected) is UnconnectedGradients.ZERO
    gradients = [dense(g) if isinstance(g, ItemGradients) else g for g in found]
    pairs = zip(gradients, sources, strict=True)
    return [zero_gradient(source) if g is None and wants_zeros else g for g, source in pairs]


def _before_capture(steps: list[Step], captures: list[tuple[Tensor, Tensor]]) -> list[Step]:
    outside = {id(stand_in): outer for outer, stand_in in captures}
    return [
        step._replace(arguments=map_arguments(lambda x: outside.get(id(x), x), step.arguments))
        for step in steps
    ]


def _steps_in(graph: Graph, nodes: list[Node]) -> list[Step]:
    if not any(map(kind_of, nodes)):
        return steps_of(nodes)
    # Only imported graphs need this, and it brings in the passes.
    from plait._src.frontend.dataflow_gradients import dataflow_steps

    with graph.as_default():
        return dataflow_steps(nodes)


def _steps_to(targets: Sequence[Tensor], graph: Graph | None) -> list[Step]:
    """What the targets come from, in `graph` and those around it, as a tape would have heard it."""
    steps: list[Step] = []
    wanted = [target for target in targets if not is_eager(target)]
    while graph is not None:
        body = graph if isinstance(graph, FunctionGraph) else None
        captures = body.captures if body else []
        nodes = needed_nodes([tensor for tensor in wanted if tensor.graph is graph])
        steps = _before_capture(_steps_in(graph, nodes), captures) + steps
        wanted += [outer for outer, _ in captures if not is_eager(outer)]
        graph = body.outer if body else None
    return steps


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """The gradient of the sum of `ys` for each of `xs`, as new nodes of their graph."""
    ys, xs = _listed(ys), _listed(xs)
    graph = graph_of(ys + xs)
    if graph is None:
        raise RuntimeError("tf.gradients needs a graph. In eager code, use tf.GradientTape.")
    given = [None] * len(ys) if grad_ys is None else _listed(grad_ys)
    if len(given) != len(ys):
        raise ValueError(f"There are {len(ys)} ys but {len(given)} grad_ys.")
    with graph.as_default(), graph.name_scope(name or "gradients"):
        targets = [convert_to_tensor(y) for y in ys]
        sources = [x.handle if is_variable(x) else convert_to_tensor(x) for x in xs]
        stops = [] if stop_gradients is None else map(source_tensor, _listed(stop_gradients))
        seeds = []
        for target, gradient in zip(targets, given, strict=True):
            if target.dtype.is_complex and gradient is None:
                raise TypeError("A complex tensor needs an entry in grad_ys.")
            if target.dtype._base in dtypes.INEXACT:
                seeds.append(seed_for(target, gradient))
        found = backpropagate(_steps_to(targets, graph), seeds, sources, stops)
        return presented(found, sources, unconnected_gradients)


def _hessian(ys: Any, x: Any, graph: Graph) -> Tensor | None:
    (gradient,) = gradients(ys, x)
    if gradient is None:
        raise ValueError(f"`ys` do not depend on {x!r}, so they have no Hessian for it.")
    slope, sources = dense(gradient), [source_tensor(x)]
    steps = _steps_to([slope], graph)

    def sweep(seed: Tensor) -> list[Any]:
        return presented(backpropagate(steps, [(slope, seed)], sources), sources, "zero")

    return jacobians(slope, sources, sweep)[0]


def hessians(
    ys: Any,
    xs: Any,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    name: str | None = "hessians",
) -> list[Any]:
    """The second derivatives of the sum of `ys` for each of `xs`, with its shape twice over."""
    graph = graph_of(_listed(ys) + _listed(xs))
    if graph is None:
        raise RuntimeError("tf.hessians needs a graph. In eager code, use tf.GradientTape.")
    with graph.as_default(), graph.name_scope(name or "hessians"):
        return [_hessian(ys, x, graph) for x in _listed(xs)]


def hessians_v1(
    ys: Any,
    xs: Any,
    name: str | None = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
) -> list[Any]:
    """The second derivatives of the sum of `ys` for each of `xs`, with its shape twice over."""
    return hessians(ys, xs, name=name)
