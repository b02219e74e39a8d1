"""TensorFlow's protobuf classes. Each is built when it is first asked for."""

from __future__ import annotations

from typing import Any

from plait._src.formats.schema import message_class

__all__ = [
    "AttrValue",
    "ClusterDef",
    "ConfigProto",
    "GPUOptions",
    "GraphDef",
    "GraphOptions",
    "JobDef",
    "MetaGraphDef",
    "NameAttrList",
    "NodeDef",
    "OptimizerOptions",
    "RunMetadata",
    "RunOptions",
    "SaverDef",
    "TensorInfo",
]

AttrValue: Any
ClusterDef: Any
ConfigProto: Any
GPUOptions: Any
GraphDef: Any
GraphOptions: Any
JobDef: Any
MetaGraphDef: Any
NameAttrList: Any
NodeDef: Any
OptimizerOptions: Any
RunMetadata: Any
RunOptions: Any
SaverDef: Any
TensorInfo: Any


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return message_class(name)
