"""Version 1's signatures for CTC, morphology, sparse embeddings and rarer pools."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, ordering, pools, statistics, volumes
from plait._src.api.image import boxes as box_functions
from plait._src.api.math import cast
from plait._src.api.sparse import embeddings as sparse_embeddings
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_ops import decode_beams
from plait._src.frontend.sparse_tensor import SparseTensor


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """For each example, -log of the chance of its sparse labels. The last class is the blank."""
    if not isinstance(labels, SparseTensor):
        raise TypeError(f"`labels` must be a SparseTensor, not {labels!r}.")
    scores = either(inputs=inputs, logits=logits)
    return OPS["CTCLoss"](
        scores if time_major else arrays.transpose(scores, [1, 0, 2]),
        labels.indices,
        labels.values,
        sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    )[0]


def ctc_beam_search_decoder(
    inputs: Any,
    sequence_length: Any,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest labellings, best first, and their log chances."""
    options: dict[str, Any] = {"beam_width": beam_width, "merge_repeated": merge_repeated}
    *parts, scores = decode_beams(inputs, sequence_length, top_paths=top_paths, **options)
    return [SparseTensor(*parts[rank::top_paths]) for rank in range(top_paths)], scores


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: Any = None,
    name: str | None = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Tensor:
    """`batch_normalization`, with its arguments in their old order."""
    given = either(t=t, input=input), either(m=m, mean=mean), either(v=v, variance=variance)
    return statistics.batch_norm_with_global_normalization(
        *given, beta, gamma, variance_epsilon, scale_after_normalization, name
    )


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> Any:
    """The count, the sum and the sum of squares of `x - shift`, and the shift."""
    keeps = bool(either(keep_dims=keep_dims, keepdims=keepdims))
    return statistics.sufficient_statistics(x, axes, shift, keeps, name)


def conv3d_transpose(
    value: Any,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The gradient of `conv3d` for its input, as a layer."""
    given = either(value=value, input=input), either(filter=filter, filters=filters)
    return volumes.conv3d_transpose(
        *given, output_shape, strides, padding, data_format, dilations, name
    )


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The greatest of each window plus the filter."""
    kernel = either(filter=filter, filters=filters)
    rates = either(rates=rates, dilations=dilations)
    return pools.dilation2d(input, kernel, strides, padding, "NHWC", rates, name)


def erosion2d(
    value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """The least of each window minus the kernel."""
    return pools.erosion2d(value, kernel, strides, padding, "NHWC", rates, name)


def _fractional(current: Any) -> Any:
    def pool(
        value: Any,
        pooling_ratio: Any,
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
        name: str | None = None,
    ) -> Any:
        fixed = (seed + seed2 or 1) if deterministic else 0
        return current(value, pooling_ratio, pseudo_random, overlapping, fixed, name)

    pool.__name__ = pool.__qualname__ = current.__name__
    pool.__doc__ = "Pool windows of random sizes, which `deterministic` fixes."
    return pool


fractional_avg_pool = _fractional(pools.fractional_avg_pool)
fractional_max_pool = _fractional(pools.fractional_max_pool)


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> Any:
    """The greatest of each window, and its place in the flattened image."""
    dtype = either(Targmax=Targmax, output_dtype=output_dtype) or dtypes.int64
    return pools.max_pool_with_argmax(
        input, ksize, strides, padding, data_format, dtype, include_batch_in_index, name
    )


def as_one_table(params: Any, strategy: str) -> Any:
    """Version 2's functions deal ids out by "div", so shards by "mod" are put in their order."""
    if strategy not in ("mod", "div"):
        raise ValueError(f"`partition_strategy` must be mod or div, not {strategy!r}.")
    shards = list(params) if hasattr(params, "_get_variable_list") else params
    if strategy == "div" or not isinstance(shards, list) or len(shards) < 2:
        return shards
    count = len(shards)
    places = [OPS["Range"](0, arrays.shape(x)[0], 1) * count + i for i, x in enumerate(shards)]
    return OPS["DynamicStitch"](places, shards)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Tensor:
    """The weighted "sum", "mean" or "sqrtn" of each row's embeddings."""
    table = as_one_table(params, partition_strategy)
    return sparse_embeddings.embedding_lookup_sparse(
        table, sp_ids, sp_weights, combiner, max_norm, name
    )


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: Any = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Tensor:
    """`embedding_lookup_sparse` that leaves out negative ids, and has a result for every row."""
    table = as_one_table(embedding_weights, partition_strategy)
    return sparse_embeddings.safe_embedding_lookup_sparse(
        table, sparse_ids, sparse_weights, combiner, default_id, max_norm, name
    )


def draw_bounding_boxes(
    images: Any, boxes: Any, name: str | None = None, colors: Any = None
) -> Tensor:
    """The images with an outline for each box, whose corners are fractions of the sides."""
    return box_functions.draw_bounding_boxes(images, boxes, colors, name)


def conv3d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv3d` for its filter."""
    options = {"padding": padding, "data_format": data_format, "dilations": dilations}
    return OPS["Conv3DBackpropFilterV2"](
        input, filter_sizes, out_backprop, strides=strides, name=name, **options
    )


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """A window around each of `offsets`, with noise beyond the image's edges."""
    sides = cast(arrays.shape(input)[1:3], dtypes.float32)
    middles = cast(offsets, dtypes.float32) * (sides if normalized else 1.0)
    middles = middles / 2 + sides / 2 if centered else middles
    corners = middles - cast(size, dtypes.float32) / 2
    noise = "uniform" if uniform_noise else "gaussian"
    return box_functions.extract_glimpse(input, size, corners, False, False, noise, name)


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> Any:
    """The `k` greatest entries of the last axis, greatest first, and their positions."""
    return ordering.top_k(input, k, sorted, name=name)
