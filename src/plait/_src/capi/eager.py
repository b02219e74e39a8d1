"""The eager API's contexts and tensor handles."""

from __future__ import annotations

import threading
from typing import Any

from plait._src.capi.devices import CDeviceList, new_incarnation, require_cpu
from plait._src.capi.entries import entry
from plait._src.capi.functions import CFunction
from plait._src.capi.handles import Handle
from plait._src.capi.memory import Address, parse, read_bytes
from plait._src.capi.tensors import new_tensor, read_elements, read_tensor
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.core.tensor import CPU
from plait._src.frontend.libraries import Library
from plait._src.ops.cells import Cell

_SILENT_PLACEMENT = 2
_names = Handle()
"""Keeps the device's name, which outlives any tensor."""


class CContextOptions(Handle):
    policy = _SILENT_PLACEMENT
    places_softly = False


class CContext(Handle):
    def __init__(self, options: CContextOptions) -> None:
        self.policy, self.places_softly = options.policy, options.places_softly
        self.thread = threading.local()
        self.incarnation = new_incarnation()
        self.library = Library()
        self.variables: dict[tuple[str, str], Cell] = {}
        """By container and shared name."""
        self.kernels: dict[object, Any] = {}
        self.states: dict[object, dict[Any, Any]] = {}
        """Where random ops with seeds are in their streams."""


class CTensorHandle(Handle):
    def __init__(self, array: Array, dtype: DType) -> None:
        self.array, self.dtype = array, dtype


class CTensorDebugInfo(Handle):
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape


@entry
def TFE_NewContextOptions() -> Handle:
    return CContextOptions().give()


@entry
def TFE_DeleteContextOptions(options: CContextOptions | None) -> None:
    if options is not None:
        options.take_back()


@entry
def TFE_ContextOptionsSetConfig(options: CContextOptions, data: Address, length: int) -> None:
    options.places_softly = parse("ConfigProto", read_bytes(data, length)).allow_soft_placement


@entry
def TFE_ContextOptionsSetAsync(options: CContextOptions, enable: bool) -> None:
    """An asynchronous op may finish at any time. Here it has when `TFE_Execute` returns."""


@entry
def TFE_ContextOptionsSetDevicePlacementPolicy(options: CContextOptions, policy: int) -> None:
    options.policy = policy


@entry
def TFE_NewContext(options: CContextOptions) -> Handle:
    return CContext(options).give()


@entry
def TFE_DeleteContext(context: CContext | None) -> None:
    if context is not None:
        # Kernels refer back to the context, and variables should not wait for the collector.
        context.kernels = {}
        context.take_back()


@entry
def TFE_ContextListDevices(context: CContext) -> Handle:
    return CDeviceList(context.incarnation).give()


@entry
def TFE_ContextClearCaches(context: CContext) -> None:
    """As in TensorFlow, this restarts the random ops that have seeds."""
    context.kernels, context.states = {}, {}


@entry
def TFE_ContextSetThreadLocalDevicePlacementPolicy(context: CContext, policy: int) -> None:
    context.thread.policy = policy


@entry
def TFE_ContextGetDevicePlacementPolicy(context: CContext) -> int:
    return getattr(context.thread, "policy", context.policy)


@entry
def TFE_ContextStartStep(context: CContext) -> None:
    """A step bounds the life of resources such as stacks, and plait has none of that kind."""


@entry
def TFE_ContextEndStep(context: CContext) -> None:
    """See `TFE_ContextStartStep`."""


@entry
def TFE_ContextAddFunction(context: CContext, function: CFunction) -> None:
    context.library.add(function.definition)


@entry
def TFE_ContextAddFunctionDef(context: CContext, data: Address, length: int) -> None:
    context.library.add(parse("FunctionDef", read_bytes(data, length)))


@entry
def TFE_ContextRemoveFunction(context: CContext, name: str) -> None:
    if name not in context.library:
        raise ValueError(f"The context has no function {name!r} to remove.")
    # A new library also forgets the bodies that were read from the old one.
    library = context.library.copy()
    library.remove(name)
    context.library, context.kernels = library, {}


@entry
def TFE_ContextHasFunction(context: CContext, name: str) -> bool:
    return name in context.library


@entry
def TFE_NewTensorHandle(tensor: Address) -> Handle:
    return CTensorHandle(*read_tensor(tensor)).give()


@entry
def TFE_NewTensorHandleFromScalar(number: int, data: Address, length: int) -> Handle:
    return CTensorHandle(*read_elements(number, data, length, [])).give()


@entry
def TFE_DeleteTensorHandle(handle: CTensorHandle | None) -> None:
    if handle is not None:
        handle.take_back()


@entry
def TFE_TensorHandleResolve(handle: CTensorHandle) -> Address:
    return new_tensor(handle.array, handle.dtype)


@entry
def TFE_TensorHandleDataType(handle: CTensorHandle) -> int:
    return handle.dtype.as_datatype_enum


@entry(failure=-1)
def TFE_TensorHandleNumDims(handle: CTensorHandle) -> int:
    return handle.array.ndim


@entry(failure=-1)
def TFE_TensorHandleNumElements(handle: CTensorHandle) -> int:
    return handle.array.size


def _size(shape: tuple[int, ...], axis: int) -> int:
    if not 0 <= axis < len(shape):
        raise ValueError(f"A tensor of shape {list(shape)} has no axis {axis}.")
    return shape[axis]


@entry(failure=-1)
def TFE_TensorHandleDim(handle: CTensorHandle, axis: int) -> int:
    return _size(handle.array.shape, axis)


@entry
def TFE_TensorHandleDeviceName(handle: CTensorHandle) -> Address:
    return _names.text(CPU)


@entry
def TFE_TensorHandleBackingDeviceName(handle: CTensorHandle) -> Address:
    return _names.text(CPU)


@entry
def TFE_TensorHandleCopySharingTensor(handle: CTensorHandle) -> Handle:
    return CTensorHandle(handle.array, handle.dtype).give()


@entry
def TFE_TensorHandleCopyToDevice(
    handle: CTensorHandle, context: CContext, device: str | None
) -> Handle:
    if device != "CPU:0":
        require_cpu(device or "")
    return TFE_TensorHandleCopySharingTensor(handle)


@entry
def TFE_TensorHandleTensorDebugInfo(handle: CTensorHandle) -> Handle:
    return CTensorDebugInfo(handle.array.shape).give()


@entry
def TFE_DeleteTensorDebugInfo(info: CTensorDebugInfo | None) -> None:
    if info is not None:
        info.take_back()


@entry(failure=-1)
def TFE_TensorDebugInfoOnDeviceNumDims(info: CTensorDebugInfo) -> int:
    return len(info.shape)


@entry(failure=-1)
def TFE_TensorDebugInfoOnDeviceDim(info: CTensorDebugInfo, axis: int) -> int:
    return _size(info.shape, axis)
