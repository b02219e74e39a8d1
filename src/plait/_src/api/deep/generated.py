"""A function for each op, as in TensorFlow's `gen_*_ops` modules: `relu_grad` runs `ReluGrad`."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from plait._src.api import raw_ops, version
from plait._src.core.tracebacks import entry_point

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])")
# Version 2 put these among the attributes of older ops, which moved the ones after them.
_LATER = """bad_indices_policy blank_index explicit_paddings exponential_avg_factor grad_a grad_b
    grad_x grad_y index_type"""


def _positions(op_name: str) -> list[str]:
    """The inputs, the required attributes, the other attributes, and `name`."""
    absent = {"state"}
    if version.RELEASES[1] == version.VERSION:
        absent |= set(_LATER.split()) - ({"explicit_paddings"} if "Conv2D" in op_name else set())
    parameters = inspect.signature(raw_ops.raw_op(op_name)).parameters.values()
    ordered = sorted(parameters, key=lambda parameter: parameter.default is not parameter.empty)
    return [parameter.name for parameter in ordered if parameter.name not in absent]


@functools.cache
def _function(op_name: str, title: str) -> Callable[..., Any]:
    run, names = raw_ops.raw_op(op_name), _positions(op_name)

    def call(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(names, args, strict=False))
        if len(args) > len(names) or given.keys() & kwargs:
            raise TypeError(f"{title} takes the arguments {', '.join(names)}, each once.")
        # `None` asks for an attribute's default.
        return run(**{key: x for key, x in (given | kwargs).items() if x is not None})

    call.__name__ = call.__qualname__ = title
    call.__doc__ = run.__doc__
    return entry_point(call)


@functools.cache
def _op_names() -> dict[str, str]:
    return {_WORD_START.sub("_", name).lower(): name for name in raw_ops.op_names()}


class _Functions:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        # TensorFlow hides some of them, such as `_pow`, and which ones depends on the release.
        title = name.removeprefix("_")
        if title not in _op_names():
            raise AttributeError(name)
        return _function(_op_names()[title], title)

    def __dir__(self) -> list[str]:
        return list(_op_names())


FUNCTIONS = _Functions()
