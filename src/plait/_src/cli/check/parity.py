"""Runs each call of a `tf.function` again eagerly, from the same state, and compares the two."""

from __future__ import annotations

import contextlib
import copy
import inspect
import io
import secrets
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from plait._src.cli.check.findings import Finding, finding
from plait._src.core import context, dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.locations import user_location
from plait._src.frontend import nest
from plait._src.frontend.function import run_functions_eagerly
from plait._src.ops import cells
from plait._src.ops.random import seeding

_PLAIN = (bool, int, float, str, bytes, type(None))
_DEPTH = 2
"""How far attributes and containers are followed from what a function can name."""


def _reachable(python: Any, arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The lists, dictionaries and closure cells near a function, each with a pattern for names."""
    function = inspect.unwrap(getattr(python, "__func__", python))
    level = [*arguments.items(), ("self", getattr(python, "__self__", None))]
    if inspect.isfunction(function):
        code, names = function.__code__, function.__globals__
        yield "{}", names
        level += [(name, names[name]) for name in code.co_names if name in names]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):
                level.append((name, cell.cell_contents))
                yield name, cell
    for _ in range(_DEPTH):
        inner = []
        for name, value in level:
            if type(value) in (list, dict):
                yield f"{name}[{{!r}}]" if type(value) is dict else name, value
            elif not inspect.ismodule(value) and type(getattr(value, "__dict__", None)) is dict:
                yield name + ".{}", vars(value)
                inner += [(f"{name}.{key}", item) for key, item in vars(value).items()]
        level = inner


class _State:
    """Variables, the random state and some Python objects, as they are at one moment."""

    def __init__(self, holders: list[tuple[str, Any]]) -> None:
        # A variable is updated in place only if nothing else holds its array.
        self.variables = {cell: cell.peek() for cell in cells.all_cells()}
        self.random = {k: copy.deepcopy(v) for k, v in vars(seeding).items() if k != "lock"}
        self.python = [
            (name, x, x.copy() if type(x) in (list, dict) else x.cell_contents)
            for name, x in holders
        ]

    def restore(self) -> None:
        for cell, value in self.variables.items():
            if value is not None:
                cell.assign(value)
        vars(seeding).update(copy.deepcopy(self.random))
        for _, holder, saved in self.python:
            if type(holder) is list:
                holder[:] = saved
            elif type(holder) is dict:
                for key in holder.keys() - saved.keys():
                    del holder[key]
                holder.update(saved)
            else:
                holder.cell_contents = saved

    def facts(self) -> Iterator[tuple[str, Any]]:
        """The Python values that mean the same whether tensors are traced or not."""
        for name, holder, saved in self.python:
            if type(holder) is list:
                yield f"len({name})", len(saved)
            elif type(holder) is dict:
                yield from ((name.format(k), v) for k, v in saved.items() if type(v) in _PLAIN)
            elif type(saved) in _PLAIN:
                yield name, saved


def _differ(first: Any, second: Any) -> bool:
    if first is second or first is None or second is None:
        return first is not second
    if first.shape != second.shape:
        return True
    if first.dtype.kind in "fcV":
        tolerance = 1e-2 if first.dtype.itemsize < 4 else 1e-4
        return not np.allclose(first, second, tolerance, tolerance / 10, equal_nan=True)
    return not np.array_equal(first, second)


def _arrays(results: Any) -> list[Any]:
    leaves = nest.flatten(results, expand_composites=True)
    tensors = [None if leaf is None else convert_to_tensor(leaf) for leaf in leaves]
    return [x if x is None else x._value for x in tensors if x is None or x.dtype != dtypes.variant]


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return " ".join(np.array2string(value, threshold=8).split())
    return repr(value)


def _differences(
    traced: _State, eager: _State, results: list[Any], expected: list[Any]
) -> Iterator[tuple[str, Any, Any]]:
    facts = dict(traced.facts())
    for name, value in eager.facts():
        if name in facts and repr(facts[name]) != repr(value):
            yield f"the Python value `{name}`", facts[name], value
    if len(results) != len(expected):
        yield "the number of results", len(results), len(expected)
    for index, pair in enumerate(zip(results, expected, strict=False)):
        if _differ(*pair):
            yield f"result {index}", *pair
    for cell, value in traced.variables.items():
        if _differ(value, eager.variables[cell]):
            yield f"the variable {cell.name!r}", value, eager.variables[cell]


def _holds_other_state(tensor: Any) -> bool:
    """Whether this is a resource that cannot be put back, such as an iterator or a table."""
    return tensor.dtype is dtypes.resource and type(tensor._value.item()) is not cells.Cell


class Parity:
    """Keeps the first difference of each function. The script sees only the traced calls."""

    def __init__(self) -> None:
        self.found: dict[Any, Finding] = {}

    def __call__(
        self, python: Any, args: Any, kwargs: dict[str, Any], call: Callable[[], Any]
    ) -> Any:
        key = getattr(python, "__func__", python)
        if seeding.seed is None:
            seeding.reset(secrets.randbits(31))
        named = {f"argument {index}": value for index, value in enumerate(args)} | kwargs
        holders = list(_reachable(python, named))
        before = _State(holders)
        results, inputs = call()
        traced = _State(holders)
        # A call that creates variables cannot be repeated: the second would create others.
        creates = any(before.variables.get(cell) is None for cell in traced.variables)
        if key in self.found or creates or any(map(_holds_other_state, inputs)):
            return results
        before.restore()
        run_functions_eagerly(True)
        try:
            with context.changed(tapes=()), contextlib.redirect_stdout(io.StringIO()):
                args, kwargs = _with_tensors(args, kwargs)
                expected = _arrays(python(*args, **kwargs))
                actual = _arrays(results)
        except Exception as error:
            difference: Any = "the outcome", "a result", error
        else:
            difference = next(_differences(traced, _State(holders), actual, expected), None)
        finally:
            run_functions_eagerly(False)
            traced.restore()
        if difference:
            self.found[key] = _finding(getattr(python, "__name__", "A function"), *difference)
        return results


def _with_tensors(args: Any, kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The arguments as a traced function sees them, with tensors for arrays."""

    def converted(value: Any) -> Any:
        return convert_to_tensor(value) if isinstance(value, np.ndarray) else value

    return list(map(converted, args)), {name: converted(x) for name, x in kwargs.items()}


def _finding(name: str, subject: str, traced: Any, eager: Any) -> Finding:
    traced, eager = _shown(traced), _shown(eager)
    message = (
        f"After this call of {name}, {subject} is {traced} traced, but {eager} eagerly.\n"
        "Python code runs only while it is traced. Keep what changes in a tf.Variable, "
        "or pass it as a tensor."
    )
    details = {"function": name, "subject": subject, "traced": traced, "eager": eager}
    return finding("parity", "error", user_location(), message, **details)
