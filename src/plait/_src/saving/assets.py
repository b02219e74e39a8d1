"""`Asset`: a file that travels with a SavedModel."""

from __future__ import annotations

import os
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import init_scope
from plait._src.frontend.tracking import Trackable


class Asset(Trackable):
    """A file that saving copies into the model. In a loaded model, its path is that of the copy."""

    def __init__(self, path: Any) -> None:
        if isinstance(path, os.PathLike):
            path = os.fspath(path)
        with init_scope():
            self._path = convert_to_tensor(path, dtypes.string, name="asset_path")

    @property
    def asset_path(self) -> Tensor:
        """The file's present path, as a string tensor."""
        return self._path

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self._path
