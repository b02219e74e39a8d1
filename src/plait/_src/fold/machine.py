"""Adding a loom to a graph: its schedule, its tables, its cells and its outputs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.autodiff.forms import zeros
from plait._src.control import loom_gradients  # noqa: F401  (registers it)
from plait._src.control.bodies import inside, keeps_effects
from plait._src.control.loom import Port, Wiring, make_loom
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import FunctionGraph, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.fold.cells import same_rows, trace_cell
from plait._src.fold.model import Kind, Model, Operation
from plait._src.fold.row_analysis import is_repeatable, is_row_wise
from plait._src.fold.schedule import LoomSchedule
from plait._src.frontend.tape import watch_accessed
from plait._src.ops.gathering import Gather
from plait._src.ops.joining import ConcatV2, Pack
from plait._src.ops.plumbing import EnsureShape, StopGradient


class Implementation(NamedTuple):
    label: str
    """What errors call it."""
    function: Callable[[list[Tensor]], Sequence[Tensor]]


def weave(
    model: Model,
    implementations: Sequence[Implementation],
    shared: Sequence[Sequence[Any]],
    loom_inputs: Tensor,
    *,
    indexed: Mapping[int, Any] | None = None,
    per_example: bool = True,
    back_prop: bool = True,
) -> list[Tensor]:
    """A tensor for each of the model's collectors.

    Args:
        model: What the loom inputs were recorded for.
        implementations: One for each operation.
        shared: For each kind, its shared tensors.
        loom_inputs: A string tensor of any shape.
        indexed: By the number of an indexed kind, the tensor whose rows its constants name.
        per_example: Whether outside tensors that meet the rows are per example.
        back_prop: Whether gradients pass.
    """
    kinds, count = model.kinds, len(model.kinds)
    cells = [
        _cell(kinds, operation, implementation, per_example)
        for operation, implementation in zip(model.operations, implementations, strict=True)
    ]
    with get_default_graph().name_scope("loom"):
        row_wise = list(map(is_row_wise, cells))
        repeatable = [flag and is_repeatable(x) for flag, x in zip(row_wise, cells, strict=True)]
        steps, indices, batch, *rest = LoomSchedule(
            loom_inputs, model=model, is_row_wise=row_wise, is_repeatable=repeatable
        )
        constants, result_counts, rows = rest[:count], rest[count : 2 * count], rest[2 * count :]
        for number, tensor in (indexed or {}).items():
            constants[number] = Gather(convert_to_tensor(tensor), constants[number])
        tables = list(map(_table, kinds, shared, constants, result_counts))
        if cells:
            for variable in (variable for cell in cells for variable in cell.variables):
                watch_accessed(variable)
            wirings = list(map(functools.partial(_wiring, count), model.operations))
            tables = make_loom(steps, indices, [*tables, batch], cells, wirings)
        outputs = [Gather(tables[c.kind], x) for c, x in zip(model.collectors, rows, strict=True)]
        return outputs if back_prop else list(map(StopGradient, outputs))


def _table(kind: Kind, shared: Sequence[Any], constants: Tensor, result_count: Tensor) -> Tensor:
    dtype = dtypes.as_dtype(kind.dtype)
    rows = [_fitted(convert_to_tensor(tensor, dtype), kind.shape) for tensor in shared]
    room = zeros(Pack([result_count, *map(np.int64, kind.shape)]), dtype)
    parts = [Pack(rows)] if rows else []
    return ConcatV2([*parts, _fitted(constants, (None, *kind.shape)), room], 0)


def _fitted(tensor: Tensor, shape: tuple[int | None, ...]) -> Tensor:
    return tensor if tensor.shape.is_subtype_of(shape) else EnsureShape(tensor, shape=shape)


def _wiring(batch_state: int, operation: Operation) -> Wiring:
    reads = [Port("rows", kind, column) for column, kind in enumerate(operation.inputs, 1)]
    first = 1 + len(reads)
    writes = [Port("fresh", kind, column) for column, kind in enumerate(operation.outputs, first)]
    return Wiring((Port("column"), Port("whole", batch_state), *reads), tuple(writes))


def _cell(
    kinds: Sequence[Kind], operation: Operation, implementation: Implementation, per_example: bool
) -> FunctionGraph:
    label, inputs = implementation.label, [kinds[kind] for kind in operation.inputs]
    body, returned = trace_cell(implementation.function, inputs, per_example)
    if len(returned) != len(operation.outputs):
        raise ValueError(f"{label} gave {len(returned)} tensors, not {len(operation.outputs)}.")
    results = []
    with inside(body):
        for tensor, kind in zip(returned, [kinds[k] for k in operation.outputs], strict=True):
            shape = (None, *kind.shape)
            if tensor.dtype._base.name != kind.dtype or not tensor.shape.is_compatible_with(shape):
                raise ValueError(
                    f"{label} must give {kind.dtype} of shape {shape}, "
                    f"but it gave {tensor.dtype._base.name} of shape {tensor.shape}."
                )
            results.append(same_rows(_fitted(tensor, shape), label))
        body.finish(results, keep_effects=keeps_effects(body))
    return body
