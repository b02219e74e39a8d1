"""`tf.audio`: WAV files."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.core.tensor import Tensor
from plait._src.ops import audio as ops


class DecodeWav(NamedTuple):
    audio: Tensor
    sample_rate: Tensor


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> DecodeWav:
    """The float32 `[samples, channels]` of a 16-bit PCM WAV file, and its sample rate."""
    sizes = {"desired_channels": desired_channels, "desired_samples": desired_samples}
    return DecodeWav(*ops.DecodeWav(contents, name=name, **sizes))


def encode_wav(audio: Any, sample_rate: Any, name: str | None = None) -> Tensor:
    """A 16-bit PCM WAV file of `[samples, channels]` between -1 and 1."""
    return ops.EncodeWav(audio, sample_rate, name=name)
