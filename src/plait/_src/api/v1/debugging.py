"""Version 1's assertions, which take the `data` to show, and its `Print`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import debugging
from plait._src.api.strings import join as string_join
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import text

__all__ = [
    "Print",
    "assert_equal",
    "assert_greater",
    "assert_greater_equal",
    "assert_less",
    "assert_less_equal",
    "assert_near",
    "assert_negative",
    "assert_non_negative",
    "assert_non_positive",
    "assert_none_equal",
    "assert_positive",
    "assert_rank",
    "assert_rank_at_least",
    "assert_scalar",
    "string_join",
]


def _binary(title: str, relation: str) -> Callable[..., Any]:
    def assertion(
        x: Any,
        y: Any,
        data: Any = None,
        summarize: Any = None,
        message: Any = None,
        name: Any = None,
    ) -> Any:
        return debugging.compare(relation, x, y, data, message, summarize, name or title)

    return debugging.named(assertion, title, f"Assert `x {relation} y` for every element.")


def _unary(title: str, relation: str) -> Callable[..., Any]:
    def assertion(
        x: Any, data: Any = None, summarize: Any = None, message: Any = None, name: Any = None
    ) -> Any:
        return debugging.compare_with_zero(relation, x, data, message, summarize, name or title)

    return debugging.named(assertion, title, f"Assert `x {relation} 0` for every element.")


def _of_rank(title: str, relation: str) -> Callable[..., Any]:
    def assertion(
        x: Any,
        rank: Any,
        data: Any = None,
        summarize: Any = None,
        message: Any = None,
        name: Any = None,
    ) -> Any:
        return debugging.compare_rank(relation, x, rank, data, message, summarize, name or title)

    return debugging.named(assertion, title, f"Assert `tf.rank(x) {relation} rank`.")


assert_equal = _binary("assert_equal", "==")
assert_none_equal = _binary("assert_none_equal", "!=")
assert_less = _binary("assert_less", "<")
assert_less_equal = _binary("assert_less_equal", "<=")
assert_greater = _binary("assert_greater", ">")
assert_greater_equal = _binary("assert_greater_equal", ">=")
assert_positive = _unary("assert_positive", ">")
assert_negative = _unary("assert_negative", "<")
assert_non_negative = _unary("assert_non_negative", ">=")
assert_non_positive = _unary("assert_non_positive", "<=")
assert_rank = _of_rank("assert_rank", "==")
assert_rank_at_least = _of_rank("assert_rank_at_least", ">=")


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Any = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Any:
    """Assert `|x - y| < atol + rtol * |y|`. Each tolerance is ten epsilons by default."""
    name = name or "assert_near"
    return debugging.compare_nearly(x, y, rtol, atol, data, message, summarize, name)


def assert_scalar(tensor: Any, name: str | None = None, message: Any = None) -> Tensor:
    """`tensor`, or a `ValueError` unless it is known to be a scalar."""
    tensor = convert_to_tensor(tensor)
    debugging.assert_scalar(tensor, message, name)
    return tensor


def Print(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_`, which prints `message` and the tensors in `data` to stderr when it is computed."""
    return text.Print(
        input_, list(data), message=message, first_n=first_n, summarize=summarize, name=name
    )
