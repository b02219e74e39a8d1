"""The functions of `tf.strings` that work on characters. Decoding takes one string at a time."""

from __future__ import annotations

from typing import Any

from plait._src.api.arrays import reshape
from plait._src.api.strings import flat_rows, one_string
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import unicode
from plait._src.ops.unicode import REPLACEMENT


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """The code points of one string."""
    options = errors, replacement_char, replace_control_characters, name
    return unicode_decode_with_offsets(input, input_encoding, *options)[0]


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The code points of one string, and the byte at which each starts."""
    _, points, offsets = unicode.UnicodeDecodeWithOffsets(
        one_string(input),
        input_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )
    return points, offsets


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    name: str | None = None,
) -> Tensor:
    """The characters of one string, each as a string."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The characters of one string, and the byte at which each starts."""
    options = input_encoding, errors, replacement_char
    points, offsets = unicode_decode_with_offsets(input, *options)
    return unicode_encode(points[:, None], *options, name), offsets


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    name: str | None = None,
) -> Tensor:
    """A string for each row of code points along the last axis."""
    points, splits, outer = flat_rows(convert_to_tensor(input, dtypes.int32))
    texts = unicode.UnicodeEncode(
        points,
        splits,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
    )
    return reshape(texts, outer, name)


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each string in another encoding."""
    return unicode.UnicodeTranscode(
        input,
        input_encoding=input_encoding,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )


def unicode_script(input: Any, name: str | None = None) -> Tensor:
    """ICU's number for the script of each code point, or -1 for what is not one."""
    return unicode.UnicodeScript(input, name=name)
