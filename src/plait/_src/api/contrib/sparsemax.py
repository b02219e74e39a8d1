"""`contrib.sparsemax`: the nearest probabilities to the logits, of which most are 0."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.indexing import where
from plait._src.api.math import cast, maximum
from plait._src.api.ordering import sort
from plait._src.api.reductions import reduce_max, reduce_sum
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes


def sparsemax(logits: Any, name: str | None = None) -> Tensor:
    """Each row, projected onto the probabilities that sum to 1."""
    with scopes.entered_name_scope(name or "sparsemax"):
        logits = convert_to_tensor(logits)
        sums = OPS["Cumsum"](sort(logits, direction="DESCENDING"), 1)
        counts = cast(creation.range(1, arrays.shape(logits)[1] + 1), logits.dtype)
        # Each count of the largest logits suggests a threshold, and the true one is the highest.
        return maximum(logits - reduce_max((sums - 1) / counts, 1, keepdims=True), 0)


def sparsemax_loss(logits: Any, sparsemax: Any, labels: Any, name: str | None = None) -> Tensor:
    """Each row's loss, given the `sparsemax` of its logits."""
    with scopes.entered_name_scope(name or "sparsemax_loss"):
        logits, chances, labels = map(convert_to_tensor, (logits, sparsemax, labels))

        def gain(shares: Tensor) -> Tensor:
            # A class with no share may have a logit of minus infinity.
            return shares * (where(shares > 0, logits, creation.zeros_like(logits)) - 0.5 * shares)

        return reduce_sum(gain(chances) - gain(labels), 1)
