"""The words in a picture's boxes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from plait._src.core.node import Node
from plait._src.core.size_names import Names
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.stand_ins import op_name
from plait._src.shapes.requirements import Pattern

_MOST_VALUES = 8
_MOST_LINES = 4


def printable(text: str) -> str:
    """`text` on one line, with Python's escapes for the characters that do not print."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def heading(node: Node, name: str) -> list[str]:
    """The op and then the name, which is not said twice if it repeats the op, as `add_1` does."""
    op, (scope, _, last) = op_name(node), name.rpartition("/")
    spelled = re.sub(r"_\d+$", "", last).replace("_", "").lower()
    if spelled not in (op.lower(), re.sub(r"V\d$", "", op).lower()):
        return [op, name]
    return [last, scope] if scope else [last]


def shape_text(shape: Pattern, names: Names) -> str:
    return "unknown rank" if shape is None else names.shape(shape)


def is_weight(tensor: Tensor) -> bool:
    """Whether a folded operand is better shown by its shape than by its value."""
    fact = fact_of(tensor)
    if fact.content is not None or fact.value is None:
        return True
    if tensor._value is None and tensor._node.inputs:
        return False
    return fact.value.size > (_MOST_VALUES if fact.dtype.is_integer else 1)


def operand_lines(node: Node, folded: Mapping[int, Tensor], names: Names) -> list[str]:
    """The operands that are written in a node's box. `folded` has them by their positions."""
    ports = [
        port.name
        for port, argument in zip(node.definition.signature.inputs, node.arguments, strict=True)
        for _ in (argument if port.is_list else [argument])
    ]
    by_shape: dict[str, dict[str, None]] = {}
    values = []
    if node.type == "StridedSlice" and (subscript := _subscript(node)):
        folded, values = {0: folded[0]} if 0 in folded else {}, [subscript]
    for position, tensor in folded.items():
        fact = fact_of(tensor)
        if is_weight(tensor):
            shape = shape_text((fact.content or fact).shape, names)
            by_shape.setdefault(shape, {})[_short_name(tensor)] = None
        else:
            values.append(f"{ports[position]} = {value_text(tensor, names)}")
    lines = [f"{', '.join(weights)} {shape}" for shape, weights in by_shape.items()] + values
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
    return lines


def _short_name(tensor: Tensor) -> str:
    if tensor._value is not None:
        held = tensor._value.item() if fact_of(tensor).content else None
        name = getattr(held, "name", "constant")
    else:
        name = tensor._node.name
    return name.rpartition("/")[2].removesuffix(":0")


def value_text(tensor: Tensor, names: Names) -> str:
    """The elements of a small tensor whose value is known, as numbers or as formulas."""
    fact = fact_of(tensor)
    assert fact.value is not None

    def written(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(written, item))}]"
        if isinstance(item, bytes):
            return repr(item[:40])
        return f"{item:.4g}" if isinstance(item, float) else names.size(item)

    return written(fact.value.tolist())


def _subscript(node: Node) -> str | None:
    """A constant slice as Python writes it."""
    begins, ends, strides = (fact_of(tensor).integers() for tensor in node.inputs[1:])
    if begins is None or ends is None or strides is None:
        return None
    parts = []
    for axis, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=False)):
        masked = {name for name, mask in node.attributes.items() if mask >> axis & 1}
        if "ellipsis_mask" in masked:
            parts.append("...")
        elif "new_axis_mask" in masked:
            parts.append("None")
        elif "shrink_axis_mask" in masked:
            parts.append(str(begin))
        else:
            start = "" if "begin_mask" in masked else begin
            stop = "" if "end_mask" in masked else end
            parts.append(f"{start}:{stop}" + f":{stride}" * (stride != 1))
    return f"x[{', '.join(parts)}]"
