"""Version 1's writer and reader of event files."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Any

from plait._src.api.summaries.event_writers import EventFileWriter, SessionEventWriter
from plait._src.api.summaries.graphs import as_drawing, is_message
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.formats.events import new_event, read_events
from plait._src.formats.schema import message_class


def summary_iterator(path: Any) -> Iterator[Any]:
    """The `Event`s of an event file."""
    return read_events(path)


def _require_message(value: Any, name: str) -> None:
    if not is_message(value, name):
        raise TypeError(f"Expected a {name}, not {type(value).__name__}.")


class FileWriter:
    """Writes an event file in `logdir`. No event waits in a queue, whatever its limits are."""

    def __init__(
        self,
        logdir: Any,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        if executing_eagerly():
            raise RuntimeError(
                "Version 1's FileWriter is not compatible with eager execution. "
                "Make it inside a graph, or write with tf.summary.create_file_writer."
            )
        self.event_writer = (
            EventFileWriter(logdir, max_queue, flush_secs, filename_suffix)
            if session is None
            else SessionEventWriter(session, logdir, filename_suffix)
        )
        self._described_tags: set[str] = set()
        self._run_tags: set[str] = set()
        if graph is not None or graph_def is not None:
            drawing = self._drawing(graph, graph_def)
            self.add_graph(drawing)
            meta_graph = message_class("MetaGraphDef")()
            meta_graph.graph_def.MergeFromString(drawing.SerializeToString())
            self.add_meta_graph(meta_graph)

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_logdir(self) -> str:
        return self.event_writer.get_logdir()

    def add_event(self, event: Any) -> None:
        """Write an `Event` as it is."""
        self.event_writer.add_event(event)

    def _add(self, step: Any, **content: Any) -> None:
        self.add_event(new_event(0 if step is None else int(step), **content))

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Write a `Summary`, or its bytes. A tag's metadata is written only the first time."""
        if not isinstance(summary, bytes):
            if not is_message(summary, "Summary"):
                raise TypeError(
                    f"Expected a Summary or its bytes, not {type(summary).__name__}. "
                    "A summary op must be run first."
                )
            summary = summary.SerializeToString()
        own = message_class("Summary").FromString(summary)
        for value in own.value:
            if value.HasField("metadata"):
                if value.tag in self._described_tags:
                    value.ClearField("metadata")
                self._described_tags.add(value.tag)
        self._add(global_step, summary=own)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        self._add(global_step, session_log=session_log)

    @staticmethod
    def _drawing(graph: Any, graph_def: Any) -> Any:
        if graph is not None and graph_def is not None:
            raise ValueError("Pass graph or graph_def, but not both.")
        return as_drawing(graph_def if graph is None else graph)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Write a `GraphDef`, or a `Graph` with the shapes of its tensors."""
        data = self._drawing(graph, graph_def).SerializeToString()
        self._add(global_step, graph_def=data)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        _require_message(meta_graph_def, "MetaGraphDef")
        self._add(global_step, meta_graph_def=meta_graph_def.SerializeToString())

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Write the `RunMetadata` of one run, under a tag that no other has."""
        if tag in self._run_tags:
            raise ValueError(f"The tag {tag!r} was already used for the metadata of a run.")
        self._run_tags.add(tag)
        tagged = {"tag": tag, "run_metadata": run_metadata.SerializeToString()}
        self._add(global_step, tagged_run_metadata=tagged)

    def flush(self) -> None:
        self.event_writer.flush()

    def close(self) -> None:
        self.event_writer.close()

    def reopen(self) -> None:
        """After `close`, go on in a new file."""
        self.event_writer.reopen()
        self._described_tags.clear()


_by_folder: dict[Any, FileWriter] = {}
_cache_lock = threading.RLock()


class FileWriterCache:
    """One `FileWriter` for each folder."""

    @staticmethod
    def get(logdir: Any) -> FileWriter:
        """The folder's writer. A new one starts with the default graph."""
        with _cache_lock:
            if (writer := _by_folder.get(logdir)) is None:
                writer = _by_folder[logdir] = FileWriter(logdir, get_default_graph())
            return writer

    @staticmethod
    def clear() -> None:
        """Close and forget every writer."""
        with _cache_lock:
            while _by_folder:
                _by_folder.popitem()[1].close()
