"""Making string tensors."""

from __future__ import annotations

from typing import Any

from plait._src.core.conversion import is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.ops.text import AsString, StringFormat, StringJoin

__all__ = ["as_string", "format", "join"]


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each element as text."""
    notation = {"precision": precision, "scientific": scientific, "shortest": shortest}
    return AsString(input, width=width, fill=fill, name=name, **notation)


def join(inputs: Any, separator: str = "", name: str | None = None) -> Tensor:
    """String tensors joined element by element."""
    return StringJoin(list(inputs), separator=separator, name=name)


def format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """A scalar: `template`, with a summary of a tensor in place of each `placeholder`."""
    inputs = [inputs] if is_tensor_like(inputs) else list(inputs)
    if template.count(placeholder) != len(inputs):
        raise ValueError(f"{template!r} does not have {len(inputs)} of {placeholder!r}.")
    return StringFormat(
        inputs, template=template, placeholder=placeholder, summarize=summarize, name=name
    )
