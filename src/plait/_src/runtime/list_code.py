"""Instructions for the ops on tensor lists."""

from __future__ import annotations

from plait._src.compiler import kernels
from plait._src.compiler.steps import Command
from plait._src.compiler.target import Target
from plait._src.runtime import exchange
from plait._src.runtime.native import lists
from plait._src.runtime.program import Program


def write_list_op(program: Program, step: Command, is_last_use: bool, target: Target) -> None:
    """`is_last_use` lets the op change its first input in place, if nothing else holds it."""
    node, output = step.node, step.outputs[0]
    name, fact = node.type.removeprefix("TensorList"), node.outputs[0]._fact
    result, size = program.block(output.buffer), output.buffer.dtype.size
    first, last = step.inputs[0], step.inputs[-1]
    source = program.block(first.buffer)

    def scalar(position: int) -> int:
        return program.size(node.inputs[position]._fact.sizes()[0])  # type: ignore[index]

    def length_of_source() -> int:
        length = program.register()
        program.emit(lists.measure_list, length, source)
        return length

    if name in ("EmptyTensorList", "Reserve", "FromTensor"):
        assert fact.content is not None
        program.emit(lists.new_list, result, program.size(fact.content.length))
        if name == "FromTensor":
            program.emit(lists.fill_list, result, source, size, *program.shape(first.shape[1:]))
    elif name in ("SetItem", "PushBack"):
        index = scalar(1) if name == "SetItem" else length_of_source()
        grows = node.attributes.get("resize_if_index_out_of_bounds", True)
        item = program.block(last.buffer), *program.shape(last.shape)
        program.emit(lists.set_item, result, source, is_last_use, index, grows, *item)
    elif name == "GetItem":
        program.emit(lists.get_item, result, source, scalar(1), size, *program.shape(output.shape))
    elif name == "PopBack":
        assert fact.content is not None
        item_view, rest = step.outputs[1], program.size(fact.content.length)
        shape = program.shape(item_view.shape)
        program.emit(lists.get_item, program.block(item_view.buffer), source, rest, size, *shape)
        program.emit(lists.resize_list, result, rest, source, is_last_use)
    elif name == "Stack":
        program.emit(lists.stack_items, result, source, size, *program.shape(output.shape[1:]))
    elif name == "JoinItems":
        program.emit(lists.join_items, result, source, size, *program.shape(output.shape))
    elif name == "Resize":
        program.emit(lists.resize_list, result, scalar(1), source, is_last_use)
    else:
        assert name == "Add"
        kernel = kernels.addition_kernel(output.buffer.dtype, target)
        other = program.block(last.buffer)
        program.emit(lists.add_lists, result, source, is_last_use, other, size, kernel)
    exchange.measure(program, output, fact)
