"""Making string tensors, and taking them apart."""

from __future__ import annotations

from typing import Any

from plait._src.api.arrays import concat, ensure_shape, rank, reshape, shape
from plait._src.api.reductions import reduce_max, reduce_prod
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_operations import refusal
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.ops import hashes, joined_strings, patterns, strings
from plait._src.ops.creation import Range
from plait._src.ops.parsing import StringToNumber
from plait._src.ops.text import AsString, StringFormat, StringJoin


def _each(op: Any, input: Any, *args: Any, **options: Any) -> Any:
    """Apply an op that works string by string, to a dense or a ragged tensor."""
    if isinstance(input, RaggedTensor):
        return input.with_values(op(input.values, *args, **options))
    return op(input, *args, **options)


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each element as text."""
    notation = {"precision": precision, "scientific": scientific, "shortest": shortest}
    return AsString(input, width=width, fill=fill, name=name, **notation)


def join(inputs: Any, separator: str = "", name: str | None = None) -> Tensor:
    """String tensors joined element by element."""
    return StringJoin(list(inputs), separator=separator, name=name)


def format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """A scalar: `template`, with a summary of a tensor in place of each `placeholder`."""
    inputs = [inputs] if is_tensor_like(inputs) else list(inputs)
    if template.count(placeholder) != len(inputs):
        raise ValueError(f"{template!r} does not have {len(inputs)} of {placeholder!r}.")
    return StringFormat(
        inputs, template=template, placeholder=placeholder, summarize=summarize, name=name
    )


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """How long each string is: in bytes, or in characters if `unit` is "UTF8_CHAR"."""
    return _each(strings.StringLength, input, unit=unit, name=name)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """Each string in lower case: its ASCII letters, or all of them if `encoding` is "utf-8"."""
    return _each(strings.StringLower, input, encoding=encoding, name=name)


def upper(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """Each string in upper case: its ASCII letters, or all of them if `encoding` is "utf-8"."""
    return _each(strings.StringUpper, input, encoding=encoding, name=name)


def strip(input: Any, name: str | None = None) -> Tensor:
    """Each string without the white space at its ends."""
    return _each(strings.StringStrip, input, name=name)


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """At most `len` units of each string, from `pos` on. A negative `pos` counts from the end."""
    return strings.Substr(input, pos, len, unit=unit, name=name)


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keepdims: bool = False,
    separator: str = "",
    name: str | None = None,
) -> Tensor:
    """The strings joined along `axis`, or along all axes."""
    if isinstance(inputs, RaggedTensor) and inputs.shape.rank == 2 and axis in (1, -1):
        rows = inputs.value_rowids(), inputs.nrows()
        joined = unsorted_segment_join(inputs.values, *rows, separator, name)
        return joined[:, None] if keepdims else joined
    inputs = convert_to_tensor(inputs, dtypes.string)
    axis = Range(rank(inputs) - 1, -1, -1) if axis is None else axis
    return strings.ReduceJoin(inputs, axis, keep_dims=keepdims, separator=separator, name=name)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    """Each string with `rewrite` in place of every match of an RE2 pattern, or of the first."""
    return _each(
        patterns.RegexReplace, input, pattern, rewrite, replace_global=replace_global, name=name
    )


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    """Whether an RE2 pattern matches the whole of each string."""
    return patterns.RegexFullMatch(input, pattern, name=name)


def to_number(input: Any, out_type: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """The number that each string spells."""
    return _each(StringToNumber, input, out_type=out_type, name=name)


def to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    """A number under `num_buckets` for each string, which is the same in every process."""
    return _each(strings.StringToHashBucketFast, input, num_buckets=num_buckets, name=name)


def to_hash_bucket(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    """`to_hash_bucket_fast`, with TensorFlow's older hash."""
    return hashes.StringToHashBucket(input, num_buckets=num_buckets, name=name)


def to_hash_bucket_strong(
    input: Any, num_buckets: int, key: Any, name: str | None = None
) -> Tensor:
    """`to_hash_bucket_fast`, with SipHash under a `key` of two integers."""
    return hashes.StringToHashBucketStrong(input, num_buckets=num_buckets, key=key, name=name)


def unsorted_segment_join(
    inputs: Any, segment_ids: Any, num_segments: Any, separator: str = "", name: str | None = None
) -> Tensor:
    """The strings that share an id, joined in order."""
    return joined_strings.UnsortedSegmentJoin(
        inputs, segment_ids, num_segments, separator=separator, name=name
    )


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    """Each run of `ngram_width` neighbours along the last axis, joined. It may be a list."""
    pads = pad_values if isinstance(pad_values, (list, tuple)) else [pad_values] * 2
    if pad_values is not None and (
        len(pads) != 2 or not all(isinstance(x, (str, bytes)) for x in pads)
    ):
        raise TypeError(f"`pad_values` must be a string or a pair of them, not {pad_values!r}.")
    if padding_width is not None and (padding_width < 1 or pad_values is None):
        raise ValueError("`padding_width` must be positive, and needs `pad_values`.")
    widths = list(ngram_width) if isinstance(ngram_width, (list, tuple)) else [ngram_width]
    if min(widths, default=1) < 1:
        raise ValueError(f"The widths must be positive, unlike {ngram_width}.")
    tokens, splits, outer = flat_rows(data, dtypes.string)
    joined, ends = joined_strings.StringNGrams(
        tokens,
        splits,
        separator=separator,
        ngram_widths=widths,
        left_pad=pads[0] or "",
        right_pad=pads[1] or "",
        pad_width=0 if pad_values is None else padding_width or -1,
        preserve_short_sequences=preserve_short_sequences,
    )
    if isinstance(data, RaggedTensor):
        return RaggedTensor(joined, ends, internal=True)
    return reshape(joined, concat([outer, [reduce_max(ends[:2])]], 0), name)


def flat_rows(x: Any, dtype: dtypes.DType) -> tuple[Tensor, Tensor, Tensor]:
    """The elements, where each row along the last axis starts, and the shape without that axis."""
    if isinstance(x, RaggedTensor) and x.shape.rank == 2:
        return x.values, x.row_splits, x.nrows()[None]
    x = convert_to_tensor(x, dtype)
    if x.ndim == 0:
        raise ValueError("Expected a tensor with a rank of at least 1, but got a scalar.")
    sizes = shape(x, dtypes.int64)
    return reshape(x, [-1]), Range(0, reduce_prod(sizes[:-1]) + 1, 1) * sizes[-1], sizes[:-1]


def strings_to_split(input: Any) -> tuple[Tensor, bool]:
    """A vector of the strings, and whether they were one. Only a vector's parts are ragged."""
    input = convert_to_tensor(input, dtypes.string)
    if input.ndim == 1:
        return input, True
    if input.ndim:
        raise NotImplementedError(refusal(f"Splitting strings of shape {input.shape}"))
    # If the rank is unknown, anything but a scalar is refused when the graph runs.
    return ensure_shape(input, [])[None], False


def _split_by(op: Any, input: Any, *args: Any, **options: Any) -> Any:
    texts, is_vector = strings_to_split(input)
    indices, parts, _ = op(texts, *args, **options)
    if not is_vector:
        return parts
    count = shape(texts, dtypes.int64)[0]
    return RaggedTensor.from_value_rowids(parts, indices[:, 0], count, validate=False)


def bytes_split(input: Any, name: str | None = None) -> Any:
    """The bytes of a string, each as a string, or a ragged row of them for each of a vector."""
    return _split_by(strings.StringSplit, input, "", skip_empty=False, name=name)


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    """The parts between each `sep`, or else between runs of white space. A vector's are ragged."""
    sep = "" if sep is None else sep
    return _split_by(strings.StringSplitV2, input, sep, maxsplit=maxsplit, name=name)
