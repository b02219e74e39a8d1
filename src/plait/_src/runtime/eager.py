"""Large eager ops, run by the same kernels and threads as plans."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import context, dtypes, errors, seams
from plait._src.core.facts import MOST_VALUES, Array, Fact, dtype_of_array, fact_of_array
from plait._src.core.graph import FunctionGraph
from plait._src.core.registry import Op
from plait._src.passes.lower import Request, lower
from plait._src.passes.policy import compiling_is_allowed
from plait._src.runtime.plans import Plan, compile_plan
from plait._src.shapes.sizes import Size, symbol

_LARGEST_FIXED_SIZE = 7
_DATA_PORTS = frozenset({"labels", "segment_ids", "a_indices", "a_shape", "box_ind", "size"})
"""Other short integer inputs are axes or sizes, which a plan takes as constants."""


def run_large(op: Op, arrays: Sequence[Array], attributes: dict[str, Any]) -> list[Array] | None:
    """The op's results, or `None` to leave it, and the wording of any error, to NumPy."""
    if not compiling_is_allowed():
        return None
    names: dict[int, str] = {}
    operands: list[tuple[dtypes.DType, tuple[int | str, ...], bytes | None]] = []
    data = []
    for port, array in zip(op.signature.inputs, arrays, strict=True):
        dtype = dtype_of_array(array)
        if dtype in dtypes.INDICES and array.size <= MOST_VALUES and port.name not in _DATA_PORTS:
            operands.append((dtype, array.shape, array.tobytes()))
            continue
        # Equal sizes share a symbol, so one plan serves every shape with this pattern.
        sizes = [
            size if size <= _LARGEST_FIXED_SIZE else names.setdefault(size, str(len(names)))
            for size in array.shape
        ]
        operands.append((dtype, tuple(sizes), None))
        data.append(array)
    plan = _plan(op, tuple(operands), tuple(attributes.items()))
    try:
        return None if plan is None else plan.run(data)
    except errors.InvalidArgumentError:
        return None


@functools.lru_cache(maxsize=512)
def _plan(op: Op, operands: tuple[Any, ...], attributes: tuple[Any, ...]) -> Plan | None:
    graph = FunctionGraph(op.name, None)
    graph.late_errors = True
    symbols: dict[str, Size] = {}
    with context.safeguard(), context.changed(graph=graph, tapes=()):
        inputs, facts = [], []
        for dtype, sizes, constant in operands:
            if constant is None:
                shape = [symbols.setdefault(s, symbol()) if type(s) is str else s for s in sizes]
                facts.append(Fact(dtype, tuple(shape)))
                inputs.append(graph.add_parameter(facts[-1]))
            else:
                array = np.frombuffer(constant, dtypes.numpy_dtype(dtype)).reshape(sizes)
                inputs.append(graph.add_constant(fact_of_array(array)))
        result = op(*inputs, **dict(attributes))
    request = Request(graph.parameters, result if type(result) is list else [result], [], [], {})
    with context.safeguard():
        lowered = lower(request, facts, compiled=True)
    plan = compile_plan(lowered.graph, borrowed=False)
    return None if op.name in plan.callbacks and op.name not in plan.attempts else plan


seams.run_large = run_large
