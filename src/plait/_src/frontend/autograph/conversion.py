"""Decides which callables are converted, and makes and keeps their converted code."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import os
import sys
import weakref
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from plait._src.core.errors import OperatorNotAllowedInGraphError
from plait._src.core.locations import PACKAGE_FOLDER
from plait._src.frontend.autograph.builtins import STAND_INS
from plait._src.frontend.autograph.grown_lists import taking_grown_lists
from plait._src.frontend.autograph.sites import Site
from plait._src.frontend.autograph.source import Definition, compile_like, find_definition
from plait._src.frontend.autograph.statements import FunctionRewriter
from plait._src.frontend.autograph.syntax import RUNTIME, SITES, Unconvertible

_STANDARD_LIBRARY = os.path.dirname(inspect.__file__) + os.sep
_LIBRARIES = frozenset(
    {"numpy", "scipy", "pandas", "matplotlib", "PIL", "tqdm", "absl", "pytest", "_pytest"}
    | {"llvmlite", "ml_dtypes", "IPython", "ipykernel", "keras", "optree"}
)
"""Packages that never branch on a tensor, and would only cost time to convert."""
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

verbosity, reports_to_stdout = 0, False

runtime_cell = CellType()
"""Holds the module `runtime`, which imports this one."""


class _Converted(NamedTuple):
    code: CodeType
    sites: CellType


_outcomes: dict[int, _Converted | str | None] = {}
"""By the id of a code object: its conversion, why there is none, or `None` if it needs none."""


def convert(function: Any) -> Any:
    """A callable that does what `function` does, and stages control flow that tensors decide."""
    kind = type(function)
    if kind is FunctionType:
        return _convert_function(function)
    if kind is MethodType:
        inner = convert(function.__func__)
        return function if inner is function.__func__ else MethodType(inner, function.__self__)
    if kind is functools.partial:
        return functools.partial(convert(function.func), *function.args, **function.keywords)
    if id(function) in STAND_INS:
        return STAND_INS[id(function)]
    if not isinstance(function, (type, ModuleType)):
        method = next((vars(c)["__call__"] for c in kind.__mro__ if "__call__" in vars(c)), None)
        if type(method) is FunctionType and (inner := _convert_function(method)) is not method:
            return MethodType(inner, function)
    return function


def why_not_converted(function: Any) -> str | None:
    outcome = _outcomes.get(id(getattr(function, "__code__", None)))
    return outcome if isinstance(outcome, str) else None


def _convert_function(function: FunctionType) -> Callable[..., Any]:
    code = function.__code__
    if id(code) not in _outcomes:
        _outcomes[id(code)] = _convert_code(code, function.__globals__)
        weakref.finalize(code, _outcomes.pop, id(code), None)
    outcome = _outcomes[id(code)]
    if outcome is None:
        if (taker := taking_grown_lists(function)) is not function:
            return taker
        return _through_wrapper(function) if hasattr(function, "__wrapped__") else function
    if isinstance(outcome, str):
        return explaining(function, outcome)
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    cells[RUNTIME], cells[SITES] = runtime_cell, outcome.sites
    closure = tuple(cells[name] for name in outcome.code.co_freevars)
    return _copy(function, outcome.code, closure)


def _copy(function: FunctionType, code: CodeType, closure: tuple[CellType, ...]) -> FunctionType:
    name, defaults = function.__name__, function.__defaults__
    copy = FunctionType(code, function.__globals__, name, defaults, closure)
    copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, function.__qualname__
    return copy


def _through_wrapper(wrapper: Any) -> Callable[..., Any]:
    """A library's decorator, such as `Module.with_name_scope`, around converted code."""
    wrapped = wrapper.__wrapped__
    # `do_not_convert` is the one decorator that is meant to hide its function.
    if wrapper.__globals__ is globals() or (converted := convert(wrapped)) is wrapped:
        return wrapper

    def replaced(cell: CellType) -> CellType:
        with contextlib.suppress(ValueError):
            if cell.cell_contents is wrapped:
                return CellType(converted)
        return cell

    return _copy(wrapper, wrapper.__code__, tuple(map(replaced, wrapper.__closure__ or ())))


def rewritten(code: CodeType, module_globals: dict[str, Any], sites: list[Site]) -> Definition:
    definition = find_definition(code, module_globals)
    node = FunctionRewriter(definition.node, definition.class_name, sites).function()
    return definition._replace(node=node)


def source_of(node: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(node)) + "\n"


def _convert_code(code: CodeType, module_globals: dict[str, Any]) -> _Converted | str | None:
    file = code.co_filename
    if (
        RUNTIME in code.co_freevars
        or code.co_flags & _SUSPENDS
        or file.startswith((PACKAGE_FOLDER, "<frozen"))
        or (file.startswith(_STANDARD_LIBRARY) and "-packages" not in file)
        or str(module_globals.get("__name__")).partition(".")[0] in _LIBRARIES
    ):
        return None
    sites: list[Site] = []
    try:
        definition = rewritten(code, module_globals, sites)
        converted = compile_like(code, definition)
    except Unconvertible as reason:
        return str(reason)
    except RecursionError:
        return "it is nested too deeply"
    if verbosity > 0:
        listing = f"\n{source_of(definition.node)}" if verbosity > 1 else ""
        stream = sys.stdout if reports_to_stdout else sys.stderr
        print(f"Converted {code.co_name}, {file}:{code.co_firstlineno}{listing}", file=stream)
    # Code that never reaches the runtime has nothing in it to convert.
    return _Converted(converted, CellType(sites)) if RUNTIME in converted.co_freevars else None


def explaining(function: Callable[..., Any], reason: str) -> Callable[..., Any]:
    """`function` as it is. If it asks for the value of a traced tensor, the error says why."""

    def unconverted(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except OperatorNotAllowedInGraphError as error:
            if "was not converted" not in str(error):
                name = getattr(function, "__qualname__", None) or repr(function)
                error.args = (
                    f"{error}\n`{name}` was not converted by autograph, because {reason}. "
                    "tf.cond and tf.while_loop work without conversion.",
                )
            raise

    return unconverted
