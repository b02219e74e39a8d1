"""`vectorized_map`, as a loop."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.autodiff.forms import zeros
from plait._src.control.jacobians import stacked_in_loop, stacked_in_python
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend import autograph, lifting, nest, scopes, tape
from plait._src.ops.shaping import shape_vector

__all__ = ["vectorized_map"]


def _row(tensor: Tensor, index: Any, count: Any) -> Tensor:
    if isinstance(index, int) and count == 0:
        # With no rows, one call still gives the types and shapes of the results.
        return zeros(shape_vector(tensor)[1:], tensor.dtype)
    length = tensor.shape[:1].as_list()[0] if tensor.ndim else None
    if length is None:
        index = OPS["Minimum"](index, shape_vector(tensor)[0] - 1)
    return OPS["GatherV2"](tensor, 0 if length == 1 else index, 0)


def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """`fn` of each row of `elems`, stacked. A tensor with one row gives it to every call."""
    with scopes.inside(scopes.graph_of(nest.flatten(elems))):
        tensors = [convert_to_tensor(leaf) for leaf in nest.flatten(elems)]
        if not tensors or any(tensor.ndim == 0 for tensor in tensors):
            raise ValueError("`elems` must hold tensors of rank 1 or more.")
        lengths = functools.reduce(OPS["BroadcastArgs"], [shape_vector(x)[:1] for x in tensors])
        known = fact_of(lengths).constant
        count: Any = lengths[0] if known is None else int(known[0])
        function = autograph.convert(fn) if lifting.enclosing_traces() else fn
        structure = None

        def row(index: Any) -> list[Any]:
            nonlocal structure
            structure = function(nest.fill(elems, (_row(x, index, count) for x in tensors)))
            return [x if x is None else convert_to_tensor(x) for x in nest.flatten(structure)]

        if current_graph() is None:
            stacks = stacked_in_python(count, row)
        else:
            stacks = stacked_in_loop(count, row, traced=tape.watch_variables_of)
        return nest.fill(structure, iter(stacks))
