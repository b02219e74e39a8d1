"""A `FunctionDef`'s nodes, spelled as those of a `GraphDef`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.registry import OPS
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import dtype_from_proto
from plait._src.frontend.libraries import BATCH_OP, COMPOSED_OUTPUTS, FUNCTIONAL_OPS, Library
from plait._src.frontend.op_spellings import output_names

_PRODUCER = 2474
"""Functions came after the last change in what a graph's attributes mean."""

_DATAFLOW_OUTPUTS = {
    "Switch": ("output_false", "output_true"),
    "Merge": ("output", "value_index"),
    **dict.fromkeys(("Enter", "Exit", "NextIteration", "LoopCond", "StackPushV2"), ("output",)),
    **dict.fromkeys(("TensorArrayReadV3", "TensorArrayGatherV3"), ("value",)),
    **{f"TensorArray{action}V3": ("flow_out",) for action in ("Write", "Scatter", "Split")},
    **dict.fromkeys(("TensorArrayCloseV3", "ControlTrigger"), ()),
    "TensorArrayV3": ("handle", "flow"),
    "TensorArrayConcatV3": ("value", "lengths"),
    "TensorArraySizeV3": ("size",),
    "TensorArrayGradV3": ("grad_handle", "flow_out"),
    "StackV2": ("handle",),
    "StackPopV2": ("elem",),
}


class Template(NamedTuple):
    """A function whose attributes have their values. Its nodes read an argument as `name:0`."""

    name: str
    graph_def: Any
    arguments: dict[str, DType]
    results: list[tuple[str, DType]]
    """Each as `node:index`."""
    controls: list[str]

    def passes_on(self, index: int) -> bool:
        """Whether the result at `index` is the argument there, with at most `Identity` between."""
        nodes = {node.name: node for node in self.graph_def.node}
        name = self.results[index][0].partition(":")[0]
        while (node := nodes.pop(name, None)) and node.op == "Identity" and node.input:
            name = node.input[0].partition(":")[0]
        return name == list(self.arguments)[index]


def template_of(
    library: Library, name: str, given: Mapping[str, Any], types: list[DType]
) -> Template:
    """The function `name`, for the attributes `given` and arguments of these types."""
    if name not in library:
        raise errors.NotFoundError(None, None, f"The library has no function {name!r}.")
    definition = library.functions[name]
    signature = definition.signature
    for port in (*signature.input_arg, *signature.output_arg):
        if port.number_attr or port.type_list_attr or port.is_ref:
            raise errors.unimplemented(
                f"plait cannot call the function {name!r}: {port.name!r} is a list or a reference."
            )
    if len(types) != len(signature.input_arg):
        raise ValueError(
            f"The function {name!r} takes {len(signature.input_arg)} inputs, but got {len(types)}."
        )
    values = {a.name: a.default_value for a in signature.attr if a.HasField("default_value")}
    for port, dtype in zip(signature.input_arg, types, strict=True):
        if port.type_attr:
            values[port.type_attr] = message_class("AttrValue")(type=dtype.as_datatype_enum)
    values.update(given)

    def value_of(attribute: str) -> Any:
        if attribute not in values:
            raise ValueError(f"The function {name!r} needs the attribute {attribute!r}.")
        return values[attribute]

    def type_of(port: Any) -> DType:
        return dtype_from_proto(value_of(port.type_attr).type if port.type_attr else port.type)

    arguments = {port.name: type_of(port) for port in signature.input_arg}
    if len(arguments) != len(types):
        raise ValueError(f"Two inputs of the function {name!r} have one name.")
    for (argument, wanted), dtype in zip(arguments.items(), types, strict=True):
        if wanted is not dtype:
            raise TypeError(
                f"The function {name!r} needs `{argument}` to be {wanted.name}, "
                f"but it is {dtype.name}."
            )
    graph_def, edges = message_class("GraphDef")(), _Edges(library, definition)
    graph_def.versions.producer = _PRODUCER
    if not edges.arguments.isdisjoint(edges.ops):
        raise ValueError(f"An input and a node of the function {name!r} have one name.")
    given_already = {f"^{argument}" for argument in arguments}
    for original in definition.node_def:
        node = graph_def.node.add()
        node.CopyFrom(original)
        node.input[:] = [edges.plain(text) for text in original.input if text not in given_already]
        pending = list(node.attr.values())
        for value in pending:
            if value.WhichOneof("value") == "placeholder":
                value.CopyFrom(value_of(value.placeholder))
            else:
                pending += [v for f in (value.func, *value.list.func) for v in f.attr.values()]
    results = []
    for port in signature.output_arg:
        if port.name not in definition.ret:
            raise ValueError(f"The function {name!r} does not say what {port.name!r} is.")
        edge, dtype = edges.plain(definition.ret[port.name]), type_of(port)
        if edge.partition(":")[0] in edges.numbered:
            # Only a reader can tell the importer what type an unknown op gives.
            reader = graph_def.node.add(name=f"{port.name}/_result", op="Identity", input=[edge])
            reader.attr["T"].type = dtype.as_datatype_enum
            edge = f"{reader.name}:0"
        results.append((edge, dtype))
    controls = sorted(set(definition.control_ret.values()) - arguments.keys())
    if not set(controls) <= edges.ops.keys():
        raise ValueError(f"A control output of the function {name!r} is not one of its nodes.")
    return Template(name, graph_def, arguments, results, controls)


def names_of_outputs(library: Library, op: str) -> tuple[str, ...] | None:
    """`None` for an op that plait lacks."""
    if op in library:
        return tuple(port.name for port in library.functions[op].signature.output_arg)
    if op == BATCH_OP:
        return ("out_tensors",)
    if op in FUNCTIONAL_OPS:
        return COMPOSED_OUTPUTS.get(op, ("output",))
    return tuple(output_names(OPS[op])) if op in OPS else _DATAFLOW_OUTPUTS.get(op)


def output_lengths(node_def: Any) -> list[int] | None:
    """The length of each list of outputs, if the node's op has several lists."""
    if node_def.op == "CTCBeamSearchDecoder" and "top_paths" in node_def.attr:
        return [node_def.attr["top_paths"].i] * 3 + [1]
    if node_def.op == "RaggedGather" and "OUTPUT_RAGGED_RANK" in node_def.attr:
        return [node_def.attr["OUTPUT_RAGGED_RANK"].i, 1]
    names = OPS[node_def.op].count_attribute if node_def.op in OPS else None
    if not isinstance(names, tuple):
        return None
    values = [node_def.attr.get(name) for name in names]
    return [each.i or len(each.list.type) or len(each.list.shape) if each else 0 for each in values]


class _Edges:
    def __init__(self, library: Library, definition: Any) -> None:
        self.library, self.name = library, definition.signature.name
        self.ops = {node.name: node.op for node in definition.node_def}
        self.nodes = {node.name: node for node in definition.node_def}
        self.arguments = {port.name for port in definition.signature.input_arg}
        self.numbered: dict[str, dict[str, int]] = {}
        """An unknown op cannot run, so any distinct numbers do for its outputs."""

    def plain(self, text: str) -> str:
        """From `node:output:index` to `node:index`."""
        if text.startswith("^") and text[1:] in self.ops:
            return text
        match text.split(":"):
            case [node] | [node, "0"] if node in self.arguments:
                return f"{node}:0"
            case [node, output, *rest] if node in self.ops and len(rest) < 2:
                names = names_of_outputs(self.library, self.ops[node])
                index = rest[0] if rest else "0"
                if names is None:
                    numbers = self.numbered.setdefault(node, {})
                    return f"{node}:{numbers.setdefault(f'{output}:{index}', len(numbers))}"
                if not rest and names == ("output",) and self._gives_list(self.ops[node]):
                    raise errors.unimplemented(
                        f"The function {self.name!r} reads the list {text!r} whole."
                    )
                lengths = output_lengths(self.nodes[node]) if len(names) > 1 else None
                if lengths and output in names and index.isdecimal():
                    return f"{node}:{sum(lengths[: names.index(output)]) + int(index)}"
                if output in names and index.isdecimal() and (len(names) == 1 or index == "0"):
                    return f"{node}:{names.index(output) + int(index)}"
        raise ValueError(f"The function {self.name!r} reads {text!r}, which it does not have.")

    @staticmethod
    def _gives_list(op: str) -> bool:
        return op in FUNCTIONAL_OPS or (op in OPS and not OPS[op].signature.has_one_output)
