"""MNIST as the tutorials and `contrib.learn` load it, from files that are on disk already."""

from __future__ import annotations

import gzip
import math
import os
import zlib
from typing import IO, Any, NamedTuple

import numpy as np

from plait._src.api.v1.random import get_seed
from plait._src.core import dtypes
from plait._src.core.facts import Array

__all__ = [
    "DEFAULT_SOURCE_URL",
    "DataSet",
    "Dataset",
    "Datasets",
    "dense_to_one_hot",
    "extract_images",
    "extract_labels",
    "load_mnist",
    "maybe_download",
    "read_data_sets",
]

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_FILES = [
    f"{part}-{kind}-ubyte.gz"
    for part in ("train", "t10k")
    for kind in ("images-idx3", "labels-idx1")
]
_UNSIGNED_BYTES = 8
_FAKE_COUNT, _PIXELS, _DIGITS = 10000, 28 * 28, 10


class Dataset(NamedTuple):
    """Examples, and what is to be predicted from them."""

    data: Any
    target: Any


class Datasets(NamedTuple):
    """The three parts of a data set."""

    train: Any
    validation: Any
    test: Any


def _array_in(file: IO[bytes], rank: int) -> Array:
    """The bytes of an IDX file, which may be compressed."""
    title, data = getattr(file, "name", "The file"), file.read()
    try:
        data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{title} is damaged: {error}") from None
    start = 4 * (1 + rank)
    if len(data) < start or data[:4] != bytes([0, 0, _UNSIGNED_BYTES, rank]):
        kind = "labels" if rank == 1 else "images"
        raise ValueError(f"{title} does not hold MNIST's {kind}: it starts with {data[:8]!r}.")
    sizes = np.frombuffer(data, ">u4", rank, 4).tolist()
    if len(data) - start < math.prod(sizes):
        raise ValueError(f"{title} is cut short: {len(data) - start} bytes cannot fill {sizes}.")
    return np.frombuffer(data, np.uint8, math.prod(sizes), start).reshape(sizes)


def extract_images(f: IO[bytes]) -> Array:
    """The images of an open file, as `uint8[count, rows, columns, 1]`."""
    return _array_in(f, 3)[..., None]


def dense_to_one_hot(labels_dense: Array, num_classes: int) -> Array:
    """A row of `float64` for each label, with a one in its place."""
    return np.eye(num_classes)[np.ravel(labels_dense)]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = _DIGITS) -> Array:
    """The labels of an open file."""
    labels = _array_in(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


class DataSet:
    """Images and labels, served in batches. As in TensorFlow, a seed goes to NumPy's generator."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        if (chosen := get_seed(seed)[seed is not None]) is not None:
            np.random.seed(chosen)
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"The images' dtype must be uint8 or float32, not {dtype.name}.")
        if not fake_data:
            if len(images) != len(labels):
                raise AssertionError(f"There are {len(images)} images but {len(labels)} labels.")
            if reshape:
                if images.ndim != 4 or images.shape[3] != 1:
                    raise AssertionError(f"Images of shape {images.shape} lack a single channel.")
                images = images.reshape(len(images), images.shape[1] * images.shape[2])
            if dtype == dtypes.float32:
                images = images.astype(np.float32) * np.float32(1 / 255)
        self.one_hot = one_hot
        # Programs read and replace these.
        self._images, self._labels = images, labels
        self._num_examples = _FAKE_COUNT if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    @property
    def images(self) -> Array:
        return self._images

    @property
    def labels(self) -> Array:
        return self._labels

    @property
    def num_examples(self) -> int:
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    def _start_epoch(self, shuffle: bool) -> None:
        self._index_in_epoch = 0
        if shuffle:
            order = np.random.permutation(self._num_examples)
            self._images, self._labels = self.images[order], self.labels[order]

    def _take(self, count: int) -> tuple[Array, Array]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch = rows.stop
        return self._images[rows], self._labels[rows]

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[Any, Any]:
        """The next images and labels. A batch at the end of an epoch is filled from the next."""
        if fake_data:
            label = [1] + [0] * (_DIGITS - 1) if self.one_hot else 0
            return [[1] * _PIXELS] * batch_size, [label] * batch_size
        if not self._epochs_completed and not self._index_in_epoch:
            self._start_epoch(shuffle)
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        last = self._take(max(left, 0))
        self._epochs_completed += 1
        self._start_epoch(shuffle)
        first = self._take(batch_size - len(last[0]))
        return np.concatenate([last[0], first[0]]), np.concatenate([last[1], first[1]])


def _absent(names: list[str], folder: Any, source: str) -> FileNotFoundError:
    return FileNotFoundError(
        f"plait downloads nothing. Put {', '.join(names)} in {os.path.abspath(folder)}, "
        f"from {source}"
    )


def maybe_download(filename: str, work_directory: Any, source_url: str) -> str:
    """The path of a file that is there already. If it is not, the error says where to put it."""
    if not os.path.exists(path := os.path.join(work_directory, filename)):
        raise _absent([filename], work_directory, source_url)
    return path


def _path_of(name: str, folder: Any) -> str | None:
    """Unpacking drops the suffix, and some tools then restore a name that has a dot."""
    unpacked = name.removesuffix(".gz")
    paths = [os.path.join(folder, x) for x in (name, unpacked, unpacked.replace("-idx", ".idx"))]
    return next(filter(os.path.isfile, paths), None)


def read_data_sets(
    train_dir: Any,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str = DEFAULT_SOURCE_URL,
) -> Datasets:
    """MNIST from its four files in `train_dir`. The first training examples are for validation."""
    options = {"one_hot": one_hot, "dtype": dtype, "reshape": reshape, "seed": seed}
    if fake_data:
        return Datasets(*(DataSet([], [], fake_data=True, **options) for _ in Datasets._fields))
    paths = {name: _path_of(name, train_dir) for name in _FILES}
    if missing := [name for name, path in paths.items() if path is None]:
        raise _absent(missing, train_dir, source_url or DEFAULT_SOURCE_URL)
    arrays = []
    for name, path in paths.items():
        print("Extracting", path)
        with open(str(path), "rb") as file:
            arrays.append(
                extract_labels(file, one_hot) if "labels" in name else extract_images(file)
            )
    images, labels, test_images, test_labels = arrays
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"`validation_size` must be from 0 to {len(images)}: {validation_size}.")
    return Datasets(
        DataSet(images[validation_size:], labels[validation_size:], **options),
        DataSet(images[:validation_size], labels[:validation_size], **options),
        DataSet(test_images, test_labels, **options),
    )


def load_mnist(train_dir: Any = "MNIST-data") -> Datasets:
    """`read_data_sets` with its defaults."""
    return read_data_sets(train_dir)


def load_dataset(name: str, size: str = "small", test_with_fake_data: bool = False) -> Datasets:
    """`load_mnist()`. plait has none of `contrib.learn`'s other data sets."""
    if name != "mnist":
        raise NotImplementedError(f"The data set {name!r} is not supported, only 'mnist'.")
    return load_mnist()
