"""The names and the output types of all of TensorFlow's ops, also of those that plait lacks."""

from __future__ import annotations

import functools
import os
from typing import Any

from plait._src.core.dtypes import DType
from plait._src.formats.tensors import dtype_from_proto

MOST_OUTPUTS = 1 << 16


@functools.cache
def _outputs() -> dict[str, str]:
    path = os.path.join(os.path.dirname(__file__), "schemas", "op_outputs.txt")
    with open(path, encoding="utf-8") as stream:
        entries = [entry for line in stream for entry in line.partition("#")[0].split()]
    return dict(entry.split(":") for entry in entries)


def is_tensorflow_op(name: str) -> bool:
    return name in _outputs()


def output_types(node_def: Any) -> list[DType] | None:
    """The types of the node's outputs, if its op and the attributes that it has tell them."""
    if not is_tensorflow_op(node_def.op):
        return None
    numbers: list[int] = []
    for output in filter(None, _outputs()[node_def.op].split(",")):
        counter, _, source = output.rpartition("*")
        if any(name not in node_def.attr for name in (counter, source) if name.isidentifier()):
            return None
        if source.isdecimal():
            types = [int(source)]
        else:
            value = node_def.attr[source]
            types = list(value.list.type) if value.HasField("list") else [value.type]
        count = node_def.attr[counter].i if counter else 1
        if len(numbers) + count * len(types) > MOST_OUTPUTS:
            return None
        numbers += types * max(count, 0)
    try:
        return [dtype_from_proto(number) for number in numbers]
    except ValueError:
        return None
