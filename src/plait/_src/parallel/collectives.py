"""The collectives of tensors."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from plait._src.api.math import cast
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, unwrapped
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend.gradients import is_variable
from plait._src.parallel import messages
from plait._src.parallel.exchanges import ALL_TO_ALL, BROADCAST, GATHER, SPLITS
from plait._src.parallel.ops import JOIN, HorovodCollective, ask
from plait._src.parallel.process_sets import global_process_set, number_of
from plait._src.parallel.world import started


class ReduceOp(enum.IntEnum):
    Average, Sum, Adasum, Min, Max, Product = range(6)


Average, Sum, Adasum, Min, Max, Product = ReduceOp


class _Uncompressed:
    @staticmethod
    def compress(tensor: Tensor) -> tuple[Tensor, Any]:
        return tensor, None

    @staticmethod
    def decompress(tensor: Tensor, ctx: Any) -> Tensor:
        return tensor


class _Halved:
    @staticmethod
    def compress(tensor: Tensor) -> tuple[Tensor, Any]:
        dtype = tensor.dtype.base_dtype
        return cast(tensor, dtypes.float16) if dtype.is_floating else tensor, dtype

    @staticmethod
    def decompress(tensor: Tensor, ctx: Any) -> Tensor:
        return cast(tensor, ctx)


class Compression:
    """How dense tensors travel in a reduction: as they are, or floats as float16."""

    none, fp16 = _Uncompressed, _Halved


class Name(NamedTuple):
    key: str
    """What must be the same on all ranks."""
    label: str
    """What errors say."""


def name_of(value: Any, name: str | None = None) -> Name:
    if name:
        return Name(name, repr(name))
    value = unwrapped(value.values if isinstance(value, IndexedSlices) else value)
    has_name = is_variable(value) or (isinstance(value, Tensor) and not is_eager(value))
    return Name("", repr(value.name) if has_name else "an unnamed tensor")


def _names_in_group(values: Sequence[Any], name: str | None) -> list[Name]:
    return [name_of(each, f"{name or 'tensors'}[{place}]") for place, each in enumerate(values)]


def apply_collective(
    sent: Sequence[tuple[Any, str, Name]], process_set: Any, **attributes: Any
) -> list[Tensor]:
    """One collective, of tensors that each come with their operation and their name."""
    started()
    attributes["process_set_id"] = number_of(process_set)
    if not sent:
        return []
    tensors, operations, names = zip(*sent, strict=True)
    keys, labels = zip(*names, strict=True)
    return HorovodCollective(
        list(tensors), operations=operations, keys=keys, labels=labels, **attributes
    )


def reduction_for(op: Any, average: bool | None = None) -> str:
    if average is not None:
        if op is not None:
            raise ValueError("Give `op` or `average`, but not both.")
        op = Average if average else Sum
    if op is not None and op not in list(ReduceOp):
        raise ValueError(f"`op` must be Average, Sum, Min, Max or Product, not {op!r}.")
    if op == Adasum:
        raise NotImplementedError("Adasum is not supported. Use Average or Sum.")
    return ReduceOp(op or Average).name.lower()


def reduce_together(
    values: Sequence[Any],
    names: Sequence[Name],
    reduction: str,
    compression: Any,
    process_set: Any,
    prescale: float = 1.0,
    postscale: float = 1.0,
) -> list[Any]:
    """Reduce tensors and slices in one op. The sum of slices is all of their rows."""
    sent: list[tuple[Any, str, Name]] = []
    contexts = {}
    for place, (value, name) in enumerate(zip(values, names, strict=True)):
        if not isinstance(value, IndexedSlices):
            tensor, contexts[place] = compression.compress(convert_to_tensor(value))
            sent.append((tensor, reduction, name))
        elif reduction in (messages.AVERAGE, messages.SUM):
            rows, indices = (f"the {part} of {name.label}" for part in ("rows", "indices"))
            sent.append((value.values, GATHER, Name(f"{name.key} {reduction}", rows)))
            sent.append((value.indices, GATHER, Name(name.key, indices)))
        else:
            raise NotImplementedError(f"There is no {reduction} of the slices in {name.label}.")
    factors = {"prescale_factor": prescale, "postscale_factor": postscale}
    received = iter(apply_collective(sent, process_set, **factors))
    results = []
    for place, value in enumerate(values):
        tensor = next(received)
        if place in contexts:
            results.append(compression.decompress(tensor, contexts[place]))
            continue
        if prescale * postscale != 1:
            tensor = tensor * (prescale * postscale)
        if reduction == messages.AVERAGE:
            tensor = cast(tensor / process_set.size(), tensor.dtype)
        results.append(IndexedSlices(tensor, next(received), value.dense_shape))
    return results


def allreduce(
    tensor: Any,
    average: bool | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    op: Any = None,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
    name: str | None = None,
    process_set: Any = global_process_set,
    ignore_name_scope: bool = False,
) -> Any:
    """The mean of a tensor or of `IndexedSlices` over the ranks, or the reduction `op`."""
    reduction, factors = reduction_for(op, average), (prescale_factor, postscale_factor)
    names = [name_of(tensor, name)]
    return reduce_together([tensor], names, reduction, compression, process_set, *factors)[0]


def grouped_allreduce(
    tensors: Iterable[Any],
    average: bool | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    op: Any = None,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
    process_set: Any = global_process_set,
    ignore_name_scope: bool = False,
    name: str | None = None,
) -> list[Any]:
    """`allreduce` of each of `tensors`. Small ones share a message."""
    tensors = list(tensors)
    names = _names_in_group(tensors, name)
    reduction, factors = reduction_for(op, average), (prescale_factor, postscale_factor)
    return reduce_together(tensors, names, reduction, compression, process_set, *factors)


def allgather(
    tensor: Any,
    name: str | None = None,
    ignore_name_scope: bool = False,
    process_set: Any = global_process_set,
) -> Tensor:
    """The tensors of all ranks, joined along the first axis, whose sizes alone may differ."""
    return apply_collective([(tensor, GATHER, name_of(tensor, name))], process_set)[0]


def grouped_allgather(
    tensors: Iterable[Any],
    name: str | None = None,
    ignore_name_scope: bool = False,
    process_set: Any = global_process_set,
) -> list[Tensor]:
    """`allgather` of each of `tensors`, in one message."""
    tensors = list(tensors)
    named = zip(tensors, _names_in_group(tensors, name), strict=True)
    return apply_collective([(tensor, GATHER, own) for tensor, own in named], process_set)


def broadcast(
    tensor: Any,
    root_rank: int,
    name: str | None = None,
    ignore_name_scope: bool = False,
    process_set: Any = global_process_set,
) -> Tensor:
    """`tensor` as the rank `root_rank` has it. It must have the same shape on all ranks."""
    sent = [(tensor, BROADCAST, name_of(tensor, name))]
    return apply_collective(sent, process_set, root_rank=root_rank)[0]


def alltoall(
    tensor: Any,
    splits: Any = None,
    name: str | None = None,
    ignore_name_scope: bool = False,
    process_set: Any = global_process_set,
) -> Any:
    """Deal out the rows of `tensor`, `splits[i]` of them to rank `i`, and join those that come.

    With `splits`, it also returns how many came from each rank. Without, all get equally many.
    """
    own = name_of(tensor, name)
    counts = convert_to_tensor([], dtypes.int32) if splits is None else splits
    rows, taken = apply_collective([(tensor, ALL_TO_ALL, own), (counts, SPLITS, own)], process_set)
    return rows if splits is None else (rows, taken)


def _scatter_together(
    values: Sequence[Any], names: Sequence[Name], op: Any, compression: Any, *rest: Any
) -> list[Tensor]:
    if op not in (Average, Sum):
        raise ValueError(f"The `op` of a reducescatter must be Average or Sum, not {op!r}.")
    tensors = [convert_to_tensor(value) for value in values]
    return reduce_together(tensors, names, f"scattered {reduction_for(op)}", compression, *rest)


def reducescatter(
    tensor: Any,
    device_dense: str = "",
    compression: Any = Compression.none,
    op: Any = Average,
    name: str | None = None,
    process_set: Any = global_process_set,
    ignore_name_scope: bool = False,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
) -> Tensor:
    """This rank's share of the rows of `allreduce`. The first ranks take those left over."""
    names, factors = [name_of(tensor, name)], (prescale_factor, postscale_factor)
    return _scatter_together([tensor], names, op, compression, process_set, *factors)[0]


def grouped_reducescatter(
    tensors: Iterable[Any],
    device_dense: str = "",
    compression: Any = Compression.none,
    op: Any = Average,
    process_set: Any = global_process_set,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
) -> list[Tensor]:
    """`reducescatter` of each of `tensors`. Small ones share a message."""
    tensors = list(tensors)
    names, factors = _names_in_group(tensors, None), (prescale_factor, postscale_factor)
    return _scatter_together(tensors, names, op, compression, process_set, *factors)


def join() -> Tensor:
    """Add zeros to the others' sums and means until all ranks have joined. Gives the last one."""
    started()
    return ask(JOIN)
