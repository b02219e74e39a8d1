"""Frames, windows, short-time transforms and the mel scale."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from plait._src.api.fourier import dct, extended, irfft, rfft
from plait._src.api.reductions import reduce_mean, reduce_prod, reduce_sum
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import Equal, Less
from plait._src.ops.creation import Range
from plait._src.ops.gathering import GatherV2, UnsortedSegmentSum
from plait._src.ops.joining import ConcatV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.matrices import as_column, size_along
from plait._src.ops.operands import static_integer
from plait._src.ops.plumbing import Identity
from plait._src.ops.scans import Cumsum
from plait._src.ops.shaping import Reshape, Shape, Transpose
from plait._src.ops.transcendental import Exp, Log1p, Rsqrt, Sqrt
from plait._src.ops.trigonometric import Cos, Sin

Window: TypeAlias = Callable[..., Tensor]

# The midpoint rule on these nodes gives the Bessel function to rounding, up to arguments of 3000.
_BESSEL_NODES = np.cos((np.arange(256) + 0.5) * math.pi / 256)


def _count(value: Any, what: str) -> Any:
    """A number if the scalar `value` is known, and otherwise an int32 tensor."""
    tensor = convert_to_tensor(value)
    if tensor.ndim not in (None, 0):
        raise refuse(f"`{what}` must be a scalar, but its shape is {tensor.shape}.")
    if not tensor.dtype.is_integer:
        raise refuse(f"`{what}` must be an integer, not {tensor.dtype.name}.")
    known = static_integer(tensor)
    return cast_to(tensor, dtypes.int32) if known is None else known


def _double(value: Any) -> Tensor:
    return cast_to(convert_to_tensor(value, dtype_hint=dtypes.float64), dtypes.float64)


def _steps(count: Any) -> Tensor:
    return _double(Range(0, count, 1))


def _finished(values: Tensor, dtype: Any, name: str) -> Tensor:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise refuse(f"`dtype` must be real floating point, not {dtype.name}.")
    return Identity(cast_to(values, dtype), name=name)


def _positions(count: Any, length: Any, step: Any) -> Tensor:
    """Where each sample of each frame lies in the signal."""
    return as_column(Range(0, count, 1) * step) + Range(0, length, 1)


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: Any = -1,
    name: str | None = None,
) -> Tensor:
    """Sliding windows along `axis`, which becomes two axes: the frames and their samples."""
    signal, axis = with_rank(signal, 1), _count(axis, "axis")
    length, step = _count(frame_length, "frame_length"), _count(frame_step, "frame_step")
    if not isinstance(axis, int):
        raise NotImplementedError("frame needs an axis that is known before the graph runs.")
    samples = convert_to_tensor(size_along(signal, axis))
    if pad_end:
        count = -(-samples // step)
        signal = extended(signal, length + step * (count - 1), axis, pad_value)
    else:
        count = Maximum(1 + (samples - length) // step, 0)
    return GatherV2(signal, _positions(count, length, step), axis, name=name or "frame")


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    """The sum of the frames on the last two axes, each `frame_step` after the one before."""
    signal, step = with_rank(signal, 2), _count(frame_step, "frame_step")
    count, length, batch = size_along(signal, -2), size_along(signal, -1), Shape(signal)[:-2]
    total = Maximum(length + step * (count - 1), 0)
    samples = Transpose(Reshape(signal, [reduce_prod(batch), count, length]), [1, 2, 0])
    sums = Transpose(UnsortedSegmentSum(samples, _positions(count, length, step), total), [1, 0])
    return Reshape(sums, ConcatV2([batch, [total]], 0), name=name or "overlap_and_add")


def _raised_cosine(window_length: Any, periodic: Any, middle: float) -> Tensor:
    length = _count(convert_to_tensor(window_length, dtypes.int32), "window_length")
    # As in TensorFlow, a window of odd length is symmetric even if it is asked to be periodic.
    period = length - 1 + cast_to(convert_to_tensor(periodic), dtypes.int32) * (1 - length % 2)
    wave = Cos(2 * math.pi * _steps(length) / _double(Maximum(period, 1)))
    return SelectV2(Equal(length, 1), _double(1), middle - (1 - middle) * wave)


def hann_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine that falls to 0."""
    return _finished(_raised_cosine(window_length, periodic, 0.5), dtype, name or "hann_window")


def hamming_window(
    window_length: Any, periodic: Any = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine that falls to 0.08."""
    return _finished(_raised_cosine(window_length, periodic, 0.54), dtype, name or "hamming_window")


def kaiser_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A window of Bessel functions, which is narrower for a larger `beta`."""
    length, beta = _count(window_length, "window_length"), abs(_double(beta))
    offsets = (2 * _steps(length) - _double(length - 1)) / _double(Maximum(length - 1, 1))
    heights = as_column(beta * Sqrt(1 - offsets * offsets))
    above, below = (reduce_mean(Exp(x * _BESSEL_NODES - beta), -1) for x in (heights, beta))
    return _finished(above / below, dtype, name or "kaiser_window")


def kaiser_bessel_derived_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A window of even length whose squares add to 1 when it overlaps itself by half."""
    half = _count(window_length, "window_length") // 2
    sums = Cumsum(kaiser_window(half + 1, beta, dtypes.float64), 0)
    rising = Sqrt(sums[:-1] / sums[-1])
    whole = ConcatV2([rising, rising[::-1]], 0)
    return _finished(whole, dtype, name or "kaiser_bessel_derived_window")


def vorbis_window(
    window_length: Any, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The window of the Vorbis codec, whose squares add to 1 when it overlaps itself by half."""
    length = _count(window_length, "window_length")
    arch = Sin(math.pi * (_steps(length) + 0.5) / _double(length))
    return _finished(Sin(math.pi / 2 * arch * arch), dtype, name or "vorbis_window")


def _fft_length(fft_length: Any, frame_length: Any) -> Any:
    """By default, the least power of two that holds a frame."""
    if fft_length is not None:
        return _count(fft_length, "fft_length")
    if isinstance(frame_length, int):
        return 1 << max(frame_length - 1, 0).bit_length()
    powers = convert_to_tensor([1 << bit for bit in range(31)])
    return 1 + reduce_sum(SelectV2(Less(powers, frame_length), powers, 0))


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The short-time Fourier transform: the half spectrum of each windowed frame."""
    length = _count(frame_length, "frame_length")
    frames = frame(signals, length, frame_step, pad_end)
    if window_fn is not None:
        frames = frames * window_fn(convert_to_tensor(length), dtype=frames.dtype)
    return rfft(frames, [_fft_length(fft_length, length)], name or "stft")


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """The sum of each spectrum's windowed frame. With `inverse_stft_window_fn` it undoes `stft`."""
    length = _count(frame_length, "frame_length")
    frames = irfft(with_rank(stfts, 2), [_fft_length(fft_length, length)])
    frames = extended(frames, length)[..., :length]
    if window_fn is not None:
        frames = frames * window_fn(convert_to_tensor(length), dtype=frames.dtype)
    return overlap_and_add(frames, frame_step, name or "inverse_stft")


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Window = hann_window, name: str | None = None
) -> Window:
    """The `window_fn` with which `inverse_stft` undoes an `stft` that had these arguments."""

    def inverse_window(frame_length: Any, dtype: Any) -> Tensor:
        length, step = _count(frame_length, "frame_length"), _count(frame_step, "frame_step")
        window = convert_to_tensor(forward_window_fn(convert_to_tensor(length), dtype=dtype))
        phases = Range(0, length, 1) % step
        energy = GatherV2(UnsortedSegmentSum(window * window, phases, step), phases, 0)
        return Identity(window / energy, name=name or "inverse_stft_window_fn")

    return inverse_window


def _mel(hertz: Any) -> Tensor:
    return 1127 * Log1p(_double(hertz) / 700)


def _check_mel_bands(bands: Any, sample_rate: Any, lower: Any, upper: Any) -> None:
    if isinstance(bands, int) and bands <= 0:
        raise refuse(f"`num_mel_bins` must be positive, not {bands}.")
    if not (isinstance(lower, numbers.Real) and isinstance(upper, numbers.Real)):
        return
    if not 0 <= float(lower) < float(upper):
        raise refuse(f"The edges must rise from 0 Hz or more, but they are {lower} and {upper}.")
    if isinstance(sample_rate, numbers.Real) and float(upper) > float(sample_rate) / 2:
        raise refuse(f"The upper edge, {upper} Hz, is above half the sample rate of {sample_rate}.")


def linear_to_mel_weight_matrix(
    num_mel_bins: Any = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: Any = 125.0,
    upper_edge_hertz: Any = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix of triangular filters that takes a spectrogram's bins to bands of equal mels."""
    bands = _count(num_mel_bins, "num_mel_bins")
    bins = _count(num_spectrogram_bins, "num_spectrogram_bins")
    _check_mel_bands(bands, sample_rate, lower_edge_hertz, upper_edge_hertz)
    hertz = _steps(bins) * _double(sample_rate) / _double(2 * Maximum(bins - 1, 1))
    lowest = _mel(lower_edge_hertz)
    width = (_mel(upper_edge_hertz) - lowest) / _double(bands + 1)
    distance = as_column((_mel(hertz) - lowest) / width) - (_steps(bands) + 1)
    return _finished(Maximum(1 - abs(distance), 0), dtype, name or "linear_to_mel_weight_matrix")


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Tensor:
    """Mel-frequency cepstral coefficients: a scaled cosine transform over the last axis."""
    spectra = with_rank(log_mel_spectrograms, 1)
    bands = cast_to(convert_to_tensor(size_along(spectra, -1)), spectra.dtype)
    return Identity(dct(spectra) * Rsqrt(2 * bands), name=name or "mfccs")
