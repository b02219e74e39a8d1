"""Version 2's summaries, which go to the default writer as tensors with a plugin's metadata."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.api import arrays, creation, math, reductions
from plait._src.api.audio import encode_wav
from plait._src.api.image.colors import convert_image_dtype
from plait._src.api.indexing import where
from plait._src.api.segments import unsorted_segment_sum
from plait._src.api.strings import as_string
from plait._src.api.summaries.writers import defaults, is_recording, recorded
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.frontend import scopes
from plait._src.frontend.functional_ops import map_fn
from plait._src.ops.image_codecs import EncodePng
from plait._src.ops.summary_writers import WriteRawProtoSummary, WriteSummary

_BUCKETS = 30
_WAV_ENCODING = b"\x10\x0b"
"""The audio plugin's own message, with WAV as its encoding."""


@contextlib.contextmanager
def summary_scope(
    name: str | None, default_name: str = "summary", values: Any = None
) -> Iterator[tuple[str, str]]:
    """Enter a name scope, and give the tag and the scope. A tag keeps every character."""
    name, outer = name or default_name, scopes.get_current_name_scope()
    legal = re.sub(r"[^-/\w.]", "", name, flags=re.ASCII).lstrip("-/_") or default_name
    with scopes.entered_name_scope(legal) as scope:
        yield f"{outer}/{name}" if outer else name, scope


def _as_step(step: Any) -> Tensor:
    if (step := defaults.step if step is None else step) is None:
        raise ValueError(
            "No step set. Pass `step`, or set one with tf.summary.experimental.set_step()."
        )
    step = convert_to_tensor(step, dtypes.int64)
    if step.ndim:
        raise ValueError(f"A summary's step must be a scalar, but has shape {step.shape}.")
    return step


def write(
    tag: Any, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None
) -> Tensor:
    """Write `tensor`, or what calling it gives, and tell whether it was recorded."""
    if hasattr(metadata, "SerializeToString"):
        metadata = metadata.SerializeToString()

    def record(writer: Tensor) -> Any:
        value = tensor() if callable(tensor) else tensor
        return WriteSummary(
            writer, _as_step(step), value, tag, b"" if metadata is None else metadata
        )

    with scopes.entered_name_scope(name or "write_summary"):
        return recorded(is_recording(True), record)


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Tensor:
    """Write serialized `Summary` messages, and tell whether they were recorded."""
    with scopes.entered_name_scope(name or "write_raw_pb"):
        return recorded(
            is_recording(True), lambda writer: WriteRawProtoSummary(writer, _as_step(step), tensor)
        )


@functools.lru_cache(maxsize=256)
def plugin_metadata(plugin: str, description: str | None = None, content: bytes = b"") -> bytes:
    data = {"plugin_name": plugin, "content": content}
    metadata = message_class("SummaryMetadata")(plugin_data=data, summary_description=description)
    return metadata.SerializeToString()


def _write_for(
    plugin: str, name: str, make: Callable[[], Any], step: Any, description: str | None
) -> Tensor:
    metadata = plugin_metadata(plugin, description, _WAV_ENCODING if plugin == "audio" else b"")
    with summary_scope(name, f"{plugin.removesuffix('s')}_summary") as (tag, _):
        return write(tag, make, step, metadata)


def _of_rank(tensor: Tensor, rank: int, name: str) -> Tensor:
    if tensor.ndim is None:
        return arrays.ensure_shape(tensor, [None] * rank)
    if tensor.ndim != rank:
        wanted = f"have rank {rank}" if rank else "be a scalar"
        raise ValueError(f"The summary {name!r} must {wanted}, but has shape {tensor.shape}.")
    return tensor


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Write one number."""
    value = _of_rank(math.cast(data, dtypes.float32), 0, name)
    return _write_for("scalars", name, lambda: value, step, description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Write strings, which TensorBoard shows as Markdown."""
    value = convert_to_tensor(data)
    if value.dtype.base_dtype is not dtypes.string:
        raise TypeError(f"The text summary {name!r} needs strings, not {value.dtype.name}.")
    return _write_for("text", name, lambda: value, step, description)


def _bucketed(data: Any, buckets: Any) -> Tensor:
    """A row of left edge, right edge and count for each bucket. Equal values all go in the last."""
    values = arrays.reshape(math.cast(data, dtypes.float64), [-1])
    count = math.maximum(math.cast(buckets, dtypes.int32), 0)
    parts, has_values = math.cast(count, dtypes.float64), arrays.size(values) > 0
    zero = creation.zeros([], dtypes.float64)
    low = where(has_values, reductions.reduce_min(values), zero)
    high = where(has_values, reductions.reduce_max(values), zero)
    width = (high - low) / parts
    places = math.minimum(math.floor((values - low) / width), parts - 1)
    # Where the range is not finite, some values belong to no bucket.
    places = where(math.equal(width, 0), parts - 1, where(places >= 0, places, zero - 1))
    counts = unsorted_segment_sum(
        creation.ones_like(values), math.cast(places, dtypes.int32), count
    )
    numbers = math.cast(creation.range(count), dtypes.float64)
    lefts = where(numbers > 0, low + width * numbers, low)
    return arrays.stack([lefts, arrays.concat([lefts, [high]], 0)[1:], counts], axis=1)


def histogram(
    name: str, data: Any, step: Any = None, buckets: Any = None, description: str | None = None
) -> Tensor:
    """Write how values are spread over `buckets` of equal width, by default 30."""
    count = _BUCKETS if buckets is None else buckets
    return _write_for("histograms", name, lambda: _bucketed(data, count), step, description)


def _first(data: Tensor, most: Any, rank: int, name: str) -> Tensor:
    if not is_tensor_like(most) and most < 0:
        raise errors.invalid_argument(f"max_outputs must not be negative, but is {most}.")
    return _of_rank(data, rank, name)[:most]


def image(
    name: str, data: Any, step: Any = None, max_outputs: Any = 3, description: str | None = None
) -> Tensor:
    """Write images of `[batch, height, width, channels]`. Floats are clipped to between 0 and 1."""

    def encoded() -> Tensor:
        first = _first(convert_to_tensor(data), max_outputs, 4, name)
        pixels = convert_image_dtype(first, dtypes.uint8, saturate=True)
        sizes = arrays.shape(pixels)
        return arrays.concat([as_string([sizes[2], sizes[1]]), EncodePng(pixels)], 0)

    return _write_for("images", name, encoded, step, description)


def audio(
    name: str,
    data: Any,
    sample_rate: Any,
    step: Any = None,
    max_outputs: Any = 3,
    encoding: str | None = None,
    description: str | None = None,
) -> Tensor:
    """Write clips of `[batch, frames, channels]`, between -1 and 1."""
    if encoding not in (None, "wav"):
        raise ValueError(f"The only encoding of audio is 'wav', not {encoding!r}.")

    def encoded() -> Tensor:
        clips = _first(convert_to_tensor(data, dtypes.float32), max_outputs, 3, name)
        files = map_fn(
            lambda x: encode_wav(x, sample_rate), clips, fn_output_signature=dtypes.string
        )
        return arrays.stack([files, creation.fill(arrays.shape(files), "")], axis=1)

    return _write_for("audio", name, encoded, step, description)
