"""Tensors, graphs, the op registry and the one way to apply an op."""

# First of all, since a fork must wait for the imports that follow.
from plait._src.core import forks  # noqa: F401
