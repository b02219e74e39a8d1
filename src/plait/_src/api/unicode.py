"""The functions of `tf.strings` that work on characters. A vector decodes to ragged rows."""

from __future__ import annotations

from typing import Any

from plait._src.api.arrays import reshape
from plait._src.api.ragged import map_flat_values
from plait._src.api.strings import flat_rows, strings_to_split
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.ops import unicode
from plait._src.ops.unicode import REPLACEMENT


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The code points of each string."""
    options = errors, replacement_char, replace_control_characters, name
    return unicode_decode_with_offsets(input, input_encoding, *options)[0]


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The code points of each string, and the byte at which each starts."""
    texts, is_vector = strings_to_split(input)
    splits, points, offsets = unicode.UnicodeDecodeWithOffsets(
        texts,
        input_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )
    if is_vector:
        points, offsets = (RaggedTensor(x, splits, internal=True) for x in (points, offsets))
    return points, offsets


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    name: str | None = None,
) -> Any:
    """The characters of each string, each as a string."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The characters of each string, and the byte at which each starts."""
    options = input_encoding, errors, replacement_char
    points, offsets = unicode_decode_with_offsets(input, *options)
    characters = map_flat_values(lambda x: unicode_encode(x[:, None], *options, name), points)
    return characters, offsets


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    name: str | None = None,
) -> Tensor:
    """A string for each row of code points along the last axis."""
    points, splits, outer = flat_rows(input, dtypes.int32)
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
