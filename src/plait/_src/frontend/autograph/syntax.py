"""Small tools for building syntax trees. Trees that were parsed are shared, and never changed."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

RUNTIME = "plait_runtime_"
"""The free variable through which converted code reaches the module `runtime`."""
SITES = "plait_sites_"
"""The free variable that lists a `Site` for each converted statement."""

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
TRIES = (ast.Try, getattr(ast, "TryStar", ast.Try))

N = TypeVar("N", bound=ast.AST)


class Unconvertible(Exception):
    """A function has to run as it was written. The message completes "because ..."."""


def changed(node: N, **fields: Any) -> N:
    copy = type(node).__new__(type(node))
    copy.__dict__.update(node.__dict__, **fields)
    return copy


def at(node: N, origin: Any) -> N:
    """Place a new node on the first line of `origin`, where its errors will be reported."""
    placed: Any = node
    placed.lineno = placed.end_lineno = origin.lineno
    placed.col_offset = origin.col_offset
    one_line = origin.end_lineno == origin.lineno
    placed.end_col_offset = origin.end_col_offset if one_line else origin.col_offset
    return node


def arguments(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assign(name: str, value: ast.expr, origin: Any) -> ast.stmt:
    return at(ast.Assign([ast.Name(name, ast.Store())], value), origin)


def thunk(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(arguments(), value)


def runtime(name: str) -> ast.Attribute:
    return ast.Attribute(load(RUNTIME), name, ast.Load())


def call(name: str, *values: ast.expr, origin: Any) -> ast.Call:
    """A call of a function of the module `runtime`."""
    return at(ast.Call(runtime(name), list(values), []), origin)


def walk_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node, down to nested functions and classes but not inside their bodies."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, SCOPES):
            body = node.body if isinstance(node.body, list) else [node.body]
            pending += [child for child in ast.iter_child_nodes(node) if child not in body]
        else:
            pending += ast.iter_child_nodes(node)


def mangle(name: str, class_name: str | None) -> str:
    stem = (class_name or "").lstrip("_")
    return f"_{stem}{name}" if stem and name.startswith("__") and not name.endswith("__") else name
