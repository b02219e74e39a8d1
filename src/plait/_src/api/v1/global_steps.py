"""The variable that counts a graph's training steps."""

from __future__ import annotations

import contextlib
from typing import Any

from plait._src.api.initializers import zeros_initializer
from plait._src.api.v1.variable_scopes import get_variable
from plait._src.core import dtypes
from plait._src.core.graph import Graph, executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.variables import Variable, VariableAggregation


def _home(graph: Graph | None) -> Graph:
    """The graph whose collections outlast any function that is being traced."""
    with scopes.init_scope():
        return graph or get_default_graph()


def assert_global_step(global_step_tensor: Any) -> None:
    """Raise `TypeError` unless this is an integer scalar, as a variable or a tensor."""
    step = global_step_tensor
    if not isinstance(step, (Variable, Tensor)):
        raise TypeError(f"The global step must be a variable or a tensor, not {step!r}.")
    if not step.dtype.base_dtype.is_integer:
        raise TypeError(f"The global step must be an integer, not {step.dtype.name}.")
    if step.shape.is_fully_defined() and step.shape.rank != 0:
        raise TypeError(f"The global step must be a scalar, but its shape is {step.shape}.")


def get_global_step(graph: Graph | None = None) -> Any:
    """The one entry of the `GLOBAL_STEP` collection, or else the tensor "global_step:0"."""
    graph = _home(graph)
    found = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if not found:
        with contextlib.suppress(KeyError):
            found = [graph.get_tensor_by_name("global_step:0")]
    if len(found) != 1:
        return None
    assert_global_step(found[0])
    return found[0]


def create_global_step(graph: Graph | None = None) -> Any:
    """A new int64 variable named "global_step", which the graph must not have yet."""
    graph = _home(graph)
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    with scopes.init_scope():
        is_eager = executing_eagerly()
        with scopes.inside(None if is_eager else graph):
            step = get_variable(
                GraphKeys.GLOBAL_STEP,
                shape=[],
                dtype=dtypes.int64,
                initializer=zeros_initializer(),
                trainable=False,
                collections=[GraphKeys.GLOBAL_VARIABLES],
                aggregation=VariableAggregation.ONLY_FIRST_REPLICA,
            )
    graph.add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The graph's global step, made now if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The step's present value."""
    return int(global_step_tensor if executing_eagerly() else sess.run(global_step_tensor))
