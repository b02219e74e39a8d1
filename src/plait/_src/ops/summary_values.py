"""Version 1's summary ops, which each give a serialized `Summary`."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, REALS
from plait._src.core.facts import Array, dtype_of_array
from plait._src.core.registry import op
from plait._src.core.signature import Float32, String, T
from plait._src.formats.histograms import write_histogram
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_array, write_shape
from plait._src.formats.waves import quantized, write_wave
from plait._src.ops.image_formats import encode_png
from plait._src.ops.rules import scalar

PIXELS = frozenset({dtypes.uint8, dtypes.float16, dtypes.float32, dtypes.float64})
PLAIN = ANY - {dtypes.resource, dtypes.variant}
RED = np.array([255, 0, 0, 255], np.uint8)


def only(array: Array, what: str) -> Any:
    if array.ndim:
        raise errors.invalid_argument(f"{what} must be a scalar, not of shape {list(array.shape)}.")
    return array.item()


def tag_of(tag: Array) -> str:
    return only(tag, "A summary's tag").decode(errors="replace")


def merge_bytes(message: Any, data: bytes) -> bool:
    """Whether `data` was a message of this type."""
    from google.protobuf.message import DecodeError

    try:
        message.MergeFromString(data)
    except DecodeError:
        return False
    return True


def _serialized(summary: Any) -> Array:
    return np.array(summary.SerializeToString(), object)


def _tags(tag: Array, kind: str, most: int, count: int) -> list[str]:
    if most < 1:
        raise errors.invalid_argument(f"A summary must allow at least 1 {kind}, not {most}.")
    base = f"{tag_of(tag)}/{kind}"
    return [f"{base}/{index}" if most > 1 else base for index in range(min(most, count))]


def scalar_summary(tags: Array, values: Array) -> Any:
    if tags.shape != values.shape:
        named = f" (tag '{tag_of(tags.reshape(()))}')" if tags.size == 1 else ""
        shapes = f"{list(tags.shape)} and {list(values.shape)}"
        raise errors.invalid_argument(f"Tags and values need one shape, but have {shapes}{named}.")
    summary = message_class("Summary")()
    for tag, value in zip(tags.flat, values.astype(np.float32).ravel().tolist(), strict=True):
        summary.value.add(tag=tag.decode(errors="replace"), simple_value=value)
    return summary


def histogram_summary(tag: Array, values: Array) -> Any:
    summary, name = message_class("Summary")(), tag_of(tag)
    if not (finite := np.isfinite(values)).all():
        kind = "Nan" if np.isnan(values.flat[finite.argmin()]) else "Infinity"
        raise errors.invalid_argument(f"{kind} in summary histogram for: {name}")
    write_histogram(summary.value.add(tag=name).histo, values)
    return summary


def _as_bytes(image: Array, bad_color: Array) -> Array:
    """Stretched to the range of a byte. If any value is negative, zero is mid grey."""
    if image.dtype == np.uint8:
        return image
    if bad_color.ndim != 1 or bad_color.size < image.shape[2]:
        message = f"bad_color must be a vector of at least {image.shape[2]} values."
        raise errors.invalid_argument(message)
    good = np.isfinite(image).all(axis=2, keepdims=True)
    image = np.where(good, image, 0).astype(np.float32)
    span, offset = (127, 128) if image.min() < 0 else (255, 0)
    reach = np.abs(image).max()
    scale = np.float32(0 if reach < 1e-6 else np.float32(span) / reach)
    return np.where(good, (image * scale + offset).astype(np.uint8), bad_color[: image.shape[2]])


def image_summary(tag: Array, images: Array, most: int, bad_color: Array) -> Any:
    if images.ndim != 4 or images.shape[3] not in (1, 3, 4):
        message = f"A batch of images is 4-D, with 1, 3 or 4 channels, not {list(images.shape)}."
        raise errors.invalid_argument(message)
    count, height, width, depth = images.shape
    if not height * width:
        raise errors.invalid_argument(f"An image of shape {list(images.shape[1:])} has no pixels.")
    summary = message_class("Summary")()
    for name, pixels in zip(_tags(tag, "image", most, count), images, strict=False):
        image = summary.value.add(tag=name).image
        image.height, image.width, image.colorspace = height, width, depth
        image.encoded_image_string = encode_png(_as_bytes(pixels, bad_color), -1)
    return summary


def audio_summary(tag: Array, clips: Array, sample_rate: Array, most: int) -> Any:
    if clips.ndim not in (2, 3):
        raise errors.invalid_argument(f"A batch of clips is 2-D or 3-D, not {list(clips.shape)}.")
    # TensorFlow takes one number of any rank here, though not for a tag.
    rate = sample_rate.item() if sample_rate.size == 1 else only(sample_rate, "sample_rate")
    if not 0 < rate < np.inf:
        raise errors.invalid_argument(f"`sample_rate` must be positive, not {rate}.")
    summary = message_class("Summary")()
    for name, clip in zip(
        _tags(tag, "audio", most, len(clips)), np.atleast_3d(clips), strict=False
    ):
        audio = summary.value.add(tag=name).audio
        audio.sample_rate, audio.content_type = rate, "audio/wav"
        audio.length_frames, audio.num_channels = clip.shape
        audio.encoded_audio_string = write_wave(quantized(clip), max(round(rate), 1))
    return summary


def tensor_summary(tag: Array, tensor: Array, metadata: Array) -> Any:
    summary = message_class("Summary")()
    value, dtype = summary.value.add(tag=tag_of(tag)), dtype_of_array(tensor)
    if dtype is dtypes.string:
        write_array(value.tensor, tensor, dtype)
    else:
        # Programs that read logs take even a single number from `tensor_content`.
        value.tensor.dtype, value.tensor.tensor_content = dtype.as_datatype_enum, tensor.tobytes()
        write_shape(value.tensor.tensor_shape, tensor.shape)
    data = only(metadata, "A summary's metadata")
    if data and not merge_bytes(value.metadata, data):
        raise errors.invalid_argument(f"The metadata of {value.tag!r} is not a SummaryMetadata.")
    return summary


@op(T=REALS, shape=scalar, differentiable=False)
def ScalarSummary(tags: String, values: T) -> String:
    """A number for each tag."""
    return _serialized(scalar_summary(tags, values))


@op(T=REALS, shape=scalar, differentiable=False)
def HistogramSummary(tag: String, values: T) -> String:
    """A histogram of values, which must be finite."""
    return _serialized(histogram_summary(tag, values))


@op(T=PIXELS, shape=scalar, differentiable=False)
def ImageSummary(tag: String, tensor: T, *, max_images: int = 3, bad_color: Array = RED) -> String:
    """The first images of a batch, as PNG. A pixel that is not finite gets `bad_color`."""
    return _serialized(image_summary(tag, tensor, max_images, np.asarray(bad_color, np.uint8)))


@op(shape=scalar, differentiable=False)
def AudioSummaryV2(
    tag: String, tensor: Float32, sample_rate: Float32, *, max_outputs: int = 3
) -> String:
    """The first clips of a batch, as WAV."""
    return _serialized(audio_summary(tag, tensor, sample_rate, max_outputs))


@op(T=PLAIN, shape=scalar, differentiable=False)
def TensorSummaryV2(tag: String, tensor: T, serialized_summary_metadata: String) -> String:
    """Any tensor, with the metadata that tells TensorBoard how to show it."""
    return _serialized(tensor_summary(tag, tensor, serialized_summary_metadata))


@op(shape=scalar, differentiable=False)
def MergeSummary(inputs: list[String]) -> String:
    """The values of all the summaries, whose tags must differ."""
    summary, seen = message_class("Summary")(), set()
    if not all(merge_bytes(summary, data) for each in inputs for data in each.flat):
        raise errors.invalid_argument("A string to merge is not a serialized Summary.")
    for value in summary.value:
        if (tag := value.tag) and tag in seen:
            raise errors.invalid_argument(
                f"Duplicate tag {tag}: merged summaries cannot share one."
            )
        seen.add(tag)
    return _serialized(summary)
