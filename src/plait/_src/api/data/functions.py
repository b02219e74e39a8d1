"""The functions that transformations apply to elements, each traced once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from plait._src.api.data import structure
from plait._src.api.data.seeded_draws import SeededRuns, has_seeded_draws
from plait._src.core import dtypes, errors
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend import autograph
from plait._src.frontend.function import Function
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Element
from plait._src.runtime.executable import Executable

Bound: TypeAlias = Callable[[Element], Element | errors.OpError]


class ElementFunction:
    """The graph of `function`, for arguments that fit `spec`. A plain tuple is unpacked."""

    def __init__(self, function: Callable[..., Any], spec: Any) -> None:
        if not callable(function):
            raise TypeError(f"A dataset's transformation needs a function, not {function!r}.")
        converted = autograph.convert(function)

        def dataset_function(*args: Tensor) -> list[Tensor]:
            element = structure.assembled(spec, args)
            result = converted(*element) if type(element) is tuple else converted(element)
            try:
                result = structure.normalized(tuple(result) if type(result) is list else result)
            except (TypeError, ValueError) as error:
                raise TypeError(f"A dataset cannot hold {result!r}. {error}") from None
            self.output_spec = structure.spec_of(result)
            return structure.components(result)

        traced = Function(dataset_function, None, autograph=False, reduce_retracing=False)
        concrete = traced.get_concrete_function(*structure.components(spec))
        if not concrete.is_settled:
            raise ValueError("A dataset's function cannot initialize a variable from an element.")
        graph = concrete.graph
        constants = [(inner, outer._value) for outer, inner in graph.captures if is_eager(outer)]
        passed = [(outer, inner) for outer, inner in graph.captures if not is_eager(outer)]
        self.captured = [outer for outer, _ in passed]
        """Tensors of enclosing graphs, whose values are known only when the dataset is built."""
        inputs = [*graph.parameters, *(inner for _, inner in passed)]
        states: dict[Any, Any] = {}
        self._executable = Executable(
            inputs, graph.results, graph.effects, constants=constants, resources=states
        )
        run = self._executable.run
        self._run = SeededRuns(run, states) if has_seeded_draws(graph) else run
        self._trace = concrete.trace

    def bound(self, captured: Sequence[Array]) -> Bound:
        trace, run = self._trace, self._run

        def call(element: Element) -> Element | errors.OpError:
            try:
                if trace._claimed:
                    trace._check_claims(element)
                return run([*element, *captured] if captured else element)
            except errors.OpError as error:
                return error

        return call


def predicate_function(function: Callable[..., Any], spec: Any) -> ElementFunction:
    traced = ElementFunction(function, spec)
    if not TensorSpec((), dtypes.bool).is_compatible_with(traced.output_spec):
        raise ValueError(f"A predicate must return a scalar of bool, not {traced.output_spec}.")
    return traced


def dataset_function(function: Callable[..., Any], spec: Any) -> ElementFunction:
    traced = ElementFunction(function, spec)
    if not isinstance(traced.output_spec, structure.DatasetSpec):
        raise TypeError(f"`map_func` must return a Dataset, not {traced.output_spec}.")
    return traced


def stepping_function(
    function: Callable[..., Any], state: Any, spec: Any, has_output: bool
) -> tuple[ElementFunction, Any]:
    """Trace `function(state, element)` until the spec of the state covers the new state's."""
    while True:
        traced = ElementFunction(function, (state, spec))
        new = traced.output_spec
        if has_output and not (isinstance(new, tuple) and len(new) == 2):
            raise TypeError(f"`scan_func` must return a new state and an output, not {new}.")
        wider = structure.covering(state, new[0] if has_output else new, "The old and new states")
        if wider == state:
            return traced, state
        state = wider
