"""The error of a function that checks an argument itself, where TensorFlow leaves that to an op."""

from __future__ import annotations

from plait._src.core import errors
from plait._src.core.graph import executing_eagerly


def refusal(message: str) -> Exception:
    """The error of an op that refuses its arguments: when it runs, or when it is built."""
    if executing_eagerly():
        return errors.InvalidArgumentError(None, None, message)
    return ValueError(message)
