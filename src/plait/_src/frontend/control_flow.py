"""`cond` and `while_loop`. Eagerly they are plain Python."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from plait._src.control.bodies import Body, after, inside, keeps_effects, loosened
from plait._src.control.checks import checked
from plait._src.control.conditionals import make_if
from plait._src.control.loops import make_while
from plait._src.core import dtypes
from plait._src.core.conflicts import describe_misfit
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.facts import Fact, join
from plait._src.core.graph import FunctionGraph, Graph
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.locations import located, user_location
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import nest
from plait._src.frontend.scopes import graph_of
from plait._src.frontend.tape import watch_variables_of
from plait._src.ops.casting import Cast
from plait._src.ops.plumbing import EnsureShape, Identity, StopGradient
from plait._src.ops.shaping import Reshape, reads_shape
from plait._src.shapes.requirements import instantiate, numbers_of

__all__ = ["cond", "while_loop"]


def _here(message: str) -> str:
    return located(message, user_location())


def require_callable(**functions: Any) -> None:
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"`{name}` must be callable, but it is {function!r}.")


def as_predicate(value: Any) -> Tensor:
    tensor = convert_to_tensor(value)
    if tensor.dtype._base is not dtypes.bool:
        raise TypeError(_here(f"A predicate must be a bool, not {tensor.dtype.name}."))
    if tensor.shape.num_elements() not in (None, 1):
        message = f"A predicate must be a scalar, but its shape is {tensor.shape}."
        raise ValueError(describe_misfit(message, {"the predicate": tensor}))
    return tensor if tensor.ndim == 0 else Reshape(tensor, np.zeros(0, np.int32))


def decided_by_shapes(predicate: Tensor, is_checked: bool = False) -> bool | None:
    """The predicate's value if shapes settle it. Constants alone do not: they can be fed.

    Unless the caller has the decision checked at run time, what it rests on can no longer be fed.
    """
    value = fact_of(predicate).constant
    if value is None or is_eager(predicate):
        return None
    seen: dict[int, Tensor] = {}
    pending, reads_shapes = [predicate], False
    while pending:
        tensor = pending.pop()
        if not is_eager(tensor) and id(tensor) not in seen:
            seen[id(tensor)] = tensor
            if reads_shape(tensor.op):
                reads_shapes = True
            elif tensor.op.type == "Placeholder" and isinstance(tensor.graph, FunctionGraph):
                pending += [outer for outer, inner in tensor.graph.captures if inner is tensor]
            elif tensor.op.type in ("Placeholder", "PlaceholderWithDefault"):
                return None  # It must stay open to feeds.
            else:
                pending += tensor.op.inputs
    if not reads_shapes:
        return None
    if not is_checked:
        for tensor in seen.values():
            tensor.graph.prevent_feeding(tensor)
    return bool(value)


def _decided_side(predicate: Tensor, decision: bool, side: Callable[[], Any]) -> Any:
    """The results of the one side that is traced, in a graph where a feed may cut any edge."""
    message = f"shapes decided that this condition is {decision}, but the feeds contradict that."
    with after(checked(Identity(predicate) if decision else ~predicate, message)):
        results = nest.map_structure(_as_result, side())
        return _refilled(results, map(Identity, _tensors(results)))


def _as_result(value: Any) -> Any:
    if value is None or nest.is_composite(value):
        return value
    if isinstance(value, Node):
        with after([value]):
            return Identity(True)
    return convert_to_tensor(value)


def _tensors(structure: Any) -> list[Tensor]:
    return [leaf for leaf in nest.flatten(structure, expand_composites=True) if leaf is not None]


def _refilled(structure: Any, tensors: Iterable[Tensor]) -> Any:
    """`structure` with new tensors. Each `None` stays."""
    new = iter(tensors)
    leaves = nest.flatten(structure, expand_composites=True)
    return nest.fill(structure, (x if x is None else next(new) for x in leaves), True)


def _require_alike(left: Any, right: Any, what: str) -> None:
    try:
        nest.assert_same_structure(left, right, check_types=False)
    except ValueError as error:
        raise ValueError(_here(f"{what} must have the same structure. {error}")) from None
    for a, b in zip(nest.flatten(left), nest.flatten(right), strict=True):
        if (a is None) != (b is None):
            raise ValueError(_here(f"{what} must match, but {a!r} meets {b!r}."))


def _require_same_dtypes(left: Sequence[Any], right: Sequence[Any], what: str) -> None:
    for a, b in zip(left, right, strict=True):
        if a is None:
            continue
        same_kind = type(a) is type(b) and len(_tensors(a)) == len(_tensors(b))
        # Optionals and datasets have no dtype.
        if not same_kind or (hasattr(a, "dtype") and a.dtype._base is not b.dtype._base):
            raise TypeError(_here(f"{what} must have the same types, but {a!r} meets {b!r}."))


def _finish(body: Body, results: Any) -> None:
    body.finish(_tensors(results), keep_effects=keeps_effects(body))


def _new_body(name: str, graph: Graph) -> Body:
    body = Body(name, graph)
    body.scopes.name = graph.get_name_scope()
    return body


def _branch_leaves(body: Body, own: list[Any], other: list[Any]) -> list[Any]:
    """A branch's results as tensors and composites that can stand beside the other branch's."""
    leaves = []
    with inside(body):
        for value, partner in zip(own, other, strict=True):
            if isinstance(value, IndexedSlices) and not isinstance(partner, IndexedSlices):
                value = convert_to_tensor(value)
            elif isinstance(value, IndexedSlices) and value.indices.dtype != partner.indices.dtype:
                indices = Cast(value.indices, DstT=dtypes.int64)
                value = IndexedSlices(value.values, indices, value.dense_shape)
            leaves.append(_as_result(value))
    return leaves


def cond(
    pred: Any,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    name: str | None = None,
) -> Any:
    """`true_fn()` if `pred` is true, and otherwise `false_fn()`. Only one of them runs."""
    require_callable(true_fn=true_fn, false_fn=false_fn)
    assert true_fn is not None and false_fn is not None
    graph = graph_of([pred])
    if graph is None:
        return true_fn() if pred else false_fn()
    with graph.as_default(), graph.name_scope(name or "cond") as scope:
        predicate = as_predicate(pred)
        can_be_fed = not keeps_effects(graph)
        decision = decided_by_shapes(predicate, is_checked=can_be_fed)
        if decision is not None and can_be_fed:
            return _decided_side(predicate, decision, true_fn if decision else false_fn)
        if decision is not None:
            return nest.map_structure(_as_result, true_fn() if decision else false_fn())
        then_branch, else_branch = _new_body("then", graph), _new_body("else", graph)
        with inside(then_branch):
            structure = true_fn()
        with inside(else_branch):
            other = false_fn()
        _require_alike(structure, other, "The results of the two branches")
        left, right = nest.flatten(structure), nest.flatten(other)
        left, right = (
            _branch_leaves(then_branch, left, right),
            _branch_leaves(else_branch, right, left),
        )
        _require_same_dtypes(left, right, "The results of the two branches")
        _finish(then_branch, left)
        _finish(else_branch, right)
        watch_variables_of(then_branch, else_branch)
        outputs = make_if(predicate, then_branch, else_branch, scope)
        pairs = zip(left, right, strict=True)
        either = [a._or(b) if hasattr(type(a), "_or") else a for a, b in pairs]
        return nest.fill(structure, iter(_refilled(either, outputs)))


def _next_values(body: Callable[..., Any], values: Any) -> Any:
    """Call a loop's body. With one loop variable, it need not wrap its result in a list."""
    results = body(*values)
    if len(values) == 1:
        try:
            nest.assert_same_structure(values, results, check_types=False)
        except ValueError:
            results = [results]
    _require_alike(values, results, "A loop's variables and the results of its body")
    return nest.fill(values, iter(nest.flatten(results)))


def _as_next(value: Any, before: Any) -> Any:
    if isinstance(value, IndexedSlices) and type(before) is Tensor:
        return convert_to_tensor(value)
    if (
        value is None
        or isinstance(value, Node)
        or nest.is_composite(value)
        or is_tensor_like(value)
    ):
        return _as_result(value)
    return convert_to_tensor(value, dtype_hint=before.dtype)


def _declared_facts(values: Any, shape_invariants: Any) -> list[tuple[Fact, bool]]:
    """Each loop tensor's fact as the body first sees it, and whether the user declared it."""
    if shape_invariants is None:
        return [(loosened(fact_of(tensor)), False) for tensor in _tensors(values)]
    if len(values) == 1 and not nest.is_nested(shape_invariants):
        shape_invariants = [shape_invariants]
    facts = []
    pending = [(values, shape_invariants)]
    while pending:
        value, invariant = pending.pop()
        if nest.is_nested(value):
            parts = nest.children(value)
            if not nest.is_nested(invariant) or len(nest.children(invariant)) != len(parts):
                raise ValueError(_here("`shape_invariants` must be structured like `loop_vars`."))
            pending += reversed(list(zip(parts, nest.children(invariant), strict=True)))
        elif type(value) is not Tensor or invariant is None or value.dtype is dtypes.variant:
            facts += [(loosened(fact_of(tensor)), False) for tensor in _tensors(value)]
        else:
            shape = TensorShape(getattr(invariant, "shape", invariant))
            _require_invariant(value, shape, "begins with")
            facts.append((Fact(value.dtype._base, instantiate(as_pattern(shape))), True))
    return facts


def _require_invariant(tensor: Tensor, invariant: TensorShape, verb: str) -> None:
    if not tensor.shape.is_compatible_with(invariant):
        message = f"A loop variable {verb} shape {tensor.shape}, against its invariant {invariant}."
        raise ValueError(_here(message))


def _numbers(fact: Fact) -> Any:
    return numbers_of(fact.shape), fact.content and numbers_of(fact.content.shape)


def _trace_body(
    graph: Graph, function: Callable[..., Any], values: Any, declared: list[tuple[Fact, bool]]
) -> tuple[Body, Any]:
    """Trace a loop's body until the shapes that it was shown hold of its results too."""
    facts = [fact for fact, _ in declared]
    while True:
        body = _new_body("body", graph)
        with inside(body):
            parameters = [body.add_parameter(fact) for fact in facts]
            body.arguments.update(zip(map(id, parameters), _tensors(values), strict=True))
            leaves = nest.flatten(_next_values(function, _refilled(values, parameters)))
            leaves = list(map(_as_next, leaves, nest.flatten(values)))
            _require_same_dtypes(nest.flatten(values), leaves, "A loop's variables and results")
            results = _tensors(leaves)
            for index, (_, is_fixed) in enumerate(declared):
                if is_fixed:
                    invariant = TensorShape(numbers_of(facts[index].shape))
                    _require_invariant(results[index], invariant, "comes to have")
                    results[index] = _claimed(results[index], facts[index])
        relaxed = [loosened(join(a, fact_of(b))) for a, b in zip(facts, results, strict=True)]
        if list(map(_numbers, relaxed)) == list(map(_numbers, facts)):
            _finish(body, results)
            return body, nest.fill(values, iter(leaves))
        facts = relaxed


def _claimed(tensor: Tensor, invariant: Fact) -> Tensor:
    shape = TensorShape(numbers_of(invariant.shape))
    return tensor if tensor.shape.is_subtype_of(shape) else EnsureShape(tensor, shape=shape)


def _graph_loop(
    graph: Graph, test: Any, step: Any, values: Any, shape_invariants: Any, limit: Any, name: str
) -> Any:
    values = nest.map_structure(_as_result, values)
    declared = _declared_facts(values, shape_invariants)
    initial = list(map(_claimed, _tensors(values), [fact for fact, _ in declared]))
    body, results = _trace_body(graph, step, values, declared)
    facts = [loosened(fact_of(parameter)) for parameter in body.parameters]
    condition = _new_body("cond", graph)
    with inside(condition):
        parameters = [condition.add_parameter(fact) for fact in facts]
        goes_on = as_predicate(test(*_refilled(values, parameters)))
        if limit is not None:
            goes_on = (condition.add_parameter(Fact(limit.dtype._base, ())) < limit) & goes_on
        _finish(condition, goes_on)
    if limit is not None:
        initial.append(convert_to_tensor(0, limit.dtype))
        with inside(body):
            body.results.append(body.add_parameter(Fact(limit.dtype._base, ())) + 1)
    watch_variables_of(condition, body)
    return _refilled(results, make_while(initial, condition, body, name))


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """Replace `loop_vars` with `body(*loop_vars)` for as long as `cond(*loop_vars)` holds.

    Shapes may change from one iteration to the next. `shape_invariants` saves tracing the body a
    second time to find that out, and is checked.
    """
    require_callable(cond=cond, body=body)
    if parallel_iterations < 1:
        raise TypeError("`parallel_iterations` must be a positive integer.")
    is_bare = not isinstance(loop_vars, Sequence)
    values = [loop_vars] if is_bare else loop_vars
    if not len(values):
        raise ValueError("A loop needs at least one variable.")
    graph = graph_of(nest.flatten(values))
    limit = maximum_iterations
    if limit.shape.rank if is_tensor_like(limit) else np.ndim(limit):
        raise ValueError(_here("`maximum_iterations` must be a scalar."))
    if graph is None:
        count = 0
        while (limit is None or count < limit) and cond(*values):
            values, count = _next_values(body, values), count + 1
        values = nest.map_structure(_as_result, values)
    else:
        with graph.as_default(), graph.name_scope(name or "while") as scope:
            limit = None if limit is None else convert_to_tensor(limit)
            invariants = [shape_invariants] if is_bare and shape_invariants else shape_invariants
            values = _graph_loop(graph, cond, body, values, invariants, limit, scope)
    if not back_prop:
        values = _refilled(values, map(StopGradient, _tensors(values)))
    return values[0] if is_bare else values
