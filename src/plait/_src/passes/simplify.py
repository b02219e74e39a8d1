"""What happens to each op on its way into a compiled plan: folding, sharing and expansion."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from plait._src.core import dtypes, errors
from plait._src.core.application import run_kernel
from plait._src.core.context import state
from plait._src.core.facts import Fact, fact_of_array
from plait._src.core.inference import infer
from plait._src.core.node import flatten, map_arguments
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops import primitives
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp
from plait._src.passes.loop_facts import without_inner_symbols
from plait._src.passes.plan_graph import PlanGraph, cell_of, is_dense, sizes_in
from plait._src.shapes import proofs
from plait._src.shapes.requirements import Requirement, ShapeError, collector
from plait._src.shapes.sizes import Expression, Size, Symbol, as_atom, predates, symbol, watermark

_ALWAYS_FOLDED = 64
_MOST_FOLDED_CALLBACK = 1 << 22
_MOST_COMPUTED_BY_DRIVER = 8

_REWRITES: dict[str, Callable[..., Tensor | None]] = {}


def rewrite(name: str) -> Callable[[Callable[..., Tensor | None]], Callable[..., Tensor | None]]:
    """Register a function that gives an existing tensor for this op's result, or `None`."""
    return lambda function: _REWRITES.setdefault(name, function)


@rewrite("Cast")
def drop_idle_cast(result: Fact, x: Tensor) -> Tensor | None:
    return x if x.dtype is result.dtype else None


@rewrite("Mul")
def drop_multiplication_by_one(result: Fact, x: Tensor, y: Tensor) -> Tensor | None:
    for kept, factor in ((x, fact_of(y).constant), (y, fact_of(x).constant)):
        if factor is not None and factor.shape == () and factor == 1:
            return kept
    return None


def record_plainly(
    graph: PlanGraph, op: Op, arguments: list[Any], attributes: dict[str, Any]
) -> list[Tensor]:
    """For plans that run on the NumPy kernels, which check everything themselves."""
    facts = infer(op, map_arguments(fact_of, arguments), attributes, late=True).facts
    # With no values, no node stands in for another, and each raises its own errors.
    unvalued = [fact if fact.content else Fact(fact.dtype, fact.shape) for fact in facts]
    return graph.add_node(op, arguments, attributes, unvalued).outputs


def simplify(
    graph: PlanGraph, op: Op, arguments: list[Any], attributes: dict[str, Any]
) -> list[Tensor]:
    """The outputs of `op`, from as few and as simple nodes of `graph` as can give them."""
    subject = state.origin.type if state.origin else op.name
    if collector.requirements:
        # Demands that the expansion which is calling us made for itself.
        graph.require(collector.requirements, subject)
        collector.requirements.clear()
    key = _identity(op, arguments, attributes)
    if key in graph.computed:
        return graph.computed[key]
    cell = cell_of(arguments[0]) if op is ReadVariableOp or op is AssignVariableOp else None
    if op is ReadVariableOp and cell in graph.variable_values:
        return [graph.variable_values[cell]]

    mark = watermark()
    operands = map_arguments(fact_of, arguments)
    inference = infer(op, operands, attributes, late=True)
    # A demand on a size that the rule made up, for an unknown rank, is left to the kernel.
    decidable = [each for each in inference.requirements if _is_decidable(each, mark)]
    is_users = state.origin is not None and state.origin.definition is op
    graph.require(decidable, subject, operands if is_users else None)
    outputs = None
    if inference.impossible is None:
        outputs = _known(graph, op, arguments, attributes, inference.facts, mark)
        if outputs is None:
            outputs = _expanded(graph, op, arguments, attributes, inference.facts, mark)
    if outputs is None:
        facts = [_observable(fact, mark) for fact in inference.facts]
        node = graph.add_node(op, arguments, attributes, facts)
        node.impossible, outputs = inference.impossible, node.outputs
        if cell is not None and node.impossible is None:
            graph.variable_values[cell] = outputs[0] if op is ReadVariableOp else arguments[1]
        elif op.runs_python or any(x.dtype is dtypes.resource for x in node.inputs):
            graph.variable_values.clear()
    if key is not None:
        graph.computed[key] = outputs
    return outputs


def _is_decidable(requirement: Requirement, mark: int) -> bool:
    return all(predates(size, mark) for size in (*requirement.zeros, *requirement.sizes))


def _observable(fact: Fact, mark: int) -> Fact:
    """`fact`, with its new symbols standing alone, so that they can be read off the tensor."""

    def is_observable(size: Size) -> bool:
        return predates(size, mark) or isinstance(as_atom(size), Symbol)

    shape, value, content = fact.shape, fact.value, fact.content
    if shape is not None:
        shape = tuple(size if is_observable(size) else symbol() for size in shape)
    if value is not None and fact.constant is None and not all(map(is_observable, value.flat)):
        value = None
    if content is not None and not is_observable(content.length):
        content = content._replace(length=symbol())
    observed = Fact(fact.dtype, shape, value, content)
    return without_inner_symbols(observed, mark)


def _identity(op: Op, arguments: list[Any], attributes: dict[str, Any]) -> object:
    """A key that two applications share only if they give the same result."""
    if not op.is_pure:
        return None
    key = (op, *map(id, flatten(arguments)), *map(_exactly, attributes.items()))
    try:
        hash(key)
    except TypeError:
        return None
    return key


def _exactly(attribute: tuple[str, Any]) -> tuple[str, Any]:
    # 0.0 and -0.0 compare equal.
    name, value = attribute
    return name, value.hex() if isinstance(value, float) else value


def _known(
    graph: PlanGraph,
    op: Op,
    arguments: list[Any],
    attributes: dict[str, Any],
    facts: list[Fact],
    mark: int,
) -> list[Tensor] | None:
    """The outputs, if they need no kernel at run time."""
    if not op.is_pure or not facts or any(fact.dtype is dtypes.variant for fact in facts):
        return None
    if all(fact.constant is not None for fact in facts):
        return [graph.add_constant(fact) for fact in facts]
    if op.name in _REWRITES and (same := _REWRITES[op.name](facts[0], *arguments)) is not None:
        return [same]
    if op is not primitives.Sizes and all(_suits_driver(fact, mark) for fact in facts):
        return [primitives.Sizes(values=f.sizes(), shape=f.shape, dtype=f.dtype) for f in facts]
    inputs = [fact_of(tensor).constant for tensor in flatten(arguments)]
    if not inputs or any(value is None for value in inputs):
        return None
    if sizes_in(attributes):
        return None
    if all(proofs.is_static(fact.shape) for fact in facts):
        # A result that is larger than its inputs is cheaper to compute than to keep and load.
        is_compilable = op.internal or op.expansion_rule or op.name in primitives.ELEMENTWISE
        floor = 0 if op.internal else _ALWAYS_FOLDED if is_compilable else _MOST_FOLDED_CALLBACK
        count = sum(math.prod(fact.shape) for fact in facts)  # type: ignore[arg-type, misc]
        if count > max(floor, sum(value.size for value in inputs if value is not None)):
            return None
    try:
        results = run_kernel(op, map_arguments(lambda x: fact_of(x).value, arguments), attributes)
    except errors.OpError:
        return None
    return [graph.add_constant(fact_of_array(result)) for result in results]


def _suits_driver(fact: Fact, mark: int) -> bool:
    """Whether the driver's 64-bit arithmetic, which does not wrap, gives this tensor exactly."""
    if fact.value is None or fact.dtype not in dtypes.INDICES:
        return False
    if fact.value.size > _MOST_COMPUTED_BY_DRIVER:
        return False
    for size in fact.sizes() or ():
        if not predates(size, mark):
            return False
        if isinstance(size, Expression) and any(each.low < 0 for each in size.symbols):
            is_linear = size.weight <= len(size.terms)
            if fact.dtype is not dtypes.int32 or not is_linear:
                return False
    return True


def _expanded(
    graph: PlanGraph,
    op: Op,
    arguments: list[Any],
    attributes: dict[str, Any],
    facts: list[Fact],
    mark: int,
) -> list[Tensor] | None:
    # An update of a variable that Python can see stays one op, under the variable's lock.
    if op.expansion_rule is None or (op.effectful and graph.runs_python):
        return None
    involved = [*map(fact_of, flatten(arguments)), *facts]
    passes_on = op.name in ("Identity", "IdentityN", "StopGradient")
    if not passes_on and not all(is_dense(f) or f.dtype is dtypes.resource for f in involved):
        return None
    offered = {**attributes, "result": facts[0] if op.signature.has_one_output else facts}
    before = collector.requirements, collector.late
    demands: list[Requirement] = []
    collector.requirements, collector.late = demands, True
    try:
        result = op.expansion_rule(arguments, offered)
    except ShapeError:
        return None
    finally:
        collector.requirements, collector.late = before
    if result is NotImplemented:
        return None
    graph.require(demands, state.origin.type if state.origin else op.name)
    results = [result] if op.signature.has_one_output else result or ()
    pairs = zip(results, facts, strict=True)
    return [_conformed(graph.capture(tensor), fact, mark) for tensor, fact in pairs]


def _conformed(tensor: Tensor, fact: Fact, mark: int) -> Tensor:
    """An expansion's result, with the formulas that the op's own rule gave."""
    assert tensor.dtype is fact.dtype, f"an expansion gave {tensor!r} for {fact}"
    if not is_dense(fact):
        return tensor
    assert fact.shape is not None
    pairs = zip(fact.shape, sizes_of(tensor), strict=True)
    tensor = primitives.regroup(tensor, [a if predates(a, mark) else b for a, b in pairs])
    has_formulas = fact.value is not None and all(predates(s, mark) for s in fact.sizes() or ())
    if has_formulas and tensor._fact.constant is None:
        tensor._fact = fact
    return tensor
