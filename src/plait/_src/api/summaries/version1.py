"""Version 1's summaries: string tensors, which a session fetches and a `FileWriter` writes."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from plait._src.api import arrays, version
from plait._src.api.summaries import version2
from plait._src.api.summaries.writers import defaults
from plait._src.api.v1.global_steps import get_global_step
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.scopes import entered_name_scope, graph_of, init_scope, inside
from plait._src.ops.summary_values import (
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
    if name == "":
        raise ValueError("A summary's name cannot be empty.")
    prefix = "" if family is None else f"{_legal(family)}/"
    wanted = prefix + (default_name if name is None else _legal(name))
    with inside(graph_of(values)), entered_name_scope(wanted) as scope:
        yield prefix + scope.rstrip("/"), scope


def _collected(summary: Tensor, collections: Any) -> Tensor:
    if not executing_eagerly():
        keys = [GraphKeys.SUMMARIES] if collections is None else collections
        summary.graph.add_to_collections(keys, summary)
    return summary


def _forwarded(
    write: Callable[..., Any], name: str, family: str | None, tensor: Any, **options: Any
) -> Tensor | None:
    """An empty summary, if version 2 took this one: in eager code with a writer and a step."""
    if defaults.writer is None or version.RELEASES[2] != version.VERSION:
        return None
    with init_scope():
        if not executing_eagerly():
            return None
        step = get_global_step() if defaults.step is None else defaults.step
    if step is None:
        return None
    with tagged_scope(name, family, "summary", [tensor]) as (tag, _), entered_name_scope(None):
        write(tag, tensor, step=step, **options)
    return convert_to_tensor(b"")


def _as_floats(values: Any) -> Any:
    """TensorFlow makes any array float32 for these ops, even one of bytes."""
    is_numbers = isinstance(values, np.ndarray) and values.dtype.kind in "iuf"
    return values.astype(np.float32) if is_numbers else values


def scalar(name: str, tensor: Any, collections: Any = None, family: str | None = None) -> Tensor:
    """A summary of one number."""
    if (empty := _forwarded(version2.scalar, name, family, tensor)) is not None:
        return empty
    with tagged_scope(name, family, "ScalarSummary", [tensor]) as (tag, scope):
        return _collected(ScalarSummary(tag, tensor, name=scope), collections)


def histogram(name: str, values: Any, collections: Any = None, family: str | None = None) -> Tensor:
    """A summary of how `values` are spread. Running it fails if one is not finite."""
    if (empty := _forwarded(version2.histogram, name, family, values)) is not None:
        return empty
    with tagged_scope(name, family, "HistogramSummary", [values]) as (tag, scope):
        return _collected(HistogramSummary(tag, _as_floats(values), name=scope), collections)


def _require_outputs(max_outputs: int) -> None:
    if max_outputs < 1:
        raise ValueError(f"max_outputs must be at least 1, not {max_outputs}.")


def image(
    name: str, tensor: Any, max_outputs: int = 3, collections: Any = None, family: str | None = None
) -> Tensor:
    """A summary of `[batch, height, width, channels]`. Floats are stretched, image by image."""
    empty = _forwarded(version2.image, name, family, tensor, max_outputs=max_outputs)
    if empty is not None:
        return empty
    _require_outputs(max_outputs)
    with tagged_scope(name, family, "ImageSummary", [tensor]) as (tag, scope):
        summary = ImageSummary(tag, _as_floats(tensor), max_images=max_outputs, name=scope)
        return _collected(summary, collections)


def _write_clips(name: str, clips: Any, **options: Any) -> None:
    clips = convert_to_tensor(clips, dtypes.float32)
    version2.audio(name, arrays.expand_dims(clips, 2) if clips.ndim == 2 else clips, **options)


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Any = None,
    family: str | None = None,
) -> Tensor:
    """A summary of `[batch, frames]` or `[batch, frames, channels]`, between -1 and 1."""
    options = {"sample_rate": sample_rate, "max_outputs": max_outputs}
    if (empty := _forwarded(_write_clips, name, family, tensor, **options)) is not None:
        return empty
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
    tensor = convert_to_tensor(tensor)
    if tensor.dtype.base_dtype is not dtypes.string:
        raise ValueError(f"The text summary {name!r} needs strings, not {tensor.dtype.name}.")
    if (empty := _forwarded(version2.text, name, None, tensor)) is not None:
        return empty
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
