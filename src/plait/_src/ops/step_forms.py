"""From an optimizer's formula to its ops: dense or sparse, on references or through handles."""

from __future__ import annotations

import contextlib
import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from inspect import Parameter
from typing import Any

import numpy as np

from plait._src.core.dtypes import INDICES, INEXACT
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.cells import Cell
from plait._src.ops.gathering import check_indices
from plait._src.ops.primitives import Take, full, regroup
from plait._src.ops.references import UPDATE, graph_only, present_shape
from plait._src.ops.variable_rows import require_rows, scatter_into
from plait._src.ops.variables import AssignVariableOp, ReadVariableOp, read_shape
from plait._src.shapes.requirements import require_pattern, require_rank
from plait._src.shapes.sizes import Shape, Size, product

_OPTIONS = ("use_nesterov", "update_slots", "multiply_linear_by_lr")
_PORT_TYPES = {"indices": "Tindices", "global_step": "Int64"}


class Step:
    """Applies `formula` to whole variables. Its first `count` inputs are those variables."""

    def __init__(self, formula: Callable[..., list[Any]], count: int) -> None:
        code = formula.__code__
        self.formula, self.count = formula, count
        self.names = list(code.co_varnames[: code.co_argcount])
        self.options: dict[str, bool] = formula.__kwdefaults__ or {}
        self.gradient = self.names.index("grad" if "grad" in self.names else "delta")

    def declare(self, name: str) -> tuple[Op, Op]:
        """Register the op `name` for reference variables, and its twin for handles."""
        count = self.count

        def through_handles(*inputs: Any, use_locking: bool = False, **options: bool) -> None:
            cells = [handle.item() for handle in inputs[:count]]
            with _locked(cells):
                shapes = [cell.read().shape for cell in cells]
                self.require(shapes + [array.shape for array in inputs[count:]])
                self.run(cells, list(inputs[count:]), options)

        def handle_rule(*inputs: Fact) -> None:
            dtype = inputs[self.gradient].dtype
            shapes = [read_shape(handle, dtype=dtype) for handle in inputs[:count]]
            self.require(shapes + [fact.shape for fact in inputs[count:]])

        def expand(
            *inputs: Tensor,
            use_nesterov: bool = False,
            update_slots: bool = True,
            multiply_linear_by_lr: bool = False,
        ) -> Any:
            dtype = inputs[self.gradient].dtype
            values = [ReadVariableOp(handle, dtype=dtype) for handle in inputs[:count]]
            if any(value.ndim is None for value in values):
                return NotImplemented
            self.require([sizes_of(x) for x in (*values, *inputs[count:])])
            options = self._own(use_nesterov, update_slots, multiply_linear_by_lr)
            return self.expand(inputs[:count], values, list(inputs[count:]), options)

        def on_references(*inputs: Any, **attributes: bool) -> None:
            graph_only(name)

        def reference_rule(*inputs: Fact) -> Shape:
            shapes = [present_shape(ref) for ref in inputs[:count]]
            self.require(shapes + [fact.shape for fact in inputs[count:]])
            return shapes[0]

        def lower(
            *inputs: Tensor,
            use_nesterov: bool = False,
            update_slots: bool = True,
            multiply_linear_by_lr: bool = False,
        ) -> Tensor:
            twin(*inputs, **self._own(use_nesterov, update_slots, multiply_linear_by_lr))
            return inputs[0]

        common: dict[str, Any] = {**UPDATE, "T": INEXACT, "Tindices": INDICES}
        twin = op(**{**common, "reference": False}, shape=handle_rule)(
            self._signed(through_handles, f"Resource{name}", "Resource", "None")
        )
        original = op(**{**common, "reference": count}, shape=reference_rule)(
            self._signed(on_references, name, "T", "T")
        )
        twin.expansion(expand)
        original.expansion(lower)
        return original, twin

    def _own(self, *values: bool) -> dict[str, Any]:
        offered = dict(zip(_OPTIONS, values, strict=True))
        return {name: offered[name] for name in self.options}

    def _signed(self, kernel: Any, name: str, variable_type: str, result_type: str) -> Any:
        """`kernel`, with the name and annotations that the registry reads an op's ports from."""
        types = [variable_type] * self.count
        types += [_PORT_TYPES.get(port, "T") for port in self.names[self.count :]]
        parameters = [
            Parameter(port, Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation)
            for port, annotation in zip(self.names, types, strict=True)
        ]
        parameters += [
            Parameter(option, Parameter.KEYWORD_ONLY, default=default, annotation="bool")
            for option, default in {"use_locking": False, **self.options}.items()
        ]
        kernel.__name__, kernel.__doc__ = name, self.formula.__doc__
        kernel.__signature__ = inspect.Signature(parameters, return_annotation=result_type)
        return kernel

    def require(self, shapes: Sequence[Shape]) -> None:
        """Demand all that the op needs of the shapes of its inputs, before anything changes."""
        for index, (name, shape) in enumerate(zip(self.names, shapes, strict=True)):
            if index < self.count:
                require_pattern(shape, shapes[0], f"its slot `{name}`")
            elif index != self.gradient and name != "indices":
                require_rank(shape, 0, f"`{name}`")
        self.require_gradient(shapes)

    def require_gradient(self, shapes: Sequence[Shape]) -> None:
        require_pattern(shapes[self.gradient], shapes[0], "the gradient")

    def run(self, cells: list[Cell], operands: list[Array], options: dict[str, bool]) -> None:
        results = self.formula(*[cell.read() for cell in cells], *operands, **options)
        for cell, result in zip(cells, results, strict=True):
            cell.assign(np.asarray(result, operands[0].dtype))

    def expand(
        self,
        handles: Sequence[Tensor],
        values: list[Tensor],
        operands: list[Tensor],
        options: dict[str, bool],
    ) -> Any:
        # With one formula for all the sizes, nothing can broadcast and the step is one loop.
        shape = sizes_of(values[0])
        inputs = [_read_as(handle, x, shape) for handle, x in zip(handles, values, strict=True)]
        inputs += [regroup(x, shape) if x.ndim else x for x in operands]
        for handle, result in zip(handles, self.formula(*inputs, **options), strict=True):
            AssignVariableOp(handle, result)
        return None


class SparseStep(Step):
    """Applies `formula` to the rows `indices` alone. A row that repeats takes a step each time."""

    def __init__(self, formula: Callable[..., list[Any]], count: int) -> None:
        super().__init__(formula, count)
        self.names.insert(self.gradient + 1, "indices")
        self.place = self.gradient - count
        """Where the gradient is among the inputs that are not variables."""

    def require_gradient(self, shapes: Sequence[Shape]) -> None:
        indices = require_rank(shapes[self.gradient + 1], 1, "`indices`")
        table, gradient = shapes[0], shapes[self.gradient]
        if table and gradient and gradient[:1] == indices:
            # A message that showed the number of rows would keep a `Unique` running to count them.
            require_pattern(gradient[1:], table[1:], "each row of the gradient")
        else:
            require_rows(table, indices, gradient, "the gradient")

    def run(self, cells: list[Cell], operands: list[Array], options: dict[str, bool]) -> None:
        indices, gradient = operands.pop(self.place + 1), operands[self.place]
        check_indices(indices, len(cells[0].read()))
        waiting = np.arange(len(indices))
        while len(waiting):
            ids, firsts = np.unique(indices[waiting], return_index=True)
            operands[self.place] = gradient[waiting[firsts]]
            results = self.formula(*[cell.read()[ids] for cell in cells], *operands, **options)
            for cell, rows in zip(cells, results, strict=True):
                cell.update(operator.methodcaller("__setitem__", ids, rows))
            waiting = np.delete(waiting, firsts)

    def expand(
        self,
        handles: Sequence[Tensor],
        values: list[Tensor],
        operands: list[Tensor],
        options: dict[str, bool],
    ) -> Any:
        indices, gradient = operands.pop(self.place + 1), operands[self.place]
        unsummed = _before_summing(gradient, indices)
        if unsummed is None and not _are_distinct(indices):
            return NotImplemented
        gradient, indices = unsummed or (gradient, indices)
        shape = (*sizes_of(indices), *sizes_of(values[0])[1:])
        rows = [_rows(value, indices, shape) for value in values]
        gradient = regroup(gradient, shape)
        if unsummed is not None:
            # Repeats are summed in the rows of a slot, which are about to be replaced anyway.
            # That needs no sorting, and each repeat then writes the same new row.
            scatter_into(handles[-1], indices, full([], 0, gradient.dtype), "replace")
            scatter_into(handles[-1], indices, gradient, "sum")
            gradient = _rows(ReadVariableOp(handles[-1], dtype=gradient.dtype), indices, shape)
        operands[self.place] = gradient
        for handle, result in zip(handles, self.formula(*rows, *operands, **options), strict=True):
            scatter_into(handle, indices, result, "replace")
        return None


@contextlib.contextmanager
def _locked(cells: Sequence[Cell]) -> Iterator[None]:
    # In the order that plans lock them, so that neither waits for the other in a circle.
    with contextlib.ExitStack() as stack:
        for cell in sorted(cells, key=id):
            stack.enter_context(cell.lock)
        yield


def _read_as(handle: Tensor, value: Tensor, shape: tuple[Size, ...]) -> Tensor:
    """A variable's `value`, under other formulas for sizes that have been required to be equal.

    It is read again, since the compiler would not overwrite a regrouped view of it in place.
    """
    if sizes_of(value) == shape:
        return value
    graph, fact = handle.graph, Fact(value.dtype, shape)
    return graph.add_node(ReadVariableOp, [handle], {"dtype": value.dtype}, [fact]).outputs[0]


def _rows(table: Tensor, indices: Tensor, shape: Sequence[Size]) -> Tensor:
    length, *rest = sizes_of(table)
    return regroup(Take(regroup(table, [1, length, product(rest)]), indices), shape)


def _are_distinct(indices: Tensor) -> bool:
    constant = fact_of(indices).constant
    if constant is not None:
        return len(np.unique(constant)) == len(constant)
    return sizes_of(indices) in ((0,), (1,)) or _is_from_unique(indices)


def _is_from_unique(indices: Tensor) -> bool:
    return indices._node.type == "Unique" and indices._index == 0


def _behind(tensor: Tensor, kind: str) -> Tensor:
    while tensor._node.type == kind:
        tensor = tensor._node.arguments[0]
    return tensor


def _before_summing(gradient: Tensor, indices: Tensor) -> tuple[Tensor, Tensor] | None:
    """The rows and indices that `Unique` and `UnsortedSegmentSum` made these from, if they did."""
    total = _behind(gradient, "Regroup")._node
    if not _is_from_unique(indices) or total.type != "Scatter" or total.attributes["kind"] != "sum":
        return None
    table, places, rows = total.arguments
    start = fact_of(_behind(table, "Reindex")).constant
    if start is None or start.any() or sizes_of(table)[:1] != sizes_of(indices):
        return None
    if _behind(places, "Regroup") is not indices._node.outputs[1]:
        return None
    return rows, indices._node.arguments[0]
