"""While a model loads, its ops may read only in its folder, and may write nowhere."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.formats.saved_models import BINARY_NAME, belongs_to, model_file, variables_prefix


class _Model(NamedTuple):
    folder: str
    graph_file: str
    checkpoint: str | None = None


class _Confinement(threading.local):
    model: _Model | None = None


_confinement = _Confinement()


@contextlib.contextmanager
def confined_to(model: Any) -> Iterator[None]:
    """`model` is a SavedModel's folder, or else a MetaGraph's file."""
    path = os.fsdecode(model)
    if os.path.isfile(path):
        found = _Model(os.path.dirname(path) or ".", path)
    else:
        graph_file = model_file(path) or os.path.join(path, BINARY_NAME)
        found = _Model(path, graph_file, variables_prefix(path))
    before, _confinement.model = _confinement.model, found
    try:
        yield
    finally:
        _confinement.model = before


def permit_reading(path: Any) -> None:
    if (model := _confinement.model) is None:
        return
    # The place of the checkpoint is not the model's choice.
    if (name := os.fsdecode(path)) != model.checkpoint and not belongs_to(name, model.graph_file):
        message = f"Loading {model.folder} would read {name}, which is outside that folder."
        raise errors.PermissionDeniedError(None, None, message)


def permit_writing(path: Any) -> None:
    if (model := _confinement.model) is not None:
        message = f"Loading {model.folder} would write to {os.fsdecode(path)}."
        raise errors.PermissionDeniedError(None, None, message)
