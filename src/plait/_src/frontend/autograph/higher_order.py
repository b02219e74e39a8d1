"""Built-ins that call a function of the user's, which has to be converted too."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.frontend.autograph.builtins import STAND_INS
from plait._src.frontend.autograph.comprehensions import is_open, list_of
from plait._src.frontend.autograph.conversion import convert
from plait._src.frontend.autograph.iteration import iterator
from plait._src.frontend.autograph.truths import python_only, truth


def _map(function: Any, /, *iterables: Any, **options: Any) -> Any:
    converted = convert(function)
    if options or not any(map(is_open, iterables)):
        return map(converted, *iterables, **options)
    return list_of(iterator(zip)(*iterables), lambda items: [converted(*items)], None)


def _filter(function: Any, iterable: Any, /) -> Any:
    converted = convert(bool if function is None else function)
    if is_open(iterable):
        return list_of(iterable, lambda item: [item], lambda item: [truth(converted(item))])
    return filter(lambda item: python_only(converted(item), "filter"), iterable)


def _reduce(function: Callable[..., Any], /, *rest: Any, **options: Any) -> Any:
    return functools.reduce(convert(function), *rest, **options)


def install() -> None:
    """They need `convert`, which needs the table, so they join it last."""
    STAND_INS.update({id(map): _map, id(filter): _filter, id(functools.reduce): _reduce})
