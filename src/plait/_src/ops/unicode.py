"""Strings to code points and back."""

from __future__ import annotations

import codecs
import functools
import itertools
import os
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import INDICES, DType
from plait._src.core.errors import invalid_argument
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64, String
from plait._src.ops.joined_strings import row_splits, split_rows
from plait._src.ops.strings import each
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape, product, symbol

Tsplits: TypeAlias = Array

REPLACEMENT = 0xFFFD
_LAST, _SURROGATES, _LAST_CONTROL = 0x10FFFF, range(0xD800, 0xE000), 0x1F


def _require_options(errors: str, replacement_char: int, output_encoding: str = "UTF-8") -> None:
    if errors not in ("strict", "replace", "ignore"):
        raise ShapeError(f"needs `errors` to be 'strict', 'replace' or 'ignore', not {errors!r}")
    if not 0 <= replacement_char <= _LAST:
        raise ShapeError(f"needs a code point as `replacement_char`, not {replacement_char}")
    if output_encoding not in ("UTF-8", "UTF-16-BE", "UTF-32-BE"):
        raise ShapeError(f"writes 'UTF-8', 'UTF-16-BE' or 'UTF-32-BE', not {output_encoding!r}")


def _characters(content: bytes, encoding: str) -> Iterator[tuple[int | None, int]]:
    """Each code point, or `None` for bytes that spell none, with the offset of its first byte."""
    try:
        name, position = codecs.lookup(encoding).name, 0
    except LookupError:
        raise invalid_argument(f"The encoding {encoding!r} is unknown.") from None
    if name in ("utf-16", "utf-32"):
        # Without a mark TensorFlow reads big-endian text, where Python reads the machine's order.
        name += "-le" if content.startswith("\ufeff".encode(name + "-le")) else "-be"
        position = len(mark) if content.startswith(mark := "\ufeff".encode(name)) else 0
    while position < len(content):
        try:
            text, resume = content[position:].decode(name), None
        except UnicodeDecodeError as error:
            text, resume = content[position:][: error.start].decode(name), position + error.end
        for character in text:
            yield ord(character), position
            position += len(character.encode(name))
        if resume is None:
            return
        yield None, position
        position = resume


def _decoded(
    content: bytes, encoding: str, errors: str, replacement: int, replaces_controls: bool
) -> list[tuple[int, int]]:
    found = []
    for point, offset in _characters(content, encoding):
        if point is None and errors == "strict":
            raise invalid_argument(f"Byte {offset} of a string is not valid {encoding}.")
        if point is not None and not (replaces_controls and point <= _LAST_CONTROL):
            found.append((point, offset))
        elif errors != "ignore":
            found.append((replacement, offset))
    return found


def _decoded_rows(input: Array, dtype: DType, *options: Any) -> tuple[Array, Array, Array]:
    rows = [_decoded(content, *options) for content in input.flat]
    points, offsets = np.array(list(itertools.chain(*rows)), np.int64).reshape(-1, 2).T
    return row_splits(rows, dtypes.numpy_dtype(dtype)), points.astype(np.int32), offsets.copy()


def offsets_facts(input: Fact, *, errors: str, replacement_char: int, Tsplits: DType) -> list[Fact]:
    _require_options(errors, replacement_char)
    ends, count = symbol() if input.shape is None else product(input.shape) + 1, symbol()
    return [Fact(Tsplits, (ends,)), Fact(dtypes.int32, (count,)), Fact(dtypes.int64, (count,))]


def points_facts(input: Fact, *, errors: str, replacement_char: int, Tsplits: DType) -> list[Fact]:
    return offsets_facts(input, errors=errors, replacement_char=replacement_char, Tsplits=Tsplits)[
        :2
    ]


@op(shape=points_facts, dtype="Tsplits", differentiable=False)
def UnicodeDecode(
    input: String,
    *,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    Tsplits: DType = dtypes.int64,
) -> tuple[Array, Int32]:
    """Where each string's code points start, and the code points of all the strings."""
    options = input_encoding, errors, replacement_char, replace_control_characters
    return _decoded_rows(input, Tsplits, *options)[:2]


@op(shape=offsets_facts, dtype="Tsplits", differentiable=False)
def UnicodeDecodeWithOffsets(
    input: String,
    *,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
    Tsplits: DType = dtypes.int64,
) -> tuple[Array, Int32, Int64]:
    """`UnicodeDecode`, and the byte at which each character starts in its string."""
    options = input_encoding, errors, replacement_char, replace_control_characters
    return _decoded_rows(input, Tsplits, *options)


def _encoded(points: list[int], encoding: str, errors: str, replacement: int) -> bytes:
    characters = []
    for point in points:
        if 0 <= point <= _LAST and point not in _SURROGATES:
            characters.append(chr(point))
        elif errors == "strict":
            raise invalid_argument(f"{point} is not the code point of a character.")
        elif errors == "replace":
            characters.append(chr(REPLACEMENT if replacement in _SURROGATES else replacement))
    return "".join(characters).encode(encoding)


def encoded_shape(
    values: Fact, splits: Fact, *, output_encoding: str, errors: str, replacement_char: int
) -> Shape:
    _require_options(errors, replacement_char, output_encoding)
    require_rank(values.shape, 1, "the code points")
    (ends,) = require_rank(splits.shape, 1, "the splits")
    if ends == 0:
        raise ShapeError("needs at least one split")
    return (ends - 1,)


@op(Tsplits=INDICES, shape=encoded_shape, differentiable=False)
def UnicodeEncode(
    input_values: Int32,
    input_splits: Tsplits,
    *,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
) -> String:
    """A string for each run of code points."""
    rows = split_rows(input_values, input_splits)
    return np.array([_encoded(x, output_encoding, errors, replacement_char) for x in rows], object)


def transcoded_shape(
    input: Fact, *, output_encoding: str, errors: str, replacement_char: int
) -> Shape:
    _require_options(errors, replacement_char, output_encoding)
    return input.shape


@op(shape=transcoded_shape, differentiable=False)
def UnicodeTranscode(
    input: String,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = REPLACEMENT,
    replace_control_characters: bool = False,
) -> String:
    """Each string in another encoding."""

    def transcode(content: bytes) -> bytes:
        found = _decoded(
            content, input_encoding, errors, replacement_char, replace_control_characters
        )
        return _encoded([point for point, _ in found], output_encoding, errors, replacement_char)

    return each(transcode, input)


@functools.cache
def _script_runs() -> Array:
    """Where each run of code points starts, and its script. Outside Unicode that is -1."""
    with open(os.path.join(os.path.dirname(__file__), "unicode_scripts.txt")) as file:
        runs = [run.split(":") for line in file if line[0] != "#" for run in line.split()]
    known = [(int(start, 16), int(script)) for start, script in runs]
    return np.array([(-(1 << 31), -1), *known, (_LAST + 1, -1)], np.int32).T


@op(shape=lambda input: input.shape, differentiable=False)
def UnicodeScript(input: Int32) -> Int32:
    """ICU's number for the script of each code point."""
    starts, scripts = _script_runs()
    return np.asarray(scripts[np.searchsorted(starts, input, side="right") - 1])
