"""TensorFlow's protobuf classes. Each is built when it is first asked for."""

from __future__ import annotations

from typing import Any

from plait._src.formats.schema import message_class

__all__ = [
    "AttrValue",
    "ConfigProto",
    "GPUOptions",
    "GraphDef",
    "GraphOptions",
    "MetaGraphDef",
    "NameAttrList",
    "NodeDef",
    "OptimizerOptions",
    "RunMetadata",
    "RunOptions",
    "SaverDef",
]

AttrValue: Any
ConfigProto: Any
GPUOptions: Any
GraphDef: Any
GraphOptions: Any
MetaGraphDef: Any
NameAttrList: Any
NodeDef: Any
OptimizerOptions: Any
RunMetadata: Any
RunOptions: Any
SaverDef: Any


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return message_class(name)
