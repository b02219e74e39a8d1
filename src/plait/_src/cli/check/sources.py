"""Reading a program's source: its syntax trees, and the lines on which it expects errors."""

from __future__ import annotations

import ast
import functools
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

_EXPECTS_ERRORS = re.compile(r"raise|suppress|expect|fail|error", re.IGNORECASE)


def parse(file: Path | str) -> ast.Module:
    # Given bytes, Python itself deals with byte order marks, coding lines and line endings.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(Path(file).read_bytes(), str(file))


def _raises_again(handler: ast.ExceptHandler) -> bool:
    return isinstance(last := handler.body[-1], ast.Raise) and last.exc is None


@functools.cache
def _guards(file: str) -> list[tuple[range, set[str]]] | None:
    """Each run of lines whose errors are handled, with the names of the classes that are."""
    try:
        tree = parse(file)
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None
    guards = []
    for node in ast.walk(tree):
        if isinstance(node, ast.With):
            called = [getattr(item.context_expr, "func", item.context_expr) for item in node.items]
            expects = any(_EXPECTS_ERRORS.search(ast.unparse(item)) for item in called)
            caught = ["BaseException"] * expects
        else:
            handlers = [h for h in getattr(node, "handlers", ()) if not _raises_again(h)]
            caught = [ast.unparse(h.type) if h.type else "BaseException" for h in handlers]
        if caught:
            body = node.body  # type: ignore[attr-defined]
            lines = range(body[0].lineno, body[-1].end_lineno + 1)
            guards.append((lines, set(re.findall(r"\w+", " ".join(caught)))))
    return guards


def may_catch(file: str, line: int, classes: Iterable[type]) -> bool:
    """Whether a handler around this line may take one of these. Without source, one may."""
    guards = _guards(file)
    names = {base.__name__ for each in classes for base in each.__mro__}
    return guards is None or any(line in lines and caught & names for lines, caught in guards)
