"""Python control flow on the tensors of a graph."""

from plait._src.frontend.autograph.api import to_graph
from plait.autograph import experimental

__all__ = ["experimental", "to_graph"]
