"""The graph through which a session serves a model that was saved from objects."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.formats.attributes import write_attribute
from plait._src.formats.tensors import write_shape
from plait._src.frontend import nest
from plait._src.frontend.composite_specs import type_spec_from_value
from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.function_writing import Names, write_shapes
from plait._src.frontend.graph_defs import GRAPH_DEF_VERSION
from plait._src.frontend.own_ops import add_constant, add_node
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.variables import Variable
from plait._src.saving import model_constants, object_states
from plait._src.saving.export_objects import ModelObjects
from plait._src.saving.stored_objects import OBJECT_GRAPH_KEY
from plait._src.saving.structures import structure_to_proto

_OLDEST_CONSUMER = 12
"""The first version of graphs that had functions."""
_CALL = "StatefulPartitionedCall"


def write_meta_graph(
    meta_graph: Any, objects: ModelObjects, asset_names: Sequence[str], has_saver: bool
) -> None:
    """Fill a `MetaGraphDef`. `asset_names` has a name in the model for each of `objects.assets`."""
    builder = _Builder(meta_graph, objects)
    builder.add_values(asset_names)
    builder.add_signatures()
    if has_saver:
        builder.add_saver()
    meta_graph.graph_def.versions.producer = GRAPH_DEF_VERSION
    meta_graph.graph_def.versions.min_consumer = _OLDEST_CONSUMER
    objects.writer.library.write(meta_graph.graph_def.library)
    for kind, name in objects.registered_gradients.items():
        registered = meta_graph.graph_def.library.registered_gradients
        registered.add(registered_op_type=kind, gradient_func=name)
    meta_graph.object_graph_def.CopyFrom(objects.message)


class _Builder:
    def __init__(self, meta_graph: Any, objects: ModelObjects) -> None:
        self.objects, self.meta_graph = objects, meta_graph
        self._nodes = self.meta_graph.graph_def.node
        self._edges: dict[int, str] = {}
        """What gives each object's handle or value, by its number."""
        for number, tensor in objects.constants.items():
            name = objects.message.nodes[number].constant.operation
            add_constant(self._nodes, name, tensor._concrete("saved"), tensor.dtype)
            self._edges[number] = name
        self._names = Names(list(self._edges.values()))
        self._calls: collections.Counter[str] = collections.Counter()
        self._signature_calls = {}
        for key, concrete in sorted(objects.signatures.items()):
            signature = objects.written(concrete).definition.signature
            self._signature_calls[key] = self._call_name(signature.is_stateful)

    def _call_name(self, is_stateful: bool = True) -> str:
        """Programs in other languages have TensorFlow's names for these written in.

        It numbers the signatures by their keys, then the tables' initializers, then the saver.
        """
        kind = _CALL if is_stateful else "PartitionedCall"
        count = self._calls[kind]
        self._calls[kind] += 1
        return self._name(f"{kind}_{count}" if count else kind)

    def _name(self, wish: str) -> str:
        return self._names.new(re.sub(r"[^A-Za-z0-9_./]", "_", wish).lstrip("_/") or "unnamed")

    def _add(self, name: str, op: str, inputs: Sequence[str] = (), **types: DType) -> Any:
        return add_node(self._nodes, self._name(name), op, inputs, **types)

    def _shaped(self, name: str, op: str, dtype: DType, shape: Any) -> str:
        node_def = self._add(name, op, dtype=dtype)
        write_shape(node_def.attr["shape"].shape, shape)
        if op == "VarHandleOp":
            node_def.attr["shared_name"].s = node_def.name.encode()
        return node_def.name

    def _strings(self, name: str, value: Any) -> str:
        return add_constant(self._nodes, self._name(name), np.array(value, object), dtypes.string)

    def _call(self, name: str, concrete: ConcreteFunction, inputs: Sequence[str] = ()) -> str:
        definition, bound = self.objects.written(concrete)
        edges = [*inputs, *(self._edges[number] for number in bound)]
        call, signature = add_node(self._nodes, name, _CALL, edges), definition.signature
        call.attr["f"].func.name = signature.name
        for key, ports in (("Tin", signature.input_arg), ("Tout", signature.output_arg)):
            call.attr[key].list.SetInParent()
            call.attr[key].list.type.extend(port.type for port in ports)
        write_shapes(call.attr["_output_shapes"], concrete.outputs)
        return call.name

    def add_values(self, asset_names: Sequence[str]) -> None:
        """Variables, assets and tables, and the op that prepares the last two."""
        objects, preparations, reads = self.objects, [], {}
        for number, node in enumerate(objects.graph.nodes):
            if isinstance(node, Variable):
                dtype, shape = object_states.layout_of(node)[""]
                name = node.name.removesuffix(":0")
                self._edges[number] = self._shaped(name, "VarHandleOp", dtype, shape)
        # A loader feeds an asset's path only to the init op, so a variable has to remember it.
        for file_name, numbers in zip(asset_names, objects.assets.values(), strict=True):
            path = self._shaped("asset_path_initializer", "Placeholder", dtypes.string, ())
            self.meta_graph.asset_file_def.add(filename=file_name).tensor_info.name = f"{path}:0"
            handle = self._shaped("asset_path", "VarHandleOp", dtypes.string, ())
            keep = self._add("asset_path/Assign", "AssignVariableOp", [handle, path])
            keep.attr["dtype"].type = dtypes.string.as_datatype_enum
            preparations.append(keep.name)
            self._edges |= dict.fromkeys(numbers, path)
            read = self._add("asset_path/Read", "ReadVariableOp", [handle], dtype=dtypes.string)
            reads.update(dict.fromkeys(numbers, read.name))
        for number, node in enumerate(objects.graph.nodes):
            if functions := objects.tables.get(id(node)):
                creator = functions.children["_create_resource"].get_concrete_function()
                self._edges[number] = self._table(objects.written(creator).definition)
                fill = functions.children["_initialize"].get_concrete_function()
                preparations.append(self._call(self._call_name(), fill))
        self._edges |= reads
        init = self._add("NoOp", "NoOp", [f"^{name}" for name in preparations]).name
        key = model_constants.INIT_OP_SIGNATURE_KEY
        info = self.meta_graph.signature_def[key].outputs[key]
        info.name, info.tensor_shape.unknown_rank = init, True
        self.meta_graph.collection_def[model_constants.MAIN_OP_KEY].node_list.value.append(init)

    def _table(self, creator: Any) -> str:
        """The creator's own node, since a session keeps a table for a node of its graph."""
        made = {each.name: each for each in creator.node_def}

        def copied(original: Any, name: str) -> str:
            inputs = [copied(made[x.split(":")[0]], f"{name}/key") for x in original.input]
            node_def = self._nodes.add()
            node_def.CopyFrom(original)
            node_def.name, node_def.input[:] = self._name(name), inputs
            return node_def.name

        return copied(next(each for each in made.values() if "Table" in each.op), "hash_table")

    def add_signatures(self) -> None:
        for key, concrete in self.objects.signatures.items():
            signature, inputs = self.meta_graph.signature_def[key], []
            signature.method_name = model_constants.PREDICT_METHOD_NAME
            for name, spec in sorted(concrete.structured_input_signature[1].items()):
                shape = spec.shape._sizes
                inputs.append(self._shaped(f"{key}_{name}", "Placeholder", spec.dtype, shape))
                _describe_tensor(signature.inputs[name], spec, f"{inputs[-1]}:0")
            call = self._call(self._signature_calls[key], concrete, inputs)
            edges = (f"{call}:{index}" for index in range(len(concrete.outputs)))
            for name, output in sorted(concrete.structured_outputs.items()):
                _describe_output(signature.outputs[name], output, edges)

    def add_saver(self) -> None:
        graph, saver = self.objects.graph, self.meta_graph.saver_def
        prefix = self._shaped("saver_filename", "Placeholder", dtypes.string, ())
        keys: list[bytes] = []
        types: list[DType] = []
        saved: list[str] = []
        restore, restores = self._name("save/RestoreV2"), []
        for number, node in enumerate(graph.nodes):
            if (key := graph.key_of(number)) and number in self._edges:
                layout = object_states.layout_of(node)
                own = [dtype for dtype, _ in layout.values()]
                values = [f"{restore}:{len(keys) + index}" for index in range(len(own))]
                reads, assign = self._read_and_assign(self._edges[number], own, values)
                keys += [(key + end).encode() for end in layout]
                types += own
                saved += reads
                restores.append(f"^{assign}")
        keys.append(OBJECT_GRAPH_KEY.encode())
        types.append(dtypes.string)
        saved.append(self._strings("save/object_graph", graph.to_proto().SerializeToString()))
        names = self._strings("save/tensor_names", keys)
        operands = [prefix, names, self._strings("save/shape_and_slices", [b""] * len(keys))]
        save = self._add("save/SaveV2", "SaveV2", operands + saved)
        for node_def in (save, add_node(self._nodes, restore, "RestoreV2", operands)):
            write_attribute(node_def.attr["dtypes"], "Sequence[DType]", types)
        after = [prefix, f"^{save.name}"]
        done = add_node(self._nodes, self._call_name(), "Identity", after, T=dtypes.string)
        saver.filename_tensor_name, saver.save_tensor_name = f"{prefix}:0", f"{done.name}:0"
        saver.restore_op_name = add_node(self._nodes, self._call_name(), "NoOp", restores).name
        saver.version = saver.V2

    def _read_and_assign(
        self, handle: str, types: list[DType], values: list[str]
    ) -> tuple[list[str], str]:
        """For a variable, which has one value, or a table, which has keys and values."""
        if len(types) == 1:
            read = self._add(f"{handle}/Read", "ReadVariableOp", [handle], dtype=types[0])
            operands = [handle, *values]
            assign = self._add("save/Assign", "AssignVariableOp", operands, dtype=types[0])
            return [read.name], assign.name
        key, value = types
        read = self._add("save/Export", "LookupTableExportV2", [handle], Tkeys=key, Tvalues=value)
        fill = self._add(
            "save/Import", "LookupTableImportV2", [handle, *values], Tin=key, Tout=value
        )
        return [f"{read.name}:0", f"{read.name}:1"], fill.name


def _describe_tensor(info: Any, like: Any, name: str) -> None:
    info.name, info.dtype = name, like.dtype.as_datatype_enum
    write_shape(info.tensor_shape, like.shape._sizes)


def _describe_output(info: Any, output: Any, edges: Iterator[str]) -> None:
    if isinstance(output, Tensor):
        _describe_tensor(info, output, next(edges))
    elif isinstance(output, SparseTensor):
        _describe_tensor(info, output, "")
        parts = info.coo_sparse
        parts.indices_tensor_name, parts.values_tensor_name = next(edges), next(edges)
        parts.dense_shape_tensor_name = next(edges)
    else:
        spec = structure_to_proto(type_spec_from_value(output)).type_spec_value
        info.composite_tensor.type_spec.CopyFrom(spec)
        for part in nest.flatten(output, expand_composites=True):
            _describe_tensor(info.composite_tensor.components.add(), part, next(edges))
