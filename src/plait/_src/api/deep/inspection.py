"""`tf_inspect` and `function_utils`: what a callable takes."""

from __future__ import annotations

import inspect
from typing import Any, NamedTuple

from plait._src.api import version
from plait._src.core import dtypes

__all__ = ["ArgSpec", "fn_args", "getargspec", "getfullargspec", "has_kwargs"]

# TensorFlow wraps these only to see through its own decorators, and plait's are Python's.
_PYTHONS = """FullArgSpec currentframe getcallargs getdoc getfile getframeinfo
    getmembers getmodule getmro getsource getsourcefile getsourcelines isbuiltin isclass isfunction
    isgenerator ismethod ismodule isroutine stack"""
globals().update({name: getattr(inspect, name) for name in _PYTHONS.split()})
__all__ += _PYTHONS.split()


class ArgSpec(NamedTuple):
    """The parameters of a function, as Python described them before 3.11."""

    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getfullargspec(obj: Any) -> inspect.FullArgSpec:
    """A function's parameters. Libraries compare those of TensorFlow's with their own copies'."""
    found = inspect.getfullargspec(obj)
    if not str(getattr(obj, "__module__", "")).startswith("plait"):
        return found
    if version.RELEASES[1] == version.VERSION and found.defaults:
        # In 1.15 no function had a `layout`, and an `out_type` of `None` was spelled int32.
        defaults = dict(zip(found.args[-len(found.defaults) :], found.defaults, strict=True))
        defaults.pop("layout", None)
        if defaults.get("out_type", "") is None:
            defaults["out_type"] = dtypes.int32
        names = [name for name in found.args if name != "layout"]
        found = found._replace(args=names, defaults=tuple(defaults.values()))
    return found._replace(annotations={})


def getargspec(obj: Any) -> ArgSpec:
    """A function's parameters, apart from those that are only keywords."""
    return ArgSpec(*inspect.getfullargspec(obj)[:4])


def fn_args(fn: Any) -> tuple[str, ...]:
    """The names of the arguments that a callable still takes by position."""
    bound = getattr(fn, "keywords", ())
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    # A partial's keyword makes the parameters after it keyword-only.
    kinds += (inspect.Parameter.KEYWORD_ONLY,) * bool(bound)  # type: ignore[assignment]
    parameters = inspect.signature(fn).parameters.values()
    return tuple(x.name for x in parameters if x.kind in kinds and x.name not in bound)


def has_kwargs(fn: Any) -> bool:
    """Whether a callable takes any keyword."""
    return any(x.kind is x.VAR_KEYWORD for x in inspect.signature(fn).parameters.values())
