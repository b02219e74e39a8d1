"""`make_csv_dataset`: batches of named columns, whose names and types come from the files."""

from __future__ import annotations

import collections
import contextlib
import csv
import io
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.api import folders
from plait._src.api.data.csv_files import CsvDataset, miscounted
from plait._src.api.data.dataset import AUTOTUNE, Dataset
from plait._src.api.data.readers import opened
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor

Rows = Callable[[str], Iterator[list[str]]]

_NUMBER_TYPES = (np.int32, int), (np.int64, int), (np.float32, float), (np.float64, float)


def _header(paths: Sequence[str], rows_of: Rows) -> list[str]:
    first = next(rows_of(paths[0]), [])
    for path in paths:
        if (header := next(rows_of(path), None)) is None:
            raise ValueError(f"{path} is empty, so it has no header.")
        if header != first:
            raise ValueError(f"The header of {path} is {header}, but {paths[0]} has {first}.")
    return first


def _default(fields: Sequence[str]) -> Tensor:
    """Zero in the narrowest type that holds all the fields, or else the empty string."""
    for dtype, read in _NUMBER_TYPES if fields else ():
        with contextlib.suppress(ValueError, OverflowError):
            limits: Any = np.iinfo(dtype) if read is int else np.finfo(dtype)
            low, high = read(limits.min), read(limits.max)
            if all(low <= read(field) <= high for field in fields):
                return convert_to_tensor(np.zeros(1, dtype))
    return convert_to_tensor([""])


def _positions(selected: Sequence[Any], names: Sequence[str]) -> list[int]:
    for column in selected:
        if column not in names and column not in range(len(names)):
            raise ValueError(f"There is no column {column!r} among {list(names)}.")
    positions = {names.index(column) if column in names else column for column in selected}
    if len(positions) < len(selected):
        raise ValueError(f"`select_columns` has a column twice: {selected}.")
    return sorted(positions)


def make_csv_dataset(
    file_pattern: Any,
    batch_size: Any,
    column_names: Sequence[str] | None = None,
    column_defaults: Any = None,
    label_name: str | None = None,
    select_columns: Any = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    num_parallel_reads: Any = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Dataset:
    """Batches of CSV records as dictionaries of columns, paired with labels if those are named."""
    paths = folders.glob(file_pattern)
    if not paths:
        raise ValueError(f"No files match {file_pattern!r}.")
    if compression_type not in (None, "", "GZIP", "ZLIB"):
        raise ValueError(f"The compression type {compression_type!r} is unknown.")

    def rows_of(path: str) -> Iterator[list[str]]:
        quoting = csv.QUOTE_MINIMAL if use_quote_delim else csv.QUOTE_NONE
        with opened(os.fsencode(path), (compression_type or "").encode()) as file:
            text = io.TextIOWrapper(file, encoding, newline="")
            try:
                yield from csv.reader(text, delimiter=field_delim, quoting=quoting)  # type: ignore[arg-type]
            except UnicodeDecodeError as error:
                error.reason += f", in {path}. Pass its `encoding`"
                raise

    if column_names is None and not header:
        raise ValueError("Files without a header need `column_names`.")
    names = _header(paths, rows_of) if column_names is None else list(column_names)
    if len(set(names)) < len(names):
        raise ValueError(f"Two columns have the same name: {names}.")
    selected = None if select_columns is None else _positions(select_columns, names)
    columns = range(len(names)) if selected is None else selected
    if column_defaults is None:
        records = (
            (path, number, row)
            for path in paths
            for number, row in itertools.islice(enumerate(rows_of(path), 1), header, None)
        )
        sample = []
        for path, number, row in itertools.islice(records, num_rows_for_inference):
            if len(row) != len(names):
                problem = miscounted(row, len(names), field_delim)
                raise ValueError(f"Row {number} of {path} {problem}.")
            sample.append(row)
        column_defaults = [
            _default([row[column] for row in sample if row[column] not in ("", na_value)])
            for column in columns
        ]
    if selected is not None and len(column_defaults) != len(selected):
        raise ValueError("`column_defaults` must have an item for each selected column.")
    names = [names[column] for column in columns]
    if label_name is not None and label_name not in names:
        raise ValueError(f"The label {label_name!r} is not among the columns {names}.")

    def records_of(path: Tensor) -> Dataset:
        dialect = header, field_delim, use_quote_delim, na_value
        found = CsvDataset(path, column_defaults, compression_type, None, *dialect, selected)
        return found.ignore_errors() if ignore_errors else found

    def named(*batch: Tensor) -> Any:
        features = collections.OrderedDict(zip(names, batch, strict=False))
        return features if label_name is None else (features, features.pop(label_name))

    files = Dataset.from_tensor_slices(paths)
    files = files.shuffle(len(paths), shuffle_seed) if shuffle else files
    dataset = files.interleave(records_of, num_parallel_reads or 1)
    dataset = dataset.shuffle(shuffle_buffer_size, shuffle_seed) if shuffle else dataset
    dataset = dataset.repeat(num_epochs).batch(batch_size, drop_remainder=num_epochs is None)
    return dataset.map(named).prefetch(prefetch_buffer_size or AUTOTUNE)
