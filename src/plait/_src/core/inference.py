"""Running an op's shape rule: from the facts of its inputs to those of its outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.context import state
from plait._src.core.dtypes import DType
from plait._src.core.facts import Fact, can_carry_values, fact_of_sizes
from plait._src.core.node import flatten, map_arguments
from plait._src.shapes.requirements import Requirement, ShapeError, collector, require_countable
from plait._src.shapes.sizes import Expression, bounded, symbols_of

if TYPE_CHECKING:
    from plait._src.core.registry import Op

_CARRIERS = dtypes.INDICES | {dtypes.bool}
_SMALL_CONSTANTS = _CARRIERS | {dtypes.float32, dtypes.float64}


class Inference(NamedTuple):
    facts: list[Fact]
    requirements: list[Requirement]
    impossible: str | None
    """With late errors: why the op cannot run."""


def infer(op: Op, facts: Sequence[Any], attributes: dict[str, Any], late: bool) -> Inference:
    """Raises `TypeError` for a wrong dtype and, unless errors are `late`, `ShapeError`."""
    bound = op.signature.bind_types(facts)
    requirements: list[Requirement] = []
    before = collector.requirements, collector.late
    collector.requirements, collector.late = requirements, late
    impossible = None
    try:
        result = op.shape_rule(facts, attributes)
        result = list(map(_limited, result)) if type(result) is list else _limited(result)
    except ShapeError as error:
        impossible = f"{op.name} {error}."
        if not late:
            raise ShapeError(impossible) from None
        result = _unknown_outputs(op, facts, attributes, bound)
    finally:
        collector.requirements, collector.late = before
    for requirement in requirements:
        if not requirement.zeros:
            impossible = impossible or f"{op.name} {requirement.message}.".format(
                *requirement.sizes
            )
    if type(result) is not list:
        result = [result] if op.signature.outputs else []
    outputs = [
        item if type(item) is Fact else Fact(_output_dtype(op, index, bound, attributes), item)
        for index, item in enumerate(result)
    ]
    if impossible is None and facts and op.is_pure and all(map(_wants_value, outputs)):
        outputs = _with_values(op, facts, attributes, outputs)
    return Inference(outputs, requirements, impossible)


def _unknown_outputs(
    op: Op, facts: Sequence[Any], attributes: dict[str, Any], bound: dict[str, DType]
) -> list[Any]:
    """What can be said without the rule, which has failed."""
    ports = op.signature.outputs
    if isinstance(op.count_attribute, tuple):
        types: list[Any] = []
        lists = zip(ports, op.count_attribute, op.list_lengths(attributes), strict=True)
        for port, name, length in lists:
            if port.fixed or port.variable:
                types += [port.fixed or bound[port.variable or ""]] * length
            elif op.signature.attributes[name].kind == "Sequence[DType]":
                types += attributes[name]
            else:
                types += [fact.dtype for fact in facts[-1]]
        return [Fact(dtype, None) for dtype in types]
    is_open_list = any(port.is_list and not (port.fixed or port.variable) for port in ports)
    if is_open_list and op.dtype_attribute is None:
        return [Fact(fact.dtype, None) for fact in op.mirrored_list(facts)]
    return [None] * op.count_outputs(facts, attributes)


def _limited(result: Any) -> Any:
    """A rule's shape or fact, with its formulas bounded and its number of elements in range."""
    shape: Any = result.shape if type(result) is Fact else result
    if not shape:
        return result
    if Expression not in map(type, shape):
        if max(shape) >= 1 << 15 or len(shape) > 4:
            require_countable(shape)
        return result
    limited = tuple(map(bounded, shape))
    # The sizes of real tensors cannot overflow together, but numbers read from data can.
    if any(each.low < 0 for size in limited for each in symbols_of(size)):
        require_countable(limited)
    if type(result) is not Fact:
        return limited
    return result if limited == shape else Fact(result.dtype, limited, None, result.content)


def _output_dtype(op: Op, index: int, bound: dict[str, DType], attributes: dict[str, Any]) -> DType:
    ports = op.signature.outputs
    port = ports[min(index, len(ports) - 1)]
    if port.fixed or port.variable in bound:
        return port.fixed or bound[port.variable or ""]
    if op.dtype_attribute is None:
        raise TypeError(f"The shape rule of {op.name} must give the dtype of its outputs.")
    declared = attributes[op.dtype_attribute]
    return declared[index] if isinstance(declared, tuple) else declared


def _wants_value(fact: Fact) -> bool:
    return fact.value is None and fact.dtype in _SMALL_CONSTANTS and can_carry_values(fact)


def _with_values(
    op: Op, facts: Sequence[Any], attributes: dict[str, Any], outputs: list[Fact]
) -> list[Fact]:
    """Small results of known inputs are worked out now, so that later shape rules can use them."""
    inputs = flatten(facts)
    if not outputs or any(fact.value is None or fact.value.size > 4096 for fact in inputs):
        return outputs
    if all(fact.constant is not None for fact in inputs):
        rule = None
    elif op.value_rule is not None and all(fact.dtype in _CARRIERS for fact in outputs):
        rule = op.value_rule
    else:
        return outputs
    arrays = map_arguments(lambda fact: fact.value, facts)
    try:
        if rule is None:
            result = state.run_quietly(op.kernel, *arrays, **attributes)
        else:
            result = rule(arrays, attributes)
    except (TypeError, ValueError, IndexError, ZeroDivisionError, errors.OpError):
        # A symbol where the rule needs a number, or an op that is going to fail when it runs.
        return outputs
    if result is None:
        return outputs
    results = [result] if op.signature.has_one_output else result
    return [_valued(fact, value) for fact, value in zip(outputs, results, strict=True)]


def _valued(fact: Fact, value: Any) -> Fact:
    array = np.asarray(value)
    if fact.dtype in dtypes.INDICES:
        # An array of objects may hold NumPy's integers, which overflow.
        items = [x if isinstance(x, Expression) else int(x) for x in array.ravel().tolist()]
        return fact_of_sizes(fact.dtype, items, array.shape)
    if array.dtype.kind == "O" and None in array.ravel().tolist():
        return fact
    return Fact(fact.dtype, array.shape, array.astype(dtypes.numpy_dtype(fact.dtype)))
