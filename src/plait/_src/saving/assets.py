"""`Asset`: a file that travels with a SavedModel."""

from __future__ import annotations

import os
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.pickling import reduced
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend.scopes import init_scope
from plait._src.frontend.tracking import Trackable
from plait._src.saving import carried_files


class Asset(Trackable):
    """A file that saving copies into the model. In a loaded model, its path is that of the copy."""

    def __init__(self, path: Any) -> None:
        # As bytes, since the name of a file need not be UTF-8.
        spelled = os.fsencode(path) if isinstance(path, (str, os.PathLike)) else path
        with init_scope():
            self._path = convert_to_tensor(spelled, dtypes.string, name="asset_path")
        # A trace captures only the tensor, and its pickle must carry the file.
        vars(self._path)["_asset"] = self

    @property
    def asset_path(self) -> Tensor:
        """The file's present path, as a string tensor."""
        return self._path

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self._path

    def __reduce_ex__(self, protocol: Any) -> Any:
        if type(self) is not Asset or not is_eager(self._path):
            return super().__reduce_ex__(protocol)
        path = os.fsdecode(self._path._value.item())
        return reduced("asset", path, carried_files.contents_of(path))


def asset_from(path: str, contents: bytes | None) -> Asset:
    """A pickled asset. If its file is not at `path` on this host, it gets a temporary one."""
    if contents is not None and carried_files.contents_of(path) != contents:
        path = carried_files.placed(os.path.basename(path), contents)
    return Asset(path)
