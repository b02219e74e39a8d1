"""Blocks: each says what its types imply, and writes its own part of the walker."""

from plait._src.fold.blocks.base import Block, convert_to_block
from plait._src.fold.blocks.choices import OneOf, Optional
from plait._src.fold.blocks.composition import Composition
from plait._src.fold.blocks.declarations import ForwardDeclaration
from plait._src.fold.blocks.metrics import Metric
from plait._src.fold.blocks.preparation import prepare
from plait._src.fold.blocks.python_values import (
    InputTransform,
    Length,
    OneHot,
    OneHotFromList,
    Scalar,
    SerializedMessageToTree,
    Tensor,
    Vector,
)
from plait._src.fold.blocks.reductions import RNN, Fold, Max, Mean, Min, Reduce, Sum
from plait._src.fold.blocks.sequences import Broadcast, Map, NGrams, Nth, Zip, ZipWith
from plait._src.fold.blocks.tensors import Concat, FromTensor, Function, PerExample, Stack, Zeros
from plait._src.fold.blocks.wiring import AllOf, GetItem, Identity, Pipe, Record, Slice, Void

__all__ = [
    "RNN",
    "AllOf",
    "Block",
    "Broadcast",
    "Composition",
    "Concat",
    "Fold",
    "ForwardDeclaration",
    "FromTensor",
    "Function",
    "GetItem",
    "Identity",
    "InputTransform",
    "Length",
    "Map",
    "Max",
    "Mean",
    "Metric",
    "Min",
    "NGrams",
    "Nth",
    "OneHot",
    "OneHotFromList",
    "OneOf",
    "Optional",
    "PerExample",
    "Pipe",
    "Record",
    "Reduce",
    "Scalar",
    "SerializedMessageToTree",
    "Slice",
    "Stack",
    "Sum",
    "Tensor",
    "Vector",
    "Void",
    "Zeros",
    "Zip",
    "ZipWith",
    "convert_to_block",
    "prepare",
]
