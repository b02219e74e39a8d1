"""Arrays as text, the way that TensorFlow's kernels print them."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.facts import Array

_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), 127)}
_ESCAPES |= {
    ord(plain): "\\" + letter for plain, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)
}


def to_text(data: bytes) -> str:
    """Text that `to_bytes` turns back into the same bytes, even if they are not UTF-8."""
    return data.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _element(item: Any, quoted: bool) -> str:
    if isinstance(item, bytes):
        escaped = to_text(item).translate(_ESCAPES)
        return f'"{escaped}"' if quoted else escaped
    if not isinstance(item, np.generic) or item.dtype.kind == "c":
        return "?"
    if item.dtype.kind in "biu":
        return str(int(item))
    # The shorter form if it reads back as the same number, and else one that is sure to.
    number, short, long = (np.float64, 15, 17) if item.itemsize == 8 else (np.float32, 6, 9)
    value = float(item)  # type: ignore[arg-type]
    text = f"{value:.{short}g}"
    return text if number(text) == number(value) else f"{value:.{long}g}"


def summarize_ends(array: Array, count: int) -> str:
    """`tf.print`'s form: `count` entries from each end of each axis, or all if that is negative."""
    count = array.size if count < 0 else min(count, array.size)
    if not array.ndim and not count:
        return "..."

    def show(part: Any, depth: int) -> str:
        if depth == array.ndim:
            return _element(part, quoted=True)
        inner = array.ndim - depth - 1
        gap = "\n" * inner + " " * (depth + 1) if inner else " "
        head = [show(entry, depth + 1) for entry in part[:count]]
        tail = [show(entry, depth + 1) for entry in part[max(count, len(part) - count) :]]
        rest = ["...", *tail] if len(part) > 2 * count else tail
        return "[" + gap.join(head) + "".join(gap + entry for entry in rest) + "]"

    return show(array if array.ndim else array[()], 0)


def summarize_start(array: Array, count: int) -> str:
    """The form of `Assert` and `Print`: the first `count` elements, or all if that is negative."""
    count = array.size if count < 0 else min(count, array.size)

    def show(part: Array, room: int, nested: bool) -> str:
        if part.ndim == 1:
            text = " ".join(_element(item, quoted=False) for item in part[:room])
            return text + "..." * (nested and len(part) > room)
        step = part.size // len(part)
        rows = zip(part, range(room, 0, -step), strict=False)
        return "".join(f"[{show(row, left, True)}]" for row, left in rows)

    text = show(np.atleast_1d(array), count, False) if count else ""
    return text + "..." * (array.size > count)
