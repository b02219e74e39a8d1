"""The reverse sweep, which tapes, `tf.gradients` and the gradients of bodies all use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from plait._src.autodiff.forms import Gradient, add_up, carries_gradient, dense, with_shape_of
from plait._src.autodiff.registered import REGISTERED, overridden, registered_rule
from plait._src.autodiff.row_gradients import ROW_RULES
from plait._src.core import dtypes
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node, flatten
from plait._src.core.registry import Op, Rule
from plait._src.core.tensor import Tensor
from plait._src.ops.plumbing import pass_on


class Step(NamedTuple):
    """One application of an op, from a tape or from a graph."""

    op: Op
    arguments: Sequence[Any]
    attributes: dict[str, Any]
    outputs: list[Tensor]


def steps_of(nodes: Iterable[Node]) -> list[Step]:
    return [Step(_op_of(node), node.arguments, node.attributes, node.outputs) for node in nodes]


def _op_of(node: Node) -> Op:
    return overridden(node, node.gradient_name) if node.gradient_name else node.definition


def downstream(steps: Iterable[Step], sources: Iterable[Tensor]) -> tuple[list[Step], set[int]]:
    """The steps that depend differentiably on `sources`, and the ids of the tensors that do."""
    reached = {id(source) for source in sources if carries_gradient(source)}
    found = []
    for step in steps:
        op, arguments, _, outputs = step
        for argument in arguments if op.differentiable else ():
            if id(argument) in reached or (
                type(argument) is list and not reached.isdisjoint(map(id, argument))
            ):
                found.append(step)
                for output in outputs:
                    if output.dtype in dtypes.INEXACT or carries_gradient(output):
                        reached.add(id(output))
                break
    return found, reached


def upstream(steps: Sequence[Step], targets: Iterable[Tensor]) -> set[int]:
    """The ids of the tensors that a gradient can flow to from `targets`."""
    reached = set(map(id, targets))
    for step in reversed(steps):
        if step.op.differentiable and not reached.isdisjoint(map(id, step.outputs)):
            reached.update(map(id, filter(carries_gradient, flatten(step.arguments))))
    return reached


def rule_of(step: Step) -> Rule:
    """The one place where a step's gradient is chosen."""
    if step.op.gradient_rule is None:
        if step.op.name in REGISTERED:
            return registered_rule(step.op, step.op.name, step.attributes, step.op.name)
        raise LookupError(
            f"No gradient is defined for the op {step.op.name}. "
            "Use tf.stop_gradient if none is wanted."
        )
    return step.op.gradient_rule


def _differentiate(step: Step, dy: list[Any], reached: set[int]) -> tuple[Any, ...]:
    op, arguments, attributes, outputs = step
    rule = rule_of(step)
    if rule.function is pass_on:
        # A sparse gradient stays sparse on its way back to a variable.
        return (dy[0],)
    single = op.signature.has_one_output
    if single:
        given: Any = dy[0] if type(dy[0]) is Tensor else dense(dy[0])
    else:
        given = [None if gradient is None else dense(gradient) for gradient in dy]
    # Eager steps are small, so this makes only what the rule names, and without calls.
    keywords: dict[str, Any] = {}
    for name in rule.keywords:
        if name == "needed":
            needed = keywords[name] = []
            for x in arguments:
                needed.append(
                    [id(y) in reached for y in x] if type(x) is list else id(x) in reached
                )
        elif name == "result":
            keywords[name] = outputs[0] if single else list(outputs)
        elif name in attributes:
            keywords[name] = attributes[name]
    gradients = rule.function(given, *arguments, **keywords)
    return gradients if type(gradients) is tuple else (gradients,)


def _tables(steps: Sequence[Step], sources: set[int]) -> set[int]:
    """The ids of the tensors from which a sparse gradient can reach a source as it is."""
    found = set(sources)
    for step in steps:
        rule = getattr(step.op.gradient_rule, "function", None)
        keeps_rows = rule is pass_on or rule in ROW_RULES
        if keeps_rows and not found.isdisjoint(map(id, flatten(step.arguments))):
            found.add(id(step.outputs[0]))
    return found


def backpropagate(
    steps: Iterable[Step],
    seeds: Iterable[tuple[Tensor, Gradient]],
    sources: Sequence[Tensor],
    stops: Iterable[Tensor] = (),
) -> list[Any]:
    """The gradient of each source, or `None`, given pairs of a target and its gradient.

    `steps` are in running order. Nothing flows back past a tensor in `stops`.
    """
    live, reached = downstream(steps, sources)
    wanted, stopped = set(map(id, sources)), set(map(id, stops))
    parts: dict[int, list[Gradient]] = {}
    for target, seed in seeds:
        if id(target) in reached:
            parts.setdefault(id(target), []).append(seed)

    def total(tensor: Tensor) -> Any:
        found = parts.pop(id(tensor), None)
        if found is None:
            return None
        gradient = found[0] if len(found) == 1 else add_up(found)
        if id(tensor) in wanted:
            parts[id(tensor)] = [gradient]
        return gradient

    tables: set[int] = set()

    def by_rows(step: Step, dy: IndexedSlices) -> Any:
        rule = ROW_RULES.get(rule_of(step).function)
        # A program's own gradient may hold arrays, or indices with several axes.
        if rule is None or {type(dy.values), type(dy.indices)} != {Tensor} or dy.indices.ndim != 1:
            return None
        if not tables:
            tables.update(_tables(live, wanted))
        # If some later op needs it dense, one scatter here is the cheapest way.
        return rule(dy, *step.arguments) if id(step.outputs[0]) in tables else None

    for step in reversed(live):
        dy, flows = [], False
        for output in step.outputs:
            dy.append(None if id(output) in stopped else total(output))
            flows = flows or dy[-1] is not None
        if not flows:
            continue
        sparse = by_rows(step, dy[0]) if type(dy[0]) is IndexedSlices else None
        gradients = sparse or _differentiate(step, dy, reached)
        for argument, given in zip(step.arguments, gradients, strict=False):
            if given is None:
                continue
            if type(argument) is list:
                for tensor, gradient in zip(argument, given, strict=False):
                    if gradient is not None and id(tensor) in reached:
                        parts.setdefault(id(tensor), []).append(gradient)
            elif id(argument) in reached:
                parts.setdefault(id(argument), []).append(given)
    return [_shaped(total(source), source) for source in sources]


def _shaped(gradient: Any, source: Tensor) -> Any:
    if type(gradient) is not Tensor or source.dtype is dtypes.resource:
        return gradient
    return with_shape_of(gradient, source)
