"""TensorFlow's private tools: listing devices, timelines, and reading and freezing checkpoints."""

from __future__ import annotations

import importlib
import json
import math
import re
from typing import Any

from plait._src.api.deep.files import read_file_to_string, write_string_to_file
from plait._src.formats.schema import message_class
from plait._src.frontend.session import DeviceAttributes


def list_local_devices(session_config: Any = None) -> list[Any]:
    """The one CPU."""
    cpu = DeviceAttributes("/device:CPU:0")
    fields = {"name": cpu.name, "device_type": cpu.device_type, "locality": {}}
    return [message_class("DeviceAttributes")(memory_limit=cpu.memory_limit_bytes, **fields)]


class Timeline:
    """The `step_stats` of a `RunMetadata`, for Chrome's trace viewer."""

    def __init__(self, step_stats: Any, graph: Any = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(
        self, show_dataflow: bool = True, show_memory: bool = False
    ) -> str:
        """JSON with a row for each device and a bar for each node, without arrows or memory."""
        events: list[dict[str, Any]] = []
        for number, device in enumerate(self._step_stats.dev_stats):
            title = {"name": f"{device.device} Compute"}
            events.append({"ph": "M", "name": "process_name", "pid": number, "args": title})
            for node in device.node_stats:
                place = {"pid": number, "tid": node.thread_id}
                span = {"ts": node.all_start_micros, "dur": node.all_end_rel_micros}
                events.append({"ph": "X", "cat": "Op", "name": node.node_name, **place, **span})
        return json.dumps({"traceEvents": events})


def _version_1() -> Any:
    """These tools are programs on top of the public names."""
    return importlib.import_module("plait.compat.v1")


def print_tensors_in_checkpoint_file(
    file_name: Any,
    tensor_name: str | None,
    all_tensors: bool,
    all_tensor_names: bool = False,
    count_exclude_pattern: str = "",
) -> None:
    """Print one tensor of a checkpoint, all of them, or their names and shapes."""
    reader = _version_1().train.NewCheckpointReader(file_name)
    shapes = reader.get_variable_to_shape_map()
    if all_tensors or all_tensor_names or tensor_name:
        for name in sorted(shapes) if all_tensors or all_tensor_names else [tensor_name]:
            print("tensor_name: ", name)
            if all_tensors or not all_tensor_names:
                print(reader.get_tensor(name))
    else:
        print(reader.debug_string().decode())
    counts = {name: math.prod(shape) for name, shape in shapes.items()}
    if pattern := count_exclude_pattern:
        left = [counts.pop(name) for name in shapes if re.search(pattern, name)]
        amount = f"{len(left)} tensors ({sum(left)} params)"
        print(f"# Excluding {amount} that match {pattern} when counting.")
    print(f"# Total number of params: {sum(counts.values())}")


def _message_in(path: Any, kind: str, is_binary: bool) -> Any:
    from google.protobuf import text_format

    if not path:
        return None
    data, message = read_file_to_string(path, binary_mode=True), message_class(kind)()
    if is_binary:
        return message.FromString(data)
    return text_format.Merge(data.decode("utf-8-sig"), message)


def _listed(names: str) -> list[str]:
    return [name for name in names.replace(" ", "").split(",") if name]


def _restore_by_name(session: Any, checkpoint: Any) -> None:
    """Give each variable of a bare GraphDef the checkpoint's tensor of the same name."""
    tf = _version_1()
    reader = tf.train.NewCheckpointReader(checkpoint)
    for node in session.graph.get_operations():
        if node.type in ("Variable", "VariableV2", "VarHandleOp") and reader.has_tensor(node.name):
            value, (variable,) = reader.get_tensor(node.name), node.outputs
            if node.type == "VarHandleOp":
                session.run(tf.raw_ops.AssignVariableOp(resource=variable, value=value))
            else:
                session.run(tf.raw_ops.Assign(ref=variable, value=value))


def freeze_graph_with_def_protos(
    input_graph_def: Any,
    input_saver_def: Any,
    input_checkpoint: Any,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: Any,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph_def: Any = None,
    input_saved_model_dir: Any = None,
    saved_model_tags: Any = None,
    checkpoint_version: int = 2,
) -> Any:
    """The part of a graph that the outputs need, with its variables as constants."""
    tf = _version_1()
    if not input_saved_model_dir and not tf.train.checkpoint_exists(input_checkpoint):
        raise ValueError(f"There is no checkpoint {input_checkpoint!r}.")
    if not output_node_names:
        raise ValueError("`output_node_names` must name at least one node.")
    with tf.Graph().as_default(), tf.Session() as session:
        if input_saved_model_dir:
            tags = saved_model_tags or []
            graph_def = tf.saved_model.loader.load(session, tags, input_saved_model_dir).graph_def
        elif input_meta_graph_def is not None:
            graph_def = input_meta_graph_def.graph_def
            tf.train.import_meta_graph(input_meta_graph_def).restore(session, input_checkpoint)
        else:
            graph_def = input_graph_def
            tf.import_graph_def(graph_def, name="")
            if input_saver_def is None:
                _restore_by_name(session, input_checkpoint)
            else:
                tf.train.Saver(saver_def=input_saver_def).restore(session, input_checkpoint)
        session.run(_listed(initializer_nodes or ""))
        frozen = tf.graph_util.convert_variables_to_constants(
            session,
            graph_def,
            _listed(output_node_names),
            _listed(variable_names_whitelist or "") or None,
            _listed(variable_names_blacklist or "") or None,
        )
    for node in frozen.node if clear_devices else ():
        node.device = ""
    if output_graph:
        write_string_to_file(output_graph, frozen.SerializeToString())
    return frozen


def freeze_graph(
    input_graph: Any,
    input_saver: Any,
    input_binary: bool,
    input_checkpoint: Any,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: Any,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph: Any = None,
    input_saved_model_dir: Any = None,
    saved_model_tags: str = "serve",
    checkpoint_version: int = 2,
) -> Any:
    """`freeze_graph_with_def_protos`, with the messages in files."""
    if not (input_graph or input_meta_graph or input_saved_model_dir):
        raise ValueError("Give `input_graph`, `input_meta_graph` or `input_saved_model_dir`.")
    return freeze_graph_with_def_protos(
        _message_in(input_graph, "GraphDef", input_binary),
        _message_in(input_saver, "SaverDef", input_binary),
        input_checkpoint,
        output_node_names,
        restore_op_name,
        filename_tensor_name,
        output_graph,
        clear_devices,
        initializer_nodes,
        variable_names_whitelist,
        variable_names_blacklist,
        _message_in(input_meta_graph, "MetaGraphDef", input_binary),
        input_saved_model_dir,
        _listed(saved_model_tags),
    )
