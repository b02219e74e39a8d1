"""Ops that TensorFlow has at its top level under the op's own signature."""

from __future__ import annotations

from typing import Any

from plait._src.api import fourier_axes
from plait._src.core import dtypes, errors
from plait._src.core.tensor import Tensor
from plait._src.ops.spreading import RandomIndexShuffle


def _of_type(result: Tensor, declared: Any) -> Tensor:
    if result.dtype is not dtypes.as_dtype(declared):
        raise errors.invalid_argument(
            f"This input gives {result.dtype.name}, not {dtypes.as_dtype(declared).name}."
        )
    return result


def fftnd(input: Any, fft_length: Any, axes: Any, name: str | None = None) -> Tensor:
    """`signal.fftnd`, with no defaults."""
    return fourier_axes.fftnd(input, fft_length, axes, name=name)


def ifftnd(input: Any, fft_length: Any, axes: Any, name: str | None = None) -> Tensor:
    """`signal.ifftnd`, with no defaults."""
    return fourier_axes.ifftnd(input, fft_length, axes, name=name)


def rfftnd(
    input: Any,
    fft_length: Any,
    axes: Any,
    Tcomplex: Any = dtypes.complex64,
    name: str | None = None,
) -> Tensor:
    """`signal.rfftnd`. `Tcomplex` must have the precision of `input`."""
    return _of_type(fourier_axes.rfftnd(input, fft_length, axes, name=name), Tcomplex)


def irfftnd(
    input: Any, fft_length: Any, axes: Any, Treal: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """`signal.irfftnd`. `Treal` must have the precision of `input`."""
    return _of_type(fourier_axes.irfftnd(input, fft_length, axes, name=name), Treal)


def random_index_shuffle(
    index: Any, seed: Any, max_index: Any, rounds: int = 4, name: str | None = None
) -> Tensor:
    """Where `index` goes in the permutation of [0, max_index] that a seed of three words picks."""
    return RandomIndexShuffle(index, seed, max_index, rounds=rounds, name=name)
