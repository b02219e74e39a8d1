"""The activations, initializers and regularizers that `tf.layers` takes by their Keras names."""

from __future__ import annotations

from typing import Any

from plait._src.api.v1.keras import activations, initializers, regularizers


def activation_function(given: Any) -> Any:
    return activations.get(given) if isinstance(given, str) else given


def initializer_function(given: Any) -> Any:
    return initializers.get(given) if isinstance(given, (str, dict)) else given


def regularizer_function(given: Any) -> Any:
    return regularizers.get(given) if isinstance(given, (str, dict)) else given
