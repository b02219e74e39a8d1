"""Imported before any public name is served, so that the seams of `core` are filled."""

import contextlib
import importlib

import plait._src.ops  # noqa: F401

for _name in ("frontend.graph_defs", "frontend.session", "runtime.executable"):
    with contextlib.suppress(Exception):
        importlib.import_module(f"plait._src.{_name}")
