"""Finds the syntax tree of a function, and proves that it is the code that is running."""

from __future__ import annotations
import __future__

import ast
import dis
import functools
import linecache
import operator
import warnings
from types import CodeType
from typing import Any, NamedTuple

from plait._src.frontend.autograph import carried_sources
from plait._src.frontend.autograph.syntax import RUNTIME, SITES, Unconvertible, arguments, changed

_FUNCTION = "plait_function_"
_FACTORY = "plait_factory_"

# Instructions that depend on what surrounds a function, not on what it says.
_INCIDENTAL = frozenset({"PUSH_NULL", "EXTENDED_ARG", "NOP", "COPY_FREE_VARS"})
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)


class Definition(NamedTuple):
    node: ast.FunctionDef | ast.Lambda
    class_name: str | None
    """The innermost class around it, which mangles its private names."""


def find_definition(code: CodeType, module_globals: dict[str, Any]) -> Definition:
    text = "".join(linecache.getlines(code.co_filename, module_globals))
    found = _matching(code, text)
    if found is None:
        # The module may have been edited and reloaded since its lines were cached.
        linecache.checkcache(code.co_filename)
        found = _matching(code, "".join(linecache.getlines(code.co_filename, module_globals)))
    if found is None:
        found = next(filter(None, (_matching(code, x) for x in carried_sources.candidates())), None)
    if found is None and not text:
        raise Unconvertible("its source is not available (move it into a file)")
    if found is None:
        raise Unconvertible("its file has changed since it was loaded (load it again)")
    return found


def _matching(code: CodeType, text: str) -> Definition | None:
    for definition in _index(text).get((code.co_name, code.co_firstlineno), ()):
        try:
            compiled = compile_like(code, definition)
        except SyntaxError:
            continue
        if _same_code(compiled, code):
            return definition
    return None


@functools.lru_cache(maxsize=16)
def _index(text: str) -> dict[tuple[str, int], list[Definition]]:
    """The functions of a file, by name and first line."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pending: list[tuple[ast.AST, str | None]] = [(ast.parse(text), None)]
    except (SyntaxError, ValueError):
        return {}
    index: dict[tuple[str, int], list[Definition]] = {}
    while pending:
        node, class_name = pending.pop()
        if isinstance(node, ast.FunctionDef):
            line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            index.setdefault((node.name, line), []).append(Definition(node, class_name))
        elif isinstance(node, ast.Lambda):
            index.setdefault(("<lambda>", node.lineno), []).append(Definition(node, class_name))
        elif isinstance(node, ast.ClassDef):
            class_name = node.name
        pending += [(child, class_name) for child in ast.iter_child_nodes(node)]
    return index


def compile_like(code: CodeType, definition: Definition) -> CodeType:
    """Compile a definition in surroundings like those of `code`. Nothing is run."""
    node = definition.node
    bare = changed(node.args, defaults=[], kw_defaults=[None] * len(node.args.kwonlyargs))
    statement: ast.stmt
    if isinstance(node, ast.Lambda):
        statement = ast.Expr(changed(node, args=bare))
    else:
        # Under its own name the function would hide a global that it calls.
        statement = ast.FunctionDef(_FUNCTION, bare, node.body, [], None)
    ast.copy_location(statement, node)
    free = arguments(*dict.fromkeys((*code.co_freevars, RUNTIME, SITES)))
    outer: ast.stmt = ast.FunctionDef(_FACTORY, free, [statement], [], None)
    prefix = f"{_FACTORY}.<locals>."
    if definition.class_name:
        outer = ast.ClassDef(definition.class_name, [], [], [outer], [])
        prefix = f"{definition.class_name}.{prefix}"
    module = ast.fix_missing_locations(ast.Module([outer], []))
    flags = code.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = compile(module, code.co_filename, "exec", flags, dont_inherit=True)
    for _ in range(3 if definition.class_name else 2):
        # Code for the function's annotations, if any, comes before its own.
        result = [item for item in result.co_consts if isinstance(item, CodeType)][-1]
    name = getattr(code, "co_qualname", code.co_name)
    return _renamed(result, code.co_name, prefix + result.co_name, name)


def _renamed(code: CodeType, name: str, old_prefix: str, new_prefix: str) -> CodeType:
    """Give generated functions the name of the user's function that they are part of."""

    def qualified(text: str) -> str:
        parts = (new_prefix + text[len(old_prefix) :]).split(".<locals>.")
        return ".<locals>.".join(part for part in parts if not _is_generated(part))

    def constant(item: Any) -> Any:
        if isinstance(item, CodeType):
            inner_name = name if _is_generated(item.co_name) else item.co_name
            return _renamed(item, inner_name, old_prefix, new_prefix)
        return qualified(item) if isinstance(item, str) and item.startswith(old_prefix) else item

    fields: dict[str, Any] = {"co_name": name, "co_consts": tuple(map(constant, code.co_consts))}
    if hasattr(code, "co_qualname"):
        fields["co_qualname"] = constant(code.co_qualname)
    return code.replace(**fields)


def _is_generated(name: str) -> bool:
    return name.startswith("plait_") and name.endswith("_")


def _same_code(compiled: CodeType, running: CodeType) -> bool:
    if _parameters(compiled) != _parameters(running):
        return False
    if _identical(compiled, running):
        return True
    if _has_rewritten_asserts(running):
        # pytest adds code to asserts, so the most that can hold is that nothing is missing.
        return _vocabulary(compiled) <= _vocabulary(running) | {"AssertionError"}
    return _instructions(compiled) == _instructions(running)


def _identical(first: Any, second: Any) -> bool:
    """The usual case, which is far quicker to see than to disassemble."""
    if not (isinstance(first, CodeType) and isinstance(second, CodeType)):
        return repr(first) == repr(second)
    fields = operator.attrgetter("co_code", "co_names", "co_varnames", "co_cellvars", "co_freevars")
    return (
        fields(first) == fields(second)
        and len(first.co_consts) == len(second.co_consts)
        and all(map(_identical, first.co_consts, second.co_consts))
    )


def _parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _inner(code: CodeType) -> list[CodeType]:
    return [item for item in code.co_consts if isinstance(item, CodeType)]


def _has_rewritten_asserts(code: CodeType) -> bool:
    return "@pytest_ar" in code.co_names or any(map(_has_rewritten_asserts, _inner(code)))


def _vocabulary(code: CodeType) -> set[str]:
    return set(code.co_names).union(*map(_vocabulary, _inner(code)))


def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    listing = []
    for instruction in dis.get_instructions(code):
        name, value = instruction.opname, instruction.argval
        if name in _INCIDENTAL:
            continue
        if isinstance(value, CodeType):
            value = _instructions(value)
        elif instruction.opcode in _JUMPS or (isinstance(value, str) and "<locals>" in value):
            value = None
        elif not isinstance(value, frozenset):
            value = repr(value)
        # A call through a module that the file imports is compiled differently.
        listing.append(("LOAD_ATTR" if name == "LOAD_METHOD" else name, value))
    return listing
