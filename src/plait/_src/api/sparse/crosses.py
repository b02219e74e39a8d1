"""`tf.sparse.cross`: every combination of one feature from each input, row by row."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, strings
from plait._src.api.indexing import gather, where
from plait._src.api.math import cast, equal, maximum
from plait._src.api.reductions import cumsum, reduce_max, reduce_prod
from plait._src.api.segments import unsorted_segment_sum
from plait._src.api.sparse import parts
from plait._src.api.sparse.layout import checked
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import int64, string
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_ops import crossed
from plait._src.frontend.sparse_tensor import SparseTensor


def _features(matrix: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The row and the text of each entry, and the number of rows."""
    if isinstance(matrix, SparseTensor):
        indices, values, shape = parts(matrix)
    else:
        matrix = convert_to_tensor(matrix)
        shape, values = arrays.shape(matrix, int64), arrays.reshape(matrix, [-1])
        indices = where(creation.ones(shape))
    shape = checked(shape, equal(arrays.size(shape), 2), "Only matrices can be crossed.")
    texts = values if values.dtype is string else strings.as_string(cast(values, int64))
    return indices[:, 0], texts, shape[0]


def cross(inputs: Any, name: str | None = None, separator: Any = None) -> SparseTensor:
    """Join each combination into a string. Sparse inputs come first in it, then dense ones."""
    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"`inputs` must be a list of matrices, not {inputs!r}.")
    if not inputs:
        raise ValueError("There are no inputs to cross.")
    ordered = sorted(inputs, key=lambda matrix: not isinstance(matrix, SparseTensor))
    rows, texts, heights = zip(*map(_features, ordered), strict=True)
    height = checked(heights[0], equal(heights, heights[0]), "The inputs' numbers of rows differ.")
    counts = [unsorted_segment_sum(creation.ones_like(each), each, height) for each in rows]
    widths = reduce_prod(counts, 0)
    row = arrays.repeat(creation.range(height), widths)
    column = creation.range(arrays.size(row, int64)) - gather(cumsum(widths, exclusive=True), row)
    # A column's number has a digit for each input, of which the last changes fastest.
    pieces, rest = [], column
    for count, text in zip(counts[::-1], texts[::-1], strict=True):
        base, start = gather(count, row), gather(cumsum(count, exclusive=True), row)
        pieces += [gather(text, start + rest % base), "_X_" if separator is None else separator]
        rest //= base
    values = strings.join(pieces[:-1][::-1], name=name)
    shape = arrays.stack([height, maximum(reduce_max(widths), 0)])
    return SparseTensor(arrays.stack([row, column], 1), values, shape)


def cross_hashed(
    inputs: Any, num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    """A hash of every combination of one feature from each input, row by row."""
    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"`inputs` must be a list of matrices, not {inputs!r}.")
    columns = [parts(x) for x in inputs if isinstance(x, SparseTensor)]
    dense = [convert_to_tensor(x) for x in inputs if not isinstance(x, SparseTensor)]
    flat = [column[part] for part in range(3) for column in columns] + dense
    flat = [x if x.dtype is string else cast(x, int64) for x in flat]
    hashing = {"num_buckets": num_buckets, "hash_key": hash_key or 0xDECAFCAFFE}
    return SparseTensor(*crossed(flat, len(columns), "", out_type=int64, **hashing))
