"""`tf.contrib.summary`: version 1's values through version 2's writers, recorded on request."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from plait._src.api import math
from plait._src.api.summaries import writers
from plait._src.api.summaries.graphs import as_drawing
from plait._src.api.summaries.version1 import tagged_scope
from plait._src.api.summaries.writers import SummaryWriter, defaults, is_recording, record_if
from plait._src.api.v1.global_steps import get_or_create_global_step
from plait._src.api.v1.graphs import placeholder
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.session import get_default_session
from plait._src.ops import summary_writers as ops
from plait._src.ops.summary_values import RED


def create_file_writer(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: str | None = None,
) -> SummaryWriter:
    """A writer for `logdir`, or one that does nothing if that is `None`."""
    if logdir is None:
        return writers.create_noop_writer()
    shared_name = f"logdir:{logdir}" if name is None else name
    with scopes.init_scope():
        settings = writers.file_settings(logdir, max_queue, flush_millis, filename_suffix)
        return writers.FileSummaryWriter(shared_name, settings)


def create_db_writer(
    db_uri: Any,
    experiment_name: Any = None,
    run_name: Any = None,
    user_name: Any = None,
    name: str | None = None,
) -> SummaryWriter:
    """Unsupported, as TensorBoard no longer reads databases."""
    raise errors.unimplemented("plait writes no summaries to databases. Use create_file_writer.")


def eval_dir(model_dir: Any, name: str | None = None) -> str:
    """The folder for the summaries of an evaluation."""
    return os.path.join(model_dir, f"eval_{name}" if name else "eval")


def always_record_summaries() -> AbstractContextManager[None]:
    """Write the summaries inside."""
    return record_if(True)


def never_record_summaries() -> AbstractContextManager[None]:
    """Do not write the summaries inside."""
    return record_if(False)


def record_summaries_every_n_global_steps(
    n: Any, global_step: Any = None
) -> AbstractContextManager[None]:
    """Write the summaries inside when the step is a multiple of `n`."""
    step = get_or_create_global_step() if global_step is None else global_step

    def is_due() -> Tensor:
        return math.equal(step % n, 0)

    return record_if(is_due if executing_eagerly() else is_due())


def should_record_summaries() -> Tensor:
    """Whether a summary here would be written."""
    return convert_to_tensor(is_recording(False), dtypes.bool)


def _as_step(step: Any) -> Tensor:
    step = get_or_create_global_step() if step is None else step
    if is_tensor_like(step):
        return math.cast(step, dtypes.int64)
    return convert_to_tensor(step, dtypes.int64)


def _summary(
    name: str, tensor: Any, family: str | None, step: Any, write: Callable[..., Any]
) -> Any:
    if defaults.writer is None:
        return scopes.no_op()
    condition = is_recording(False)
    if step is None and condition is not False:
        # A variable cannot be made inside the branch.
        step = get_or_create_global_step()
    with tagged_scope(name, family, "summary", [tensor]) as (tag, _):
        return writers.recorded(condition, lambda writer: write(writer, _as_step(step), tag))


def generic(
    name: str, tensor: Any, metadata: Any = None, family: str | None = None, step: Any = None
) -> Any:
    """Write a whole tensor."""
    if hasattr(metadata, "SerializeToString"):
        metadata = metadata.SerializeToString()

    def write(writer: Tensor, step: Tensor, tag: str) -> Any:
        return ops.WriteSummary(writer, step, tensor, tag, b"" if metadata is None else metadata)

    return _summary(name, tensor, family, step, write)


def scalar(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    """Write one number."""
    return _summary(name, tensor, family, step, lambda *at: ops.WriteScalarSummary(*at, tensor))


def histogram(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    """Write how values are spread."""
    return _summary(name, tensor, family, step, lambda *at: ops.WriteHistogramSummary(*at, tensor))


def image(
    name: str,
    tensor: Any,
    bad_color: Any = None,
    max_images: int = 3,
    family: str | None = None,
    step: Any = None,
) -> Any:
    """Write images of `[batch, height, width, channels]`."""
    color = RED if bad_color is None else bad_color

    def write(*at: Any) -> Any:
        return ops.WriteImageSummary(*at, tensor, color, max_images=max_images)

    return _summary(name, tensor, family, step, write)


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int,
    family: str | None = None,
    step: Any = None,
) -> Any:
    """Write clips of `[batch, frames]` or `[batch, frames, channels]`."""

    def write(*at: Any) -> Any:
        return ops.WriteAudioSummary(*at, tensor, sample_rate, max_outputs=max_outputs)

    return _summary(name, tensor, family, step, write)


def graph(param: Any, step: Any = None, name: str | None = None) -> Any:
    """Write a `Graph`, a `GraphDef`, or a tensor that holds a serialized one."""
    if defaults.writer is None:
        return scopes.no_op()
    data = param if isinstance(param, Tensor) else as_drawing(param).SerializeToString()
    return ops.WriteGraphSummary(defaults.writer._resource, _as_step(step), data, name=name)


def _default_handle() -> Tensor:
    if defaults.writer is None:
        raise RuntimeError("There is no default summary writer.")
    return defaults.writer._resource


def import_event(tensor: Any, name: str | None = None) -> Any:
    """Write a serialized `Event` as it is."""
    return ops.ImportEvent(_default_handle(), tensor, name=name)


def summary_writer_initializer_op() -> list[Any]:
    """The ops that open the default graph's writers."""
    if executing_eagerly():
        raise RuntimeError("Only a graph's summary writers have initializers.")
    return get_default_graph().get_collection(writers.WRITER_INITIALIZERS)


def initialize(graph: Any = None, session: Any = None) -> None:
    """Open the default graph's writers in a session, and write `graph` to the default one."""
    if executing_eagerly():
        return
    handle = _default_handle()
    if (session := get_default_session() if session is None else session) is None:
        raise ValueError("There is no default session, so `session` must be given.")
    session.run(summary_writer_initializer_op())
    if graph is not None:
        data, fed = as_drawing(graph).SerializeToString(), placeholder(dtypes.string)
        session.run(ops.WriteGraphSummary(handle, 0, fed), {fed: data})
