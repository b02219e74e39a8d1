"""The gradient of `While`: a loop that undoes the forward one's iterations, last first."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.autodiff.forms import (
    add_up,
    dense,
    element_shape,
    no_rows,
    rows_of,
    value_behind,
    with_shape_of,
    zero_gradient,
)
from plait._src.autodiff.sweep import Step, backpropagate, downstream, steps_of, upstream
from plait._src.control.backward import (
    NodeRecall,
    appending_to,
    closure,
    gradient_fact,
    just_before,
    list_of,
    memory_of,
    weight_factors,
)
from plait._src.control.bodies import Body, inside, loosened
from plait._src.control.loops import While, make_while
from plait._src.core import context, dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of, shape_of, sizes_of
from plait._src.ops.joining import ConcatV2
from plait._src.ops.lists import (
    EmptyTensorList,
    JoinItems,
    TensorListGetItem,
    TensorListPushBack,
)
from plait._src.ops.products import MatMul
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import shape_vector
from plait._src.shapes import sizes
from plait._src.shapes.proofs import is_static

_COUNTER = Fact(dtypes.int32, ())
_USUAL_BATCH = 16


def _empty_list_of(tensor: Tensor) -> Tensor:
    return EmptyTensorList(element_shape(shape_of(tensor)), -1, element_dtype=tensor.dtype)


def _extended(
    loop: Node,
    key: object,
    fact: Fact,
    initial: Callable[[], Tensor],
    step: Callable[[Tensor], Tensor],
) -> Tensor:
    """The output for one more loop variable, which is added the first time that it is asked for."""
    memory = memory_of(loop)
    if key not in memory:
        cond, body = loop.attributes["cond"], loop.attributes["body"]
        with just_before(loop), context.changed(tapes=()):
            loop.arguments = [[*loop.arguments[0], initial()], *loop.arguments[1:]]
        cond.add_parameter(loosened(fact))
        with appending_to(body):
            body.results.append(step(body.add_parameter(loosened(fact))))
        memory[key] = loop.add_output(fact)
    return memory[key]


class _IterationRecall(NodeRecall):
    """Gives what the forward body held in iteration number `index`."""

    def __init__(
        self, loop: Node, initial: Sequence[Tensor], captured: Sequence[Tensor], index: Tensor
    ) -> None:
        self._initial, self._index = initial, index
        super().__init__(loop, loop.attributes["body"], captured)

    def given_values(self, forward: FunctionGraph, captured: Sequence[Tensor]) -> dict[int, Tensor]:
        variables = zip(forward.parameters, forward.results, self._initial, strict=False)
        unchanged = {id(before): value for before, after, value in variables if before is after}
        return super().given_values(forward, captured) | unchanged

    def recomputes(self, node: Node) -> bool:
        return True

    def saved(self, tensor: Tensor) -> Tensor:
        history = _extended(
            self.owner,
            id(tensor),
            list_of(tensor),
            lambda: _empty_list_of(tensor),
            lambda earlier: TensorListPushBack(earlier, tensor),
        )
        shape = element_shape(shape_of(tensor))
        return TensorListGetItem(history, self._index, shape, element_dtype=tensor.dtype)


class _Sum:
    """Adds up a captured tensor's gradients over the iterations. It is made inside the draft."""

    def __init__(self, draft: Body, stand_in: Tensor, gradient: Any) -> None:
        self.results = [dense(add_up([draft.add_parameter(gradient_fact(stand_in)), gradient]))]

    def initial(self, source: Tensor) -> list[Tensor]:
        return [zero_gradient(source)]

    def total(self, source: Tensor, outputs: list[Tensor]) -> Any:
        return outputs[0]


class _Rows(_Sum):
    """Keeps a gather's gradient sparse."""

    def __init__(self, draft: Body, stand_in: Tensor, gradient: Any) -> None:
        self.results = []
        for part in rows_of(gradient):
            shape = loosened(fact_of(part)).shape
            earlier = draft.add_parameter(Fact(part.dtype, shape and (sizes.symbol(), *shape[1:])))
            self.results.append(ConcatV2([earlier, part], 0))

    def initial(self, source: Tensor) -> list[Tensor]:
        return no_rows(source)

    def total(self, source: Tensor, outputs: list[Tensor]) -> Any:
        return IndexedSlices(outputs[0], outputs[1], shape_vector(value_behind(source)))


class _Pile(_Sum):
    """Collects the rows of a matrix from every iteration."""

    def __init__(self, draft: Body, matrix: Tensor) -> None:
        self.results = [TensorListPushBack(draft.add_parameter(list_of(matrix)), matrix)]

    def initial(self, source: Tensor) -> list[Tensor]:
        return [_empty_list_of(source)]

    def total(self, source: Tensor, outputs: list[Tensor]) -> Any:
        return JoinItems(outputs[0], [sizes_of(source)[1]], element_dtype=source.dtype)


def _factors_to_collect(gradient: Any, piled: Container[int] = ()) -> list[Tensor]:
    """Those of a weight's gradient, unless the ones not yet `piled` are larger than the weight."""
    factors = weight_factors(gradient) or []
    for a, b in zip(factors[::2], factors[1::2], strict=True):
        (rows, height), (_, width) = list[Any](map(sizes_of, (a, b)))
        if not isinstance(rows, int):
            rows = _USUAL_BATCH
        added = height * (id(a) not in piled) + width * (id(b) not in piled)
        if not rows or rows * added >= height * width:
            return []
    return factors


def _rows_summed(gradient: Any) -> Tensor | None:
    """The matrix, of open height, of which a bias's gradient is the sum down the columns."""
    node = gradient.op if type(gradient) is Tensor else None
    if node is None or node.type not in ("Sum", "BiasAddGrad") or gradient.ndim != 1:
        return None
    if is_static(shape_of(node.inputs[0])):
        return None  # Such a sum is one short kernel, on rows that are still in cache.
    axes = fact_of(node.inputs[1]).constant if node.type == "Sum" else [0]
    return node.inputs[0] if axes is not None and np.array_equal(axes, [0]) else None


class _Totals:
    """The gradients of the captured tensors. It is made inside the draft.

    A weight's is one product after the loop, and a bias's one sum, of rows that the loop collects.
    """

    def __init__(self, draft: Body, found: list[tuple[int, Tensor, Tensor, Any]]) -> None:
        anyway = {id(x) for *_, gradient in found for x in _factors_to_collect(gradient)}
        self._factors = {index: _factors_to_collect(each, anyway) for index, _, _, each in found}
        piled = {id(x): x for factors in self._factors.values() for x in factors}
        self._parts: dict[object, tuple[Tensor, _Sum]] = {
            ("rows", key): (matrix, _Pile(draft, matrix)) for key, matrix in piled.items()
        }
        for index, source, stand_in, gradient in found:
            if id(matrix := _rows_summed(gradient)) in piled:
                self._factors[index] = [matrix]  # type: ignore[list-item]
            elif not self._factors[index]:
                kind = _Rows if isinstance(gradient, IndexedSlices) else _Sum
                self._parts[index] = source, kind(draft, stand_in, gradient)
        self.results = [tensor for _, part in self._parts.values() for tensor in part.results]

    def initial(self) -> list[Tensor]:
        return [tensor for source, part in self._parts.values() for tensor in part.initial(source)]

    def by_index(self, outputs: Iterator[Tensor]) -> dict[int, Any]:
        totals = {
            key: part.total(source, [next(outputs) for _ in part.results])
            for key, (source, part) in self._parts.items()
        }
        for index, factors in self._factors.items():
            matrices = [totals["rows", id(factor)] for factor in factors]
            if len(matrices) == 1:
                totals[index] = Sum(matrices[0], [0])
            elif matrices:
                pairs = zip(matrices[::2], matrices[1::2], strict=True)
                totals[index] = add_up([MatMul(a, b, transpose_a=True) for a, b in pairs])
        return {index: totals[index] for index in self._factors}


def _carried(
    body: FunctionGraph,
    steps: list[Step],
    dy: Sequence[Any],
    flags: list[bool],
    extra: list[Tensor],
) -> list[int]:
    """The loop variables that lie on a path from a source to an output with a gradient."""

    def influenced(variables: set[int]) -> set[int]:
        _, reached = downstream(steps, [body.parameters[i] for i in variables] + extra)
        return {i for i, result in enumerate(body.results) if id(result) in reached}

    def influencing(variables: set[int]) -> set[int]:
        reached = upstream(steps, [body.results[i] for i in variables])
        return {i for i, parameter in enumerate(body.parameters) if id(parameter) in reached}

    active = closure({i for i, flag in enumerate(flags) if flag}, influenced)
    useful = closure({i for i, gradient in enumerate(dy) if gradient is not None}, influencing)
    return sorted(active & useful)


def _count_down(
    loop: Node, draft: Body, start: list[Tensor], initial: list[Tensor], captured: list[Tensor]
) -> list[Tensor]:
    """Run `draft` once for each iteration of `loop`, on loop variables that begin as `start`."""
    count = _extended(loop, "count", _COUNTER, lambda: convert_to_tensor(0), lambda n: n + 1)
    facts = [_COUNTER, *map(fact_of, draft.parameters)]
    cond, body = Body("gradient_cond"), Body("gradient_body")
    with inside(cond):
        remaining, *_ = [cond.add_parameter(loosened(fact)) for fact in facts]
        cond.finish([remaining > 0])
    with inside(body):
        remaining, *variables = [body.add_parameter(loosened(fact)) for fact in facts]
        index = remaining - 1
        results = _IterationRecall(loop, initial, captured, index).replay(draft, variables)
        results = list(map(with_shape_of, results, variables))
        body.finish([index, *results], keep_effects=bool(draft.effects))
    return make_while([count, *map(with_shape_of, start, draft.parameters)], cond, body)[1:]


@While.gradient
def while_gradient(
    dy: list[Tensor | None],
    input: list[Tensor],
    _: list[Tensor],
    body_captures: list[Tensor],
    *,
    body: FunctionGraph,
    result: list[Tensor],
    needed: Sequence[Any],
) -> tuple[Any, ...]:
    steps = steps_of(body.nodes)
    wanted = [index for index, flag in enumerate(needed[2]) if flag]
    stand_ins = [body.captures[index][1] for index in wanted]
    carried = _carried(body, steps, dy, needed[0], stand_ins)
    if not carried:
        return ()

    draft = Body("gradient_draft", body)
    parameters = [body.parameters[index] for index in carried]
    with inside(draft):
        seeds = [draft.add_parameter(gradient_fact(parameter)) for parameter in parameters]
        targets = [body.results[index] for index in carried]
        pairs = zip(targets, map(with_shape_of, seeds, map(value_behind, targets)), strict=True)
        found = backpropagate(steps, pairs, parameters + stand_ins)
        results = [
            zero_gradient(parameter) if gradient is None else dense(gradient)
            for parameter, gradient in zip(parameters, found, strict=False)
        ]
        captured = zip(wanted, stand_ins, found[len(carried) :], strict=True)
        totals = _Totals(
            draft, [(i, body_captures[i], x, dx) for i, x, dx in captured if dx is not None]
        )
        draft.finish(results + totals.results)

    start: list[Any] = [zero_gradient(result[i]) if dy[i] is None else dy[i] for i in carried]
    start += totals.initial()
    outputs = iter(_count_down(result[0].op, draft, start, input, body_captures))
    of_input = {index: next(outputs) for index in carried}
    of_captures = totals.by_index(outputs)
    return (
        [of_input.get(index) for index in range(len(input))],
        None,
        [of_captures.get(index) for index in range(len(body_captures))],
    )
