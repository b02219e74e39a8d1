"""`tf.data.experimental.CsvDataset`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from plait._src.api.data.readers import FileDataset, Parser
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Items

_TYPES = dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64, dtypes.string


def _records(file: IO[bytes], delimiter: bytes, quotes: bool) -> Iterator[list[bytes] | None]:
    """The fields of each record, or `None` if a quote is out of place in it.

    A quoted field may hold delimiters, line ends and `""`.
    """
    mark = re.escape(delimiter)
    quoted = rb'"([^"]*(?:""[^"]*)*)"' if quotes else rb"(?!)()"
    field = re.compile(rb"(?:%b|([^%b\r\n]*))(%b|\r\n?|\n|\Z)" % (quoted, mark, mark))
    unclosed = re.compile(rb'"[^"]*(?:""[^"]*)*\Z')
    for text in file:
        fields: list[bytes] = []
        position, is_broken = 0, False
        while position < len(text) or fields:
            while quotes and unclosed.match(text, position) and (more := file.readline()):
                text += more
            match: Any = field.match(text, position)
            inside, plain, ending = match.groups()
            is_broken |= quotes and inside is None and b'"' in plain
            fields.append(plain if inside is None else inside.replace(b'""', b'"'))
            position = match.end()
            if ending != delimiter:
                yield None if is_broken else fields
                fields, is_broken = [], False


def _value(field: bytes, default: Array, missing: bytes, column: int) -> Array:
    if field in (b"", missing):
        if not default.size:
            raise ValueError(f"lacks field {column}, which has no default")
        return default.reshape(())
    if default.dtype.kind == "O":
        return np.array(field, object)
    try:
        if b"_" in field:
            raise ValueError
        if default.dtype.kind == "f":
            with np.errstate(over="ignore"):
                return np.array(float(field), default.dtype)
        return np.array(int(field), default.dtype)
    except (ValueError, OverflowError):
        raise ValueError(
            f"has {field!r} as field {column}, which is not a valid {default.dtype}"
        ) from None


def miscounted(fields: Sequence[Any], wanted: int, delimiter: str) -> str:
    """What is wrong with a row that does not have `wanted` fields."""
    if len(fields) < 2 and not any(field.strip() for field in fields):
        return "is blank"
    return (
        f"has {len(fields)} fields, not {wanted}, with field_delim={delimiter!r}: {fields!r:.200}"
    )


def _check_columns(columns: list[int]) -> None:
    if columns != sorted(set(columns)) or min(columns, default=0) < 0:
        raise errors.invalid_argument(f"The columns {columns} must increase, from 0 or more.")


def _parser(
    header: Array,
    delimiter: Array,
    quotes: Array,
    missing: Array,
    select: Array,
    exclude: Array,
    *defaults: Array,
) -> Parser:
    selected, excluded = select.tolist(), exclude.tolist()
    _check_columns(selected)
    _check_columns(excluded)
    if selected and excluded:
        raise errors.invalid_argument("Give either `select_cols` or `exclude_cols`, not both.")
    if selected and len(selected) != len(defaults):
        raise errors.invalid_argument("`select_cols` must be as long as `record_defaults`.")
    if len(delimiter.item()) != 1:
        raise errors.invalid_argument("`field_delim` must be one character.")
    if any(default.size > 1 or default.ndim > 1 for default in defaults):
        raise errors.invalid_argument("Each of `record_defaults` can have one value at most.")

    def converted(record: list[bytes] | None) -> list[Array]:
        if (fields := record) is None:
            raise ValueError("has a quote out of place")
        if selected:
            fields = [fields[column] for column in selected if column < len(fields)]
        elif excluded:
            fields = [field for column, field in enumerate(fields) if column not in excluded]
        if len(fields) != len(defaults):
            raise ValueError(miscounted(fields, len(defaults), delimiter.item().decode("latin-1")))
        return [_value(x, defaults[i], missing.item(), i) for i, x in enumerate(fields)]

    def parse(file: IO[bytes]) -> Items:
        records = _records(file, delimiter.item(), bool(quotes))
        if header and next(records, None) is None:
            raise errors.invalid_argument(f"{file.name} is empty, or its header has a stray quote.")
        for row, record in enumerate(records, 2 if header else 1):
            try:
                yield converted(record)
            except ValueError as error:
                yield errors.invalid_argument(f"Row {row} of {file.name} {error}.")

    return parse


class CsvDataset(FileDataset):
    """The records of CSV files, as tuples of scalars.

    `record_defaults` has an item for each column: its default, or a dtype if it is required.
    """

    def __init__(
        self,
        filenames: Any,
        record_defaults: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
        exclude_cols: Any = None,
    ) -> None:
        defaults = [
            convert_to_tensor([], x) if isinstance(x, dtypes.DType) else convert_to_tensor(x)
            for x in record_defaults
        ]
        for default in defaults:
            if default.dtype not in _TYPES:
                raise errors.invalid_argument(f"A CSV column cannot be {default.dtype.name}.")
        settings = [
            convert_to_tensor(header, dtypes.bool),
            convert_to_tensor(field_delim, dtypes.string),
            convert_to_tensor(use_quote_delim, dtypes.bool),
            convert_to_tensor(na_value, dtypes.string),
            convert_to_tensor([] if select_cols is None else select_cols, dtypes.int64),
            convert_to_tensor([] if exclude_cols is None else exclude_cols, dtypes.int64),
        ]
        spec = tuple(TensorSpec((), default.dtype) for default in defaults)
        super().__init__(spec, filenames, compression_type, None, _parser, *settings, *defaults)
