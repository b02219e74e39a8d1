"""Reading the nodes of version 1's control flow and tensor arrays from a GraphDef."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.control.dataflow import array_settings, dataflow_op, mark_references
from plait._src.core import dtypes
from plait._src.core.application import apply
from plait._src.core.dtypes import DType
from plait._src.core.graph import get_default_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats.attributes import read_attribute
from plait._src.shapes.requirements import Pattern

_HANDLE, _INDEX, _FLOW = dtypes.resource, dtypes.int32, dtypes.float32
# The types of each op's inputs. `None` is any.
_INPUTS: dict[str, tuple[DType | None, ...]] = {
    "Switch": (None, dtypes.bool),
    "Merge": (None,),
    "Enter": (None,),
    "Exit": (None,),
    "NextIteration": (None,),
    "LoopCond": (dtypes.bool,),
    "TensorArrayV3": (_INDEX,),
    "TensorArrayReadV3": (_HANDLE, _INDEX, _FLOW),
    "TensorArrayWriteV3": (_HANDLE, _INDEX, None, _FLOW),
    "TensorArrayGatherV3": (_HANDLE, _INDEX, _FLOW),
    "TensorArrayScatterV3": (_HANDLE, _INDEX, None, _FLOW),
    "TensorArrayConcatV3": (_HANDLE, _FLOW),
    "TensorArraySplitV3": (_HANDLE, None, dtypes.int64, _FLOW),
    "TensorArraySizeV3": (_HANDLE, _FLOW),
    "TensorArrayCloseV3": (_HANDLE,),
    "TensorArrayGradV3": (_HANDLE, _FLOW),
    "StackV2": (_INDEX,),
    "StackPushV2": (_HANDLE, None),
    "StackPopV2": (_HANDLE,),
    "ControlTrigger": (),
}
_SETTINGS: dict[str, Any] = {
    "frame_name": (bytes, str),
    "is_constant": bool,
    "source": (bytes, str),
    "dtype": DType,
    "elem_type": DType,
    "dynamic_size": bool,
    "identical_element_shapes": bool,
    "element_shape": (tuple, type(None)),
    "element_shape_except0": (tuple, type(None)),
}
DATAFLOW_OPS = frozenset(
    {*_INPUTS, "RefSwitch", "RefMerge", "RefEnter", "RefExit", "RefNextIteration"}
)


def add_dataflow_node(node_def: Any, inputs: list[Tensor], name: str) -> Node:
    """`node_def` has the names that the graph uses. `inputs` lacks the edge that closes a loop."""
    kind = node_def.op.removeprefix("Ref")
    _check_inputs(kind, inputs)
    settings = _settings(node_def)
    outputs, passes = _outputs(kind, inputs, settings), 0
    if not kind.startswith(("TensorArray", "StackV2", "StackPop", "ControlTrigger")):
        # What comes round a loop is not known until the whole loop is in the graph.
        passes = 2 if kind == "Switch" else int(len(inputs) == len(node_def.input))
    attributes = {
        "kind": kind,
        "types": tuple(dtype for dtype, _ in outputs),
        "shapes": tuple(shape for _, shape in outputs),
        "passes": passes,
        "steady": None,
        "settings": settings,
        "original": node_def.SerializeToString(),
    }
    graph = get_default_graph()
    result = apply(dataflow_op(node_def.op), [inputs], attributes, name)
    node: Node = result[0].op if outputs else result or graph.nodes[-1]
    mark_references(node)
    return node


def _check_inputs(kind: str, inputs: Sequence[Tensor]) -> None:
    found = [tensor.dtype.base_dtype for tensor in inputs]
    wanted = found[:1] * len(found) if kind == "Merge" and found else _INPUTS[kind]
    if len(found) != len(wanted):
        raise ValueError(f"{kind} takes {len(wanted)} inputs, not {len(found)}.")
    for index, (dtype, expected) in enumerate(zip(found, wanted, strict=True)):
        if expected is not None and dtype is not expected:
            raise TypeError(f"Input {index} of {kind} must be {expected.name}, not {dtype.name}.")


def _settings(node_def: Any) -> dict[str, Any]:
    settings = {
        key: read_attribute(node_def.attr[key]) for key in _SETTINGS if key in node_def.attr
    }
    for key, value in settings.items():
        if not isinstance(value, _SETTINGS[key]):
            raise TypeError(f"The attribute {key!r} of {node_def.op} cannot be {value!r}.")
    return settings


def element_pattern(handle: Tensor, asked: Pattern) -> Pattern:
    """What an array's elements look like, from its declaration and from what one reader says."""
    declared: Pattern = (array_settings(handle) or {}).get("element_shape")
    if declared is None or asked is None or len(declared) != len(asked):
        return declared if asked is None else asked
    return tuple(d if a is None else a for a, d in zip(asked, declared, strict=True))


def _outputs(
    kind: str, inputs: Sequence[Tensor], settings: dict[str, Any]
) -> list[tuple[DType, Pattern]]:
    if kind in ("ControlTrigger", "StackV2"):
        return [(_HANDLE, (2,))] * len(inputs)
    if kind == "StackPushV2":
        return [(inputs[1].dtype.base_dtype, None)]
    if kind == "StackPopV2":
        if "elem_type" not in settings:
            raise ValueError(f"{kind} lacks the attribute 'elem_type'.")
        return [(settings["elem_type"], None)]
    passed = (inputs[0].dtype.base_dtype, () if kind == "LoopCond" else None)
    if not kind.startswith("TensorArray"):
        second = (_INDEX, ()) if kind == "Merge" else passed
        return [passed, second] if kind in ("Switch", "Merge") else [passed]
    action = kind.removeprefix("TensorArray").removesuffix("V3")
    if action in ("Write", "Scatter", "Split", "Size"):
        return [(_INDEX if action == "Size" else _FLOW, ())]
    if action == "Close":
        return []
    if action == "Grad":
        return [(_HANDLE, (2,)), (_FLOW, ())]
    if "dtype" not in settings:
        raise ValueError(f"{kind} lacks the attribute 'dtype'.")
    if not action:
        return [(_HANDLE, (2,)), (_FLOW, ())]
    dtype, asked = settings["dtype"], settings.get("element_shape")
    if action == "Concat" and (rest := settings.get("element_shape_except0")) is not None:
        asked = (None, *rest)
    element = settings["element_shape"] = element_pattern(inputs[0], asked)
    if action == "Concat":
        return [(dtype, (None, *element[1:]) if element else None), (dtypes.int64, (None,))]
    return [(dtype, element if action == "Read" or element is None else (None, *element))]
