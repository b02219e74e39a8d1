"""Version 1's spellings of the string functions, whose splits are sparse tensors."""

from __future__ import annotations

from typing import Any

from plait._src.api import parsing, strings
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.strings import StringSplit, StringSplitV2


def _as_result(result_type: str, indices: Tensor, parts: Tensor, shape: Tensor) -> Any:
    if result_type == "RaggedTensor":
        return RaggedTensor.from_value_rowids(parts, indices[:, 0], shape[0], validate=False)
    if result_type != "SparseTensor":
        raise ValueError(f"`result_type` is 'SparseTensor' or 'RaggedTensor', not {result_type!r}.")
    return SparseTensor(indices, parts, shape)


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """A row of tokens for each string, split at any byte of `sep`, by default a space."""
    sep = either(sep=sep, delimiter=delimiter)
    sep = " " if sep is None else sep
    return _as_result(result_type, *StringSplit(source, sep, skip_empty=skip_empty, name=name))


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """A row of tokens for each string, split at `sep` or else at runs of white space."""
    input = convert_to_tensor(either(input=input, source=source), dtypes.string)
    if result_type == "RaggedTensor":
        return strings.split(input, sep, maxsplit, name)
    input, sep = input[None] if input.ndim == 0 else input, "" if sep is None else sep
    return _as_result(result_type, *StringSplitV2(input, sep, maxsplit=maxsplit, name=name))


def length(input: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """How long each string is, in bytes or, with the `unit` "UTF8_CHAR", in characters."""
    return strings.length(input, unit, name)


def substr(input: Any, pos: Any, len: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """At most `len` units of each string, from `pos` on."""
    return strings.substr(input, pos, len, unit, name)


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: bool | None = None,
    separator: str = "",
    name: str | None = None,
    reduction_indices: Any = None,
    keepdims: bool | None = None,
) -> Tensor:
    """The strings joined along `axis`, or along all axes."""
    axis = either(axis=axis, reduction_indices=reduction_indices)
    keepdims = either(keepdims=keepdims, keep_dims=keep_dims)
    return strings.reduce_join(inputs, axis, bool(keepdims), separator, name)


def string_to_number(
    string_tensor: Any = None,
    out_type: Any = dtypes.float32,
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The number that each string spells."""
    input = either(input=input, string_tensor=string_tensor)
    return strings.to_number(input, out_type, name)


def decode_raw(
    input_bytes: Any = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: Any = None,
) -> Tensor:
    """The bytes of each string as a row of numbers."""
    if out_type is None:
        raise ValueError("decode_raw needs an `out_type`.")
    input_bytes = either(input_bytes=input_bytes, bytes=bytes)
    return parsing.decode_raw(input_bytes, out_type, little_endian, name=name)


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Any = None,
) -> list[Tensor]:
    """A tensor for each column of CSV records, with the dtype of the column's default."""
    options = field_delim, use_quote_delim, na_value, select_cols, name
    return parsing.decode_csv(records, record_defaults, *options)
