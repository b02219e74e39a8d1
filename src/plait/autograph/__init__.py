"""Python control flow on the tensors of a graph."""

from plait._src.frontend.autograph.api import set_verbosity, to_code, to_graph, trace
from plait.autograph import experimental

__all__ = ["experimental", "set_verbosity", "to_code", "to_graph", "trace"]
