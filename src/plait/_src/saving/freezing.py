"""`convert_variables_to_constants`: a GraphDef that holds its own weights."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.formats.tensors import write_array
from plait._src.frontend import scopes
from plait._src.ops.variables import ReadVariableOp
from plait._src.saving.graph_editing import extract_sub_graph, node_name
from plait._src.saving.saver_graphs import DECLARATIONS

__all__ = ["convert_variables_to_constants"]

_INT32 = dtypes.int32.as_datatype_enum
_PASSING = {"Identity": 1, "Enter": 1, "Switch": 2}
"""The ops that hand their first input on, and to how many outputs."""
_CALLS = {
    "PartitionedCall": 0,
    "StatefulPartitionedCall": 0,
    "While": 0,
    "StatelessWhile": 0,
    "If": 1,
    "StatelessIf": 1,
    "Case": 1,
    "StatelessCase": 1,
}
"""The ops that run functions, and how many of their inputs the functions do not get."""
_REFERENCE_WRITES = "Assign", "Apply", "SparseApply", "Scatter", "CountUpTo", "IsVariableInit"


def _become(node: Any, op: str, **types: int) -> None:
    node.op = op
    node.ClearField("attr")
    for name, value in types.items():
        node.attr[name].type = value


def _forget(attributes: Any, *names: str) -> None:
    for name in names:
        if name in attributes:
            del attributes[name]


class _Scope:
    """The nodes of the graph, or those of one node's own copy of a function."""

    def __init__(self, nodes: Any, function: Any = None, caller: Any = None) -> None:
        self.nodes, self.function, self.caller = nodes, function, caller
        self.names = {node.name for node in nodes}
        self.callees: dict[str, list[_Scope]] = {}
        self.readers = collections.defaultdict(list)
        for node in nodes:
            for position, reference in enumerate(node.input):
                if reference[0] != "^":
                    self.readers[self.tensor(reference)].append((node, position))

    def tensor(self, reference: str) -> tuple[str, int]:
        """The node or the argument that `reference` names, and which of its outputs."""
        last = reference.rpartition(":")[2]
        return node_name(reference), int(last) if ":" in reference and last.isdigit() else 0

    def rename_output(self, name: str) -> None:
        """In a function, inputs spell out the name of an output, which is now `output`."""
        if self.function is None:
            return
        for node, position in self.readers[name, 0]:
            node.input[position] = f"{name}:output:0"
        for result, reference in list(self.function.ret.items()):
            if node_name(reference) == name:
                self.function.ret[result] = f"{name}:output:0"


class _Freezer:
    """Follows variables' handles through a graph and its functions, and makes them values."""

    def __init__(self, graph_def: Any) -> None:
        self._library, self._top = graph_def.library, _Scope(graph_def.node)
        self._functions = {each.signature.name: each for each in self._library.function}

    def follow(self, variable: str, dtype: int) -> None:
        pending, seen = [(self._top, (variable, 0))], set()
        while pending:
            if (place := pending.pop()) in seen:
                continue
            seen.add(place)
            scope, tensor = place
            pending += self._returned(scope, tensor, dtype)
            for node, position in scope.readers[tensor]:
                if node.op in _CALLS:
                    pending += self._passed(scope, node, position - _CALLS[node.op], dtype)
                elif node.op in _PASSING:
                    node.attr["T"].type = dtype
                    _forget(node.attr, "_output_shapes", "_class")
                    pending += [(scope, (node.name, n)) for n in range(_PASSING[node.op])]
                elif not _read_directly(scope, node, dtype):
                    raise _in_use(variable, node)

    def _callees(self, scope: _Scope, node: Any) -> list[_Scope]:
        """Copies of the node's functions, since other callers may go on passing handles."""
        if node.name not in scope.callees:
            scope.callees[node.name] = []
            for _, value in sorted(node.attr.items()):
                for named in [value.func] if value.HasField("func") else value.list.func:
                    copy = self._library.function.add()
                    copy.CopyFrom(self._functions[named.name])
                    named.name += f"_frozen_{len(self._functions)}"
                    copy.signature.name, self._functions[named.name] = named.name, copy
                    _forget(copy.attr, "_input_shapes")
                    scope.callees[node.name].append(_Scope(copy.node_def, copy, (scope, node)))
        return scope.callees[node.name]

    def _passed(self, scope: _Scope, node: Any, index: int, dtype: int) -> list[Any]:
        node.attr["T" if node.op.endswith("While") else "Tin"].list.type[index] = dtype
        _forget(node.attr, "_read_only_resource_inputs", "_output_shapes")
        places = []
        for callee in self._callees(scope, node):
            argument = callee.function.signature.input_arg[index]
            argument.type = dtype
            argument.ClearField("handle_data")
            callee.function.arg_attr.pop(index, None)
            callee.function.resource_arg_unique_id.pop(index, None)
            places.append((callee, (argument.name, 0)))
        return places

    def _returned(self, scope: _Scope, tensor: tuple[str, int], dtype: int) -> list[Any]:
        places = []
        for index, result in enumerate(scope.function.signature.output_arg if scope.caller else ()):
            if scope.tensor(scope.function.ret[result.name]) == tensor:
                outer, node = scope.caller
                result.type = dtype
                result.ClearField("handle_data")
                if "Tout" in node.attr:
                    node.attr["Tout"].list.type[index] = dtype
                if "output_shapes" in node.attr and node.attr["output_shapes"].list.shape:
                    shape = node.attr["output_shapes"].list.shape[index]
                    shape.Clear()
                    shape.unknown_rank = True
                places.append((outer, (node.name, index)))
        return places


def _in_use(variable: str, node: Any) -> ValueError:
    return ValueError(
        f"The variable {variable!r} cannot become a constant, because the outputs need "
        f"{node.name!r}, a {node.op} of it. Put it in `variable_names_blacklist`."
    )


def _read_directly(scope: _Scope, node: Any, dtype: int) -> bool:
    """If `node` reads a variable, make it do the same to a value."""
    if node.op == "ReadVariableOp":
        _become(node, "Identity", T=dtype)
        scope.rename_output(node.name)
    elif node.op == "VariableShape":
        _become(node, "Shape", T=dtype, out_type=node.attr["out_type"].type or _INT32)
    elif node.op == "ResourceGatherNd":
        _become(node, "GatherNd", Tparams=dtype, Tindices=node.attr["Tindices"].type)
    elif node.op == "ResourceGather":
        batch_dims, name = node.attr["batch_dims"].i, node.name + "/axis"
        while name in scope.names:
            name += "_"
        axis = scope.nodes.add(name=name)
        _make_constant(axis, np.array(batch_dims, np.int32), dtypes.int32)
        # Inside a frame, a constant has to follow some node of that frame.
        if node_name(node.input[1]) in scope.names:
            axis.input.append("^" + node_name(node.input[1]))
        _become(node, "GatherV2", Tparams=dtype, Tindices=node.attr["Tindices"].type, Taxis=_INT32)
        node.attr["batch_dims"].i = batch_dims
        node.input.insert(2, name if scope.function is None else name + ":output:0")
    else:
        return False
    return True


def _make_constant(node: Any, value: Any, dtype: dtypes.DType) -> None:
    _become(node, "Const", dtype=dtype.as_datatype_enum)
    array = np.asarray(value, dtypes.numpy_dtype(dtype))
    write_array(node.attr["value"].tensor, array, dtype)


def _drop_references(graph_def: Any, frozen: set[str]) -> None:
    """Make the ops that passed references to these variables pass values."""
    scope, pending = _Scope(graph_def.node), [(name, name, 0) for name in frozen]
    while pending:
        variable, name, index = pending.pop()
        for node, position in scope.readers[name, index]:
            if node.op in ("RefSwitch", "RefEnter", "RefIdentity"):
                node.op = node.op.removeprefix("Ref")
                pending += [(variable, node.name, n) for n in range(_PASSING[node.op])]
            elif position == 0 and node.op.startswith(_REFERENCE_WRITES) and node.op != "ScatterNd":
                raise _in_use(variable, node)


def _fetch(graph: Any, node: Any) -> Any:
    tensor = graph.get_tensor_by_name(node.name + ":0")
    if node.op != "VarHandleOp":
        return tensor
    for reader in tensor.consumers():
        if reader.type == "ReadVariableOp" and not reader.control_inputs:
            return reader.outputs[0]
    with scopes.inside(graph):
        return ReadVariableOp(tensor, dtype=dtypes.as_dtype(node.attr["dtype"].type))


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Sequence[str],
    variable_names_whitelist: Sequence[str] | None = None,
    variable_names_blacklist: Sequence[str] | None = None,
) -> Any:
    """The part of a graph that the outputs need, with its variables' values in `sess` built in."""
    result = extract_sub_graph(input_graph_def, output_node_names)
    variables = [
        node
        for node in result.node
        if node.op in DECLARATIONS
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and node.name not in (variable_names_blacklist or ())
    ]
    values = sess.run([_fetch(sess.graph, node) for node in variables])
    _drop_references(result, {node.name for node in variables if node.op != "VarHandleOp"})
    freezer = _Freezer(result)
    for node, value in zip(variables, values, strict=True):
        dtype = node.attr["dtype"].type
        if node.op == "VarHandleOp":
            freezer.follow(node.name, dtype)
        _make_constant(node, value, dtypes.as_dtype(dtype))
    return result
