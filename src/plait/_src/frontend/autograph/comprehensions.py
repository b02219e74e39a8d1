"""Runs a comprehension in Python, or stages it if a tensor decides its length."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.frontend.autograph.branches import branch
from plait._src.frontend.autograph.iteration import is_stream, rows_of
from plait._src.frontend.autograph.loops import run_for
from plait._src.frontend.autograph.sites import Mutation, Site
from plait._src.frontend.autograph.truths import python_only

Clause = Callable[[Any], list[Any]]
"""Evaluates part of a comprehension for one item, and gives a list of that one value."""

_APPENDING = Site(
    names=(),
    mutations=(Mutation("[... for ...]", (("name", "items"),), None, False, 0),),
    live={},
    own=frozenset({"items"}),
    captured=frozenset(),
    guarded=False,
    jumps=False,
)


def is_open(iterable: Any) -> bool:
    if is_stream(iterable):
        return True
    rows = rows_of(iterable)
    return rows is not None and type(rows.count) is not int


def list_of(iterable: Any, element: Clause, test: Clause | None) -> list[Any]:
    items: list[Any] = []
    scope = _APPENDING, lambda: items

    def body(item: Any) -> None:
        keeps = True if test is None else test(item)[0]
        branch(keeps, lambda: items.extend(element(item)), lambda: None, scope)()

    if is_open(iterable):
        run_for(iterable, body, scope, False, None)
    else:
        for item in iterable:
            body(item)
    return items


def generator_of(iterable: Any, element: Clause, test: Clause | None) -> Any:
    if is_open(iterable):
        return list_of(iterable, element, test)
    return (element(x)[0] for x in iterable if test is None or python_only(test(x)[0], "filter"))
