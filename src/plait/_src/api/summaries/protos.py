"""The protobuf classes of event files. Each is built when it is first asked for."""

from __future__ import annotations

from typing import Any

from plait._src.formats.schema import message_class

Event: Any
HistogramProto: Any
LogMessage: Any
SessionLog: Any
Summary: Any
SummaryDescription: Any
SummaryMetadata: Any
TaggedRunMetadata: Any

__all__ = [
    "Event",
    "HistogramProto",
    "LogMessage",
    "SessionLog",
    "Summary",
    "SummaryDescription",
    "SummaryMetadata",
    "TaggedRunMetadata",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return message_class(name)
