"""A graph made ready to run: one plan for each combination of ranks that it meets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plait._src.core import dtypes
from plait._src.core.context import collector_paused, safeguard
from plait._src.core.facts import Array, Fact, fact_of_array
from plait._src.core.node import Node
from plait._src.core.probes import application_of
from plait._src.core.tensor import Tensor
from plait._src.ops.cells import Cell
from plait._src.passes.lower import Request, lower
from plait._src.passes.policy import should_compile
from plait._src.passes.ties import Tie, hold, lower_for
from plait._src.runtime.plans import InterpretedPlan, Plan, compile_plan
from plait._src.shapes.proofs import is_static
from plait._src.shapes.requirements import fresh_shape, instantiate, numbers_of
from plait._src.shapes.sizes import symbol, symbols_of


class _Variant(NamedTuple):
    plan: Plan
    ranks: dict[Cell, int]
    ties: Sequence[Tie]
    is_tied: bool
    """Whether it serves the calls in which all the ties hold, or the others."""


class Executable:
    """Computes `outputs`, and runs `targets`, from values for `inputs`.

    Args:
        inputs: Any tensors of the graph. Their values must have the right dtype and fit `.shape`.
        outputs: The tensors to compute.
        targets: Nodes to run for their effects.
        constants: Tensors that have the same value on every run.
        resources: Where a session keeps the variables that its graph declares.
        borrowed: The caller may write to the inputs afterwards, and to the results.
        finished: Nodes that an earlier part of the same step has run.
    """

    def __init__(
        self,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        targets: Sequence[Node] = (),
        *,
        constants: Sequence[tuple[Tensor, Array]] = (),
        resources: dict[Any, Any] | None = None,
        borrowed: bool = False,
        finished: frozenset[Node] = frozenset(),
    ) -> None:
        store = {} if resources is None else resources
        self._request = Request(
            list(inputs), list(outputs), list(targets), list(constants), store, finished
        )
        self._borrowed = borrowed
        self._open_ranks = [index for index, x in enumerate(inputs) if x.ndim is None]
        self._fed_shapes = _fed_shapes(self._request)
        self._handles = [index for index, x in enumerate(inputs) if x.dtype is dtypes.resource]
        self._variants: dict[object, list[_Variant]] = {}
        self._only: Callable[[Sequence[Array]], list[Array]] | None = None
        self._reopenings = Cell.reopenings

    @property
    def plans(self) -> list[Plan]:
        return [each.plan for variants in self._variants.values() for each in variants]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if self._only is not None and self._reopenings == Cell.reopenings:
            return self._only(inputs)
        return self.plan_for(inputs).run(inputs)

    def plan_for(self, inputs: Sequence[Array]) -> Plan:
        """The plan that serves these values, which is made if there is none yet."""
        parts = []
        for index in self._open_ranks:
            parts.append(inputs[index].ndim)
        for index in self._fed_shapes:
            parts.append(inputs[index].shape)
        for index in self._handles:
            parts.append(inputs[index].item())
        key = tuple(parts)
        if self._reopenings == Cell.reopenings:
            for plan, assumed, ties, is_tied in self._variants.get(key, ()):
                if ties and hold(ties, inputs) is not is_tied:
                    continue
                if not assumed or all(cell.read().ndim == rank for cell, rank in assumed.items()):
                    return plan
        # Two threads may both make a plan. That wastes only time, and no lock outlives a fork.
        plan, assumed, ties, _ = variant = self._make_plan(inputs)
        if self._reopenings != Cell.reopenings:
            self._variants, self._only, self._reopenings = {}, None, Cell.reopenings
        self._variants.setdefault(key, []).append(variant)
        if not key and not assumed and not ties:
            self._only = plan.run
        return plan

    def _make_plan(self, inputs: Sequence[Array]) -> _Variant:
        request = self._request
        facts = [_input_fact(x, value) for x, value in zip(request.inputs, inputs, strict=True)]
        for index in self._fed_shapes:
            facts[index] = Fact(facts[index].dtype, inputs[index].shape)
        with safeguard(), collector_paused():
            if not should_compile(request):
                graph, ranks = lower(request, facts, compiled=False)
                return _Variant(InterpretedPlan(graph, self._borrowed), ranks, (), True)
            (graph, ranks), ties = lower_for(request, facts, inputs)
            return _Variant(compile_plan(graph, self._borrowed), ranks, ties, hold(ties, inputs))


def _fed_shapes(request: Request) -> list[int]:
    """The inputs of open length that an op takes as a shape, so that their length is a rank."""
    places: dict[object, int] = {}
    for index, tensor in enumerate(request.inputs):
        if tensor.dtype in dtypes.INDICES and not is_static(shape := tensor._fact.shape):
            places[id(tensor)] = index
            # What is cast, joined or added on its way to the op keeps the symbol of its length.
            if shape is not None and len(shape) == 1:
                places.update(dict.fromkeys(symbols_of(shape[0]), index))
    found: set[int] = set()
    for node in request.nodes() if places else ():
        for operand, tensor in enumerate(node.inputs):
            keys = [id(tensor), *symbols_of((tensor._fact.shape or (0,))[0])]
            fed = {places[key] for key in keys if key in places} - found
            if fed and application_of(node).takes_as_shape(operand):
                found |= fed
    return sorted(found)


def _input_fact(tensor: Tensor, value: Array) -> Fact:
    """Only the numbers that the program saw hold of a feed: every other size is a fresh symbol."""
    fact = tensor._fact
    if fact.dtype is dtypes.resource:
        return fact_of_array(value)
    content = fact.content
    if content is not None:
        content = content._replace(shape=numbers_of(content.shape), length=symbol(), vacant=False)
    shape = fresh_shape(value.ndim) if fact.shape is None else instantiate(numbers_of(fact.shape))
    return Fact(fact.dtype, shape, None, content)
