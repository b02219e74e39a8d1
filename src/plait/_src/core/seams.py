"""The few functions that `core` needs from the layers above it.

Each is a stand-in until its module is imported, which the first call does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from plait._src.core.interrupts import import_whole


def _filled_by(module: str, seam: str) -> Any:
    def stand_in(*arguments: Any) -> Any:
        import_whole(f"plait._src.{module}")
        return globals()[seam](*arguments)

    return stand_in


apply_named: Callable[[str], Any] = _filled_by("core.registry", "apply_named")
"""An op by its name, for `Tensor`'s operators."""

load_ops: Callable[[str | None], Iterator[object]] = _filled_by("api.engine", "load_ops")
"""Imports the modules of ops one by one, starting with those that may have this one."""

true_divide: Callable[[Any, Any, str], Any] = _filled_by("ops.arithmetic", "true_divide")
matrix_multiply: Callable[[Any, Any], Any] = _filled_by("ops.products", "matrix_multiply")
absolute: Callable[[Any], Any] = _filled_by("ops.arithmetic", "absolute")
get_item: Callable[[Any, Any], Any] = _filled_by("ops.subscripts", "get_item")
"""The operators `/`, `@`, `abs` and `[]`, which choose among ops."""

refused_claim: Callable[[Any, Any], str] = _filled_by("core.conflicts", "refused_claim")
"""`(tensor, shape)`: why `set_shape` is refused."""

holder_of: Callable[[Any], Any] = _filled_by("ops.holders", "holder_of")
"""The cell of the variable that holds an array, for errors to name."""

run_in_session: Callable[[Any, Any, Any], Any] = _filled_by("frontend.session", "run_in_session")
"""`(fetch, feed_dict, session)`, for `Tensor.eval` and `Operation.run`."""

graph_to_proto: Callable[..., Any] = _filled_by("frontend.graph_defs", "graph_to_proto")
node_to_proto: Callable[[Any], Any] = _filled_by("frontend.graph_defs", "node_to_proto")
"""For `Graph.as_graph_def` and `Operation.node_def`."""

create_node: Callable[..., Any] = _filled_by("frontend.graph_surgery", "create_node")
op_def: Callable[[str], Any] = _filled_by("frontend.graph_surgery", "op_def")
shape_to_proto: Callable[[Any], Any] = _filled_by("frontend.graph_surgery", "shape_to_proto")
"""For `Graph.create_op`, `Operation.op_def` and `TensorShape.as_proto`."""

variable_from_proto: Callable[..., Any] = _filled_by(
    "frontend.reference_variables", "variable_from_proto"
)
"""For `Variable.from_proto`, which may give a reference variable."""

run_large: Callable[[Any, Any, Any], Any] = _filled_by("runtime.eager", "run_large")
"""`(op, arrays, attributes)`: a large eager op's results, or `None`."""

small_op: Callable[[Any, Any], Any] = _filled_by("runtime.recipes", "small_op")
"""`(stages, dtypes)`: machine code for a small eager op, or `None`."""

structured_copy: Callable[[Any, list[Any]], list[Any]] = _filled_by(
    "frontend.dataflow_gradients", "structured_copy"
)
"""Applies a body that has `Switch` and `Merge` nodes to inputs, with `If` and `While` for them."""

ragged_form: Callable[[Any], Any] = _filled_by("api.ragged_forms", "ragged_form")
"""What takes the place of a public function that could not convert a ragged tensor, or `None`."""
