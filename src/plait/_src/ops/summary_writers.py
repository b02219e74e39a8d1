"""Summary writers as resources, and the ops that write events through them."""

from __future__ import annotations

import itertools
import os
import threading
from typing import Any

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import REALS
from plait._src.core.facts import Array, Held
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, Int64, Resource, String, T, UInt8
from plait._src.formats.events import EventFile, new_event
from plait._src.formats.schema import message_class
from plait._src.ops import summary_values
from plait._src.ops.rules import scalar
from plait._src.ops.summary_values import PIXELS, PLAIN, merge_bytes, only

_file_numbers, _opening = itertools.count(), threading.Lock()


class Writer(Held):
    __slots__ = ("file",)
    tensor_dtype = dtypes.resource

    def __init__(self) -> None:
        self.file: EventFile | None = None


def _writer(handle: Array) -> Writer:
    if not isinstance(writer := only(handle, "A writer's handle"), Writer):
        raise errors.invalid_argument("The handle is not that of a summary writer.")
    return writer


def _file(handle: Array) -> EventFile:
    if (file := _writer(handle).file) is None:
        message = "The summary writer is closed, or was never opened: in a session, run its init()."
        raise errors.NotFoundError(None, None, message)
    return file


def _write(handle: Array, step: Array, **fields: Any) -> None:
    _file(handle).write(new_event(only(step, "The step"), **fields))


def _nothing(*_: object) -> list[Any]:
    return []


_EFFECT: dict[str, Any] = {"shape": _nothing, "effectful": True, "differentiable": False}


@op(shape=scalar, stateful=True, differentiable=False)
def SummaryWriter(*, shared_name: str = "", container: str = "", state: Any = None) -> Resource:
    """A writer with no file yet. In a session's graph, the session's for this node or this name."""
    return (Writer() if state is None else state.setdefault("writer", Writer())).boxed()


@op(**_EFFECT)
def CreateSummaryFileWriter(
    writer: Resource, logdir: String, max_queue: Int32, flush_millis: Int32, filename_suffix: String
) -> None:
    """Start an event file, unless the writer has one. No event waits in a queue."""
    held, suffix = _writer(writer), os.fsdecode(only(filename_suffix, "filename_suffix"))
    with _opening:
        if held.file is None:
            ending = f".{os.getpid()}.{next(_file_numbers)}"
            ending += suffix if suffix.startswith(".") else f".{suffix}"
            held.file = EventFile(only(logdir, "logdir"), ending)


@op(**_EFFECT)
def FlushSummaryWriter(writer: Resource) -> None:
    """Fails if the writer has no file. Its events are in the file already."""
    _file(writer)


@op(**_EFFECT)
def CloseSummaryWriter(writer: Resource) -> None:
    """Close the writer's file."""
    _file(writer).close()
    _writer(writer).file = None


@op(T=PLAIN, **_EFFECT)
def WriteSummary(
    writer: Resource, step: Int64, tensor: T, tag: String, summary_metadata: String
) -> None:
    """Write any tensor, with the metadata that tells TensorBoard how to show it."""
    _write(writer, step, summary=summary_values.tensor_summary(tag, tensor, summary_metadata))


@op(T=REALS, **_EFFECT)
def WriteScalarSummary(writer: Resource, step: Int64, tag: String, value: T) -> None:
    """Write what `ScalarSummary` gives."""
    _write(writer, step, summary=summary_values.scalar_summary(tag, value))


@op(T=REALS, **_EFFECT)
def WriteHistogramSummary(writer: Resource, step: Int64, tag: String, values: T) -> None:
    """Write what `HistogramSummary` gives."""
    _write(writer, step, summary=summary_values.histogram_summary(tag, values))


@op(T=PIXELS, **_EFFECT)
def WriteImageSummary(
    writer: Resource, step: Int64, tag: String, tensor: T, bad_color: UInt8, *, max_images: int = 3
) -> None:
    """Write what `ImageSummary` gives."""
    _write(writer, step, summary=summary_values.image_summary(tag, tensor, max_images, bad_color))


@op(**_EFFECT)
def WriteAudioSummary(
    writer: Resource,
    step: Int64,
    tag: String,
    tensor: Float32,
    sample_rate: Float32,
    *,
    max_outputs: int = 3,
) -> None:
    """Write what `AudioSummaryV2` gives."""
    summary = summary_values.audio_summary(tag, tensor, sample_rate, max_outputs)
    _write(writer, step, summary=summary)


def _parsed(name: str, tensor: Array) -> Any:
    message = message_class(name)()
    for index, data in enumerate(tensor.flat):
        if not merge_bytes(message, data):
            problem = f"The string at index {index} is not a serialized {name}."
            raise errors.DataLossError(None, None, problem)
    return message


@op(**_EFFECT)
def WriteRawProtoSummary(writer: Resource, step: Int64, tensor: String) -> None:
    """Write serialized `Summary` messages, as one event."""
    _write(writer, step, summary=_parsed("Summary", tensor))


@op(**_EFFECT)
def WriteGraphSummary(writer: Resource, step: Int64, tensor: String) -> None:
    """Write a serialized `GraphDef`."""
    _write(writer, step, graph_def=_parsed("GraphDef", tensor).SerializeToString())


@op(**_EFFECT)
def ImportEvent(writer: Resource, event: String) -> None:
    """Write a serialized `Event` as it is."""
    _file(writer).write(_parsed("Event", event))
