"""Ops between images and the bytes of image files.

As in TensorFlow, a decoder goes by the contents, so `DecodeJpeg` also reads a PNG.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, String, T, UInt8
from plait._src.ops import image_formats
from plait._src.ops.resizing import require_pixels
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    require_at_most,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, symbol

_DEPTHS = frozenset({dtypes.uint8, dtypes.uint16})
_DENSITY_UNITS = {"in": 1, "cm": 2}


def decoded_shape(contents: Fact, *, channels: int) -> Shape:
    require_rank(contents.shape, 0, "`contents`")
    if channels not in (0, 1, 3, 4):
        raise ShapeError(f"needs `channels` to be 0, 1, 3 or 4, but it is {channels}")
    return *fresh_shape(2), channels or symbol()


def frames_shape(contents: Fact) -> Shape:
    require_rank(contents.shape, 0, "`contents`")
    return *fresh_shape(3), 3


def any_image_shape(contents: Fact, *, channels: int, expand_animations: bool) -> Shape:
    shape = decoded_shape(contents, channels=channels)
    return None if expand_animations else shape


def _still(contents: Array, channels: int, **jpeg_options: Any) -> Array:
    if image_formats.format_of(contents.item()) == "Bmp":
        raise errors.invalid_argument("This is a BMP file. Use decode_bmp or decode_image.")
    pixels = image_formats.decode(contents.item(), channels, animated=True, **jpeg_options)
    if pixels.ndim == 4 and len(pixels) != 1:
        raise errors.invalid_argument("This image is animated. Use decode_image.")
    return pixels.reshape(pixels.shape[-3:])


def _with_depth(
    pixels: Array, contents: Array, dtype: DType, allowed: frozenset[DType] = _DEPTHS
) -> Array:
    if dtype not in allowed:
        raise errors.invalid_argument(f"Pixels cannot be decoded as {dtype.name}.")
    if pixels.itemsize == 1 < dtype.size and image_formats.format_of(contents.item()) == "Png":
        # libpng widens by repeating the byte, and TensorFlow's floats come from that.
        pixels = pixels.astype(np.uint16) * 257
    if dtype is dtypes.float32:
        return pixels.astype(np.float32) * np.float32(1 / np.iinfo(pixels.dtype).max)
    if pixels.itemsize == dtype.size:
        return pixels
    return (pixels >> 8).astype(np.uint8) if dtype.size == 1 else pixels.astype(np.uint16) << 8


@op(shape=decoded_shape, differentiable=False)
def DecodeJpeg(
    contents: String,
    *,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1.0,
    dct_method: str = "",
) -> UInt8:
    """The pixels of a JPEG, `ratio` times smaller each way."""
    if ratio not in (1, 2, 4, 8):
        raise errors.invalid_argument(f"`ratio` must be 1, 2, 4 or 8, but it is {ratio}.")
    if dct_method not in ("", "INTEGER_FAST", "INTEGER_ACCURATE"):
        raise errors.invalid_argument(f"There is no `dct_method` {dct_method!r}.")
    if dct_method == ("INTEGER_FAST" if fancy_upscaling else "INTEGER_ACCURATE"):
        raise errors.unimplemented(
            "Pillow has INTEGER_ACCURATE only with `fancy_upscaling`, and INTEGER_FAST without."
        )
    try:
        pixels = _still(contents, channels, ratio=ratio, fancy_upscaling=fancy_upscaling)
    except errors.InvalidArgumentError as error:
        if try_recover_truncated and acceptable_fraction < 1 and "truncated" in error.message:
            raise errors.unimplemented("plait cannot recover a truncated JPEG.") from None
        raise
    return _with_depth(pixels, contents, dtypes.uint8)


@op(shape=decoded_shape, dtype="dtype", differentiable=False)
def DecodePng(contents: String, *, channels: int = 0, dtype: DType = dtypes.uint8) -> Array:
    """The pixels of a PNG."""
    return _with_depth(_still(contents, channels), contents, dtype)


@op(shape=decoded_shape, differentiable=False)
def DecodeBmp(contents: String, *, channels: int = 0) -> UInt8:
    """The pixels of a BMP."""
    if image_formats.format_of(contents.item()) != "Bmp":
        raise errors.invalid_argument("This is not a BMP file. Use decode_image.")
    return image_formats.decode(contents.item(), channels)


@op(shape=frames_shape, differentiable=False)
def DecodeGif(contents: String) -> UInt8:
    """The frames of a GIF."""
    if image_formats.format_of(contents.item()) == "Gif":
        return image_formats.decode(contents.item(), 3, animated=True)
    return _with_depth(_still(contents, 3), contents, dtypes.uint8)[None]


@op(shape=any_image_shape, dtype="dtype", differentiable=False)
def DecodeImage(
    contents: String,
    *,
    channels: int = 0,
    dtype: DType = dtypes.uint8,
    expand_animations: bool = True,
) -> Array:
    """The pixels of any image. A GIF gives all of its frames, or else the first."""
    pixels = image_formats.decode(contents.item(), channels, animated=expand_animations)
    pixels = pixels if expand_animations else pixels.reshape(pixels.shape[-3:])
    return _with_depth(pixels, contents, dtype, _DEPTHS | {dtypes.float32})


def jpeg_shape(image: Fact, *quality: Fact) -> Shape:
    require_pixels(require_rank(image.shape, 3, "`image`"))
    for number in quality:
        require_rank(number.shape, 0, "`quality`")
    return ()


@op(shape=jpeg_shape, differentiable=False)
def EncodeJpeg(
    image: UInt8,
    *,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
) -> String:
    """The JPEG file of a grey or colour image."""
    if image.shape[2] not in {"": (1, 3), "grayscale": (1,), "rgb": (3,)}.get(format, ()):
        raise errors.invalid_argument(f"Format {format!r} cannot have {image.shape[2]} channels.")
    if not 0 <= quality <= 100:
        raise errors.invalid_argument(f"`quality` must be in [0, 100], but it is {quality}.")
    if density_unit not in _DENSITY_UNITS:
        raise errors.invalid_argument(f"`density_unit` must be in or cm, not {density_unit!r}.")
    data = image_formats.encode_jpeg(
        image,
        (_DENSITY_UNITS[density_unit], x_density & 0xFFFF, y_density & 0xFFFF),
        quality=max(quality, 1),
        progressive=progressive,
        optimize=optimize_size,
        subsampling=2 if chroma_downsampling else 0,
        xmp=xmp_metadata.encode(),
    )
    return np.array(data, object)


@op(shape=jpeg_shape, differentiable=False)
def EncodeJpegVariableQuality(images: UInt8, quality: Int32) -> String:
    """`EncodeJpeg`, with the quality as an input."""
    return EncodeJpeg.kernel(images, quality=int(quality))


def png_shape(image: Fact, *, compression: int) -> Shape:
    if not -1 <= compression <= 9:
        raise ShapeError(f"needs `compression` to be in [-1, 9], but it is {compression}")
    if image.shape is None:
        return None
    sides = require_pixels(require_rank(image.shape[-3:], 3, "an image"))
    require_at_most(sides[2], 4, "got {} channels, but a PNG has at most {}")
    return image.shape[:-3]


@op(T=_DEPTHS, shape=png_shape, differentiable=False)
def EncodePng(image: T, *, compression: int = -1) -> String:
    """The PNG file of each image."""
    files = np.empty(image.shape[:-3], object)
    for index in np.ndindex(files.shape):
        files[index] = image_formats.encode_png(image[index], compression)
    return files


def webp_shape(contents: Fact, *, channels: int) -> Shape:
    return symbol(), *(decoded_shape(contents, channels=channels) or ())


@op(shape=webp_shape, dtype="dtype", differentiable=False)
def DecodeWebP(contents: String, *, channels: int = 0, dtype: DType = dtypes.uint8) -> Array:
    """The frames of a WebP."""
    pixels = image_formats.decode(contents.item(), channels, animated=True)
    pixels = pixels.reshape(-1, *pixels.shape[-3:])
    return _with_depth(pixels, contents, dtype, frozenset({dtypes.uint8}))


def header_shape(contents: Fact) -> Shape:
    require_rank(contents.shape, 0, "`contents`")
    return (3,)


@op(shape=header_shape, dtype="output_type", differentiable=False)
def ExtractJpegShape(contents: String, *, output_type: DType = dtypes.int32) -> Array:
    """The height, width and channels of a JPEG, from its header alone."""
    return np.array(image_formats.jpeg_shape(contents.item()), output_type.as_numpy_dtype)


def cropped_shape(contents: Fact, crop_window: Fact, *, channels: int) -> Shape:
    require_pattern(crop_window.shape, (4,), "`crop_window`")
    shape, window = decoded_shape(contents, channels=channels), crop_window.integers()
    return (*window[2:], channels or symbol()) if window and min(window) >= 0 else shape


@op(shape=cropped_shape, differentiable=False)
def DecodeAndCropJpeg(
    contents: String,
    crop_window: Int32,
    *,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1.0,
    dct_method: str = "",
) -> UInt8:
    """The part [top, left, height, width] of what `DecodeJpeg` gives."""
    if image_formats.format_of(contents.item()) != "Jpeg":
        raise errors.invalid_argument("Only a JPEG can be cropped as it is decoded.")
    pixels = DecodeJpeg.kernel(
        contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
    )
    top, left, height, width = crop_window.tolist()
    crop = pixels[top : top + height, left : left + width]
    if min(top, left) < 0 or crop.shape[:2] != (height, width) or not crop.size:
        raise errors.invalid_argument(f"The window {crop_window} is not within {pixels.shape}.")
    return crop
