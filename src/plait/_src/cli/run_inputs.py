"""`plait run --input`: values from files, fitted to the tensors that they feed."""

from __future__ import annotations

import io
import json
import os
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from plait._src.cli.models import listing
from plait._src.core import dtypes, errors
from plait._src.core.facts import Array
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.formats.recognition import stand_in_description

_ARRAY_START = b"\x93NUMPY"
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM")
_CHANNELS = (1, 3, 4)


def describe(tensor: Tensor) -> str:
    if tensor.ndim is None:
        return f"{tensor.dtype.name} of any shape"
    sizes = ["?" if size is None else str(size) for size in tensor.shape.as_list()]
    return f"{tensor.dtype.name}[{', '.join(sizes)}]"


def named_values(source: str) -> dict[str, Array] | None:
    """The arrays of an .npz file or of a JSON object. Other sources have no names."""
    path = _path(source)
    if source.startswith("@"):
        return None
    if path.suffix.lower() == ".npz":
        with _opened(path) as stream:
            try:
                with zipfile.ZipFile(stream) as archive:
                    return {
                        name.removesuffix(".npy"): _read_array(
                            archive.open(name), f"{source}/{name}"
                        )
                        for name in archive.namelist()
                    }
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise ValueError(f"{source} is not an .npz file, or is damaged: {error}.") from None
    if _is_json(source) and isinstance(value := _read_json(source), dict):
        return {name: _from_json(each, source) for name, each in value.items()}
    return None


def read_value(source: str, name: str, tensor: Tensor) -> Array:
    """What a source holds, in the way that this tensor takes it."""
    path, dtype = _path(source), tensor.dtype.base_dtype
    if (named := named_values(source)) is not None:
        if name not in named and len(named) != 1:
            raise ValueError(f"{source} has no array {name!r}. It has {listing(list(named))}.")
        return named[name] if name in named else next(iter(named.values()))
    if source.startswith("@"):
        return _raw(path, tensor)
    if _is_json(source):
        return _from_json(_read_json(source), source)
    if dtype is dtypes.string and path.suffix.lower() != ".npy":
        data = path.read_bytes()
        is_array = data.startswith(_ARRAY_START)
        return _read_array(io.BytesIO(data), source) if is_array else _string(data, tensor)
    with _opened(path) as stream:
        head = stream.peek(8)
        if path.suffix.lower() == ".npy" or head.startswith(_ARRAY_START):
            return _read_array(stream if stream.seekable() else io.BytesIO(stream.read()), source)
        if head.startswith(_IMAGE_STARTS):
            return _image(stream.read(), source, tensor)
    raise ValueError(
        f"{source} is not a .npy file, an .npz file, a .json file or an image, "
        f"and the input {name!r} is {describe(tensor)}."
    )


def fitted(array: Array, source: str, name: str, tensor: Tensor) -> Array:
    misfit = f"The input {name!r} is {describe(tensor)}, but {source} holds"
    held = "string" if array.dtype.kind in "OS" else array.dtype.name
    if not tensor.shape.is_compatible_with(array.shape):
        raise ValueError(f"{misfit} {held}{list(array.shape)}.")
    dtype = tensor.dtype.base_dtype
    if dtype is dtypes.string and (array.dtype.kind in "OSU" or not array.size):
        return (np.char.encode(array) if array.dtype.kind == "U" else array).astype(object)
    is_numeric = dtype is not dtypes.string and dtype.is_numpy_compatible
    if not is_numeric or not np.can_cast(array.dtype, complex if dtype.is_complex else "g"):
        raise ValueError(f"{misfit} {held}.")
    with np.errstate(all="ignore"):
        converted = array.astype(dtypes.numpy_dtype(dtype), copy=False)
    # Rounding to a narrower float is expected. Any other change of value is a mistake.
    if dtype.is_floating or dtype.is_complex:
        fits = np.array_equal(np.isfinite(converted), np.isfinite(array))
    else:
        fits = np.array_equal(converted, array)
    if not fits:
        raise ValueError(f"{misfit} {held} values that do not fit.")
    return converted


def _path(source: str) -> Path:
    return Path(os.path.expanduser(source.removeprefix("@")))


def _opened(path: Path) -> io.BufferedReader:
    if path.is_file() and (description := stand_in_description(path)):
        raise ValueError(description)
    return path.open("rb")


def _read_array(stream: Any, source: str) -> Array:
    try:
        return np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        reason = str(error).rstrip(".")
    except (SyntaxError, TypeError, OverflowError, tokenize.TokenError):
        reason = "its header is damaged"
    raise ValueError(f"{source} is not a .npy file of plain values: {reason}.")


def _is_literal(source: str) -> bool:
    if os.path.exists(_path(source)):
        return False
    is_number = source.lstrip("-")[:1].isdecimal() and not source.strip("0123456789.eE+-")
    return is_number or source in ("true", "false") or source.startswith(("[", "{", '"'))


def _is_json(source: str) -> bool:
    return source.lower().endswith(".json") or _is_literal(source)


def _read_json(source: str) -> Any:
    text: str | bytes = source
    if not _is_literal(source):
        with _opened(_path(source)) as stream:
            text = stream.read()
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source[:200]} is not valid JSON: {error}.") from None


def _from_json(value: Any, source: str) -> Array:
    problem = ValueError(f"{source[:200]} must hold a regular array of numbers, or one of strings.")
    try:
        items = np.array(value, object)
    except ValueError:
        raise problem from None
    kinds = set(map(type, items.reshape(-1)))
    if kinds == {str}:
        try:
            encoded = [item.encode(errors="surrogateescape") for item in items.reshape(-1)]
        except UnicodeEncodeError as error:
            raise ValueError(f"{source[:200]} holds a string that is not text: {error}.") from None
        return np.array(encoded, object).reshape(items.shape)
    if type(None) in kinds:
        raise ValueError(f"{source[:200]} holds a null, which no tensor can. For a float, use NaN.")
    if not kinds <= {int, float, bool} or (array := np.array(value)).dtype.kind == "O":
        raise problem
    return array


def _string(data: bytes, tensor: Tensor) -> Array:
    return np.array(data, object).reshape((1,) * (tensor.ndim or 0))


def _raw(path: Path, tensor: Tensor) -> Array:
    if tensor.dtype.base_dtype is dtypes.uint8:
        return np.fromfile(path, np.uint8).reshape((1,) * ((tensor.ndim or 1) - 1) + (-1,))
    return _string(path.read_bytes(), tensor)


def _image(data: bytes, source: str, tensor: Tensor) -> Array:
    """Pixels from 0 to 255, with the tensor's channels and in its layout."""
    sizes = [None] * 4 if tensor.ndim is None else tensor.shape.as_list()
    is_planar = len(sizes) > 2 and sizes[-1] not in _CHANNELS and sizes[-3] in _CHANNELS
    is_planar &= len(sizes) == 4 or sizes[-1] is None or sizes[0] != 1
    is_flat = len(sizes) == 2 or (len(sizes) == 3 and not is_planar and (sizes[-1] or 0) > 4)
    channels = 1 if is_flat else sizes[-3 if is_planar else -1] if sizes else 0
    try:
        pixels = OPS["DecodeImage"](
            data, channels=channels if channels in _CHANNELS else 0, expand_animations=False
        ).numpy()
    except (errors.OpError, ImportError) as error:
        raise ValueError(f"{source}: {getattr(error, 'message', error)}") from None
    pixels = pixels[..., 0] if is_flat else pixels.transpose(2, 0, 1) if is_planar else pixels
    return pixels.reshape((1,) * (len(sizes) - pixels.ndim) + pixels.shape)
