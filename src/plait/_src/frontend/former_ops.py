"""Ops that published models hold, and that plait reads as calls of the ops that replaced them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.formats.attributes import read_attribute
from plait._src.formats.tensorflow_ops import MOST_OUTPUTS
from plait._src.ops.casting import cast_to

FORMER_OPS: dict[str, Callable[..., list[Tensor]]] = {}
"""Each takes a node's attributes and its inputs. `COMPOSED_OUTPUTS` names the outputs."""

REMOVED_OPS = ("Addons>GatherTree", "BatchNormWithGlobalNormalization", "GatherTree", "TopK")
"""Those that TensorFlow 2 does not run in a new file."""


def reads(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare what these ops compute. The function's keywords are their attributes."""

    def declare(function: Callable[..., Any]) -> Callable[..., Any]:
        def compose(attributes: Mapping[str, Any], *inputs: Tensor) -> list[Tensor]:
            signature = inspect.signature(function)
            given = {
                name: read_attribute(attributes[name])
                for name, parameter in signature.parameters.items()
                if parameter.kind is parameter.KEYWORD_ONLY and name in attributes
            }
            given = {k: v.decode() if isinstance(v, bytes) else v for k, v in given.items()}
            try:
                signature.bind(*inputs, **given)
            except TypeError as error:
                raise ValueError(f"This {names[0]} is malformed: {error}.") from None
            result = function(*inputs, **given)
            return [result] if isinstance(result, Tensor) else list(result)

        FORMER_OPS.update(dict.fromkeys(names, compose))
        return function

    return declare


def with_gradient_of(value: Tensor, other: Tensor) -> Tensor:
    """`value`, which passes its gradient on as if it were `other`. That must be finite."""
    return OPS["StopGradient"](value) + (other - OPS["StopGradient"](other))


@reads("BatchNormWithGlobalNormalization")
def _normalize(
    t: Tensor, mean: Tensor, variance: Tensor, beta: Tensor, gamma: Tensor,
    *, variance_epsilon: float, scale_after_normalization: bool,
) -> Tensor:  # fmt: skip
    scale = OPS["Rsqrt"](variance + variance_epsilon)
    return (t - mean) * (scale * gamma if scale_after_normalization else scale) + beta


@reads("BiasAddV1")
def _add_bias(value: Tensor, bias: Tensor) -> Tensor:
    return OPS["BiasAdd"](value, bias)


@reads("AccumulateNV2")
def _accumulate(*inputs: Tensor) -> Tensor:
    return OPS["AddN"](list(inputs))


@reads("SparseMatMul")
def _multiply(
    a: Tensor, b: Tensor, *, transpose_a: bool = False, transpose_b: bool = False
) -> Tensor:
    a, b = cast_to(a, dtypes.float32), cast_to(b, dtypes.float32)
    return OPS["MatMul"](a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@reads("TopK")
def _top(input: Tensor, *, k: int) -> Any:
    return OPS["TopKV2"](input, k)


@reads("InTopK")
def _in_top(predictions: Tensor, targets: Tensor, *, k: int) -> Tensor:
    return OPS["InTopKV2"](predictions, targets, k)


@reads("Reverse")
def _reverse(tensor: Tensor, dims: Tensor) -> Tensor:
    known = fact_of(dims).constant
    axes = OPS["Where"](dims)[:, 0] if known is None else np.flatnonzero(known)
    return OPS["ReverseV2"](tensor, axes)


@reads("SpaceToBatch")
def _to_batch(input: Tensor, paddings: Tensor, *, block_size: int) -> Tensor:
    return OPS["SpaceToBatchND"](input, [block_size] * 2, paddings)


@reads("BatchToSpace")
def _to_space(input: Tensor, crops: Tensor, *, block_size: int) -> Tensor:
    return OPS["BatchToSpaceND"](input, [block_size] * 2, crops)


@reads("LinSpace")
def _spaced(start: Tensor, stop: Tensor, num: Tensor) -> Tensor:
    places, gaps = OPS["Range"](0, num, 1), OPS["Maximum"](num - 1, 1)
    values = start + (stop - start) / cast_to(gaps, start.dtype) * cast_to(places, start.dtype)
    return OPS["SelectV2"](places < gaps, values, stop)


@reads("FusedPadConv2D")
def _pad_and_convolve(
    input: Tensor, paddings: Tensor, filter: Tensor,
    *, mode: str, strides: Sequence[int], padding: str,
) -> Tensor:  # fmt: skip
    padded = OPS["MirrorPad"](input, paddings, mode=mode)
    return OPS["Conv2D"](padded, filter, strides=strides, padding=padding)


@reads("FusedResizeAndPadConv2D")
def _resize_and_convolve(
    input: Tensor, size: Tensor, paddings: Tensor, filter: Tensor,
    *, mode: str, strides: Sequence[int], padding: str, resize_align_corners: bool = False,
) -> Tensor:  # fmt: skip
    resized = OPS["ResizeBilinear"](input, size, align_corners=resize_align_corners)
    resized = cast_to(resized, input.dtype)
    return _pad_and_convolve(resized, paddings, filter, mode=mode, strides=strides, padding=padding)


@reads("NonMaxSuppression")
def _suppress(
    boxes: Tensor, scores: Tensor, limit: Tensor, *, iou_threshold: float = 0.5
) -> Tensor:
    return OPS["NonMaxSuppressionV2"](boxes, scores, limit, iou_threshold)


@reads("NonMaxSuppressionV4")
def _suppress_and_count(
    boxes: Tensor, scores: Tensor, limit: Tensor, overlap: Tensor, least: Tensor,
    *, pad_to_max_output_size: bool = False,
) -> Any:  # fmt: skip
    kept = OPS["NonMaxSuppressionV3"](boxes, scores, limit, overlap, least)
    count = OPS["Size"](kept)
    if pad_to_max_output_size:
        zeros = OPS["Fill"](limit[None], 0)
        kept = OPS["Reshape"](OPS["ConcatV2"]([kept, zeros[count:]], 0), limit[None])
    return kept, count


@reads("GatherTree", "Addons>GatherTree")
def _gather_tree(ids: Tensor, parents: Tensor, lengths: Tensor, end_token: Tensor) -> Tensor:
    return OPS["TraceBeams"](ids, parents, lengths, end_token)


@reads("CTCBeamSearchDecoder")
def decode_beams(
    inputs: Tensor, lengths: Tensor, *, beam_width: int, top_paths: int, merge_repeated: bool = True
) -> Any:
    if 3 * top_paths >= MOST_OUTPUTS:
        raise ValueError("CTCBeamSearchDecoder has too many outputs.")
    paths, scores = OPS["CTCBeamPaths"](inputs, lengths, beam_width=beam_width, top_paths=top_paths)
    indices, values, shapes = [], [], []
    for path in OPS["Unpack"](paths, num=top_paths):
        is_kept = path >= 0
        if merge_repeated:
            before = OPS["Pad"](path + 1, [[0, 0], [1, 0]])[:, :-1]
            is_kept &= OPS["NotEqual"](path + 1, before)
        places, flags = OPS["Where"](is_kept), cast_to(is_kept, dtypes.int64)
        columns = OPS["GatherNd"](OPS["Cumsum"](flags, 1, exclusive=True), places)
        longest = OPS["Maximum"](OPS["Max"](OPS["Sum"](flags, 1), 0), 0)
        indices.append(OPS["Pack"]([places[:, 0], columns], axis=1))
        values.append(OPS["GatherNd"](path, places))
        shapes.append(OPS["Pack"]([OPS["Shape"](path, out_type=dtypes.int64)[0], longest]))
    return *indices, *values, *shapes, scores


def crossed(inputs: Sequence[Tensor], count: int, separator: Any, **hashing: Any) -> Any:
    """`inputs` has the indices, values and shapes of `count` sparse columns, then dense ones."""
    if not inputs or not 0 <= 3 * count <= len(inputs):
        raise ValueError(f"A cross of {count} sparse columns cannot take {len(inputs)} inputs.")
    rows = [indices[:, 0] for indices in inputs[:count]]
    values = list(inputs[count : 2 * count])
    sizes = [shape[0] for shape in inputs[2 * count : 3 * count]]
    for dense in inputs[3 * count :]:
        shape = OPS["Shape"](dense, out_type=dtypes.int64)
        values.append(OPS["Reshape"](dense, [-1]))
        rows.append(OPS["Range"](0, shape[0] * shape[1], 1) // shape[1])
        sizes.append(shape[0])
    return OPS["CrossColumns"](rows, values, OPS["Pack"](sizes), separator, **hashing)


@reads("SparseCross")
def _cross(*inputs: Tensor, N: int, hashed_output: bool, num_buckets: int, hash_key: int) -> Any:
    if not hashed_output:
        return crossed(inputs, N, "_X_")
    hashing: dict[str, Any] = {"num_buckets": num_buckets, "hash_key": hash_key}
    return crossed(inputs, N, "", out_type=dtypes.int64, **hashing)


@reads("SparseCrossV2")
def _cross_with_separator(*inputs: Tensor, N: int) -> Any:
    if not inputs:
        raise ValueError("SparseCrossV2 needs a separator.")
    return crossed(inputs[:-1], N, inputs[-1])
