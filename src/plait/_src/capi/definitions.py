"""Op definitions, kernel lists, and the other messages that need no graph of their own."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable

from plait._src.capi.entries import entry
from plait._src.capi.handles import CGraph
from plait._src.capi.memory import Address, fill_buffer, library, new_buffer, parse, read_buffer
from plait._src.capi.tensors import delete_tensor, new_tensor
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import array_from_proto, dtype_from_proto
from plait._src.frontend.libraries import library_of
from plait._src.frontend.op_defs import op_def, op_names


@entry
def TF_GraphGetOpDef(graph: CGraph, name: str, buffer: Address) -> None:
    with graph.lock:
        function = library_of(graph.graph).functions.get(name)
    definition = op_def(name) if function is None else function.signature
    fill_buffer(buffer, definition.SerializeToString())


@entry
def TF_GetAllOpList() -> Address:
    return new_buffer(message_class("OpList")(op=map(op_def, op_names())).SerializeToString())


@entry
def TF_OpIsStateful(name: str) -> bool:
    return op_def(name).is_stateful


def _kernel_list(names: Iterable[str]) -> Address:
    """Each op has one kernel, for the CPU and for all of its types."""
    kernels = message_class("KernelList")()
    for name in names:
        kernel = kernels.kernel.add(op=name, device_type="CPU")
        for attribute in op_def(name).attr:
            if attribute.allowed_values.list.type:
                kernel.constraint.add(name=attribute.name, allowed_values=attribute.allowed_values)
    return new_buffer(kernels.SerializeToString())


@entry
def TF_GetAllRegisteredKernels() -> Address:
    return _kernel_list(op_names())


@entry
def TF_GetRegisteredKernelsForOp(name: str) -> Address:
    return _kernel_list({name}.intersection(op_names()))


@entry
def TF_TensorFromProto(buffer: Address, target: Address) -> None:
    if not target:
        raise ValueError("The tensor to fill is null.")
    proto = parse("TensorProto", read_buffer(buffer))
    made = new_tensor(array_from_proto(proto), dtype_from_proto(proto.dtype))
    try:
        swap = library.plait_swap_tensors
        swap.restype, swap.argtypes = None, (ctypes.c_void_p, ctypes.c_void_p)
        swap(made, target)
    finally:
        delete_tensor(made)


@entry
def TF_CreateConfig(uses_xla: bool, allows_growth: bool, cpu_count: int) -> Address:
    config = message_class("ConfigProto")(device_count={"CPU": ctypes.c_int32(cpu_count).value})
    config.graph_options.optimizer_options.global_jit_level = "ON_1" if uses_xla else "OFF"
    config.gpu_options.allow_growth = allows_growth
    return new_buffer(config.SerializeToString())


@entry
def TF_CreateRunOptions(traces: bool) -> Address:
    options = message_class("RunOptions")(trace_level="FULL_TRACE" if traces else "NO_TRACE")
    return new_buffer(options.SerializeToString())
