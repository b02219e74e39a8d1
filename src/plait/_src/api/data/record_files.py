"""Datasets to files of records, and files of `Example`s to batches."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import records
from plait._src.api.data.dataset import AUTOTUNE, Dataset, file_names
from plait._src.api.data.readers import TFRecordDataset
from plait._src.api.data.stages import Function
from plait._src.api.data.structure import queried
from plait._src.api.examples import parse_example
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.tensor import is_eager
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import Cursor, Element


def _write(dataset: Array, path: Array, compression: Array) -> Element:
    with records.TFRecordWriter(path.item(), compression.item().decode()) as writer:
        for (record,) in iter(Cursor(dataset.item()).take, None):
            writer.write(record.item())
    return [np.array(True)]


class TFRecordWriter:
    """Writes a dataset of strings to a file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        compression = "" if compression_type is None else compression_type
        self._place = file_names(filename), convert_to_tensor(compression, dtypes.string)

    def write(self, dataset: Dataset) -> Any:
        """Replace the file. In a graph, this gives the op that does it."""
        spec = getattr(dataset, "element_spec", None)
        if not isinstance(dataset, Dataset) or spec != TensorSpec((), dtypes.string):
            raise TypeError(f"Expected a dataset of scalar strings, not {dataset!r}.")
        inputs = [dataset._variant_tensor, *self._place]
        done = queried(TensorSpec((), dtypes.bool), _write, *inputs)
        return None if is_eager(done) else done.op


def parse_example_dataset(
    features: Any, num_parallel_calls: Any = 1, deterministic: bool | None = None
) -> Function:
    """Parses batches of serialized `Example`s."""
    if features is None:
        raise ValueError("`features` must not be None.")
    return lambda dataset: dataset.map(lambda x: parse_example(x, features), num_parallel_calls)


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Function | None = None,
    label_key: str | None = None,
    reader_args: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    reader_num_threads: Any = None,
    parser_num_threads: Any = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Batches of parsed `Example`s, paired with labels if those are named."""
    if label_key and label_key not in features:
        raise ValueError(f"The label {label_key!r} is not among the features {list(features)}.")

    def records_of(path: Any) -> Dataset:
        found = (reader or TFRecordDataset)(path, *(reader_args or ()))
        # Some readers give a key before each record.
        return found.map(lambda _, x: x) if isinstance(found.element_spec, tuple) else found

    def parsed(serialized: Any) -> Any:
        batch = parse_example(serialized, features)
        return (batch, batch.pop(label_key)) if label_key else batch

    files = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    dataset = files.interleave(records_of, reader_num_threads or 1)
    dataset = dataset.shuffle(shuffle_buffer_size, shuffle_seed) if shuffle else dataset
    dataset = dataset.repeat(num_epochs).batch(batch_size, drop_final_batch or num_epochs is None)
    return dataset.map(parsed).prefetch(prefetch_buffer_size or AUTOTUNE)
