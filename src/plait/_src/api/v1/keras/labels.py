"""`tf.keras.utils.to_categorical`, which programs without Keras models use too."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.facts import Array


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> Array:
    """One-hot rows for class numbers. A column of numbers counts as a vector."""
    labels = np.asarray(y).astype(int)
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    rows = np.zeros((*labels.shape, num_classes or labels.max() + 1), dtype)
    np.put_along_axis(rows, labels[..., None], 1, -1)
    return rows
