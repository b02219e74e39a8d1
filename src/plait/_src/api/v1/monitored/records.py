"""What supervisors and hooks both write: graphs, session logs and the rate of steps."""

from __future__ import annotations

from typing import Any

from plait._src.api.v1 import logs
from plait._src.core import errors
from plait._src.core.graph import Graph
from plait._src.formats.schema import message_class
from plait._src.saving.meta_graph_writing import write_graph


def record_graph(graph: Graph, folder: Any, writer: Any) -> None:
    """Write `graph` to "graph.pbtxt" in the folder and to the writer, where these are given."""
    if not (folder or writer):
        return
    try:
        graph_def = graph.as_graph_def(add_shapes=True)
    except errors.UnimplementedError as error:
        # Training need not stop for a file that is only looked at.
        logs.warning("The graph was not written: %s", error.message)
        return
    if folder:
        write_graph(graph_def, folder, "graph.pbtxt")
    if writer:
        writer.add_graph(graph_def)


def record_status(writer: Any, status: str, step: Any = None, **fields: Any) -> None:
    """Tell the writer, if there is one, of a START, a STOP or a CHECKPOINT."""
    if writer:
        writer.add_session_log(message_class("SessionLog")(status=status, **fields), step)


def scalar_summary(tag: str, value: float) -> Any:
    summary = message_class("Summary")()
    summary.value.add(tag=tag, simple_value=value)
    return summary


def record_rate(writer: Any, step_tensor: Any, step: Any, steps: int, seconds: float) -> None:
    """Log the steps per second, and give them to the writer if there is one."""
    tag, rate = f"{step_tensor.op.name}/sec", steps / seconds if seconds > 0 else float("inf")
    if writer:
        writer.add_summary(scalar_summary(tag, rate), step)
    logs.info("%s: %g", tag, rate)
