"""A cache of elements in a file, which later passes and later processes read."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Iterator
from typing import IO

from plait._src.api.data import streams
from plait._src.core import errors
from plait._src.core.facts import Array
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.ops.datasets import Items, Source
from plait._src.ops.encodings import parsed_array, serialized_array

_SUFFIX = ".plait-cache"
_LENGTH_BYTES = 8


def _arrays(file: IO[bytes]) -> Iterator[Array]:
    while length := file.read(_LENGTH_BYTES):
        yield parsed_array(file.read(int.from_bytes(length, "little")))


def _reading(path: str, width: int) -> Items:
    with open(path, "rb") as file:
        yield from map(list, zip(*[_arrays(file)] * width, strict=False))


def _writing(path: str, source: Source) -> Items:
    # Only a complete pass gets the real name, so that no reader meets half a cache.
    draft, count = f"{path}.{uuid.uuid4().hex}", 0
    try:
        with open(draft, "wb") as file:
            for item in source.items():
                if not isinstance(item, errors.OpError):
                    for content in map(serialized_array, item):
                        file.write(len(content).to_bytes(_LENGTH_BYTES, "little") + content)
                    count += 1
                    # A reader that takes just all the elements never asks for the end.
                    if count == source.count:
                        file.close()
                        os.replace(draft, path)
                        yield item
                        return
                yield item
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)


def cached(source: Source, filename: Array, *, width: int) -> Source:
    """`width` is the number of arrays in an element. Without a name, the cache is in memory."""
    if not filename.item():
        return streams.cached(source)
    path = local_path(filename.item()) + _SUFFIX

    def items() -> Items:
        try:
            with translated_errors(path):
                yield from _reading(path, width) if os.path.exists(path) else _writing(path, source)
        except errors.OpError as error:
            yield error

    return Source(items, source.count)
