"""WAV files, spectrograms and mel-frequency cepstral coefficients."""

from __future__ import annotations

import functools
import itertools

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, String
from plait._src.formats.waves import FULL_SCALE, quantized, read_wave, write_wave
from plait._src.shapes.requirements import ShapeError, excess, require_rank
from plait._src.shapes.sizes import Shape, symbol

_LEAST_ENERGY = 1e-12
_BLOCK = 12 * 1024


def decoded_shapes(contents: Fact, *, desired_channels: int, desired_samples: int) -> list[Shape]:
    require_rank(contents.shape, 0, "`contents`")
    sizes = desired_samples, desired_channels
    if min(sizes) < -1:
        raise ShapeError(f"cannot give {desired_samples} samples of {desired_channels} channels")
    return [tuple(symbol() if size == -1 else size for size in sizes), ()]


@op(shape=decoded_shapes, differentiable=False)
def DecodeWav(
    contents: String, *, desired_channels: int = -1, desired_samples: int = -1
) -> tuple[Float32, Int32]:
    """`[samples, channels]` in [-1, 1), and the rate. Silence and the last channel fill it up."""
    samples, rate = read_wave(contents.item())
    count = len(samples) if desired_samples == -1 else desired_samples
    if desired_channels not in (-1, samples.shape[1]):
        samples = samples[:count].take(np.arange(desired_channels), 1, mode="clip")
    audio = np.zeros((count, samples.shape[1]), np.float32)
    np.multiply(samples[:count], np.float32(1 / FULL_SCALE), out=audio[: len(samples)])
    return audio, np.array(rate, np.int32)


def encoded_shape(audio: Fact, sample_rate: Fact) -> Shape:
    require_rank(audio.shape, 2, "`audio`")
    return require_rank(sample_rate.shape, 0, "`sample_rate`")


@op(shape=encoded_shape, differentiable=False)
def EncodeWav(audio: Float32, sample_rate: Int32) -> String:
    """A 16-bit WAV file of `[samples, channels]`, clipped to [-1, 1)."""
    return np.array(write_wave(quantized(audio), sample_rate.item()), object)


def _transform_length(window_size: int) -> int:
    return 1 << (window_size - 1).bit_length()


def spectrogram_shape(input: Fact, *, window_size: int, stride: int) -> Shape:
    samples, channels = require_rank(input.shape, 2, "the audio")
    if window_size < 2 or stride < 1:
        raise ShapeError(f"cannot take windows of {window_size} samples, {stride} apart")
    frames = excess(samples + stride, window_size) // stride
    return channels, frames, _transform_length(window_size) // 2 + 1


@functools.lru_cache(8)
def _hann_window(size: int) -> Array:
    return 0.5 - 0.5 * np.cos(2 * np.pi / size * np.arange(size))


@op(shape=spectrogram_shape)
def AudioSpectrogram(
    input: Float32, *, window_size: int, stride: int, magnitude_squared: bool = False
) -> Float32:
    """The magnitudes `[channels, frames, frequencies]` of Hann windows of `[samples, channels]`."""
    length = _transform_length(window_size)
    if len(input) < window_size:
        return np.zeros((input.shape[1], 0, length // 2 + 1), np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(input.T.astype(float), window_size, 1)
    frames = frames[:, ::stride]
    power = np.empty((*frames.shape[:2], length // 2 + 1), np.float32)
    # A few frames at a time stay in the cache, and their buffers need no fresh pages.
    step, window = max(_BLOCK // length, 1), _hann_window(window_size)
    padded, spectra = np.zeros((step, length)), np.empty((step, length // 2 + 1), complex)
    for channel, start in itertools.product(range(len(frames)), range(0, frames.shape[1], step)):
        count = len(block := frames[channel, start : start + step])
        np.multiply(block, window, out=padded[:count, :window_size])
        parts = np.fft.rfft(padded[:count], out=spectra[:count]).view(np.float64)
        np.square(parts, out=parts)
        np.add(parts[:, ::2], parts[:, 1::2], out=power[channel, start : start + step])
    return power if magnitude_squared else np.sqrt(power)


def _mel(hertz: Array | float) -> Array:
    return 1127 * np.log1p(np.divide(hertz, 700))


@functools.lru_cache(8)
def _filter_bank(bins: int, rate: int, channels: int, lower: float, upper: float) -> Array:
    """Triangles evenly spaced in mels: `[bins, channels]`, without the bins above `upper`."""
    if bins < 2 or rate < 1 or not 0 <= lower < upper < 0.5 * rate / (bins - 1) * bins:
        raise errors.invalid_argument(
            f"{bins} frequencies at the sample rate {rate} have no band from {lower} to {upper} Hz."
        )
    step = 0.5 * rate / (bins - 1)
    peaks, spacing = np.linspace(_mel(lower), _mel(upper), channels + 2, retstep=True)
    mels = _mel(np.arange(int(upper / step) + 1) * step)
    weights = np.maximum(1 - abs(mels[:, None] - peaks[1:-1]) / spacing, 0)
    weights[: int(1.5 + lower / step)] = 0
    return weights


@functools.lru_cache(8)
def _cosines(channels: int, count: int) -> Array:
    angles = np.outer(np.arange(channels) + 0.5, np.arange(count)) * np.pi / channels
    return np.sqrt(2 / channels) * np.cos(angles)


def cepstrum_shape(
    spectrogram: Fact,
    sample_rate: Fact,
    *,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Shape:
    channels, frames, _ = require_rank(spectrogram.shape, 3, "`spectrogram`")
    require_rank(sample_rate.shape, 0, "`sample_rate`")
    if not 0 < dct_coefficient_count <= filterbank_channel_count:
        raise ShapeError(
            f"cannot make {dct_coefficient_count} coefficients of {filterbank_channel_count} bands"
        )
    return channels, frames, dct_coefficient_count


@op(shape=cepstrum_shape)
def Mfcc(
    spectrogram: Float32,
    sample_rate: Int32,
    *,
    upper_frequency_limit: float = 4000,
    lower_frequency_limit: float = 20,
    filterbank_channel_count: int = 40,
    dct_coefficient_count: int = 13,
) -> Float32:
    """The cosine transform of the logarithms of the mel bands of squared magnitudes."""
    band = filterbank_channel_count, lower_frequency_limit, upper_frequency_limit
    bank = _filter_bank(spectrogram.shape[2], sample_rate.item(), *band)
    energies = np.sqrt(spectrogram[..., : len(bank)], dtype=np.float64) @ bank
    cosines = _cosines(filterbank_channel_count, dct_coefficient_count)
    return (np.log(np.maximum(energies, _LEAST_ENERGY)) @ cosines).astype(np.float32)
