"""Pictures of graphs, through Graphviz."""

from __future__ import annotations

import operator
import os
import shutil
import subprocess
import warnings
from pathlib import Path
from typing import Any

from plait._src.api.drawing.dot import dot_source, with_tooltips
from plait._src.api.drawing.scene import Scene, scene_of
from plait._src.core import forks
from plait._src.core.graph import Graph
from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.function import Function
from plait._src.frontend.importer import graph_from

__all__ = ["draw"]

MOST_SECONDS = 60
_FORMATS = ("svg", "png", "pdf", "dot", "gv")
_NO_GRAPHVIZ = (
    "Drawing needs Graphviz, whose `dot` program is not on the PATH. Install it with "
    "`apt install graphviz`, `brew install graphviz` or `conda install graphviz`, "
    "or from https://graphviz.org/download."
)


class GraphvizError(RuntimeError):
    """Graphviz is missing, or it failed."""


class Drawing:
    """A picture of a graph. It shows itself in a notebook. `source` is its DOT text."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.source = dot_source(scene)

    @forks.cached_property
    def svg(self) -> str:
        return with_tooltips(self._render("svg").decode(), self._scene)

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the picture as svg, png, pdf or dot. By default the file's extension decides."""
        format = format or Path(path).suffix[1:].lower()
        if format not in _FORMATS:
            raise ValueError(f"A drawing is saved as one of {', '.join(_FORMATS)}, not {format!r}.")
        if format in ("png", "pdf"):
            data = self._render(format)
        else:
            data = (self.svg if format == "svg" else self.source).encode()
        Path(path).write_bytes(data)

    def _render(self, format: str) -> bytes:
        program = shutil.which("dot")
        if program is None:
            raise GraphvizError(_NO_GRAPHVIZ)
        try:
            done = subprocess.run(
                [program, f"-T{format}"],
                input=self.source.encode(),
                capture_output=True,
                timeout=MOST_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GraphvizError(
                f"Graphviz did not lay the graph out in {MOST_SECONDS} seconds. "
                "A smaller depth closes more of its scopes."
            ) from None
        if done.returncode or not done.stdout:
            reason = " ".join(done.stderr.decode(errors="replace").split())[:300]
            raise GraphvizError(f"Graphviz failed with status {done.returncode}. {reason}".strip())
        return done.stdout

    def __repr__(self) -> str:
        return f"<plait drawing of {len(self._scene.boxes)} boxes: .save(path), .svg, .source>"


def draw(graph_or_function: Any, depth: int | None = None) -> Drawing:
    """A picture of a graph, with shapes on its edges, and red where a size is lost.

    A `tf.function` needs an input signature or a trace, and its latest trace is drawn. Name scopes
    nested more than `depth` deep are closed into one box each, as are those that would not fit.
    """
    if depth is not None and operator.index(depth) < 0:
        raise ValueError(f"`depth` must be at least 0, not {depth}.")
    drawing = Drawing(scene_of(_graph_of(graph_or_function), depth))
    if shutil.which("dot") is None:
        warnings.warn(_NO_GRAPHVIZ, stacklevel=2)
    return drawing


def _graph_of(subject: Any) -> Graph:
    if isinstance(subject, Function):
        subject = _trace_of(subject)
    if isinstance(subject, ConcreteFunction):
        return subject.graph
    if isinstance(subject, Graph):
        return subject
    if hasattr(subject, "node") and hasattr(subject, "versions"):
        return graph_from(subject)
    raise TypeError(
        "`draw` takes a tf.Graph, a GraphDef, a tf.function or a concrete function, "
        f"not a {type(subject).__name__}."
    )


def _trace_of(function: Function) -> ConcreteFunction:
    traces = list(function._traces().by_key.values())
    if traces:
        return traces[-1]
    if function.input_signature is None:
        try:
            function.__signature__.bind()
        except TypeError:
            raise ValueError(
                f"{function!r} has no graph yet. Call it, give it an input_signature, "
                "or draw the result of its get_concrete_function."
            ) from None
    return function.get_concrete_function()
