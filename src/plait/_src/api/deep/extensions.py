"""Private functions that libraries such as Sonnet and TensorFlow Probability are built on."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api.v1.variable_scopes import variable_scope
from plait._src.frontend import nest


def pure_variable_scope(name_or_scope: Any, reuse: Any = None, **settings: Any) -> variable_scope:
    """A variable scope that opens no name scope."""
    return variable_scope(name_or_scope, reuse=reuse, auxiliary_name_scope=False, **settings)


def is_named_tuple(instance: Any, strict: bool = False) -> bool:
    """Whether this is a named tuple, and if `strict`, not one of a class derived from one."""
    return nest._is_named_tuple(instance) and not (strict and type(instance).__base__ is not tuple)


def get_traverse_shallow_structure(
    traverse_fn: Callable[[Any], Any], structure: Any, expand_composites: bool = False
) -> Any:
    """`structure` as far down as `traverse_fn` allows: False where it stops, True at a leaf.

    The function answers for a whole part, or with a structure of answers, one for each child.
    """
    answer = traverse_fn(structure)
    if not nest._opens(structure, expand_composites):
        if not isinstance(answer, bool):
            raise TypeError(f"`traverse_fn` must give a bool for a leaf, not {answer!r}.")
        return answer
    if answer is False:
        return False
    children = nest.children(structure)
    answers = [True] * len(children) if answer is True else None
    if nest.is_nested(answer):
        answers = list(nest.children(answer))
    if answers is None or len(answers) != len(children) or {*map(type, answers)} - {bool}:
        raise TypeError(f"`traverse_fn` must give a bool, or one for each child, not {answer!r}.")
    parts = [
        goes_on and get_traverse_shallow_structure(traverse_fn, child, expand_composites)
        for goes_on, child in zip(answers, children, strict=True)
    ]
    return nest.with_children(structure, parts)


def register_symbolic_tensor_type(cls: type) -> None:
    """Only Keras 2's layers would ask about the class, and plait has none."""
