"""Reading, decoding, encoding and writing image files."""

from __future__ import annotations

from typing import Any

from plait._src.api.image.colors import convert_image_dtype
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import image_codecs, whole_files
from plait._src.ops.comparison import Equal
from plait._src.ops.strings import Substr


def read_file(filename: Any, name: str | None = None) -> Tensor:
    """The bytes of a local file, as a string scalar."""
    return whole_files.ReadFile(filename, name=name)


def write_file(filename: Any, contents: Any, name: str | None = None) -> Any:
    """Replace the bytes of a local file, making its folders if need be."""
    return whole_files.WriteFile(filename, contents, name=name)


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """A JPEG's pixels as uint8, `ratio` times smaller each way. 0 channels means the file's."""
    return image_codecs.DecodeJpeg(
        contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The part [top, left, height, width] of a JPEG's pixels."""
    return image_codecs.DecodeAndCropJpeg(
        contents,
        crop_window,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def extract_jpeg_shape(
    contents: Any, output_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The height, width and channels of a JPEG, without decoding it."""
    return image_codecs.ExtractJpegShape(contents, output_type=output_type, name=name)


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    """Whether each string starts as a JPEG file does."""
    return Equal(Substr(contents, 0, 3), b"\xff\xd8\xff", name=name)


def decode_webp(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A WebP's pixels, as uint8[frames, height, width, 3 or 4]."""
    return image_codecs.DecodeWebP(contents, channels=channels, dtype=dtype, name=name)


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A PNG's pixels, as uint8 or uint16. 0 channels means the file's."""
    return image_codecs.DecodePng(contents, channels=channels, dtype=dtype, name=name)


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    """A BMP's pixels, as uint8. 0 channels means the file's."""
    return image_codecs.DecodeBmp(contents, channels=channels, name=name)


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    """A GIF's pixels, as uint8[frames, height, width, 3]."""
    return image_codecs.DecodeGif(contents, name=name)


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a JPEG, PNG, BMP, GIF or WebP. The last two may have a frame axis."""
    dtype = dtypes.as_dtype(dtype)
    direct = dtype if dtype in (dtypes.uint8, dtypes.float32) else dtypes.uint16
    pixels = image_codecs.DecodeImage(
        contents, channels=channels, dtype=direct, expand_animations=expand_animations
    )
    return convert_image_dtype(pixels, dtype, name=name)


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """The JPEG file of a uint8 image with 1 or 3 channels."""
    return image_codecs.EncodeJpeg(
        image,
        format=format,
        quality=quality,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
        density_unit=density_unit,
        x_density=x_density,
        y_density=y_density,
        xmp_metadata=xmp_metadata,
        name=name,
    )


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    """The PNG file of each uint8 or uint16 image, with 1 to 4 channels."""
    return image_codecs.EncodePng(image, compression=compression, name=name)


def adjust_jpeg_quality(
    image: Any, jpeg_quality: Any, dct_method: str = "", name: str | None = None
) -> Tensor:
    """The image after a trip through a JPEG of this quality, from 0 to 100."""
    image = convert_to_tensor(image)
    pixels = convert_image_dtype(image, dtypes.uint8, saturate=True)
    file = image_codecs.EncodeJpegVariableQuality(pixels, jpeg_quality)
    channels = None if image.shape.rank is None else image.shape.as_list()[-1]
    pixels = decode_jpeg(file, channels or 0, dct_method=dct_method)
    return convert_image_dtype(pixels, image.dtype, saturate=True, name=name)
