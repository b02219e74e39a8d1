"""What all metrics share: a scope, totals in local variables, and collections."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.api import creation
from plait._src.api.math import cast
from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.api.v1.variables import assign_add, create_variable
from plait._src.api.v1.weighting import paired, require_given, spread, with_rank_of
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys

Metric = tuple[Any, Any]


def _require_graph() -> None:
    if executing_eagerly():
        raise RuntimeError("Version 1's metrics need a graph, but eager execution is enabled.")


@contextlib.contextmanager
def metric_scope(name: Any, default: str | None, *values: Any) -> Iterator[None]:
    """Enter the graph of `values`, and a variable scope in it if there is a name for one."""
    with scopes.inside(scopes.graph_of(values)):
        _require_graph()
        with variable_scope(name, default) if name or default else contextlib.nullcontext():
            yield


def metric_variable(
    shape: Any, dtype: Any, validate_shape: bool = True, name: str | None = None
) -> Any:
    """Zeros that `local_variables_initializer` restores, and that no checkpoint holds."""
    _require_graph()
    return create_variable(
        lambda: creation.zeros(shape, dtype),
        False,
        [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES],
        validate_shape,
        name=name,
    )


def running(
    formula: Callable[..., Any], amounts: dict[str, Tensor], value_name: str = "value"
) -> Metric:
    """`formula` of the totals of `amounts` so far, and of those totals once they have grown.

    Each key names a variable. The formula also takes a name for its last op.
    """
    totals = [metric_variable(x.shape, x.dtype, name=name) for name, x in amounts.items()]
    # Ops run in the order of their making, so a run that fetches both sees the value from before.
    value = formula(*map(convert_to_tensor, totals), value_name)
    # If a batch is refused, no total may have grown.
    with scopes.control_dependencies(list(amounts.values())):
        grown = [
            convert_to_tensor(assign_add(*pair))
            for pair in zip(totals, amounts.values(), strict=True)
        ]
    return value, formula(*grown, "update_op")


def published(metric: Metric, metrics_collections: Any, updates_collections: Any) -> Metric:
    """`metric`, with each part put in its collections."""
    for part, keys in zip(metric, (metrics_collections, updates_collections), strict=True):
        if keys:
            getattr(part, "graph", get_default_graph()).add_to_collections(keys, part)
    return metric


def aligned(labels: Any, predictions: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    """The two with one shape, if a last axis of size 1 is all that they differ by."""
    require_given(labels=labels, predictions=predictions)
    labels, predictions = paired(labels, predictions)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return (
        (labels, predictions) if dtype is None else (cast(labels, dtype), cast(predictions, dtype))
    )


def weights_for(values: Tensor, weights: Any) -> Tensor:
    """A weight for each of `values`, of their dtype: 1 if there are no `weights`."""
    if weights is None:
        return creation.ones_like(values)
    return spread(with_rank_of(weights, values), values)


def weighted(values: Any, weights: Any, dtype: Any = dtypes.float32) -> Tensor:
    """`values` as numbers, each times its weight."""
    values = cast(convert_to_tensor(values), dtype)
    return values if weights is None else values * weights_for(values, weights)
