"""Reading numbers, CSV records and raw bytes out of strings."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import INDICES, NUMBERS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, String
from plait._src.ops.strings import each
from plait._src.ops.summaries import to_bytes
from plait._src.shapes.requirements import ShapeError, require_at_most, require_rank
from plait._src.shapes.sizes import Shape, symbol

FIELD_TYPES = INDICES | {dtypes.float32, dtypes.float64, dtypes.string}
_NUMBER_TYPES = FIELD_TYPES - {dtypes.string} | {dtypes.uint32, dtypes.uint64}


def parse(text: bytes, dtype: DType) -> Any:
    """The value that `text` spells."""
    if dtype is dtypes.string:
        return text
    with contextlib.suppress(ValueError, OverflowError):
        if b"_" in text:
            raise ValueError  # Only Python groups digits so.
        if dtype.is_floating:
            return float.fromhex(text.decode()) if b"0x" in text.lower() else float(text)
        if dtype.min <= (number := int(text)) <= dtype.max:
            return number
    raise errors.invalid_argument(f"{text!r} is not a valid {dtype.name}.")


def numbers_shape(string_tensor: Fact, *, out_type: DType) -> Shape:
    if out_type not in _NUMBER_TYPES:
        raise ShapeError(f"cannot read {out_type.name}")
    return string_tensor.shape


@op(shape=numbers_shape, dtype="out_type", differentiable=False)
def StringToNumber(string_tensor: String, *, out_type: DType = dtypes.float32) -> Array:
    """The number that each string spells."""
    return each(lambda text: parse(text, out_type), string_tensor, dtypes.numpy_dtype(out_type))


def _require_raw(out_type: DType) -> None:
    if out_type not in NUMBERS | {dtypes.bool}:
        raise ShapeError(f"cannot read {out_type.name}")


def raw_shape(bytes: Fact, *, out_type: DType) -> Shape:
    _require_raw(out_type)
    return None if bytes.shape is None else (*bytes.shape, symbol())


def _from_bytes(strings: Array, length: int, out_type: DType, little_endian: bool) -> Array:
    if length % out_type.size:
        raise errors.invalid_argument(f"{length} bytes are not a whole number of {out_type.name}s.")
    data = b"".join(text[:length].ljust(length, b"\0") for text in strings.flat)
    numbers = np.frombuffer(bytearray(data), dtypes.numpy_dtype(out_type))
    numbers = numbers if little_endian else numbers.byteswap()
    return numbers.reshape(*strings.shape, length // out_type.size)


@op(shape=raw_shape, dtype="out_type", differentiable=False)
def DecodeRaw(bytes: String, *, out_type: DType, little_endian: bool = True) -> Array:
    """The bytes of each string as a row of numbers."""
    if not bytes.ndim and little_endian and not len(text := bytes.item()) % out_type.size:
        return np.frombuffer(bytearray(text), dtypes.numpy_dtype(out_type))
    lengths = set(map(len, bytes.flat))
    if len(lengths) > 1:
        raise errors.invalid_argument(f"The strings differ in length: {sorted(lengths)}.")
    return _from_bytes(bytes, max(lengths, default=0), out_type, little_endian)


def padded_shape(input_bytes: Fact, fixed_length: Fact, *, out_type: DType) -> Shape:
    _require_raw(out_type)
    require_rank(fixed_length.shape, 0, "`fixed_length`")
    length = fixed_length.integers()
    if length and length[0] <= 0:
        raise ShapeError(f"needs a positive `fixed_length`, not {length[0]}")
    if length and length[0] % out_type.size:
        raise ShapeError(f"cannot read {length[0]} bytes as a whole number of {out_type.name}s")
    width = length[0] // out_type.size if length else symbol()
    return None if input_bytes.shape is None else (*input_bytes.shape, width)


@op(shape=padded_shape, dtype="out_type", differentiable=False)
def DecodePaddedRaw(
    input_bytes: String, fixed_length: Int32, *, out_type: DType, little_endian: bool = True
) -> Array:
    """`DecodeRaw` of strings that are cut, or padded with zeros, to one length."""
    return _from_bytes(input_bytes, int(fixed_length), out_type, little_endian)


def _fields(record: bytes, delimiter: bytes, use_quotes: bool) -> Iterator[bytes]:
    mark, quote = re.escape(delimiter), b'"' * use_quotes
    quoted = rb'"((?:[^"]|"")*)"' if use_quotes else rb"(?!)()"
    field = re.compile(rb"(?:%s|([^%s%s\r\n]*))(%s|\Z)" % (quoted, mark, quote, mark))
    place = 0
    while place < len(record):
        if record[place] in b"\r\n":
            place += 1
            continue
        match = field.match(record, place)
        if match is None:
            raise errors.invalid_argument(f"{record!r} has a stray quote or line break in a field.")
        yield match[2] if match[1] is None else match[1].replace(b'""', b'"')
        place = match.end()
    if record.endswith(delimiter):
        yield b""


def columns_facts(
    records: Fact, record_defaults: list[Fact], *, field_delim: str, select_cols: Sequence[int]
) -> list[Fact]:
    if len(to_bytes(field_delim)) != 1:
        raise ShapeError(f"needs a delimiter of one byte, not {field_delim!r}")
    if list(select_cols) != sorted({column for column in select_cols if column >= 0}):
        raise ShapeError("needs `select_cols` to be increasing, and not negative")
    for default in record_defaults:
        if default.dtype not in FIELD_TYPES:
            raise ShapeError(f"cannot read {default.dtype.name}")
        require_at_most(len(default.shape or ()), 1, "got a default of rank {}, above {}")
    return [Fact(default.dtype, records.shape) for default in record_defaults]


@op(shape=columns_facts, differentiable=False)
def DecodeCSV(
    records: String,
    record_defaults: list[Array],
    *,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] = (),
) -> list[Array]:
    """A tensor for each column. A column whose default is empty must not be left out."""
    if any(default.ndim > 1 or default.size > 1 for default in record_defaults):
        raise errors.invalid_argument("A column's default is one value, or an empty vector.")
    columns = [np.empty(records.size, default.dtype) for default in record_defaults]
    types, missing = [dtypes.as_dtype(x.dtype) for x in columns], (b"", to_bytes(na_value))
    for row, record in enumerate(records.flat):
        fields = []
        for index, field in enumerate(_fields(record, to_bytes(field_delim), use_quote_delim)):
            if not select_cols or index in select_cols:
                fields.append(field)
            if select_cols and index == select_cols[-1]:
                break
        if len(fields) != len(columns):
            raise errors.invalid_argument(
                f"Record {row} should have {len(columns)} fields, but has {len(fields)} with "
                f"field_delim={field_delim!r}: {record!r:.200}."
            )
        for index, (field, default) in enumerate(zip(fields, record_defaults, strict=True)):
            if field in missing and not default.size:
                raise errors.invalid_argument(f"Record {row} lacks field {index}, with no default.")
            columns[index][row] = default.item() if field in missing else parse(field, types[index])
    return [column.reshape(records.shape) for column in columns]
