"""The signature of one trace, as it is printed."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.frontend import nest
from plait._src.frontend.composite_specs import type_spec_from_value
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.trace_types import TraceType, TypeSpec


class _Text(str):
    """An annotation that prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _type_text(outline: Any) -> str:
    if type(outline) in weakref.ProxyTypes:
        return f"Weakref[{outline!r}]"
    if isinstance(outline, (TypeSpec, TraceType)):
        return repr(outline)
    if not nest.is_nested(outline) or isinstance(outline, range):
        return f"Literal[{outline!r}]"
    name, parts = type(outline).__name__, list(map(_type_text, nest.children(outline)))
    labels = nest.labels(outline)
    if isinstance(outline, Mapping) or not isinstance(labels, range):
        parts = [f"[{label!r}, {part}]" for label, part in zip(labels, parts, strict=True)]
    is_builtin = type(outline) in (list, tuple, dict)
    return f"{name.title() if is_builtin else name}[{', '.join(parts)}]"


class FunctionType(inspect.Signature):
    """A signature whose annotations are the types that a trace takes and gives."""

    captures: Sequence[Any] = ()

    def __repr__(self) -> str:
        inputs = [f"{p.name} ({p.kind.name}): {p.annotation}" for p in self.parameters.values()]
        captures = [f"{id(x)}: {TensorSpec(x.shape, x.dtype)}" for x in self.captures]
        sections = {
            "Input Parameters:": inputs,
            "Output Type:": [self.return_annotation],
            "Captures:": captures or ["None"],
        }
        return "\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())


def function_type(
    python: inspect.Signature,
    outlines: Mapping[str, Any],
    positional: int,
    outputs: Any,
    captures: Sequence[Any],
) -> FunctionType:
    """`outlines` has each argument with specs for its tensors. So many first are `positional`."""
    kinds = inspect.Parameter
    has_rest = any(p.kind is kinds.VAR_POSITIONAL for p in python.parameters.values())
    parameters = []
    for index, (name, outline) in enumerate(outlines.items()):
        kind: Any = kinds.KEYWORD_ONLY
        if index < positional:
            kind = kinds.POSITIONAL_ONLY if has_rest else python.parameters[name].kind
        parameters.append(inspect.Parameter(name, kind, annotation=_Text(_type_text(outline))))
    specs = nest.map_structure(_spec_of, outputs)
    result = FunctionType(parameters, return_annotation=_Text(_type_text(specs)))
    result.captures = captures
    return result


def _spec_of(output: Any) -> Any:
    """A loaded function's outputs are specs already."""
    return (
        output if output is None or isinstance(output, TypeSpec) else type_spec_from_value(output)
    )
