"""Saying what a file is, when it is not what was asked for."""

from __future__ import annotations

import os
from collections.abc import Callable

from plait._src.formats.sorted_tables import checksum

FOREIGN_SUFFIXES = {
    **dict.fromkeys((".h5", ".hdf5", ".keras"), "a Keras model"),
    ".tflite": "a TensorFlow Lite model",
    ".onnx": "an ONNX model",
}

_HEAD = 4096
_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")
_EXPORT = (
    "Make a SavedModel of it with Keras, which runs on plait: "
    "`tf.keras.models.load_model(path).export(folder)`."
)
_KINDS = {
    b"\x89HDF\r\n\x1a\n": f"an HDF5 file, such as Keras's .h5, which has no graph. {_EXPORT}",
    b"\x93NUMPY": "a NumPy array, not a TensorFlow file.",
    b"\x1f\x8b\x08": "a gzip archive. Unpack it first.",
    b"\x89PNG\r\n": "a PNG image, not a TensorFlow file.",
    b"\xff\xd8\xff": "a JPEG image, not a TensorFlow file.",
    b"GGUF": "a GGUF model, which plait cannot read.",
    b"\x80\x02\x8a\x0a": "a PyTorch model, which plait cannot read.",
}


def describe_unreadable(path: str | os.PathLike[str], expected: str = "a TensorFlow file") -> str:
    """What a file that failed to parse as `expected` is. The message starts with its path."""
    kind = FOREIGN_SUFFIXES.get(os.path.splitext(path)[1])
    hint = f" Its name suggests {kind}, which plait cannot read." if kind else ""
    return foreign_description(path) or (
        f"{os.fspath(path)} is not {expected}, or it is truncated or damaged.{hint}"
    )


def foreign_description(path: str | os.PathLike[str]) -> str | None:
    """The same, but only if the file is missing, empty or of a kind that its first bytes show."""
    return _description(os.fspath(path), _kind)


def stand_in_description(path: str | os.PathLike[str]) -> str | None:
    """The same, but only for what a failed download leaves. Any other bytes may be data."""
    return _description(os.fspath(path), lambda _, head: _stand_in_kind(head))


def _description(name: str, kind_of: Callable[[str, bytes], str | None]) -> str | None:
    if os.path.isdir(name):
        return f"{name} is a folder, not a file."
    try:
        with open(name, "rb") as stream:
            head = stream.read(_HEAD)
    except FileNotFoundError:
        return f"{name} does not exist."
    except OSError as error:
        return f"{name} cannot be read: {error.strerror}."
    kind = kind_of(name, head)
    return kind and f"{name} is {kind}"


def is_table(path: str | os.PathLike[str]) -> bool:
    """Whether the file ends as a checkpoint's index does, and a whole V1 checkpoint."""
    with open(path, "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - len(_TABLE_MAGIC)))
        return stream.read() == _TABLE_MAGIC


def _stand_in_kind(head: bytes) -> str | None:
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer. Fetch the real file with `git lfs pull`."
    if head.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        return "a web page. Download the raw file."
    return None if head else "empty."


def _kind(name: str, head: bytes) -> str | None:
    if stand_in := _stand_in_kind(head):
        return stand_in
    for start, kind in _KINDS.items():
        if head.startswith(start):
            return kind
    if head[4:8] == b"TFL3":
        return "a TensorFlow Lite model (.tflite), which plait cannot read."
    if head.startswith(b"PK\x03\x04"):
        if name.endswith(".keras") or b"keras_version" in head:
            return f"a Keras archive (.keras), which has no graph. {_EXPORT}"
        if b"data.pkl" in head:
            return "a PyTorch model, which plait cannot read."
        return "a ZIP archive. Unpack it first."
    if head[8:12] == checksum(head[:8]).to_bytes(4, "little"):
        return "a TFRecord file, which holds data and no model."
    return "an ONNX model, which plait cannot read." if _is_onnx(head) else None


def _is_onnx(head: bytes) -> bool:
    """ONNX starts with a version, as a SavedModel does, but then has a short text or its graph."""
    if len(head) < 5 or head[0] != 0x08 or not 2 <= head[1] < 32:
        return False
    return head[2] in b"\x1a\x22\x28\x32\x3a" or (head[2] == 0x12 and head[3] < 0x80)
