"""`tf.io`'s encoders and decoders of strings: CSV, raw bytes, base64 and whole tensors."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.ops import encodings
from plait._src.ops.parsing import DecodeCSV, DecodePaddedRaw, DecodeRaw
from plait._src.ops.whole_files import MatchingFiles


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


def encode_base64(input: Any, pad: bool = False, name: str | None = None) -> Tensor:
    """Each string in the base64 that is safe in URLs."""
    return encodings.EncodeBase64(input, pad=pad, name=name)


def decode_base64(input: Any, name: str | None = None) -> Tensor:
    """Undoes `encode_base64`, with or without padding."""
    return encodings.DecodeBase64(input, name=name)


def decode_compressed(bytes: Any, compression_type: str = "", name: str | None = None) -> Tensor:
    """Each string, decompressed from "ZLIB" or "GZIP"."""
    return encodings.DecodeCompressed(bytes, compression_type=compression_type, name=name)


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    """A tensor as one string: the bytes of its `TensorProto`."""
    return encodings.SerializeTensor(tensor, name=name)


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    """Undoes `serialize_tensor`. `out_type` must be the dtype that was stored."""
    return encodings.ParseTensor(serialized, out_type=out_type, name=name)


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    """The paths that match one or more patterns, in order."""
    return MatchingFiles(pattern, name=name)
