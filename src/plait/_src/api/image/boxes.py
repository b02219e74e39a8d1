"""Choosing and drawing bounding boxes. A box is [top, left, bottom, right]."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from plait._src.api import random
from plait._src.api.math import cast
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import random_crops, regions, suppression


class CombinedNonMaxSuppression(NamedTuple):
    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


class SampleDistortedBoundingBox(NamedTuple):
    begin: Tensor
    size: Tensor
    bboxes: Tensor


def _narrowed(value: Any) -> Any:
    """These ops have no float64, but TensorFlow takes NumPy's default for float32."""
    is_wide = isinstance(value, (np.ndarray, np.generic)) and value.dtype == np.float64
    return value.astype(np.float32) if is_wide else value


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, leaving out any that overlaps a better one too much."""
    inputs = boxes, scores, max_output_size, iou_threshold, score_threshold
    return suppression.NonMaxSuppressionV3(*map(_narrowed, inputs), name=name)


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The best boxes' indices and scores. With `soft_nms_sigma`, overlap only lowers a score."""
    inputs = boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma
    indices, kept, _ = suppression.NonMaxSuppressionV5(*map(_narrowed, inputs), name=name)
    return indices, kept


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> CombinedNonMaxSuppression:
    """`non_max_suppression` for each class of each image, padded with zeros to one length."""
    limits = max_output_size_per_class, max_total_size, iou_threshold, score_threshold
    outputs = suppression.CombinedNonMaxSuppression(
        boxes, scores, *limits, pad_per_class=pad_per_class, clip_boxes=clip_boxes, name=name
    )
    return CombinedNonMaxSuppression(*outputs)


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBox:
    """A random crop that covers enough of one of the boxes: `tf.slice`'s operands, and a box."""
    outputs = random_crops.SampleDistortedBoundingBoxV2(
        image_size,
        bounding_boxes,
        min_object_covered,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
        **(random.seeds(seed) if seed else {}),
    )
    return SampleDistortedBoundingBox(*outputs)


def stateless_sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: Any,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBox:
    """`sample_distorted_bounding_box`, as a function of `seed`, a pair of integers."""
    outputs = random_crops.StatelessSampleDistortedBoundingBox(
        image_size,
        bounding_boxes,
        min_object_covered,
        seed,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )
    return SampleDistortedBoundingBox(*outputs)


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """`non_max_suppression`, given a matrix of how much each pair of boxes overlaps."""
    inputs = overlaps, scores, max_output_size, overlap_threshold, score_threshold
    return regions.NonMaxSuppressionWithOverlaps(*map(_narrowed, inputs), name=name)


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: int = 512,
) -> tuple[Tensor, Tensor]:
    """The indices of the best boxes, and their number. With padding, for any batch of images."""
    boxes = convert_to_tensor(boxes)
    if not pad_to_max_output_size and (boxes.ndim or 2) > 2:
        raise ValueError("A batch of images needs `pad_to_max_output_size`.")
    given = boxes, scores, iou_threshold, score_threshold
    boxes, scores, *thresholds = (cast(x, dtypes.float32) for x in given)
    indices, count = regions.PaddedNonMaxSuppression(
        boxes, scores, max_output_size, *thresholds, is_sorted=sorted_input, name=name
    )
    return indices if pad_to_max_output_size else indices[:count], count


def draw_bounding_boxes(images: Any, boxes: Any, colors: Any, name: str | None = None) -> Tensor:
    """The images with an outline for each box, whose corners are fractions of the sides."""
    colors = np.zeros((0, 4)) if colors is None else colors
    boxes, colors = (convert_to_tensor(x, dtypes.float32) for x in (boxes, colors))
    return regions.DrawBoundingBoxesV2(_narrowed(images), boxes, colors, name=name)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Tensor:
    """A window of each image, with "uniform", "gaussian" or "zero" noise beyond the edges."""
    return regions.ExtractGlimpseV2(
        _narrowed(input),
        size,
        _narrowed(offsets),
        centered=centered,
        normalized=normalized,
        uniform_noise=False,
        noise=noise,
        name=name,
    )
