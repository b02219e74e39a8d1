"""`switch` and `merge`, with which slim's preprocessing picks one of several branches.

`merge` builds what lies between it and the switches again, as the branches of conditionals.
"""

from __future__ import annotations

import weakref
from typing import Any

from plait._src.api.contrib.graph_editing import rebuilt
from plait._src.api.debugging import Assert
from plait._src.api.deep.dependencies import get_backward_walk_ops
from plait._src.api.v1.control_flow import cond
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph, get_default_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.frontend import scopes
from plait._src.frontend.dataflow_nodes import add_dataflow_node
from plait._src.ops.plumbing import Identity

_SWITCHES: weakref.WeakSet[Node] = weakref.WeakSet()
"""Those that `switch` made. An imported graph's have their own `Merge` nodes."""


def switch(data: Any, pred: Any, dtype: Any = None, name: str | None = None) -> tuple[Tensor, ...]:
    """`data` twice: for ops that run only if `pred` is false, and only if it is true."""
    with scopes.inside(current_graph() or scopes.graph_of([data, pred])):
        if current_graph() is None:
            raise RuntimeError("`switch` works only in a graph. In eager code, use `if`.")
        inputs = [convert_to_tensor(data, dtype), convert_to_tensor(pred, dtypes.bool)]
        inputs = list(map(get_default_graph().capture, inputs))
        # The op is not registered, so the node is made as a file's is.
        title = get_default_graph().unique_name(name or "Switch")
        node_def = message_class("NodeDef")(name=title, op="Switch", input=[x.name for x in inputs])
        node_def.attr["T"].type = inputs[0].dtype.base_dtype.as_datatype_enum
        node = add_dataflow_node(node_def, inputs, f"{title}/")
    _SWITCHES.add(node)
    return tuple(node.outputs)


def _sides_before(value: Tensor) -> list[Tensor]:
    """The outputs of switches that `value` needs, earliest first."""
    nodes = get_backward_walk_ops(value, control_inputs=True)
    needed = [value, *(tensor for node in nodes for tensor in node.inputs)]
    sides = {id(tensor): tensor for tensor in needed if tensor.op in _SWITCHES}
    return sorted(sides.values(), key=lambda side: side.op.position)


def _first_taken(inputs: list[Tensor], index: int) -> Any:
    """The first input from `index` on whose switches all let it through, and its index."""

    def otherwise() -> Any:
        return _first_taken(inputs, index + 1)

    def behind(sides: list[Tensor], passed: dict[int, Tensor]) -> Any:
        if not sides:
            return rebuilt([inputs[index]], passed)[0], convert_to_tensor(index)
        data, pred = rebuilt(sides[0].op.inputs, passed)
        holds = pred if sides[0].value_index else ~pred

        def taken() -> Any:
            return behind(sides[1:], passed | {id(sides[0]): data})

        if index + 1 < len(inputs):
            return cond(holds, taken, otherwise)
        with scopes.control_dependencies([Assert(holds, ["No input of a `merge` was computed."])]):
            return [Identity(result) for result in taken()]

    return behind(_sides_before(inputs[index]), {})


def merge(inputs: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The first of `inputs` whose switches all let it through, and its index."""
    if not inputs or any(value is None for value in inputs):
        raise ValueError("`merge` needs at least one input, and none may be None.")
    with (
        scopes.inside(current_graph() or scopes.graph_of(inputs)),
        scopes.entered_name_scope(name or "Merge") as scope,
    ):
        value, index = _first_taken(list(map(convert_to_tensor, inputs)), 0)
        return Identity(value, name=scope), index
