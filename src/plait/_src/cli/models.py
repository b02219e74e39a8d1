"""What the commands that take a model share: reading it, finding its tensors, and failing."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plait._src.core import errors
from plait._src.core.graph import Graph
from plait._src.core.tensor import Tensor
from plait._src.formats.graph_files import read_graph_def

MOST_SHOWN = 10
_MOST_COMPARED = 5000

FAILURES = (OSError, ValueError, errors.OpError, MemoryError)
"""What a bad file or argument can cause."""

_OTHER_FORMATS = {
    "a MetaGraph": (".meta",),
    "a checkpoint": (".ckpt", ".index"),
    "a Keras model": (".keras", ".h5", ".hdf5"),
    "a TensorFlow Lite model": (".tflite",),
    "an ONNX model": (".onnx",),
}


def read_model(model: Path) -> Any:
    """The GraphDef in a file. The name only serves to say what else the file might be."""
    if model.is_dir():
        is_saved_model = any(model.glob("saved_model.pb*"))
        raise _unreadable(model, "a SavedModel" if is_saved_model else "a folder")
    try:
        return read_graph_def(model)
    except FileNotFoundError:
        if Path(f"{model}.index").is_file():
            raise _unreadable(model, "a checkpoint") from None
        raise
    except ValueError:
        if kind := _other_format(model):
            raise _unreadable(model, kind) from None
        raise


def _other_format(model: Path) -> str | None:
    if model.stem == "saved_model":
        return "a SavedModel"
    if model.suffix.startswith(".data-") or os.path.isfile(f"{model}.meta"):
        return "a checkpoint"
    return next((kind for kind, ends in _OTHER_FORMATS.items() if model.suffix in ends), None)


def _unreadable(model: Path, kind: str) -> ValueError:
    return ValueError(
        f"{model} is not a GraphDef but {kind}. plait cannot read other kinds of model yet."
    )


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_SHOWN} more" if len(names) > MOST_SHOWN else ""
    return (", ".join(names[:MOST_SHOWN]) or "nothing") + more


def find_tensor(graph: Graph, name: str) -> Tensor:
    try:
        return graph.get_tensor_by_name(name if ":" in name else f"{name}:0")
    except KeyError:
        names = [output.name for node in graph.nodes for output in node.outputs]
        raise ValueError(f"The graph has no tensor {name!r}.{nearest(name, names)}") from None


def nearest(name: str, names: Sequence[str]) -> str:
    """A sentence, with a space before it, on the names that `name` may be a slip for."""
    close = difflib.get_close_matches(name, names[:_MOST_COMPARED])
    return f" The nearest names are {listing(close)}." if close else ""


def fail(command: str, error: BaseException) -> int:
    """Report one of `FAILURES` in a line, and return the exit status."""
    message = str(error) or "Out of memory."
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}."
    # An error's line of Python would be the command's own, which tells the user nothing.
    lines = [line.strip() for line in message.splitlines()]
    kept = [line for i, line in enumerate(lines) if i == 0 or line.startswith("in node ")]
    if len(kept) > 1:
        kept = [f"{kept[0].rstrip('.')}, {kept[1]}."]
    print(f"plait {command}:", *kept, file=sys.stderr)
    return 1
