"""Ops that write and read checkpoints."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, String
from plait._src.formats.bundle_writing import Saved, merge_bundles, write_bundle
from plait._src.formats.bundles import index_path
from plait._src.formats.checkpoint_files import name_of
from plait._src.formats.checkpoints import open_checkpoint
from plait._src.formats.confinement import permit_writing
from plait._src.formats.local_files import local_path
from plait._src.formats.mismatches import require_entries
from plait._src.formats.tensor_slices import Slice, parse_slice, shape_of
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape


def _parsed(text: bytes) -> tuple[tuple[int, ...], Slice] | None:
    """The whole shape and the part, or `None` for all of a tensor of any shape."""
    try:
        return parse_slice(name_of(text)) if text else None
    except ValueError as error:
        raise errors.invalid_argument(f"{error}.") from None


def _require_lists(prefix: Fact, tensor_names: Fact, shape_and_slices: Fact, count: int) -> None:
    require_rank(prefix.shape, 0, "`prefix`")
    for what, listed in (
        ("`tensor_names`", tensor_names),
        ("`shape_and_slices`", shape_and_slices),
    ):
        require_rank(listed.shape, 1, what)
        if listed.shape and isinstance(listed.shape[0], int) and listed.shape[0] != count:
            raise ShapeError(f"{what} needs {count} elements, one for each tensor")


def saved_shape(
    prefix: Fact, tensor_names: Fact, shape_and_slices: Fact, tensors: list[Fact]
) -> Shape:
    _require_lists(prefix, tensor_names, shape_and_slices, len(tensors))
    return ()


@op(shape=saved_shape, effectful=True, differentiable=False)
def SaveV2(
    prefix: String, tensor_names: String, shape_and_slices: String, tensors: list[Array]
) -> None:
    """Write a V2 checkpoint. A tensor with a text such as "4 6 0,2:-" is a part of a larger one."""
    saved = []
    for name, text, array in zip(tensor_names, shape_and_slices, tensors, strict=True):
        place = _parsed(text)
        if place and shape_of(place[1], place[0]) != array.shape:
            raise errors.invalid_argument(
                f"{name_of(name)} has the shape {list(array.shape)}, "
                f"which is not that of the slice {name_of(text)!r}."
            )
        saved.append(Saved(name_of(name), array, *(place or ((), ()))))
    permit_writing(prefix.item())
    write_bundle(local_path(prefix.item()), saved)


def _restore(prefix: Array, names: Array, texts: Array, dtypes: Sequence[DType]) -> list[Array]:
    file = open_checkpoint(prefix.item())
    wanted = list(zip(map(name_of, names.flat), map(_parsed, texts.flat), dtypes, strict=True))
    require_entries(file, {name: (dtype, place and place[0]) for name, place, dtype in wanted})
    arrays = []
    for name, place, dtype in wanted:
        # One name may be wanted twice, in different ways.
        require_entries(file, {name: (dtype, place and place[0])})
        arrays.append(file.read(name, place and place[1]))
    return arrays


def _sliced_shapes(texts: Fact, count: int) -> list[Shape]:
    if texts.value is None:
        return [None] * count
    try:
        places = [parse_slice(name_of(text)) if text else None for text in texts.value.flat]
    except ValueError as error:
        raise ShapeError(str(error)) from None
    return [place and shape_of(place[1], place[0]) for place in places]


def restored_shapes(
    prefix: Fact, tensor_names: Fact, shape_and_slices: Fact, *, dtypes: Sequence[DType]
) -> list[Shape]:
    _require_lists(prefix, tensor_names, shape_and_slices, len(dtypes))
    return _sliced_shapes(shape_and_slices, len(dtypes))


@op(shape=restored_shapes, dtype="dtypes", outputs="dtypes", stateful=True, differentiable=False)
def RestoreV2(
    prefix: String, tensor_names: String, shape_and_slices: String, *, dtypes: Sequence[DType]
) -> list[Array]:
    """Tensors, or parts of them, from a checkpoint of either format."""
    return _restore(prefix, tensor_names, shape_and_slices, dtypes)


def _require_scalars(*inputs: Fact) -> Shape:
    for operand in inputs:
        require_rank(operand.shape, 0, "each input")
    return ()


def restored_shape(file_pattern: Fact, tensor_name: Fact) -> Shape:
    _require_scalars(file_pattern, tensor_name)
    return None


@op(shape=restored_shape, dtype="dt", stateful=True, differentiable=False)
def Restore(
    file_pattern: String, tensor_name: String, *, dt: DType, preferred_shard: int = -1
) -> Array:
    """One tensor from a checkpoint."""
    return _restore(file_pattern, tensor_name, np.array(b"", object), [dt])[0]


def restored_slice_shape(file_pattern: Fact, tensor_name: Fact, shape_and_slice: Fact) -> Shape:
    _require_scalars(file_pattern, tensor_name, shape_and_slice)
    return _sliced_shapes(shape_and_slice, 1)[0]


@op(shape=restored_slice_shape, dtype="dt", stateful=True, differentiable=False)
def RestoreSlice(
    file_pattern: String,
    tensor_name: String,
    shape_and_slice: String,
    *,
    dt: DType,
    preferred_shard: int = -1,
) -> Array:
    """One tensor, or a part of it, from a checkpoint."""
    return _restore(file_pattern, tensor_name, shape_and_slice, [dt])[0]


def merged_shape(checkpoint_prefixes: Fact, destination_prefix: Fact) -> Shape:
    require_rank(checkpoint_prefixes.shape, 1, "`checkpoint_prefixes`")
    require_rank(destination_prefix.shape, 0, "`destination_prefix`")
    return ()


@op(shape=merged_shape, effectful=True, differentiable=False)
def MergeV2Checkpoints(
    checkpoint_prefixes: String,
    destination_prefix: String,
    *,
    delete_old_dirs: bool = True,
    allow_missing_files: bool = False,
) -> None:
    """Move V2 checkpoints into one, of which they become the shards."""
    permit_writing(destination_prefix[()])
    sources, prefix = list(map(local_path, checkpoint_prefixes)), local_path(destination_prefix[()])
    present = [source for source in sources if os.path.exists(index_path(source))]
    if not present or (len(present) < len(sources) and not allow_missing_files):
        absent = [source for source in sources if source not in present]
        raise errors.invalid_argument(f"There are no checkpoints to merge at {absent}.")
    merge_bundles(present, prefix)
    if delete_old_dirs:
        for folder in set(map(os.path.dirname, sources)):
            # A folder that still holds anything stays.
            with contextlib.suppress(OSError):
                os.rmdir(folder)


@op(shape=_require_scalars, differentiable=False)
def ShardedFilename(basename: String, shard: Int32, num_shards: Int32) -> String:
    """The name of one shard's file."""
    return np.array(b"%s-%05d-of-%05d" % (basename.item(), shard.item(), num_shards.item()), object)


@op(shape=_require_scalars, differentiable=False)
def ShardedFilespec(basename: String, num_shards: Int32) -> String:
    """A pattern that matches the files of all shards."""
    return np.array(b"%s-?????-of-%05d" % (basename.item(), num_shards.item()), object)
