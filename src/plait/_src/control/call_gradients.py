"""The gradient of a call: the function that its library declares, or else that of its body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.autodiff.forms import dense, rows_of, value_behind, zero_gradient
from plait._src.autodiff.sweep import backpropagate, steps_of
from plait._src.control.backward import NodeRecall, gradient_fact
from plait._src.control.bodies import Body, inside, loosened
from plait._src.control.calls import Call, Callee
from plait._src.control.dataflow import kind_of
from plait._src.core import dtypes, seams
from plait._src.core.graph import FunctionGraph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.shaping import shape_vector


class _CallRecall(NodeRecall):
    def saved(self, tensor: Tensor) -> Tensor:
        for result, output in zip(self.forward.results, self.owner.outputs, strict=True):
            if result is tensor:
                return output
        self.forward.results.append(tensor)
        fact = fact_of(tensor)
        return self.owner.add_output(fact if fact.dtype is dtypes.resource else loosened(fact))


@Call.gradient
def call_gradient(
    dy: list[Tensor | None],
    args: list[Tensor],
    *,
    f: FunctionGraph,
    callee: Callee,
    result: list[Tensor],
    needed: Sequence[Any],
) -> tuple[Any, ...]:
    if callee.declares_gradient():
        given = [zero_gradient(y) if g is None else g for y, g in zip(result, dy, strict=True)]
        return (callee.declared_gradient(args, given),)
    wanted = [index for index, flag in enumerate(needed[0]) if flag]
    draft = Body(f"{f.name}_gradient", f)
    with inside(draft):
        nodes, results, inputs = f.nodes, f.results, [stand_in for _, stand_in in f.captures]
        if any(map(kind_of, nodes)):
            # What a `Switch` holds back cannot be saved, so the backward pass computes it again.
            inputs = [draft.capture(tensor) for tensor in inputs]
            nodes, results = draft.nodes, seams.structured_copy(f, inputs)
        seeds = [
            (result, draft.add_parameter(gradient_fact(output)))
            for result, output, gradient in zip(results, f.results, dy, strict=False)
            if gradient is not None
        ]
        found = backpropagate(steps_of(nodes), seeds, [inputs[i] for i in wanted])
        parts = {
            index: rows_of(gradient) if isinstance(gradient, IndexedSlices) else [dense(gradient)]
            for index, gradient in zip(wanted, found, strict=True)
            if gradient is not None
        }
        draft.finish([tensor for part in parts.values() for tensor in part])
    given = [gradient for gradient in dy if gradient is not None]
    outputs = iter(_CallRecall(result[0].op, f, args).replay(draft, given))
    gradients: list[Any] = [None] * len(args)
    for index, part in parts.items():
        gradients[index] = first = next(outputs)
        if len(part) > 1:
            shape = shape_vector(value_behind(args[index]))
            gradients[index] = IndexedSlices(first, next(outputs), shape)
    return (gradients,)
