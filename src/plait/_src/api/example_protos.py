"""The protobuf classes of examples. Each is built when it is first asked for."""

from __future__ import annotations

from typing import Any

from plait._src.formats.schema import message_class

BytesList: Any
Example: Any
Feature: Any
FeatureList: Any
FeatureLists: Any
Features: Any
FloatList: Any
Int64List: Any
SequenceExample: Any

__all__ = [
    "BytesList",
    "Example",
    "Feature",
    "FeatureList",
    "FeatureLists",
    "Features",
    "FloatList",
    "Int64List",
    "SequenceExample",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return message_class(name)
