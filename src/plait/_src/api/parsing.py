"""`tf.io`'s readers of CSV records and raw bytes."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.ops.parsing import DecodeCSV, DecodePaddedRaw, DecodeRaw


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor for each column of CSV records, with the dtype of the column's default."""
    if select_cols is not None:
        if list(select_cols) != sorted({column for column in select_cols if column >= 0}):
            raise ValueError(f"`select_cols` must increase from 0 or more, unlike {select_cols}.")
        if len(select_cols) != len(record_defaults):
            raise ValueError("`select_cols` and `record_defaults` must have the same length.")
    return DecodeCSV(
        records,
        list(record_defaults),
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
        name=name,
    )


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: str | None = None,
) -> Tensor:
    """The bytes of each string as a row of numbers, after cutting or padding to `fixed_length`."""
    options = {"out_type": out_type, "little_endian": little_endian, "name": name}
    if fixed_length is None:
        return DecodeRaw(input_bytes, **options)
    return DecodePaddedRaw(input_bytes, fixed_length, **options)
