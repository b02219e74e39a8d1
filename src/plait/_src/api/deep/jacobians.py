"""`parallel_for`: Jacobians in a graph, and a function of an index applied to a range."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import creation
from plait._src.autodiff.sweep import backpropagate
from plait._src.control import jacobians
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest, scopes
from plait._src.frontend.functional_ops import map_fn
from plait._src.frontend.gradients import _steps_to, presented, source_tensor
from plait._src.frontend.vectorizing import vectorized_map

__all__ = ["batch_jacobian", "for_loop", "jacobian", "pfor"]


def _sweep(target: Tensor, sources: list[Tensor]) -> jacobians.Sweep:
    graph = scopes.graph_of([target])
    if graph is None:
        raise RuntimeError("This Jacobian needs a graph. In eager code, use tf.GradientTape.")
    steps = _steps_to([target], graph)
    return lambda seed: presented(backpropagate(steps, [(target, seed)], sources), sources, "none")


def jacobian(
    output: Tensor, inputs: Any, use_pfor: bool = True, parallel_iterations: int | None = None
) -> Any:
    """For each of `inputs`, the gradient of each element of `output`, or `None`."""
    with scopes.inside(scopes.graph_of([output])):
        sources = list(map(source_tensor, nest.flatten(inputs)))
        found = jacobians.jacobians(output, sources, _sweep(output, sources))
    return nest.pack_sequence_as(inputs, found)


def batch_jacobian(
    output: Tensor, inp: Any, use_pfor: bool = True, parallel_iterations: int | None = None
) -> Tensor:
    """The Jacobian of each row of `output` for that row of `inp`. Rows must not mix."""
    if not output.shape[:1].is_compatible_with(inp.shape[:1]):
        raise ValueError(f"The shapes {output.shape} and {inp.shape} must have equally many rows.")
    with scopes.inside(scopes.graph_of([output])):
        source = source_tensor(inp)
        return jacobians.batch_jacobian(output, source, _sweep(output, [source]))


def pfor(loop_fn: Callable[[Tensor], Any], iters: Any, parallel_iterations: Any = None) -> Any:
    """`loop_fn` of each index below `iters`, stacked."""
    return vectorized_map(loop_fn, creation.range(iters))


def for_loop(
    loop_fn: Callable[[Tensor], Any],
    loop_fn_dtypes: Any,
    iters: Any,
    parallel_iterations: Any = None,
) -> Any:
    """`pfor`, for results of these dtypes."""
    return map_fn(loop_fn, creation.range(iters), loop_fn_dtypes)
