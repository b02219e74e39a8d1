"""`contrib.image` and `contrib.resampler`: projective transforms of images, and dense warps.

A transform is the first 8 entries of the 3 by 3 matrix that takes a pixel to its source.
"""

from __future__ import annotations

import functools
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.clipping import clip_by_value
from plait._src.api.math import cast
from plait._src.api.v1.arrays import gather, gather_nd
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes


def _batch_of(value: Any, rank: int, title: str) -> Tensor:
    """One item of this rank, or a batch of them, as a batch."""
    tensor = convert_to_tensor(value, dtypes.float32)
    if tensor.ndim not in (rank, rank + 1):
        raise TypeError(f"`{title}` must have rank {rank} or {rank + 1}, not {tensor.ndim}.")
    return tensor[None] if tensor.ndim == rank else tensor


def _affine(*entries: Tensor) -> Tensor:
    zeros = creation.zeros_like(entries[0])
    return arrays.stack([*entries, zeros, zeros], 1)


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Tensor:
    """The transforms that turn images about their centres, anticlockwise and in radians."""
    with scopes.entered_name_scope(name or "angles_to_projective_transforms"):
        angles = _batch_of(angles, 0, "angles")
        cos, sin = OPS["Cos"](angles), OPS["Sin"](angles)
        y, x = ((cast(size, dtypes.float32) - 1) / 2 for size in (image_height, image_width))
        return _affine(cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Tensor:
    """The transforms that move images by `[dx, dy]`."""
    with scopes.entered_name_scope(name or "translations_to_projective_transforms"):
        moves = _batch_of(translations, 1, "translations")
        zeros = creation.zeros_like(moves[:, 0])
        return _affine(zeros + 1, zeros, -moves[:, 0], zeros, zeros + 1, -moves[:, 1])


def flat_transforms_to_matrices(transforms: Any) -> Tensor:
    """A batch of the transforms' 3 by 3 matrices."""
    transforms = convert_to_tensor(transforms)
    if transforms.ndim not in (1, 2):
        raise ValueError(f"`transforms` must have rank 1 or 2, not {transforms.ndim}.")
    rows = arrays.reshape(transforms, [-1, 8])
    return arrays.reshape(arrays.concat([rows, creation.ones_like(rows[:, :1])], 1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> Tensor:
    """A batch of the transforms of 3 by 3 matrices."""
    matrices = convert_to_tensor(transform_matrices)
    if matrices.ndim not in (2, 3):
        raise ValueError(f"`transform_matrices` must have rank 2 or 3, not {matrices.ndim}.")
    rows = arrays.reshape(matrices, [-1, 9])
    return rows[:, :8] / rows[:, 8:]


def compose_transforms(*transforms: Any) -> Tensor:
    """The transform that has the effect of these, one after the other."""
    if not transforms:
        raise ValueError("Give at least one transform.")
    with scopes.entered_name_scope("compose_transforms"):
        matrices = map(flat_transforms_to_matrices, transforms)
        return matrices_to_flat_transforms(functools.reduce(lambda a, b: a @ b, matrices))


def _as_batch(images: Any) -> tuple[Tensor, Any]:
    """Images with four axes, and the index that takes away those that were added."""
    images = convert_to_tensor(images)
    if images.ndim == 2:
        return images[None, :, :, None], (0, ..., 0)
    if images.ndim == 3:
        return images[None], 0
    if images.ndim != 4:
        raise TypeError(f"`images` must have rank 2, 3 or 4, not {images.ndim}.")
    return images, None


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """Images under one transform, or one for each. What comes from outside is 0."""
    with scopes.entered_name_scope(name or "transform"):
        batch, index = _as_batch(images)
        sizes = arrays.shape(batch)[1:3] if output_shape is None else output_shape
        result = OPS["ImageProjectiveTransformV2"](
            batch,
            _batch_of(transforms, 1, "transforms"),
            sizes,
            interpolation=interpolation.upper(),
        )
        return result if index is None else result[index]


def rotate(
    images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Tensor:
    """Images turned anticlockwise by one angle in radians, or one for each."""
    with scopes.entered_name_scope(name or "rotate"):
        sizes = arrays.shape(_as_batch(images)[0])
        turns = angles_to_projective_transforms(angles, sizes[1], sizes[2])
        return transform(images, turns, interpolation)


def translate(
    images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Tensor:
    """Images moved by one `[dx, dy]`, or one for each."""
    with scopes.entered_name_scope(name or "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def _cell(places: Tensor, size: Tensor, dtype: Any) -> tuple[Tensor, Tensor]:
    """The first of the two pixels around each place, and the second one's share."""
    first = clip_by_value(OPS["Floor"](places), 0, cast(size - 2, places.dtype))
    share = clip_by_value(cast(places - first, dtype), 0, 1)
    return cast(first, dtypes.int32), share[..., None]


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Tensor:
    """Each pixel comes from its own place less its `[dy, dx]`, between pixels or at the edge."""
    with scopes.entered_name_scope(name):
        image, flow = convert_to_tensor(image), convert_to_tensor(flow)
        count, height, width, channels = arrays.unstack(arrays.shape(image), 4)
        rows, columns = (cast(creation.range(size), flow.dtype) for size in (height, width))
        top, lower = _cell(rows[:, None] - flow[..., 0], height, image.dtype)
        left, right = _cell(columns - flow[..., 1], width, image.dtype)
        corners = (creation.range(count)[:, None, None] * height + top) * width + left
        pixels = arrays.reshape(image, [-1, channels])
        above, below = (
            (1 - right) * gather(pixels, start) + right * gather(pixels, start + 1)
            for start in (corners, corners + width)
        )
        return (1 - lower) * above + lower * below


def resampler(data: Any, warp: Any, name: str = "resampler") -> Tensor:
    """Each image at its points `[x, y]`, between pixels. Those outside the image are 0."""
    with scopes.entered_name_scope(name):
        data, warp = convert_to_tensor(data), convert_to_tensor(warp)
        warp.shape.with_rank_at_least(2)[-1:].assert_is_compatible_with([2])
        count, height, width, _ = arrays.unstack(arrays.shape(data), 4)
        x, y = arrays.unstack(arrays.reshape(warp, [count, -1, 2]), axis=2)
        left, top = (arrays.stop_gradient(OPS["Floor"](z)) for z in (x, y))
        # All that is outside reads from a frame of zeros.
        framed = arrays.pad(data, [[0, 0], [1, 1], [1, 1], [0, 0]])

        def read(row: Tensor, column: Tensor) -> Tensor:
            places = [
                cast(clip_by_value(z, -1, cast(size, z.dtype)), dtypes.int32) + 1
                for z, size in ((row, height), (column, width))
            ]
            return gather_nd(framed, arrays.stack(places, 2), batch_dims=1)

        lower, right = (y - top)[..., None], (x - left)[..., None]
        above, below = (
            (1 - right) * read(row, left) + right * read(row, left + 1) for row in (top, top + 1)
        )
        sizes = arrays.concat([arrays.shape(warp)[:-1], arrays.shape(data)[3:]], 0)
        return arrays.reshape((1 - lower) * above + lower * below, sizes)
