"""Writing graphs through version 2's default writer."""

from __future__ import annotations

import threading
import warnings
from typing import Any

from plait._src.api.summaries.graphs import as_drawing, drawing_of
from plait._src.api.summaries.version2 import plugin_metadata, summary_scope, write
from plait._src.api.summaries.writers import is_recording, recorded
from plait._src.core.context import state
from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.ops.summary_writers import WriteGraphSummary

_wanted = threading.local()


def graph(graph_data: Any) -> Tensor:
    """Write a `Graph` or a `GraphDef`, and tell whether it was recorded."""
    if not executing_eagerly():
        raise ValueError("tf.summary.graph cannot be called inside a graph.")

    def record(writer: Tensor) -> Any:
        return WriteGraphSummary(writer, 0, as_drawing(graph_data, ValueError).SerializeToString())

    return recorded(is_recording(True), record)


def _is_eager(name: str) -> bool:
    if not executing_eagerly():
        warnings.warn(f"tf.summary.{name} does nothing inside a graph.", stacklevel=3)
    return executing_eagerly()


def trace_on(graph: bool = True, profiler: bool = False, profiler_outdir: Any = None) -> None:
    """Note the graph of each `tf.function` that this thread calls, until `trace_export`."""
    if profiler:
        message = "plait writes no profile for TensorBoard. Use `plait profile`."
        warnings.warn(message, stacklevel=2)
    if _is_eager("trace_on") and state.called is None:
        state.called, _wanted.graphs = [], graph


def trace_export(name: str, step: Any = None, profiler_outdir: Any = None) -> None:
    """Write the graphs that were noted since `trace_on`, and stop noting them."""
    if not _is_eager("trace_export"):
        return
    if state.called is None:
        raise ValueError("There is no trace to export. Call tf.summary.trace_on first.")
    run = message_class("RunMetadata")()
    for called in state.called:
        run.function_graphs.add(pre_optimization_graph=drawing_of(called))
    if _wanted.graphs:
        with summary_scope(name, "graph_run_metadata_graph_summary") as (tag, _):
            metadata = plugin_metadata("graph_run_metadata_graph", content=b"1")
            write(tag, run.SerializeToString(), step, metadata)
    trace_off()


def trace_off() -> None:
    """Stop noting graphs, and forget those noted."""
    state.called = None
