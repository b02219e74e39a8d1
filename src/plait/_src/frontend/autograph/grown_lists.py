"""What converted code can do with a list whose length a tensor decides."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.frontend.autograph import runs, values
from plait._src.frontend.autograph.runs import Run, View, holds_run, refuse
from plait._src.frontend.control_flow import while_loop
from plait._src.ops.joining import ConcatV2
from plait._src.ops.lists import (
    JoinItems,
    TensorListFromTensor,
    TensorListPopBack,
    TensorListPushBack,
    TensorListSetItem,
    TensorListStack,
)
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import Shape, Transpose


def using(value: Any) -> Any:
    """`value`, in a form that is safe to index, to measure or to pass on."""
    if type(value) is list and value and type(value[0]) is Run:
        return GrownList(value)
    return value


def item_at(container: Any, index: Any) -> Any:
    """`container[index]`, where a traced tensor may choose among the items of a list or a tuple."""
    if type(container) in (list, tuple) and container and values.is_traced(index):
        return GrownList(list(container))[index]
    return container[index]


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except values.Mismatch as mismatch:
        raise mismatch.explained("This", ("in one item", "in another"), None) from None


def _refusing(use: str) -> Any:
    def method(*_: Any, **__: Any) -> NoReturn:
        refuse(use)

    return method


def _position(run: Run, index: Any) -> Any:
    if type(index) is int:
        return run.count() + index if index < 0 else index
    index = convert_to_tensor(index)
    if not index.dtype.is_integer:
        message = f"A list index must be an integer, not {index.dtype.name}."
        raise TypeError(located(message, user_location()))
    index = values.as_tensor(index, dtypes.int32)
    return SelectV2(index < 0, index + run.count(), index)


def _stacks(run: Run) -> list[Tensor]:
    return [TensorListStack(x, shape, element_dtype=dtype) for x, shape, dtype in run.columns()]


def _joined(first: list[Any], second: list[Any]) -> list[Any]:
    first, second = runs.plain(first), runs.plain(second)
    if not holds_run(second):
        return first + second
    with _explained():
        kind = runs.kind_of(first + second)
        start, rest = runs.folded(first, kind), runs.folded(second, kind)
    count = rest.count()

    def step(index: Tensor, flows: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        return index + 1, list(map(TensorListPushBack, flows, kind.tensors(rest.read(index))))

    _, flows = while_loop(lambda index, _: index < count, step, (0, start.flows))
    return [Run(kind, flows)]


class GrownList(View):
    """A list's methods, on one that holds a run. Those that need its length in Python refuse."""

    def run(self) -> Run:
        if not self.target:
            raise IndexError("the list is empty")
        with _explained():
            return runs.folded(self.target)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        run = self.run()
        return _rows_first(run.kind.item(_stacks(run)))

    @property
    def dtype(self) -> DType:
        return runs.kind_of(self.target).dtypes[0]

    def __getitem__(self, index: Any) -> Any:
        run = self.run()
        if not isinstance(index, slice):
            return run.read(_position(run, index))
        if index.start is None and index.stop is None and index.step is None:
            return self.copy()
        return [Run(run.kind, [TensorListFromTensor(x[index], -1) for x in _stacks(run)])]

    def __setitem__(self, index: Any, item: Any) -> None:
        if isinstance(index, slice):
            refuse("assigned to by a slice")
        run = self.run()
        position = _position(run, index)
        with _explained():
            pairs = zip(run.flows, run.kind.tensors(item), strict=True)
        self.target[:] = [Run(run.kind, [TensorListSetItem(x, position, y) for x, y in pairs])]

    def append(self, item: Any) -> None:
        self.target.append(runs.plain(item))

    def extend(self, items: Any) -> None:
        self.target[:] = _joined(self.target, items if holds_run(items) else list(items))

    def pop(self, index: Any = -1) -> Any:
        if type(index) is not int or index != -1:
            refuse("popped anywhere but at its end")
        if not holds_run(self.target) or len(self.target) > 1:
            return self.target.pop()
        run = self.run()
        pairs = [TensorListPopBack(x, shape, element_dtype=t) for x, shape, t in run.columns()]
        self.target[:] = [Run(run.kind, [rest for rest, _ in pairs])]
        return run.kind.item(last for _, last in pairs)

    def clear(self) -> None:
        self.target[:] = [runs.folded([], runs.kind_of(self.target))]

    def copy(self) -> list[Any]:
        return self.target.copy()

    def reverse(self) -> None:
        self.target[:] = self[::-1]

    def __add__(self, other: Any) -> Any:
        return _joined(self, other) if isinstance(other, list) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return _joined(other, self) if isinstance(other, list) else NotImplemented

    def __iadd__(self, other: Any) -> Any:
        self.extend(other)
        return self

    def __repr__(self) -> str:
        return repr(self.target)

    __iter__ = __reversed__ = _refusing("unpacked or taken apart in Python")
    __len__ = _refusing("measured by unconverted code")
    __contains__ = index = count = remove = _refusing("searched")
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refusing("compared")
    __mul__ = __rmul__ = __imul__ = _refusing("repeated")
    __delitem__ = insert = _refusing("lengthened or shortened anywhere but at its end")
    sort = _refusing("sorted in Python")


def _rows_first(stacks: Any) -> Tensor:
    """One tensor for the stacks of items that may themselves be sequences."""
    if not isinstance(stacks, (list, tuple)):
        return convert_to_tensor(stacks)
    return _moved(convert_to_tensor([_rows_first(part) for part in stacks]), 1)


def _moved(stacked: Tensor, axis: int) -> Tensor:
    """`stacked`, with its first axis moved to `axis`."""
    if axis == 0:
        return stacked
    rank = stacked.ndim
    if rank is None:
        message = "The items of this list have an unknown rank. Give them one with tf.ensure_shape."
        raise ValueError(located(message, user_location()))
    if not -rank <= axis < rank:
        raise ValueError(f"The axis {axis} is not in [{-rank}, {rank}).")
    order = list(range(1, rank))
    order.insert(axis % rank, 0)
    return Transpose(stacked, order)


def _stack(values: GrownList, axis: int = 0, name: str | None = None) -> Tensor:
    return _moved(convert_to_tensor(values), axis)


def _concat(values: GrownList, axis: Any, name: str | None = None) -> Tensor:
    run = values.run()
    first, count = run.read(0), run.count()
    if type(first) is Tensor and type(axis) is int and axis == 0:
        return JoinItems(run.flows[0], Shape(first)[1:], element_dtype=first.dtype)
    _, joined = while_loop(
        lambda index, _: index < count,
        lambda index, joined: (index + 1, ConcatV2([joined, run.read(index)], axis)),
        (1, convert_to_tensor(first)),
    )
    return joined


def _add_n(inputs: GrownList, name: str | None = None) -> Tensor:
    return Sum(convert_to_tensor(inputs), 0)


# By name, because these functions belong to a higher layer.
_TAKERS: dict[str, tuple[str, Callable[..., Tensor]]] = {
    "stack": ("plait._src.api.arrays", _stack),
    "concat": ("plait._src.api.arrays", _concat),
    "add_n": ("plait._src.api.math", _add_n),
}


def taking_grown_lists(function: Any) -> Any:
    """One of plait's functions. If it takes a list of tensors, that may now hold a run."""
    module, stand_in = _TAKERS.get(function.__name__, ("", _stack))
    if not module or getattr(inspect.unwrap(function), "__globals__", {}).get("__name__") != module:
        return function

    @functools.wraps(function)
    def dispatch(*args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else kwargs.get("values", kwargs.get("inputs"))
        return (stand_in if type(first) is GrownList else function)(*args, **kwargs)

    return dispatch
