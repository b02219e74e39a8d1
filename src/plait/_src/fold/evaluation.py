"""What `Block.eval` and `Block.max_depth` do: run or measure a single example."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from plait._src.api.v1 import variables
from plait._src.core.facts import Array
from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.fold import machine, schedule, seams
from plait._src.fold.blocks import Block, prepare
from plait._src.fold.encoding import Codec, constant_type
from plait._src.fold.loom_options import loom_placeholder, traced_loom
from plait._src.fold.model import Collector, Model
from plait._src.fold.records import records
from plait._src.fold.result_types import TensorType
from plait._src.fold.walker import Walker
from plait._src.frontend.session import get_default_session


def evaluate_block(
    block: Block,
    inp: Any,
    feed_dict: Mapping[Any, Any] | None,
    session: Any,
    tolist: bool,
) -> Any:
    """The block's value for one example, and its metrics if it has any."""
    session = get_default_session() if session is None else session
    with contextlib.nullcontext() if session is None else session.graph.as_default():
        prepare(block)
        walker = Walker(block, interactive=True)
        data, _, rebuild = walker.walk_one(inp)
        if walker.metric_names or _collects(walker.model, data):
            arrays = _run(walker, data, feed_dict or {}, session)
        else:
            arrays = _no_rows(walker.model)
    value = rebuild(arrays)
    if tolist:
        value = _with_lists(block.output_type, value)
    if not walker.metric_names:
        return value
    metrics = zip(walker.metric_names, arrays[-len(walker.metric_names) :], strict=True)
    return value, {name: rows.tolist() if tolist else rows for name, rows in metrics}


def block_depth(block: Block, inp: Any) -> int:
    prepare(block)
    walker = Walker(block, interactive=True)
    return max(schedule.example_depths(walker.model, walker.walk_one(inp)[0]), default=0)


def _collects(model: Model, data: bytes) -> bool:
    tape = Codec(model).decode([data]).tape.tolist()
    return any(isinstance(reader, Collector) for _, reader, _ in records(model, tape))


def _no_rows(model: Model) -> list[Array]:
    types = [constant_type(model.kinds[collector.kind]) for collector in model.collectors]
    return [np.empty((0, *shape), dtype) for dtype, shape in types]


def _run(walker: Walker, data: bytes, feed_dict: Mapping[Any, Any], session: Any) -> list[Array]:
    def loom(loom_inputs: Tensor) -> list[Tensor]:
        return machine.weave(walker.model, walker.implementations, walker.shared, loom_inputs)

    if executing_eagerly():
        if feed_dict:
            raise ValueError("With eager execution on, `feed_dict` needs a session.")
        return [tensor.numpy() for tensor in traced_loom(loom)(data)]
    if session is None:
        raise ValueError(
            "No default session is registered. Use `with session.as_default()`, "
            "or pass one: `eval(inp, session=session)`."
        )
    source = loom_placeholder()
    # This may make variables, so it comes before they are listed.
    tensors = loom(source)
    _initialize_new_variables(session, feed_dict)
    return session.run(tensors, {**feed_dict, source: data})


def _initialize_new_variables(session: Any, feed_dict: Mapping[Any, Any]) -> None:
    every = variables.global_variables()
    if not every:
        return
    flags = session.run(list(map(variables.is_variable_initialized, every)))
    new = [variable for variable, flag in zip(every, flags, strict=True) if not flag]
    if new:
        session.run(variables.variables_initializer(new), feed_dict)


def _with_lists(result_type: Any, value: Any) -> Any:
    leaves = []
    result_type.for_each_terminal(
        lambda kind, leaf: leaves.append(leaf.tolist() if isinstance(kind, TensorType) else leaf),
        value,
    )
    return result_type.unflatten(iter(leaves), value)


seams.evaluate_block = evaluate_block
seams.block_depth = block_depth
