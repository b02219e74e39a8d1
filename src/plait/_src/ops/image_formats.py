"""Images as JPEG, PNG, GIF, BMP and WebP files. Pillow decodes them, and loads on first use."""

from __future__ import annotations

import importlib
import io
import struct
import zlib
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array

MOST_VALUES = 1 << 29
"""A file that claims so many pixels times channels is refused, as TensorFlow refuses a JPEG."""

# Deflate shrinks data at most 1032 times, and a pixel takes at least one bit.
_MOST_PIXELS_PER_BYTE = 1032 * 8
_MAGIC = {"Jpeg": b"\xff\xd8\xff", "Png": b"\x89PNG\r\n\x1a\n", "Gif": b"GIF8", "Bmp": b"BM"}
_PNG_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_PNG_CHANNELS = {kind: channels for channels, kind in _PNG_COLOR_TYPES.items()}


def pillow(module: str) -> Any:
    try:
        return importlib.import_module(f"PIL.{module}")
    except ImportError:
        message = "Image files need Pillow: pip install 'plait[image]'."
        raise errors.unimplemented(message) from None


def format_of(data: bytes) -> str:
    if data[:4] + data[8:12] == b"RIFFWEBP":
        return "WebP"
    for name, magic in _MAGIC.items():
        if data.startswith(magic):
            return name
    raise errors.invalid_argument(
        f"The {len(data)} bytes are not a JPEG, PNG, GIF, BMP or WebP file."
    )


def _require_modest(image: Any, values_per_pixel: int) -> None:
    if image.width * image.height * values_per_pixel >= MOST_VALUES:
        raise ValueError(f"{image.width} by {image.height} pixels are too many")


def _open(data: bytes) -> Any:
    """Read the header alone. Naming the plugin keeps Pillow's other formats out of reach."""
    kind = format_of(data)
    image = getattr(pillow(f"{kind}ImagePlugin"), f"{kind}ImageFile")(io.BytesIO(data))
    _require_modest(image, len(image.getbands()))
    # An animation's frames may be smaller than its canvas.
    is_dense = kind not in ("Gif", "WebP")
    if is_dense and image.width * image.height > len(data) * _MOST_PIXELS_PER_BYTE:
        raise ValueError(f"{len(data)} bytes cannot hold {image.width} by {image.height} pixels")
    return image


def decode(data: bytes, channels: int, animated: bool = False, **jpeg_options: Any) -> Array:
    """Pixels of uint8, or of uint16 for a PNG of that depth. An animated format gives frames."""
    kind = format_of(data)
    if channels not in {"Jpeg": (0, 1, 3), "Png": (0, 1, 3, 4), "Gif": (0, 3)}.get(kind, (0, 3, 4)):
        raise errors.invalid_argument(f"A {kind.upper()} cannot give {channels} channels.")
    try:
        if kind == "Jpeg":
            return _decode_jpeg(data, channels, **jpeg_options)
        if kind == "WebP":
            return _decode_webp(data, channels, animated)
        if kind == "Gif":
            return _decode_gif(data, animated)
        return _decode_png(data, channels) if kind == "Png" else _decode_bmp(data, channels)
    except (errors.OpError, MemoryError):
        raise
    except Exception as error:  # Pillow has no one class for a damaged file.
        raise errors.invalid_argument(f"Cannot decode the {kind.upper()}: {error}") from None


def _pixels(image: Any, mode: str) -> Array:
    return np.atleast_3d(np.array(image if image.mode == mode else image.convert(mode)))


def _decode_jpeg(data: bytes, channels: int, ratio: int = 1, fancy_upscaling: bool = True) -> Array:
    image = _open(data)
    mode = "L" if (channels or len(image.getbands())) == 1 else "RGB"
    wanted = tuple(-(-side // ratio) for side in image.size)
    image.draft(mode, tuple(max(side // ratio, 1) for side in image.size))
    if image.size != wanted or image.decoderconfig[0] != ratio:
        raise errors.unimplemented(f"An image under {ratio} pixels a side cannot shrink so far.")
    image.decoderconfig = ratio, int(not fancy_upscaling)
    return _pixels(image, mode)


def jpeg_shape(data: bytes) -> tuple[int, int, int]:
    """The height, width and channels that a JPEG's header states."""
    plugin = pillow("JpegImagePlugin")
    try:
        image = plugin.JpegImageFile(io.BytesIO(data))
    except Exception as error:  # Pillow has no one class for a damaged file.
        raise errors.invalid_argument(f"Cannot read the JPEG: {error}") from None
    return image.height, image.width, len(image.getbands())


def _decode_webp(data: bytes, channels: int, animated: bool) -> Array:
    image = _open(data)
    mode = "RGBA" if image.n_frames > 1 or image.mode == "RGBA" else "RGB"
    if channels not in (0, len(mode)):
        raise ValueError(f"it has {len(mode)} channels, not {channels}")
    count = image.n_frames if animated else 1
    _require_modest(image, len(mode) * count)
    frames = []
    for index in range(count):
        image.seek(index)
        frames.append(_pixels(image, mode))
    return np.stack(frames)


def _decode_gif(data: bytes, animated: bool) -> Array:
    image = _open(data)
    count = image.n_frames if animated else 1
    frames = []
    for index in range(count):
        _require_modest(image, 3 * count)
        image.seek(index)
        pixels = _pixels(image, "RGBA")
        frames.append(pixels[..., :3] * (pixels[..., 3:] > 0))
    return np.stack(frames)


def _decode_bmp(data: bytes, channels: int) -> Array:
    image = _open(data)
    depth = struct.unpack_from("<H", data, 28)[0]
    if depth == 32 and image.mode == "RGB":
        # Pillow drops the fourth byte, where TensorFlow takes it for alpha.
        _, _, offset, (_, stride, direction) = image.tile[0]
        image = pillow("Image").frombytes(
            "RGBA", image.size, data[offset:], "raw", "BGRA", stride, direction
        )
    channels = channels or {32: 4, 8: 1}.get(depth, 3)
    return _pixels(image, {1: "L", 3: "RGB", 4: "RGBA"}[channels])


def _unpacked_as(data: bytes, layout: str) -> Array:
    image = _open(data)
    image.tile = [image.tile[0]._replace(args=layout)]
    return np.array(image).astype(np.uint16)


def _decode_png(data: bytes, channels: int) -> Array:
    _open(data).verify()
    image, depth, own = _open(data), data[24], _PNG_CHANNELS.get(data[25])
    clear = image.info.get("transparency")
    channels = channels or own or (3 if clear is None else 4)
    if depth < 16:
        mode = image.mode if own in (2, 3, 4) else "L" if own else "RGBA"
        pixels = _pixels(image, "RGBA" if channels == 4 else mode)
    elif own == 1:
        pixels = np.atleast_3d(np.array(image)).astype(np.uint16)
    elif own == 2:
        halves = _unpacked_as(data, "RGBA")
        pixels = halves[..., ::2] << 8 | halves[..., 1::2]
    else:
        # Pillow keeps one byte of each value, so ask for each in turn.
        pixels = _unpacked_as(data, f"{image.mode};16B") << 8
        pixels |= _unpacked_as(data, f"{image.mode};16L")
    return _with_channels(pixels, channels, clear)


def _with_channels(pixels: Array, channels: int, clear: Any) -> Array:
    """Convert as libpng does. Where there is no alpha, the colour `clear` is transparent."""
    if pixels.shape[2] == channels:
        return pixels
    count = 1 if pixels.shape[2] < 3 else 3
    colors, alpha = pixels[..., :count], pixels[..., count:]
    if channels == 1:
        weights = np.array([[9797], [19234], [3737]] if count == 3 else [[1 << 15]])
        return (colors @ weights + (pixels.itemsize - 1 << 14) >> 15).astype(pixels.dtype)
    if channels == 4 and not alpha.shape[2]:
        opaque = (colors != (-1 if clear is None else np.array(clear))).any(2, keepdims=True)
        alpha = opaque.astype(pixels.dtype) * np.iinfo(pixels.dtype).max
    return np.concatenate([colors.repeat(3 // count, 2), alpha[..., : channels - 3]], 2)


def encode_png(pixels: Array, compression: int) -> bytes:
    """Written here, since Pillow cannot write colours of 16 bits."""
    height, width, channels = pixels.shape
    rows = np.ascontiguousarray(pixels, f">u{pixels.itemsize}").reshape(height, -1).view(np.uint8)
    # Filter 2 stores each row as its difference from the row above.
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    kind = _PNG_COLOR_TYPES[channels]
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, kind),
        b"IDAT" + zlib.compress(filtered.tobytes(), compression),
        b"IEND",
    ]
    return _MAGIC["Png"] + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def encode_jpeg(pixels: Array, density: tuple[int, int, int], **options: Any) -> bytes:
    """`density` is JFIF's: the unit, and the pixels in it across and down."""
    image = pillow("Image").fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    if image.mode == "L":
        options["subsampling"] = 0
    file = io.BytesIO()
    try:
        image.save(file, "JPEG", **options)
    except OSError as error:
        raise errors.InternalError(None, None, f"Cannot encode the JPEG: {error}") from None
    # Pillow knows only inches. The JFIF header comes first, at a fixed place.
    data = file.getvalue()
    return data[:13] + struct.pack(">BHH", *density) + data[18:]
