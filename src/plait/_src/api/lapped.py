"""The modified cosine transform, of frames that overlap by half."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api.arrays import split
from plait._src.api.fourier import dct
from plait._src.api.refusals import refuse, with_rank
from plait._src.api.signal import Window, frame, overlap_and_add, vorbis_window
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import cast_to
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import size_along
from plait._src.ops.operands import static_integer


def _windowed(frames: Tensor, length: Any, window_fn: Window | None) -> Tensor:
    if window_fn is None:
        return frames * math.sqrt(0.5)
    return frames * window_fn(convert_to_tensor(length), dtype=frames.dtype)


def mdct(
    signals: Any,
    frame_length: Any,
    window_fn: Window | None = vorbis_window,
    pad_end: bool = False,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Half as many coefficients as samples for each frame, whose length is a multiple of 4."""
    known = static_integer(convert_to_tensor(frame_length))
    if known is not None and known % 4:
        raise refuse(f"`frame_length` must be a multiple of 4, not {known}.")
    length = frame_length if known is None else known
    frames = _windowed(frame(signals, length, length // 2, pad_end), length, window_fn)
    a, b, c, d = split(frames, 4, -1)
    folded = ConcatV2([-c[..., ::-1] - d, a - b[..., ::-1]], -1)
    return dct(folded, 4, norm=norm, name=name or "mdct")


def inverse_mdct(
    mdcts: Any,
    window_fn: Window | None = vorbis_window,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The signal that has this `mdct`, but for half a frame at each end."""
    mdcts = with_rank(mdcts, 2)
    half, folded = size_along(mdcts, -1), dct(mdcts, 4, norm=norm)
    if norm is None:
        folded = folded / cast_to(convert_to_tensor(2 * half), folded.dtype)
    a, b = split(folded, 2, -1)
    frames = ConcatV2([b, -b[..., ::-1], -a[..., ::-1], -a], -1)
    return overlap_and_add(_windowed(frames, 2 * half, window_fn), half, name or "inverse_mdct")
