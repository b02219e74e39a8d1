"""`Dataset.save` and `Dataset.load`, in the layout of TensorFlow's folders.

A folder has the spec of the elements, a record of the last run that finished, and that run's
shards. A shard is a TFRecord file with a `TensorProto` for each component of each element.
"""

from __future__ import annotations

import contextlib
import glob
import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from plait._src.api import records
from plait._src.api.data import streams, structure
from plait._src.api.data.functions import Bound, ElementFunction
from plait._src.api.data.stages import Function, built, calling, unboxing
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array, dtype_of_array
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.formats import atomic, tensors
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.formats.records import WINDOW_BITS, read_records
from plait._src.formats.schema import message_class, parse_message
from plait._src.frontend import nest
from plait._src.frontend.ragged_tensor import RaggedTensorSpec
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Cursor, Element, Items, Source
from plait._src.ops.encodings import serialized_array
from plait._src.saving.structures import UnknownSpec, structure_from_proto, structure_to_proto

_SPEC, _METADATA, _RUN = (
    "dataset_spec.pb",
    "snapshot.metadata",
    "data.experimental.SnapshotMetadataRecord",
)
_RECORD_FILES = 2
"""The version of the layout in which shards are TFRecord files."""
_SHARD = TensorSpec((), dtypes.int64)


def _path(path: Any) -> Tensor:
    return convert_to_tensor(os.fspath(path) if isinstance(path, os.PathLike) else path, "string")


def _compression(name: str | None) -> str:
    if name == "SNAPPY":
        raise NotImplementedError("plait has no SNAPPY compression. Use GZIP.")
    return records.TFRecordOptions.get_compression_type_string(None if name == "NONE" else name)


def _leaves(spec: Any) -> list[Any]:
    for leaf in (leaves := nest.flatten(spec)):
        if not isinstance(leaf, structure.SHAPED):
            kind = leaf.name if isinstance(leaf, UnknownSpec) else type(leaf).__name__
            raise NotImplementedError(f"plait cannot save or load elements that have a {kind}.")
    return leaves


def _encoded(leaf: Any, arrays: Sequence[Array]) -> bytes:
    """A sparse tensor is three variants, and a ragged one is a variant with its values last."""
    if isinstance(leaf, TensorSpec):
        return serialized_array(arrays[0])
    proto = message_class("TensorProto")(dtype=dtypes.variant.as_datatype_enum)
    if isinstance(leaf, RaggedTensorSpec):
        kind, shape, groups = "RaggedTensorVariant", [], [arrays[::-1]]
    else:
        kind, shape, groups = "tensorflow::Tensor", [3], [[array] for array in arrays]
    tensors.write_shape(proto.tensor_shape, tuple(shape))
    for group in groups:
        variant = proto.variant_val.add(type_name=kind)
        for array in group:
            tensors.write_array(variant.tensors.add(), array, dtype_of_array(array))
    return proto.SerializeToString()


def _decoded(record: bytes) -> Element:
    proto = parse_message("TensorProto", record)
    if proto.dtype != dtypes.variant.as_datatype_enum:
        return [tensors.array_from_proto(proto)]
    variants = list(proto.variant_val)
    if proto.tensor_content:  # Packed as strings are.
        proto.dtype = dtypes.string.as_datatype_enum
        packed = tensors.array_from_proto(proto).flat
        variants = [parse_message("VariantTensorDataProto", each) for each in packed]
    return [tensors.array_from_proto(x) for variant in variants for x in variant.tensors[::-1]]


def _write(
    source: Source, shard_of: Bound, path: Array, *, spec: Any, compression: str
) -> list[Array]:
    folder, leaves = local_path(path.item()), _leaves(spec)
    widths = [len(structure.components(leaf)) for leaf in leaves]
    run = message_class(_RUN)(
        run_id=str(int.from_bytes(os.urandom(8), "little")),
        creation_timestamp=time.time_ns() // 1000,
        version=_RECORD_FILES,
        dtype=[
            (x.dtype if type(x) is TensorSpec else dtypes.variant).as_datatype_enum for x in leaves
        ],
        finalized=True,
    )
    writers: dict[int, records.TFRecordWriter] = {}
    with translated_errors(folder), contextlib.ExitStack() as opened:
        for element in iter(Cursor(source).take, None):
            if isinstance(chosen := shard_of(element), errors.OpError):
                raise chosen
            if (shard := streams.number(chosen[0], "the shard")) not in writers:
                file = os.path.join(folder, run.run_id, f"{shard:08}.shard", "00000000.snapshot")
                atomic.make_folder_for(file)
                writers[shard] = opened.enter_context(records.TFRecordWriter(file, compression))
            for leaf, arrays in zip(leaves, structure.split(element, widths), strict=True):
                writers[shard].write(_encoded(leaf, arrays))
            run.num_elements += 1
    # These come last, so that a save which fails leaves an earlier one as it was.
    atomic.replace_file(os.path.join(folder, _SPEC), structure_to_proto(spec).SerializeToString())
    atomic.replace_file(os.path.join(folder, _METADATA), run.SerializeToString())
    return [np.array(True)]


def _in_one_shard(source: Source, path: Array, **options: Any) -> list[Array]:
    return _write(source, lambda _: [np.array(0)], path, **options)


def save(
    dataset: Any,
    path: Any,
    compression: str | None = None,
    shard_func: Function | None = None,
    checkpoint_args: Any = None,
) -> Any:
    """Write the elements to a folder, each in the shard that `shard_func` gives for it."""
    if checkpoint_args:
        raise NotImplementedError("plait cannot resume a save, so it takes no `checkpoint_args`.")
    _leaves(spec := dataset.element_spec)
    options = {"spec": spec, "compression": _compression(compression)}
    stage: Function = partial(_in_one_shard, **options)
    captured: list[Tensor] = []
    if shard_func is not None:
        traced = ElementFunction(shard_func, spec)
        if not _SHARD.is_compatible_with(traced.output_spec):
            raise errors.invalid_argument("`shard_func` must return a scalar of int64.")
        stage, captured = calling(partial(_write, **options), traced), traced.captured
    inputs = dataset._variant_tensor, *captured, _path(path)
    done = structure.queried(TensorSpec((), dtypes.bool), unboxing(stage), *inputs)
    return None if is_eager(done) else done.op


@contextlib.contextmanager
def _reading(path: str) -> Iterator[None]:
    from google.protobuf.message import DecodeError  # Slow to import.

    try:
        with translated_errors(path):
            yield
    except (DecodeError, TypeError, ValueError) as error:
        raise errors.DataLossError(None, None, f"{path} is damaged: {error}") from None


def _message(folder: str, name: str, kind: str) -> Any:
    with _reading(path := os.path.join(folder, name)), open(path, "rb") as file:
        return parse_message(kind, file.read())


def _last_run(path: Array) -> tuple[str, int]:
    """The folder of the shards, and the number of their elements."""
    run = _message(folder := local_path(path.item()), _METADATA, _RUN)
    if not run.finalized or not run.run_id.isalnum():
        raise errors.DataLossError(None, None, f"The save to {folder} did not finish.")
    if run.version != _RECORD_FILES:
        raise errors.unimplemented(f"plait cannot read saved datasets of version {run.version}.")
    return os.path.join(folder, run.run_id), run.num_elements


def _within(folder: str, pattern: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))


def _elements(shard: str, spec: Any, compression: str) -> Items:
    count, parts = len(nest.flatten(spec)), structure.components(spec)
    try:
        for file in _within(shard, "*.snapshot"):
            stream = read_records(file, WINDOW_BITS.get(compression))
            for group in zip(*[stream] * count, strict=False):
                with _reading(file):
                    element = [array for record in group for array in _decoded(record)]
                found = [TensorSpec(array.shape, dtype_of_array(array)) for array in element]
                if not structure.are_compatible(parts, found):
                    raise errors.invalid_argument(f"{file} holds {found}, which is not {spec}.")
                yield element
    except errors.OpError as error:
        yield error


def _shards(path: Array, *, spec: Any, compression: str) -> Source:
    folder, count = _last_run(path)
    if not (shards := _within(folder, "*.shard")) and count:
        raise errors.NotFoundError(None, None, f"The shards in {folder} are missing.")
    sources = (Source(partial(_elements, shard, spec, compression)) for shard in shards)
    return streams.listed([[source.boxed()] for source in sources])


def _counted(source: Source, path: Array) -> Source:
    return Source(source.items, _last_run(path)[1])


def load(
    path: Any,
    element_spec: Any = None,
    compression: str | None = None,
    reader_func: Function | None = None,
    wait: bool = False,
) -> Any:
    """The elements that `save` wrote. `reader_func` makes one dataset of a dataset of shards."""
    path = _path(path)
    if wait:
        raise NotImplementedError("plait does not wait for a save to finish.")
    if element_spec is None:
        if (known := fact_of(path).constant) is None:
            raise ValueError("`element_spec` is needed where `path` is not known while tracing.")
        stored = _message(local_path(known.item()), _SPEC, "StructuredValue")
        element_spec = structure_from_proto(stored)
    _leaves(element_spec)
    stage = partial(_shards, spec=element_spec, compression=_compression(compression))
    shards = built(structure.DatasetSpec(element_spec), stage, path)
    joined = shards.apply(reader_func) if reader_func else shards.interleave(lambda shard: shard)
    return joined._same(_counted, path)
