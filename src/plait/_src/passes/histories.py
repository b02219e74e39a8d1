"""The stacks and gradient arrays in the gradients that TensorFlow 1 wrote for its loops.

Two loops share them through a handle, and flows only order the work. So they cannot be lists: each
is an object that lives for one run, and the plan calls back to use it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from plait._src.control.dataflow import array_behind
from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.ops.tensor_list import zeros_of
from plait._src.shapes.requirements import Pattern, instantiate, numbers_of, require_pattern

_FLOW = np.zeros((), np.float32)


class _Store:
    """A stack or a tensor array. One that has a `forward` array adds up what is written to it."""

    def __init__(self, size: int, settings: Mapping[str, Any], forward: _Store | None = None):
        self.length, self.settings, self.forward = size, settings, forward
        self.items: dict[int, Array] = {}
        self.gradients: dict[object, _Store] = {}

    def handle(self) -> Array:
        return np.full(2, self, object)

    def size(self) -> int:
        return self.length if self.forward is None else self.forward.size()

    def _position(self, index: Any, may_grow: bool = False) -> int:
        if index < 0 or (index >= self.size() and not may_grow):
            raise errors.invalid_argument(
                f"There is no element {index} in a list of {self.size()}."
            )
        return int(index)

    def write(self, index: Any, value: Array) -> None:
        position = self._position(index, self.settings.get("dynamic_size", False))
        if self.forward is not None and position in self.items:
            value = self.items[position] + value
        self.items[position], self.length = np.array(value), max(self.length, position + 1)

    def read(self, index: Any) -> Array:
        position = self._position(index)
        if position in self.items:
            return self.items[position]
        if self.forward is not None:
            return np.zeros_like(self.forward.read(position))
        shape = self.settings.get("element_shape")
        if self.items and self.settings.get("identical_element_shapes"):
            shape = next(iter(self.items.values())).shape
        if shape is None or None in shape:
            raise errors.invalid_argument(f"Element {position} of a TensorArray was never written.")
        return zeros_of(self.settings["dtype"], shape)


def _act(action: str, settings: Mapping[str, Any], empty: Array, *inputs: Array) -> list[Array]:
    """`empty` is the first result if there are no elements to make it of."""
    if action in ("Stack", "TensorArray"):
        return [_Store(0 if action == "Stack" else int(inputs[0]), settings).handle(), _FLOW]
    store: _Store = inputs[0][0]
    if action == "StackPush":
        store.items[len(store.items)] = np.array(inputs[1])
        return [inputs[1]]
    if action == "StackPop":
        if not store.items:
            raise errors.invalid_argument("The stack is empty.")
        return [store.items.popitem()[1]]
    action = action.removeprefix("TensorArray")
    if action == "Grad":
        fresh = _Store(0, {**store.settings, "dynamic_size": False}, store)
        return [store.gradients.setdefault(settings.get("source"), fresh).handle(), _FLOW]
    if action == "Size":
        return [np.array(store.size(), np.int32)]
    if action == "Read":
        return [store.read(inputs[1])]
    if action == "Gather":
        return [np.stack(list(map(store.read, inputs[1]))) if len(inputs[1]) else empty]
    if action == "Concat":
        items = list(map(store.read, range(store.size())))
        return [np.concatenate(items or [empty]), np.array(list(map(len, items)), np.int64)]
    if action == "Write":
        store.write(inputs[1], inputs[2])
    elif action == "Scatter":
        for index, row in zip(inputs[1], inputs[2], strict=True):
            store.write(index, row)
    elif action == "Split":
        if inputs[2].sum() != len(inputs[1]):
            raise ValueError("the lengths do not add up to the number of rows")
        for index, piece in enumerate(np.split(inputs[1], inputs[2].cumsum())[:-1]):
            store.write(index, piece)
    return [_FLOW]


def _facts(inputs: list[Fact], *, types: Sequence[DType], shapes: Sequence[Pattern]) -> list[Fact]:
    return [Fact(dtype, instantiate(shape)) for dtype, shape in zip(types, shapes, strict=True)]


# Not registered: only lowering makes it.
def _use_history(
    inputs: list[Array],
    *,
    act: Callable[..., list[Array]],
    types: Sequence[DType],
    shapes: Sequence[Pattern],
) -> list[Array]:
    results = act(*inputs)[: len(types)]
    for result, shape in zip(results, shapes, strict=True):
        if shape is not None and result.ndim != len(shape):
            raise errors.unimplemented("The elements of a TensorArray must have one rank.")
        # Compiled code relies on these numbers, and they may come from a file.
        require_pattern(result.shape, shape, "an element")
    return results


_use_history.__name__ = "History"
History = Op(_use_history, shape=_facts, dtype="types", outputs="types", effectful=True)


class Histories:
    """Lowers the nodes of one graph. What is read from a store has the rank of what was put in."""

    def __init__(self) -> None:
        self.ranks: dict[Node | None, int | None] = {}

    def lower(self, node: Node, inputs: list[Tensor]) -> list[Tensor]:
        action, settings = node.type[:-2], node.attributes["settings"]
        types = node.attributes["types"]
        shapes = [numbers_of(tensor._fact.shape) for tensor in node.outputs]
        home = array_behind(node.inputs[0])
        added = int(action in ("TensorArrayScatter", "TensorArrayGather"))
        if action.endswith(("Push", "Write", "Scatter", "Split")):
            rank = inputs[1 if action.endswith(("Push", "Split")) else 2].ndim
            self.ranks[home] = None if rank is None or home is None else rank - added
        elif action.endswith(("Pop", "Read", "Gather", "Concat")):
            rank = self.ranks.get(home)
            if shapes[0] is None and rank is not None:
                shapes[0] = (None,) * (rank + added)
        empty = _FLOW
        if action.endswith(("Gather", "Concat")):
            empty = zeros_of(types[0], tuple(size or 0 for size in (0, *(shapes[0] or ())[1:])))

        def act(*values: Array) -> list[Array]:
            return _act(action, settings, empty, *values)

        return list(History(inputs, act=act, types=types, shapes=tuple(shapes)) or ())
