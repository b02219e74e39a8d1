"""Source that travels with a pickled function, for a host that lacks its file or notebook cell."""

from __future__ import annotations

import ast
import functools
import linecache
import sys
import warnings
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

_ATTRIBUTE = "__plait_sources__"
"""On the function, since a pickler takes a function's attributes only if it takes its code."""

_received: dict[str, None] = {}


def candidates() -> Iterator[str]:
    """Where else a function may be defined. `cloudpickle` drops the name of its file."""
    yield from reversed(list(_received))
    # A worker that `multiprocessing` started has its parent's script.
    if script := getattr(sys.modules.get("__main__"), "__file__", None):
        yield "".join(linecache.getlines(script))


def receive(function: Any) -> None:
    if isinstance(texts := getattr(_with_code(function), _ATTRIBUTE, None), tuple):
        _received.update(dict.fromkeys(texts))


def attach(function: Any) -> None:
    """Prepare a function that no other process can import. Nothing is read until it is pickled."""
    function = _with_code(function)
    if type(function) is FunctionType and (
        function.__module__ == "__main__" or "<" in function.__qualname__
    ):
        vars(function).setdefault(_ATTRIBUTE, _Sources(function))


def _with_code(function: Any) -> Any:
    """The plain function that a call of this callable reaches."""
    while type(function) in (MethodType, functools.partial):
        function = function.__func__ if type(function) is MethodType else function.func
    return function if type(function) is FunctionType else type(function).__call__


class _Sources:
    """Pickles as a tuple of texts."""

    def __init__(self, function: FunctionType) -> None:
        self._file = function.__code__.co_filename
        # Each cell of a notebook is a file, and the function may call into any of them.
        self._namespace = function.__globals__ if function.__module__ == "__main__" else {}

    def __reduce__(self) -> tuple[Any, ...]:
        files = {self._file, *(x.__code__.co_filename for x in _defined_in_main(self._namespace))}
        texts = {_definitions("".join(linecache.getlines(file))) for file in files}
        return tuple, (sorted(filter(None, texts)),)


def _defined_in_main(namespace: dict[str, Any]) -> Iterator[FunctionType]:
    for value in list(namespace.values()):
        is_class = issubclass(type(value), type) and value.__module__ == "__main__"
        for item in vars(value).values() if is_class else [value]:
            if type(item) is FunctionType and item.__module__ == "__main__":
                yield item


@functools.lru_cache(maxsize=256)
def _definitions(text: str) -> str:
    """`text`, with empty lines for the outermost statements that define no function."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = ast.parse(text).body
    except (SyntaxError, ValueError):
        return ""
    kept: set[int] = set()
    for statement in statements:
        nodes = list(ast.walk(statement))
        if any(isinstance(node, (ast.FunctionDef, ast.Lambda)) for node in nodes):
            first = min(getattr(node, "lineno", statement.lineno) for node in nodes)
            kept.update(range(first, (statement.end_lineno or first) + 1))
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(line if number in kept else "" for number, line in lines).rstrip()
