"""Lazy re-exports for `plait.fold`, which explains its missing names in Fold's terms."""

from __future__ import annotations

import functools

from plait._src.api import library_exports

export = functools.partial(library_exports.export, library="Fold")
explain_missing = functools.partial(library_exports.explain_missing, library="Fold")
