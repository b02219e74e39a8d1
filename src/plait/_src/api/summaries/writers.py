"""Version 2's writers, and each thread's default writer, step and condition for recording."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.control_flow import cond
from plait._src.frontend.tracking import Trackable
from plait._src.ops import summary_writers as ops
from plait._src.ops.plumbing import Identity

SUMMARY_OPS, WRITER_INITIALIZERS = "_SUMMARY_V2", "_SUMMARY_WRITER_V2"


class _Defaults(threading.local):
    writer: FileSummaryWriter | None = None
    step: Any = None
    condition: Any = None


defaults = _Defaults()


@contextlib.contextmanager
def _changed(**fields: Any) -> Iterator[None]:
    before = {name: getattr(defaults, name) for name in fields}
    vars(defaults).update(fields)
    try:
        yield
    finally:
        vars(defaults).update(before)


class SummaryWriter:
    """Where summaries go."""

    def _as_defaults(self, step: Any) -> dict[str, Any]:
        return {"writer": self} if step is None else {"writer": self, "step": step}

    def set_as_default(self, step: Any = None) -> None:
        """Receive this thread's summaries from now on. `step` is for those that name none."""
        vars(defaults).update(self._as_defaults(step))

    def as_default(self, step: Any = None) -> AbstractContextManager[Any]:
        """`set_as_default`, for the length of a `with` block."""
        return _AsDefault(self, self._as_defaults(step))

    def init(self) -> Any:
        """Open the writer. Only a session needs to."""
        raise NotImplementedError

    def flush(self) -> Any:
        """Make sure that all that was written is in the file."""
        raise NotImplementedError

    def close(self) -> Any:
        """End the file."""
        raise NotImplementedError


class _AsDefault:
    """Programs keep one of these, and enter it again for each step."""

    def __init__(self, writer: SummaryWriter, fields: dict[str, Any]) -> None:
        self._writer, self._fields = writer, fields
        self._entered: list[AbstractContextManager[None]] = []

    def __enter__(self) -> SummaryWriter:
        self._entered.append(_changed(**self._fields))
        self._entered[-1].__enter__()
        return self._writer

    def __exit__(self, *_: object) -> None:
        self._entered.pop().__exit__(None, None, None)


class _NoopWriter(SummaryWriter):
    def _as_defaults(self, step: Any) -> dict[str, Any]:
        return {}

    def init(self) -> None:
        """There is no file."""

    flush = close = init


class FileSummaryWriter(SummaryWriter):
    def __init__(self, shared_name: str, settings: list[Any]) -> None:
        self._is_eager, self._is_closed = executing_eagerly(), False
        self._resource = ops.SummaryWriter(shared_name=shared_name)
        self._initializer = ops.CreateSummaryFileWriter(self._resource, *settings)
        if not self._is_eager:
            self._resource.graph.add_to_collection(WRITER_INITIALIZERS, self._initializer)

    def _require_open(self) -> None:
        if self._is_closed:
            raise RuntimeError("The SummaryWriter is already closed.")

    def _as_defaults(self, step: Any) -> dict[str, Any]:
        self._require_open()
        return super()._as_defaults(step)

    def init(self) -> Any:
        self._require_open()
        return self._initializer

    def flush(self) -> Any:
        return None if self._is_closed else ops.FlushSummaryWriter(self._resource)

    def close(self) -> Any:
        if self._is_closed:
            return None
        self._is_closed = self._is_eager and executing_eagerly()
        return ops.CloseSummaryWriter(self._resource)


class _TrackableWriter(FileSummaryWriter, Trackable):
    """It may be a child of a checkpoint, where it has nothing to save."""


def _is_traced(value: Any) -> bool:
    return isinstance(value, Tensor) and value._value is None and value.graph.building_function


def file_settings(
    logdir: Any, max_queue: Any, flush_millis: Any, filename_suffix: Any
) -> list[Any]:
    settings = [
        logdir if is_tensor_like(logdir) else os.fsencode(logdir),
        10 if max_queue is None else max_queue,
        120_000 if flush_millis is None else flush_millis,
        ".v2" if filename_suffix is None else filename_suffix,
    ]
    if any(map(_is_traced, settings)):
        raise ValueError("A writer's arguments cannot be computed inside a tf.function.")
    return settings


def create_file_writer(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: str | None = None,
    experimental_trackable: bool = False,
    experimental_mesh: Any = None,
) -> SummaryWriter:
    """A writer of a new event file in `logdir`. No event waits in a queue, whatever its limits."""
    if logdir is None:
        raise ValueError("A writer needs a folder as its `logdir`, not None.")
    if experimental_mesh is not None:
        raise NotImplementedError("plait has no DTensor meshes.")
    settings = file_settings(logdir, max_queue, flush_millis, filename_suffix)
    kind = _TrackableWriter if experimental_trackable else FileSummaryWriter
    with scopes.init_scope(), scopes.entered_name_scope(name or "create_file_writer") as scope:
        return kind(name or scope.rstrip("/"), settings)


def create_noop_writer() -> SummaryWriter:
    """A writer that leaves the default writer as it is, and does nothing."""
    return _NoopWriter()


def flush(writer: Any = None, name: str | None = None) -> Any:
    """Flush `writer`, or else the default writer."""
    writer = defaults.writer if writer is None else writer
    if writer is None:
        return scopes.no_op()
    if not isinstance(writer, SummaryWriter):
        raise ValueError(f"Only a SummaryWriter can be flushed, not {writer!r}.")
    return writer.flush()


def get_step() -> Any:
    """This thread's step for summaries that name none."""
    return defaults.step


def set_step(step: Any) -> None:
    """Set this thread's step for summaries that name none. A variable is read at each use."""
    defaults.step = step


def record_if(condition: Any) -> AbstractContextManager[None]:
    """Write the summaries inside only if `condition` holds: a bool, a tensor or a callable."""
    return _changed(condition=condition)


def is_recording(by_default: bool) -> Any:
    """A bool or a tensor."""
    if defaults.writer is None:
        return False
    condition = defaults.condition() if callable(defaults.condition) else defaults.condition
    return by_default if condition is None else condition


def should_record_summaries() -> Tensor:
    """Whether a summary here would be written."""
    return convert_to_tensor(is_recording(True), dtypes.bool)


def recorded(condition: Any, write: Callable[[Tensor], Any]) -> Tensor:
    """Call `write` with the default writer's handle if `condition` holds, and tell if it did."""
    if (writer := defaults.writer) is None:
        return convert_to_tensor(False)

    def written() -> Tensor:
        if (node := write(writer._resource)) is None:
            return convert_to_tensor(True)
        with scopes.control_dependencies([node]):
            return Identity(True)

    if is_tensor_like(condition):
        done = cond(condition, written, lambda: convert_to_tensor(False), "summary_cond")
    else:
        done = written() if condition else convert_to_tensor(False)
    if not executing_eagerly():
        get_default_graph().add_to_collection(SUMMARY_OPS, done)
    return done


def all_v2_summary_ops() -> list[Any] | None:
    """The default graph's ops that write summaries, for a session to run."""
    return None if executing_eagerly() else get_default_graph().get_collection(SUMMARY_OPS)
