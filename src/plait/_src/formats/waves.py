"""WAV files of 16-bit PCM samples."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array

_CHUNK, _FORMAT = struct.Struct("<4sI"), struct.Struct("<HHIIHH")
_PCM, _BITS = 1, 16
FULL_SCALE = 2**15
# The chunks that TensorFlow lets come before the format.
_PREFACES = (b"JUNK", b"bext", b"iXML", b"qlty", b"mext", b"levl", b"link", b"axml")


def _refusal(reason: str) -> errors.OpError:
    return errors.invalid_argument(f"This is not a WAV file of 16-bit PCM samples: {reason}.")


def _fields(layout: struct.Struct, data: bytes, offset: int) -> tuple[Any, ...]:
    if offset + layout.size > len(data):
        raise _refusal(f"it ends early, after {len(data)} bytes")
    return layout.unpack_from(data, offset)


def _read_format(data: bytes) -> tuple[int, int, int]:
    """The number of channels, the sample rate, and the offset of the next chunk."""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        raise _refusal(f"it starts with {data[:12]!r}")
    offset = 12
    name, size = _fields(_CHUNK, data, offset)
    while name in _PREFACES:
        offset += _CHUNK.size + size
        name, size = _fields(_CHUNK, data, offset)
    if name != b"fmt " or size not in (16, 18):
        raise _refusal(f"a chunk {name!r} of {size} bytes is where its format should be")
    offset += _CHUNK.size
    encoding, channels, rate, byte_rate, frame_size, bits = _fields(_FORMAT, data, offset)
    if encoding != _PCM or bits != _BITS or not channels:
        raise _refusal(f"it has {channels} channels of {bits} bits, in encoding {encoding}")
    if frame_size != 2 * channels or byte_rate != frame_size * rate:
        raise _refusal("the sizes in its header contradict each other")
    return channels, rate, offset + size


def read_wave(data: bytes) -> tuple[Array, int]:
    """An int16 view of shape `[samples, channels]`, and the sample rate."""
    channels, rate, offset = _read_format(data)
    samples = None
    while offset < len(data):
        name, size = _fields(_CHUNK, data, offset)
        offset += _CHUNK.size
        if name == b"data":
            size -= size % (2 * channels)
            if samples is not None:
                raise _refusal("it has two chunks of samples")
            if offset + size > len(data):
                raise _refusal(f"it claims {size} bytes of samples, and has {len(data) - offset}")
            samples = np.frombuffer(data, "<i2", size // 2, offset).reshape(-1, channels)
        offset += size
    if samples is None:
        raise _refusal("it has no chunk of samples")
    return samples, rate


def quantized(audio: Array) -> Array:
    """Floats as int16 samples, clipped to [-1, 1). Halves round away from zero, and NaN is 0."""
    scaled = np.nan_to_num(audio).astype(np.float64) * FULL_SCALE
    rounded = np.trunc(scaled + np.copysign(0.5, scaled))
    return rounded.clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def write_wave(samples: Array, rate: int) -> bytes:
    """A file of these int16 `[samples, channels]`."""
    channels, size = samples.shape[1], 2 * samples.size
    if not (0 < channels < 2**15 and 0 < 2 * channels * rate < 2**32 and size < 2**32 - 44):
        message = f"A WAV file cannot hold samples of shape {samples.shape} at the rate {rate}."
        raise errors.invalid_argument(message)
    parts = (
        _CHUNK.pack(b"RIFF", size + 36),
        b"WAVE",
        _CHUNK.pack(b"fmt ", _FORMAT.size),
        _FORMAT.pack(_PCM, channels, rate, 2 * channels * rate, 2 * channels, _BITS),
        _CHUNK.pack(b"data", size),
        samples.astype("<i2").tobytes(),
    )
    return b"".join(parts)
