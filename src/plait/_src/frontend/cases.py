"""`case` and `switch_case`, as nested `cond`s."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from plait._src.control.bodies import after
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.frontend.control_flow import as_predicate, cond, require_callable
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.text import Assert

__all__ = ["case", "switch_case"]


def _first_true(pairs: Sequence[tuple[Any, Any]], default: Any, choose: Callable[..., Any]) -> Any:
    chosen = default
    for predicate, function in reversed(pairs):
        chosen = functools.partial(choose, predicate, function, chosen)
    return chosen()


def case(
    pred_fn_pairs: Any,
    default: Callable[[], Any] | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """Call the function of the first predicate that is true, or else `default`."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs)
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise TypeError("Each case must be a pair of a predicate and a function.")
        require_callable(fn=pair[1])
    if not pairs and default is None:
        raise ValueError("tf.case needs at least one case, or a default.")
    predicates = [as_predicate(predicate) for predicate, _ in pairs]
    checks = []
    if exclusive or default is None:
        count = sum((Cast(p, DstT=dtypes.int32) for p in predicates), convert_to_tensor(0))
        if exclusive:
            checks.append(Assert(count <= 1, ["More than one case is true:", count]))
        if default is None:
            checks.append(Assert(count >= 1, ["No case is true, and there is no default."]))
            default = pairs.pop()[1]
    choose = functools.partial(cond if strict else lenient_cond, name=name)
    with after([check for check in checks if check is not None]):
        return _first_true(pairs, default, choose)


def lenient_cond(pred: Any, true_fn: Any, false_fn: Any, name: str | None = None) -> Any:
    """`cond`, where a list or a tuple of one result stands for that result."""
    require_callable(true_fn=true_fn, false_fn=false_fn)

    def unwrapped(function: Callable[[], Any]) -> Any:
        result = function()
        return result[0] if type(result) in (list, tuple) and len(result) == 1 else result

    return cond(pred, lambda: unwrapped(true_fn), lambda: unwrapped(false_fn), name)


def switch_case(
    branch_index: Any,
    branch_fns: Any,
    default: Callable[[], Any] | None = None,
    name: str = "switch_case",
) -> Any:
    """Call the function with this index. Out of range, call `default` or else the last one."""
    items = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    numbered: list[Any] = list(enumerate(items)) if all(map(callable, items)) else items
    if not numbered or sorted(index for index, _ in numbered) != list(range(len(numbered))):
        raise ValueError("The branches must be numbered from 0, with no gap and no repeat.")
    functions = [function for _, function in sorted(numbered, key=lambda pair: pair[0])]
    index = convert_to_tensor(branch_index)
    if not index.dtype.is_integer:
        raise TypeError(f"`branch_index` must be an integer, not {index.dtype.name}.")
    default = default or functions.pop()
    pairs = [(Equal(index, number), function) for number, function in enumerate(functions)]
    return _first_true(pairs, default, functools.partial(cond, name=name))
