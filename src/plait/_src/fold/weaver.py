"""`Weaver`, which records one computation for a loom, a value at a time."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plait._src.core.facts import dtype_of_array
from plait._src.fold import schedule
from plait._src.fold.loom_types import TypeShape
from plait._src.fold.model import EXAMPLE, Operation
from plait._src.fold.records import records

if TYPE_CHECKING:
    from plait._src.fold.loom_api import Loom


class _Value(NamedTuple):
    kind: int
    reference: int
    depth: int


class Weaver:
    """Records calls of a loom's ops. The values that they take and give are plain ints.

    Each named tensor is also an attribute, and each op a method, unless the name is taken.
    """

    def __init__(self, loom: Loom) -> None:
        self._loom = loom
        self._model = loom._model
        self._tape = [EXAMPLE]
        self._constants: list[list[Any]] = [[] for _ in self._model.kinds]
        # The named tensors come first, so that every weaver of a loom numbers them alike.
        self._values = [_Value(kind, -1 - leaf, 0) for kind, leaf in loom._named_leaves]
        self._deepest = 0

    def __getattr__(self, name: str) -> Any:
        loom = self.__dict__.get("_loom")
        if loom is not None and name in loom._named_values:
            return loom._named_values[name]
        if loom is not None and name in loom._operations:
            return functools.partial(self._call, name)
        raise AttributeError(f"The weaver has no attribute, named tensor or op {name!r}.")

    def _call(self, op_name: str, *args: int) -> int | list[int]:
        results = self.op(op_name, args)
        return results[0] if len(results) == 1 else results

    def _value(self, result: Any) -> _Value:
        if type(result) is not int and not isinstance(result, numbers.Integral):
            raise TypeError(f"A weaver's values are the ints that it gave out, not {result!r}.")
        if not 0 <= int(result) < len(self._values):
            raise AssertionError(f"{result} is not a value of this weaver.")
        return self._values[int(result)]

    def _add_leaf(self, kind: int, constant: Any) -> int:
        leaf = self._model.kinds[kind].shared + len(self._constants[kind])
        self._constants[kind].append(constant)
        self._values.append(_Value(kind, -1 - leaf, 0))
        return len(self._values) - 1

    def constant(self, value: Any, tag: str = "") -> int:
        """The value for an array, whose dtype, shape and tag must make one of the loom's types."""
        if not isinstance(value, (np.ndarray, np.generic)):
            raise TypeError(f"A constant must be a NumPy array, not {value!r}.")
        array = np.array(value)
        if array.dtype.kind in "OSU":
            raise TypeError(f"A constant must hold numbers or bools, not {array.dtype}.")
        kind = self._loom._kind_of((dtype_of_array(array).name, array.shape, tag))
        if self._model.kinds[kind].is_indexed:
            type_shape = self._loom._kinds[kind]
            raise AssertionError(f"{type_shape} has a batch input in place of constants.")
        return self._add_leaf(kind, array)

    def __call__(self, value: Any, tag: str = "") -> int:
        return self.constant(value, tag)

    def named_tensor(self, name: str) -> int:
        """The value for one of the loom's named tensors."""
        if name not in self._loom._named_values:
            raise KeyError(f"The loom has no named tensor {name!r}.")
        return self._loom._named_values[name]

    def batch_input(self, type_shape: TypeShape, batch_idx: int) -> int:
        """The value for one row of the loom's batch input of this type."""
        kind = self._loom._kind_of(type_shape)
        if not isinstance(batch_idx, numbers.Integral):
            raise TypeError(f"`batch_idx` must be an integer, not {batch_idx!r}.")
        if not self._model.kinds[kind].is_indexed:
            raise AssertionError(f"The loom has no batch input for {type_shape}.")
        if not 0 <= batch_idx < 2**63:
            raise AssertionError(f"A batch input has no row {batch_idx}.")
        return self._add_leaf(kind, int(batch_idx))

    def op(self, op_name: str, args: Iterable[int]) -> list[int]:
        """Record a call of an op, and give its results."""
        loom = self._loom
        if op_name not in loom._operations:
            raise NameError(f"The loom has no op {op_name!r}.")
        code, operation = loom._operations[op_name]
        values = [self._value(argument) for argument in args]
        if tuple([value.kind for value in values]) != operation.inputs:
            wanted = [loom._kinds[kind] for kind in operation.inputs]
            given = [loom._kinds[value.kind] for value in values]
            raise AssertionError(f"The op {op_name!r} takes {wanted}, but got {given}.")
        depth = 1 + max([value.depth for value in values])
        if loom._max_depth is not None and depth > loom._max_depth:
            raise AssertionError(
                f"This call of {op_name!r} has depth {depth}, but max_depth is {loom._max_depth}."
            )
        first = len(self._values)
        self._add_results(operation, len(self._tape), depth)
        padding = [0] * (operation.width - 1 - len(values))
        self._tape += [code, *[value.reference for value in values], *padding]
        return list(range(first, len(self._values)))

    def _add_results(self, operation: Operation, position: int, depth: int) -> None:
        self._values += [
            _Value(kind, reference, depth)
            for reference, kind in enumerate(operation.outputs, position)
        ]
        self._deepest = max(self._deepest, depth)

    def depth(self, result: int) -> int:
        """0 for an input, and otherwise one more than the deepest argument."""
        return self._value(result).depth

    @property
    def deepest(self) -> int:
        """The greatest depth of any value so far."""
        return self._deepest

    def get_type_shape(self, result: int) -> TypeShape:
        return self._loom._kinds[self._value(result).kind]

    def add_output(self, result: int) -> None:
        """Make a value the next row of the loom's output tensor for its type."""
        value = self._value(result)
        self._tape += [self._model.collector_code(value.kind), value.reference]

    def serialize(self) -> bytes:
        """All that was recorded, as a loom input."""
        return self._loom._codec.encode(self._tape, self._constants)

    def build_feed_dict(self, outputs: Sequence[int] | None = None) -> dict[Any, Any]:
        """A feed dict that runs all that was recorded, once `outputs` have been added."""
        for result in () if outputs is None else outputs:
            self.add_output(result)
        return {} if self._loom._dry_run else {self._loom._input: self.serialize()}


def restore(loom: Loom, data: bytes) -> Weaver:
    """The weaver that `data` came from, though it may number its values differently."""
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(f"A serialized weaver is bytes, not {type(data).__name__}.")
    data = bytes(data)
    schedule.example_depths(loom._model, data)  # This checks the records.
    batch = loom._codec.decode([data])
    weaver = Weaver(loom)
    for kind, constants in enumerate(batch.constants):
        for constant in constants:
            weaver._add_leaf(kind, constant)
    weaver._tape = batch.tape.tolist() or [EXAMPLE]
    depths: dict[int, int] = {}
    for position, reader, references in records(loom._model, weaver._tape):
        if isinstance(reader, Operation):
            depth = 1 + max(depths.get(reference, 0) for reference in references)
            depths.update(dict.fromkeys(range(position, position + len(reader.outputs)), depth))
            weaver._add_results(reader, position, depth)
    if loom._max_depth is not None and weaver.deepest > loom._max_depth:
        raise AssertionError(
            f"The weaver has depth {weaver.deepest}, but max_depth is {loom._max_depth}."
        )
    return weaver
