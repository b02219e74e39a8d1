"""Python lists whose length a tensor decides.

Such a list stays the same object, so that every name for it sees each change. Its first element
becomes a `Run`, which stands for any number of items. Whatever is appended follows as usual, and
is folded into the run when the list is read or leaves a staged statement.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from plait._src.autodiff.forms import element_shape
from plait._src.core.dtypes import DType
from plait._src.core.errors import OperatorNotAllowedInGraphError
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.frontend import nest
from plait._src.frontend.autograph import values
from plait._src.frontend.autograph.values import Mismatch
from plait._src.ops.lists import (
    EmptyTensorList,
    TensorListGetItem,
    TensorListLength,
    TensorListPushBack,
)


def refuse(use: str) -> NoReturn:
    message = (
        f"A tensor decides the length of this list, so it cannot be {use}. "
        "Loop over it with `for`, or make a tensor of it with tf.stack or tf.concat."
    )
    raise OperatorNotAllowedInGraphError(located(message, user_location()))


class ItemMismatch(Mismatch):
    """Two items cannot share a run, or one cannot be in a run at all."""

    def wording(self, subject: str, times: tuple[str, str]) -> str:
        first, second = values.describe(self.first), values.describe(self.second)
        held = first if self.first is self.second else f"both {first} and {second}"
        advice = (
            "Give its items one dtype, with tf.cast."
            if self.dtype_only
            else "Make each item a tensor, or the same structure of tensors."
        )
        return f"{subject} is a list whose length a tensor decides, and holds {held}. {advice}"


class Kind(NamedTuple):
    """What the items of a run have in common."""

    example: Any
    """One item, for its structure."""
    dtypes: tuple[DType, ...]

    def tensors(self, item: Any) -> list[Tensor]:
        tensors = []
        for (ours, leaf), dtype in zip(_pairs(self.example, item), self.dtypes, strict=True):
            if not values.takes_dtype(leaf, dtype):
                raise ItemMismatch(ours, leaf, values.dtype_of(leaf) is not None)
            tensors.append(values.as_tensor(leaf, dtype))
        return tensors

    def item(self, leaves: Iterable[Any]) -> Any:
        return _filled(self.example, iter(leaves))


def _pairs(example: Any, item: Any) -> Iterator[tuple[Any, Any]]:
    if holds_run(item):
        raise ItemMismatch(item, item)
    parts = values.parts_of(example)
    if parts is None:
        yield example, item
        return
    try:
        others = values.matching_parts(example, len(parts), item)
    except Mismatch:
        raise ItemMismatch(example, item) from None
    for part, other in zip(parts, others, strict=True):
        yield from _pairs(part, other)


def _filled(example: Any, leaves: Iterator[Any]) -> Any:
    parts = values.parts_of(example)
    if parts is None:
        return next(leaves)
    return values.rebuilt(example, [_filled(part, leaves) for part in parts])


def kind_of(items: Sequence[Any]) -> Kind:
    """The kind that all these items can take. That of a run among them is settled."""
    for item in items:
        if type(item) is Run:
            return item.kind
    leaves = [leaf for leaf, _ in _pairs(items[0], items[0])]
    if not leaves:
        raise ItemMismatch(items[0], items[0])
    for item in items:
        for index, (_, leaf) in enumerate(_pairs(items[0], item)):
            try:
                dtype = values.common_dtype(leaves[index], leaf)
            except Mismatch as mismatch:
                raise ItemMismatch(leaves[index], leaf, mismatch.dtype_only) from None
            if values.dtype_of(leaves[index]) is not dtype:
                leaves[index] = leaf
    found = tuple(values.common_dtype(leaf, leaf) for leaf in leaves)
    return Kind(_filled(items[0], iter(leaves)), found)


class Run:
    """Items of one kind, in a tensor list for each of their leaves."""

    def __init__(self, kind: Kind, flows: Sequence[Tensor]) -> None:
        self.kind, self.flows = kind, list(flows)

    def _components(self) -> list[Tensor]:
        return self.flows

    def _rebuilt(self, components: Sequence[Tensor]) -> Run:
        return Run(self.kind, components)

    def count(self) -> Tensor:
        return TensorListLength(self.flows[0])

    def columns(self) -> Iterator[tuple[Tensor, Any, DType]]:
        """Each tensor list, with the `element_shape` and the dtype to read it by."""
        for flow, dtype in zip(self.flows, self.kind.dtypes, strict=True):
            content = fact_of(flow).content
            yield flow, element_shape(content.shape if content else None), dtype

    def read(self, index: Any) -> Any:
        return self.kind.item(
            TensorListGetItem(flow, index, shape, element_dtype=dtype)
            for flow, shape, dtype in self.columns()
        )

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        refuse("read from inside another list or by unconverted code")

    def __repr__(self) -> str:
        return "<as many items as a tensor decides>"


class View(list[Any]):
    """Stands in for `target`, a list that holds a run, where code is about to use it."""

    def __init__(self, target: list[Any]) -> None:
        super().__init__(target[:1])
        self.target = target


def plain(value: Any) -> Any:
    return value.target if isinstance(value, View) else value


def holds_run(value: Any) -> bool:
    value = plain(value)
    return type(value) is list and bool(value) and type(value[0]) is Run


def count(items: list[Any]) -> Tensor:
    run, *rest = plain(items)
    return run.count() + len(rest) if rest else run.count()


def folded(items: list[Any], kind: Kind | None = None) -> Run:
    """All the items of a list as one run."""
    items = plain(items)
    kind = kind or kind_of(items)
    if holds_run(items):
        run, *items = items
        pairs = list(_pairs(kind.example, run.kind.example))
        for pair, ours, theirs in zip(pairs, kind.dtypes, run.kind.dtypes, strict=True):
            if ours is not theirs:
                raise ItemMismatch(*pair, dtype_only=True)
        flows = run.flows
    else:
        flows = [EmptyTensorList(-1, -1, element_dtype=dtype) for dtype in kind.dtypes]
    for item in items:
        if type(item) is Run:
            refuse("added to the end of another list by `+=`")
        flows = list(map(TensorListPushBack, flows, kind.tensors(item)))
    return Run(kind, flows)


def needs_run(first: Any, second: Any) -> bool:
    """Whether these are lists that only a run can stand for."""
    if type(first) is not list or type(second) is not list:
        return False
    return len(first) != len(second) or holds_run(first) or holds_run(second)


def without_views(structure: Any) -> Any:
    structure = plain(structure)
    if not nest.is_nested(structure):
        return structure
    parts = nest.children(structure)
    plain_parts = [without_views(part) for part in parts]
    is_same = all(new is old for new, old in zip(plain_parts, parts, strict=True))
    return structure if is_same else nest.with_children(structure, plain_parts)


def spread(structure: Any) -> Any:
    """A function's results, with each run that has a value replaced by its items."""
    if not nest.is_nested(structure):
        return structure
    parts: list[Any] = []
    for part in nest.children(structure):
        if type(part) is Run and is_eager(part.flows[0]):
            parts += map(part.read, range(int(part.count())))
        else:
            parts.append(spread(part))
    return nest.with_children(structure, parts)
