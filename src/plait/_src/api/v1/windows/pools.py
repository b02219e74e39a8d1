"""The pools of `tf.layers`."""

from __future__ import annotations

from typing import Any

from plait._src.api.v1.layers import apply_new_layer
from plait._src.api.v1.windows.base import Pooling
from plait._src.core.tensor import Tensor


class MaxPooling1D(Pooling):
    """The largest element of each window of sequences."""

    rank = 1
    _takes_largest = True

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


def max_pooling1d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: Any = None,
) -> Tensor:
    """The layer `MaxPooling1D`, applied to `inputs`."""
    return apply_new_layer(MaxPooling1D, locals())


class MaxPooling2D(Pooling):
    """The largest element of each window of images."""

    rank = 2
    _takes_largest = True

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


def max_pooling2d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: Any = None,
) -> Tensor:
    """The layer `MaxPooling2D`, applied to `inputs`."""
    return apply_new_layer(MaxPooling2D, locals())


class MaxPooling3D(Pooling):
    """The largest element of each window of volumes."""

    rank = 3
    _takes_largest = True

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


def max_pooling3d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: Any = None,
) -> Tensor:
    """The layer `MaxPooling3D`, applied to `inputs`."""
    return apply_new_layer(MaxPooling3D, locals())


class AveragePooling1D(Pooling):
    """The mean of each window of sequences."""

    rank = 1
    _takes_largest = False

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


def average_pooling1d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: Any = None,
) -> Tensor:
    """The layer `AveragePooling1D`, applied to `inputs`."""
    return apply_new_layer(AveragePooling1D, locals())


class AveragePooling2D(Pooling):
    """The mean of each window of images."""

    rank = 2
    _takes_largest = False

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


def average_pooling2d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: Any = None,
) -> Tensor:
    """The layer `AveragePooling2D`, applied to `inputs`."""
    return apply_new_layer(AveragePooling2D, locals())


class AveragePooling3D(Pooling):
    """The mean of each window of volumes."""

    rank = 3
    _takes_largest = False

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


def average_pooling3d(
    inputs: Any,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: Any = None,
) -> Tensor:
    """The layer `AveragePooling3D`, applied to `inputs`."""
    return apply_new_layer(AveragePooling3D, locals())
