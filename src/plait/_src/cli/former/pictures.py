"""The image functions of `scipy.misc`. They stretch any array but `uint8` to fill 0 to 255."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.ops.image_formats import pillow

_RESAMPLINGS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}
_CHANNELS = {"RGB": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}
_FILTERS = """blur contour detail edge_enhance edge_enhance_more emboss find_edges sharpen smooth
    smooth_more"""


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: Any = 255, low: Any = 0) -> Any:
    """`data` as `uint8`, with `cmin` at `low` and `cmax` at `high`."""
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"It must be that 0 <= low <= high <= 255, not {low} and {high}.")
    data = data if data.dtype.kind == "f" else data.astype(np.float64)
    cmin, cmax = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
    if cmax < cmin:
        raise ValueError(f"`cmax` is {cmax}, which is below `cmin`, {cmin}.")
    # Python's floats keep the arithmetic in the array's own type, as NumPy 1's scalars did.
    scaled = (data - float(cmin)) * ((high - low) / float(cmax - cmin or 1)) + low
    return (scaled.clip(low, high) + 0.5).astype(np.uint8)


def fromimage(im: Any, flatten: bool = False, mode: str | None = None) -> Any:
    """A Pillow image as an array. `flatten` gives shades of grey, as floats."""
    if not isinstance(im, pillow("Image").Image):
        raise TypeError(f"Expected a Pillow image, not a {type(im).__name__}.")
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    im = im if mode in (None, im.mode) else im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return np.array(im)


def _plane(data: Any, scale: dict[str, Any], pal: Any, mode: str | None) -> Any:
    make = pillow("Image").fromarray
    if mode == "F":
        return make(data.astype(np.float32))
    if mode == "1":
        return make(data > scale["high"])
    if mode == "I":
        cmin = data.min() if scale["cmin"] is None else scale["cmin"]
        cmax = data.max() if scale["cmax"] is None else scale["cmax"]
        spread = (data * 1.0 - cmin) * (scale["high"] - scale["low"]) / (cmax - cmin)
        return make((spread + scale["low"]).astype(np.int32))
    if mode not in (None, "L", "P"):
        raise ValueError(f"An array of rank 2 cannot be an image of mode {mode!r}.")
    image = make(bytescale(data, **scale))
    if pal is not None or mode == "P":
        colors = np.arange(256).repeat(3) if pal is None else pal
        image.putpalette(np.asarray(colors, np.uint8).tobytes())
    return image


def toimage(
    arr: Any,
    high: Any = 255,
    low: Any = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Any:
    """An array as a Pillow image. The channels are the first axis of size 3, or else of size 4."""
    data, scale = np.asarray(arr), {"high": high, "low": low, "cmin": cmin, "cmax": cmax}
    if np.iscomplexobj(data):
        raise ValueError("A complex array cannot be an image.")
    if data.ndim == 2:
        return _plane(data, scale, pal, mode)
    if data.ndim != 3 or not {3, 4} & set(data.shape):
        raise ValueError(f"An array of shape {data.shape} cannot be an image.")
    if channel_axis is None:
        channel_axis = data.shape.index(3 if 3 in data.shape else 4)
    pixels = np.moveaxis(bytescale(data, **scale), channel_axis, -1)
    rows, columns, channels = pixels.shape
    mode = mode or ("RGB" if channels == 3 else "RGBA")
    if _CHANNELS.get(mode) != channels:
        raise ValueError(f"An image of mode {mode!r} cannot have {channels} channels.")
    return pillow("Image").frombytes(mode, (columns, rows), pixels.tobytes())


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> Any:
    """The pixels of an image file."""
    with pillow("Image").open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    """Write an array as an image file."""
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> Any:
    """An image at another size: a percentage, a fraction, or the rows and the columns."""
    image = toimage(arr, mode=mode)
    if isinstance(size, (int, np.signedinteger)):
        size = size / 100
    if isinstance(size, (float, np.floating)):
        size = image.height * size, image.width * size
    return fromimage(image.resize((int(size[1]), int(size[0])), _RESAMPLINGS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    """An image turned anticlockwise by some degrees."""
    return fromimage(toimage(arr).rotate(angle, _RESAMPLINGS[interp]))


def imfilter(arr: Any, ftype: str) -> Any:
    """An image after one of Pillow's fixed filters."""
    if ftype not in _FILTERS.split():
        raise ValueError(f"`ftype` must be one of {', '.join(_FILTERS.split())}, not {ftype!r}.")
    return fromimage(toimage(arr).filter(getattr(pillow("ImageFilter"), ftype.upper())))
