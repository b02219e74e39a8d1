"""`layers.utils`: the arguments and the sizes of convolutions, for layers that programs define."""

from __future__ import annotations

from typing import Any

from plait._src.api.v1.layers import checked_data_format
from plait._src.api.v1.windows.base import normalize_tuple

__all__ = [
    "conv_input_length",
    "conv_output_length",
    "convert_data_format",
    "deconv_output_length",
    "normalize_data_format",
    "normalize_padding",
    "normalize_tuple",
]


def normalize_data_format(value: str) -> str:
    """`channels_first` or `channels_last`."""
    return checked_data_format(value.lower())


def normalize_padding(value: str) -> str:
    """`valid` or `same`."""
    if value.lower() not in ("valid", "same"):
        raise ValueError(f"`padding` must be valid or same, not {value!r}.")
    return value.lower()


def convert_data_format(data_format: str, ndim: int) -> str:
    """A layer's data format as ops spell it, such as `NHWC`."""
    if ndim not in (3, 4, 5):
        raise ValueError(f"The input must have rank 3, 4 or 5, not {ndim}.")
    axes = "DHW"[5 - ndim :]
    return f"NC{axes}" if checked_data_format(data_format) == "channels_first" else f"N{axes}C"


def _chosen(padding: str, **choices: int) -> int:
    if padding not in choices:
        raise ValueError(f"`padding` must be valid, same or full, not {padding!r}.")
    return choices[padding]


def conv_output_length(
    input_length: Any, filter_size: int, padding: str, stride: int, dilation: int = 1
) -> Any:
    """The size of a convolution's result along one axis."""
    if input_length is None:
        return None
    reach = (filter_size - 1) * dilation
    return (input_length + _chosen(padding, same=0, valid=-reach, full=reach) - 1) // stride + 1


def conv_input_length(output_length: Any, filter_size: int, padding: str, stride: int) -> Any:
    """The smallest size along one axis that gives a convolution this result."""
    if output_length is None:
        return None
    margin = _chosen(padding, same=filter_size // 2, valid=0, full=filter_size - 1)
    return (output_length - 1) * stride + filter_size - 2 * margin


def deconv_output_length(input_length: Any, filter_size: int, padding: str, stride: int) -> Any:
    """The size of a transposed convolution's result along one axis."""
    if input_length is None:
        return None
    overlap = max(filter_size - stride, 0)
    change = _chosen(padding, same=0, valid=overlap, full=2 - stride - filter_size)
    return input_length * stride + change
