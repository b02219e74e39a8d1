"""Version 1's summaries: string tensors, which a session fetches and a `FileWriter` writes."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.scopes import entered_name_scope, graph_of, inside
from plait._src.ops.summary_values import (
    PIXELS,
    AudioSummaryV2,
    HistogramSummary,
    ImageSummary,
    MergeSummary,
    ScalarSummary,
    TensorSummaryV2,
)


def _legal(name: str) -> str:
    return re.sub(r"[^-/\w.]", "_", name).lstrip("/")


@contextlib.contextmanager
def tagged_scope(
    name: str | None, family: str | None, default_name: str, values: Iterable[Any]
) -> Iterator[tuple[str, str]]:
    """The tag, and the name for the op. A family goes before both the name and the whole scope."""
    prefix = "" if family is None else f"{_legal(family)}/"
    wanted = prefix + (default_name if name is None else _legal(name))
    with inside(graph_of(values)), entered_name_scope(wanted) as scope:
        yield prefix + scope.rstrip("/"), scope


def _collected(summary: Tensor, collections: Any) -> Tensor:
    if not executing_eagerly():
        keys = [GraphKeys.SUMMARIES] if collections is None else collections
        summary.graph.add_to_collections(keys, summary)
    return summary


def scalar(name: str, tensor: Any, collections: Any = None, family: str | None = None) -> Tensor:
    """A summary of one number."""
    with tagged_scope(name, family, "ScalarSummary", [tensor]) as (tag, scope):
        return _collected(ScalarSummary(tag, tensor, name=scope), collections)


def histogram(name: str, values: Any, collections: Any = None, family: str | None = None) -> Tensor:
    """A summary of how `values` are spread. Running it fails if one is not finite."""
    with tagged_scope(name, family, "HistogramSummary", [values]) as (tag, scope):
        return _collected(HistogramSummary(tag, values, name=scope), collections)


def _require_outputs(max_outputs: int) -> None:
    if max_outputs < 1:
        raise ValueError(f"max_outputs must be at least 1, not {max_outputs}.")


def image(
    name: str, tensor: Any, max_outputs: int = 3, collections: Any = None, family: str | None = None
) -> Tensor:
    """A summary of `[batch, height, width, channels]`. Floats are stretched, image by image."""
    _require_outputs(max_outputs)
    with tagged_scope(name, family, "ImageSummary", [tensor]) as (tag, scope):
        if isinstance(tensor, np.ndarray) and dtypes.as_dtype(tensor.dtype) not in PIXELS:
            tensor = tensor.astype(np.float32)
        summary = ImageSummary(tag, tensor, max_images=max_outputs, name=scope)
        return _collected(summary, collections)


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Any = None,
    family: str | None = None,
) -> Tensor:
    """A summary of `[batch, frames]` or `[batch, frames, channels]`, between -1 and 1."""
    _require_outputs(max_outputs)
    with tagged_scope(name, family, "AudioSummary", [tensor]) as (tag, scope):
        rate = convert_to_tensor(sample_rate, dtypes.float32, name="sample_rate")
        summary = AudioSummaryV2(tag, tensor, rate, max_outputs=max_outputs, name=scope)
        return _collected(summary, collections)


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: str | None = None,
    collections: Any = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    """A summary that holds a whole tensor."""
    metadata = message_class("SummaryMetadata")() if summary_metadata is None else summary_metadata
    if summary_description is not None:
        metadata.summary_description = summary_description
    if display_name is not None:
        metadata.display_name = display_name
    with tagged_scope(name, family, "TensorSummaryV2", [tensor]) as (tag, scope):
        summary = TensorSummaryV2(tag, tensor, metadata.SerializeToString(), name=scope)
        return _collected(summary, collections)


def text(name: str, tensor: Any, collections: Any = None) -> Tensor:
    """A summary of strings, which TensorBoard shows as Markdown."""
    if tensor.dtype.base_dtype is not dtypes.string:
        raise ValueError(f"The text summary {name!r} needs strings, not {tensor.dtype.name}.")
    metadata = message_class("SummaryMetadata")(plugin_data={"plugin_name": "text"})
    return tensor_summary(name, tensor, collections=collections, summary_metadata=metadata)


def _require_graph() -> None:
    if executing_eagerly():
        raise RuntimeError("Merging summaries is not compatible with eager execution.")


def merge(inputs: Any, collections: Any = None, name: str | None = None) -> Tensor:
    """One summary with the values of all `inputs`. Running it fails if two have the same tag."""
    _require_graph()
    if not isinstance(inputs, (list, tuple)) or any(each is None for each in inputs):
        raise TypeError(f"The summaries to merge must be a list of tensors, not {inputs!r}.")
    if not inputs:
        raise ValueError("There must be at least one summary to merge.")
    name = name and _legal(name)
    with inside(graph_of(inputs)), entered_name_scope(name or "Merge"):
        return _collected(MergeSummary(list(inputs), name=name), collections or ())


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """All the summaries of a collection merged, or `None` if it has none."""
    _require_graph()
    summaries = get_default_graph().get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def get_summary_description(node_def: Any) -> Any:
    """The `SummaryDescription` of a `TensorSummary` node."""
    from google.protobuf import json_format

    if node_def.op != "TensorSummary":
        raise ValueError(f"A node of type {node_def.op} has no summary description.")
    description = message_class("SummaryDescription")()
    return json_format.Parse(node_def.attr["description"].s.decode(), description)
