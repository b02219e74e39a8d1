"""Formulas that pass through booleans and floats, read off the nodes that made a tensor.

Facts carry formulas for integers only. What is found here tightens the graph that the user builds.
A plan infers afresh without it, computes what the program wrote, and checks each number that
`.shape` reported. So float32's rounding of sizes past 2**24 cannot change a result.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import MOST_VALUES, Fact, fact_of_sizes
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.ops.elementwise import depends_on_data, may_wrap
from plait._src.shapes import proofs, sizes
from plait._src.shapes.sizes import Size, Symbol, maximum, minimum

_DEEPEST = 6
_LARGEST_FACTOR = 1 << 12
_HEAVIEST_CHOICE = 12
_WIDE_FLOATS = (dtypes.float32, dtypes.float64)


def margin_of(comparison: str, left: Size, right: Size) -> Size | None:
    """A size that is positive exactly when the op named `comparison` gives true."""
    if comparison in ("Less", "LessEqual"):
        return right - left + (comparison == "LessEqual")
    if comparison in ("Greater", "GreaterEqual"):
        return left - right + (comparison == "GreaterEqual")
    if comparison in ("Equal", "NotEqual"):
        distance = maximum(left - right, right - left)
        return 1 - distance if comparison == "Equal" else distance
    return None


def _element(tensor: Tensor) -> Size | None:
    fact = fact_of(tensor)
    if fact.dtype not in dtypes.INDICES or fact.shape != () or fact.value is None:
        return None
    return None if may_wrap(fact.value.item()) else fact.value.item()


def margin(predicate: Tensor, depth: int = _DEEPEST) -> Size | None:
    """A size that is positive exactly when a scalar predicate is true."""
    if is_eager(predicate) or not depth or predicate.ndim != 0:
        return None
    kind, inputs = predicate.op.type, predicate.op.inputs
    is_logic = kind in ("Identity", "LogicalNot", "LogicalAnd", "LogicalOr")
    parts: list[Any] = [margin(x, depth - 1) if is_logic else _element(x) for x in inputs[:3]]
    if any(part is None for part in parts):
        return None
    if not is_logic:
        return margin_of(kind, *parts) if len(parts) == 2 else None
    if len(parts) == 1:
        return parts[0] if kind == "Identity" else 1 - parts[0]
    return sizes.bounded(minimum(*parts) if kind == "LogicalAnd" else maximum(*parts))


def _vanishes_if_positive(size: Size, test: Size) -> bool:
    """Whether `size` is zero whenever `test`, a number plus or minus a symbol, is positive."""
    if len(sizes.symbols_of(test)) != 1 or not sizes.is_shallow(size):
        return False
    # A broadcast simplifies as if it had succeeded, which says nothing where it has not run.
    if any(function.kind == "broadcast" for function in sizes.functions_in(size)):
        return False
    symbol: Symbol = next(iter(sizes.symbols_of(test)))
    value = sizes.from_atom(symbol)
    if isinstance(test - value, int):
        narrowed = sizes.symbol() + 1 - (test - value)
    elif isinstance(test + value, int):
        narrowed = minimum(value, test + value - 1)
    else:
        return False
    return bool(proofs.equal(sizes.substitute(size, {symbol: narrowed}), 0))


def chosen(test: Size, then: Size, otherwise: Size) -> Size | None:
    """`then` if `test` is positive and else `otherwise`, if a short formula says that."""
    gap = then - otherwise
    if _vanishes_if_positive(gap, test):
        return otherwise
    if _vanishes_if_positive(gap, 1 - test):
        return then
    if test - gap in (0, 1):
        return maximum(then, otherwise)
    if test + gap in (0, 1):
        return minimum(then, otherwise)
    formula = otherwise + gap * minimum(maximum(test, 0), 1)
    return formula if sizes.weight_of(formula) <= _HEAVIEST_CHOICE else None


class _Ratio(NamedTuple):
    """Floats as an object array of sizes over one positive number."""

    above: Any
    below: int

    @property
    def is_exact(self) -> bool:
        """Whether a float holds it without rounding."""
        return self.below & (self.below - 1) == 0


def _objects(values: Any) -> Any:
    return np.asarray(values, object)


def _constant_ratio(value: Any) -> _Ratio | None:
    if value.size > MOST_VALUES or not (np.abs(value) <= _LARGEST_FACTOR).all():
        return None
    below = math.lcm(*(number.as_integer_ratio()[1] for number in value.ravel().tolist()))
    if below > _LARGEST_FACTOR:
        return None
    return _Ratio(_objects((value * below).astype(np.int64).tolist()), below)


def _ratio(tensor: Tensor, depth: int = _DEEPEST) -> _Ratio | None:
    fact = fact_of(tensor)
    if fact.dtype in dtypes.INDICES:
        if fact.value is None or fact.value.size > MOST_VALUES:
            return None
        values = _objects(fact.value.tolist())
        return None if any(map(depends_on_data, values.flat)) else _Ratio(values, 1)
    if fact.dtype not in _WIDE_FLOATS or not depth:
        return None
    if fact.constant is not None:
        return _constant_ratio(fact.constant)
    kind = tensor.op.type
    if kind not in ("Cast", "Identity", "Floor", "Ceil", "AddV2", "Add", "Sub", "Mul", "RealDiv"):
        return None
    parts: list[Any] = [_ratio(x, depth - 1) for x in tensor.op.inputs]
    if any(part is None or part.below > _LARGEST_FACTOR for part in parts):
        return None
    (above, below), (other, other_below) = parts[0], parts[-1]
    if kind in ("Floor", "Ceil"):
        return _Ratio(_objects((above + (below - 1) * (kind == "Ceil")) // below), 1)
    if len(parts) == 1:
        return parts[0]
    if not all(part.is_exact for part in parts):
        return None
    if kind == "RealDiv":
        divisor = other.item() if other.ndim == 0 else None
        if not isinstance(divisor, int) or divisor <= 0:
            return None
        return _Ratio(_objects(above * other_below), below * divisor)
    if kind == "Mul":
        return _Ratio(_objects(above * other), below * other_below)
    sign = -1 if kind == "Sub" else 1
    return _Ratio(_objects(above * other_below + other * (below * sign)), below * other_below)


def whole_numbers(tensor: Tensor) -> list[Size] | None:
    """The elements of a tensor of any real type, if formulas give them and they are whole."""
    ratio = _ratio(tensor)
    return None if ratio is None or ratio.below != 1 else ratio.above.ravel().tolist()


def _is_open_to_formulas(result: Tensor) -> bool:
    if is_eager(result) or result.dtype not in dtypes.INDICES or result.graph.rewrite is not None:
        return False
    return result._fact.value is not None and result._fact.constant is None


def _set_values(result: Tensor, values: Sequence[Size]) -> None:
    assert result._fact.value is not None
    result._fact = fact_of_sizes(result.dtype, values, result._fact.value.shape)


def set_sizes(result: Tensor, shape: Sequence[Size]) -> None:
    """Give a new tensor of the user's graph tighter formulas for its sizes."""
    if not is_eager(result) and result.graph.rewrite is None and tuple(shape) != result._fact.shape:
        result._fact = Fact(result.dtype, tuple(map(sizes.bounded, shape)))


def tighten_cast(result: Tensor, x: Tensor) -> Tensor:
    """`result`, a new cast of `x`, with formulas for its elements if `x` has any."""
    if not _is_open_to_formulas(result):
        return result
    if x.dtype is dtypes.bool and (test := margin(x)) is not None:
        _set_values(result, [minimum(maximum(test, 0), 1)])
    elif x.dtype in _WIDE_FLOATS and (ratio := _ratio(x)) is not None:
        values = ratio.above.ravel().tolist()
        # A cast rounds toward zero, and `//` downward.
        if ratio.below == 1 or all(proofs.at_most(0, value) for value in values):
            _set_values(result, [value // ratio.below for value in values])
    return result


def tighten_selection(result: Tensor) -> Tensor:
    """`result`, a new choice between two scalars, with a formula if sizes make the choice."""
    if _is_open_to_formulas(result):
        condition, *arms = result.op.inputs
        test, (then, otherwise) = margin(condition), map(_element, arms)
        if test is not None and then is not None and otherwise is not None:
            formula = chosen(test, then, otherwise)
            if formula is not None:
                _set_values(result, [formula])
    return result
