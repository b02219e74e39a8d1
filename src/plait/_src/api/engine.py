"""Imported before any public name is served, so that the seams of `core` are filled."""

from plait._src import ops  # noqa: F401
from plait._src.frontend import graph_defs, session  # noqa: F401
from plait._src.runtime import eager  # noqa: F401
