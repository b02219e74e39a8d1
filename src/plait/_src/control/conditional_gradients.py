"""The gradient of `If`: another `If`, on the same predicate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.autodiff.forms import (
    add_up,
    dense,
    held_dtype,
    no_rows,
    rows_of,
    value_behind,
    zero_gradient,
    zeros,
)
from plait._src.autodiff.sweep import backpropagate, steps_of
from plait._src.control.backward import NodeRecall, appending_to, gradient_fact
from plait._src.control.bodies import Body, inside, loosened
from plait._src.control.conditionals import If, make_if
from plait._src.core import dtypes
from plait._src.core.facts import join
from plait._src.core.graph import FunctionGraph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of, shape_of
from plait._src.ops.lists import EmptyTensorList
from plait._src.ops.shaping import shape_vector
from plait._src.shapes.requirements import numbers_of


def _filler(tensor: Tensor) -> Tensor:
    """What the branch that ran gives in place of an intermediate of the one that did not."""
    if tensor.dtype is dtypes.resource:
        raise NotImplementedError("Cannot differentiate a branch that makes or chooses a variable.")
    if tensor.dtype is dtypes.variant:
        return EmptyTensorList(-1, -1, element_dtype=held_dtype(tensor) or dtypes.variant)
    shape = [size or 0 for size in numbers_of(shape_of(tensor)) or ()]
    return zeros(np.array(shape, np.int32), tensor.dtype._base)


class _BranchRecall(NodeRecall):
    def saved(self, tensor: Tensor) -> Tensor:
        for result, output in zip(self.forward.results, self.owner.outputs, strict=True):
            if result is tensor:
                return output
        branches = self.owner.attributes
        other = branches[
            "else_branch" if self.forward is branches["then_branch"] else "then_branch"
        ]
        with appending_to(other):
            other.results.append(_filler(tensor))
        self.forward.results.append(tensor)
        return self.owner.add_output(loosened(join(fact_of(tensor), fact_of(other.results[-1]))))


class _Side:
    """The drafted gradient of one branch. `gradients` go by the id of the tensor outside."""

    def __init__(
        self,
        forward: FunctionGraph,
        captured: Sequence[Tensor],
        needed: Sequence[bool],
        dy: Sequence[Tensor | None],
    ) -> None:
        self.forward, self.captured = forward, captured
        self.draft = draft = Body(f"{forward.name}_gradient", forward)
        wanted = [index for index, flag in enumerate(needed) if flag]
        with inside(draft):
            seeds = [
                (result, draft.add_parameter(gradient_fact(result)))
                for result, gradient in zip(forward.results, dy, strict=True)
                if gradient is not None
            ]
            sources = [forward.captures[index][1] for index in wanted]
            found = backpropagate(steps_of(forward.nodes), seeds, sources)
        self.gradients: dict[int, list[Any]] = {}
        for index, gradient in zip(wanted, found, strict=True):
            if gradient is not None:
                self.gradients.setdefault(id(captured[index]), []).append(gradient)

    def backward(
        self, owner: Node, dy: list[Tensor], sources: list[Tensor], sparse: set[int]
    ) -> Body:
        with inside(self.draft):
            results = []
            for source in sources:
                if id(source) in self.gradients:
                    total = add_up(self.gradients[id(source)])
                    results += rows_of(total) if id(source) in sparse else [dense(total)]
            self.draft.finish(results)
        body = Body(self.draft.name)
        with inside(body):
            found = iter(_BranchRecall(owner, self.forward, self.captured).replay(self.draft, dy))
            results = []
            for source in sources:
                is_sparse = id(source) in sparse
                if id(source) in self.gradients:
                    results += [next(found) for _ in range(1 + is_sparse)]
                else:
                    results += no_rows(source) if is_sparse else [zero_gradient(source)]
            body.finish(results, keep_effects=bool(self.draft.effects))
        return body


@If.gradient
def if_gradient(
    dy: list[Tensor | None],
    cond: Tensor,
    then_captures: list[Tensor],
    else_captures: list[Tensor],
    *,
    then_branch: FunctionGraph,
    else_branch: FunctionGraph,
    result: list[Tensor],
    needed: Sequence[Any],
) -> tuple[Any, ...]:
    sides = [
        _Side(then_branch, then_captures, needed[1], dy),
        _Side(else_branch, else_captures, needed[2], dy),
    ]
    parts: dict[int, list[Any]] = {}
    for side in sides:
        for key, gradients in side.gradients.items():
            parts.setdefault(key, []).extend(gradients)
    if not parts:
        return ()
    sources = list({id(x): x for x in then_captures + else_captures if id(x) in parts}.values())
    sparse = {key for key in parts if all(isinstance(g, IndexedSlices) for g in parts[key])}
    given = [gradient for gradient in dy if gradient is not None]
    then_body, else_body = [side.backward(result[0].op, given, sources, sparse) for side in sides]
    outputs = iter(make_if(cond, then_body, else_body))
    found: dict[int, Any] = {}
    for source in sources:
        found[id(source)] = first = next(outputs)
        if id(source) in sparse:
            shape = shape_vector(value_behind(source))
            found[id(source)] = IndexedSlices(first, next(outputs), shape)
    # A tensor that both branches capture gets its gradient once.
    return None, *([found.pop(id(x), None) for x in side.captured] for side in sides)
