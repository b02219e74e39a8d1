"""The few functions that `core` needs from the layers above it, which fill them in on import."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

apply_named: Callable[[str], Callable[..., Any]]
"""An op by its name, for `Tensor`'s operators. Filled by `core.registry`."""

true_divide: Callable[[Any, Any, str], Any]
matrix_multiply: Callable[[Any, Any], Any]
absolute: Callable[[Any], Any]
get_item: Callable[[Any, Any], Any]
"""The operators `/`, `@`, `abs` and `[]`, which choose among ops. Filled by `ops`."""

refused_claim: Callable[[Any, Any], str]
"""`(tensor, shape)`: why `set_shape` is refused. Filled by `core.conflicts`."""

holder_of: Callable[[Any], Any]
"""The cell of the variable that holds an array, for errors to name. Filled by `ops`."""

run_in_session: Callable[[Any, Any, Any], Any]
"""`(fetch, feed_dict, session)`, for `Tensor.eval` and `Operation.run`. Filled by `frontend`."""

graph_to_proto: Callable[..., Any]
node_to_proto: Callable[[Any], Any]
"""For `Graph.as_graph_def` and `Operation.node_def`. Filled by `frontend`."""

run_large: Callable[[Any, Any, Any], Any]
"""`(op, arrays, attributes)`: a large eager op's results, or `None`. Filled by `runtime`."""
