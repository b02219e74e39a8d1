"""`tf.print`, which prints when its graph runs."""

from __future__ import annotations

import dataclasses
import logging
import os
import pprint
import re
import sys
from typing import Any

from plait._src.core.conversion import convert_to_tensor, dtype_of, is_tensor_like
from plait._src.core.dtypes import string
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.text import PrintV2, StringFormat

__all__ = ["print"]

_LOG_STREAMS = {"info": "log(info)", "warning": "log(warning)", "warn": "log(warning)"}
_LOG_STREAMS["error"] = "log(error)"

# Code points for private use, which no text that is to be printed holds.
_MARK, _DIGITS = "\U0010fffd", 0xF0000
_SLOT = re.compile(f"{_MARK}(.)(.){_MARK}")


class _Slot:
    """Stands for a tensor while `pprint` lays a structure out, and sorts its dictionaries."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __repr__(self) -> str:
        # Four characters wide, as TensorFlow's stand-in is, so that lines break where its do.
        return _MARK + "".join(chr(_DIGITS + digit) for digit in divmod(self.index, 1024)) + _MARK


@dataclasses.dataclass(repr=False)
class _SparseSlots:
    """Stands for a sparse tensor. TensorFlow shows one in quotes."""

    indices: _Slot
    values: _Slot
    shape: _Slot

    def __repr__(self) -> str:
        return f"'SparseTensor(indices={self.indices}, values={self.values}, shape={self.shape})'"


def _stream_name(stream: Any) -> str:
    if stream is None or stream is sys.stderr or stream is sys.__stderr__:
        return "stderr"
    if stream is sys.stdout or stream is sys.__stdout__:
        return "stdout"
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    is_logging = logging.__name__ in (getattr(stream, "__module__", None) or "")
    if is_logging and getattr(stream, "__name__", None) in _LOG_STREAMS:
        return _LOG_STREAMS[stream.__name__]
    raise ValueError(
        f"Cannot print to {stream!r}. Use sys.stdout, sys.stderr, a logging function, "
        "or a path that starts with file://."
    )


def _formatted(inputs: tuple[Any, ...], separator: str, summarize: int) -> Tensor:
    tensors: list[Tensor] = []

    def stand_in(item: Any) -> Any:
        if isinstance(item, SparseTensor):
            return _SparseSlots(*map(stand_in, (item.indices, item.values, item.dense_shape)))
        if not is_tensor_like(item):
            return item
        tensors.append(convert_to_tensor(item))
        return _Slot(len(tensors) - 1)

    def layout(item: Any) -> str:
        return item if isinstance(item, str) else pprint.pformat(nest.map_structure(stand_in, item))

    text = separator.join(map(layout, inputs))
    order = [(ord(a) - _DIGITS) * 1024 + ord(b) - _DIGITS for a, b in _SLOT.findall(text)]
    return StringFormat(
        [tensors[index] for index in order],
        template=_SLOT.sub(_MARK, text),
        placeholder=_MARK,
        summarize=summarize,
    )


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int | None = 3,
    sep: str = " ",
    end: str = os.linesep,
    name: str | None = None,
    **unknown: Any,
) -> Any:
    """Print tensors, variables, Python values and structures of them, to stderr by default.

    `summarize` entries are shown from each end of each axis of a tensor, or all if it is -1.
    """
    if unknown:
        raise ValueError(f"tf.print has no argument {', '.join(unknown)}.")
    stream = _stream_name(output_stream)
    only: Any = inputs[0] if len(inputs) == 1 else None
    if is_tensor_like(only) and dtype_of(only) is string and only.shape.rank == 0:
        text = only
    else:
        text = _formatted(inputs, sep, 3 if summarize is None else summarize)
    return PrintV2(text, output_stream=stream, end=end, name=name)
