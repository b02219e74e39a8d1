"""`allreduce`, `allgather` and `broadcast`, of tensors and of Python objects."""

from __future__ import annotations

import enum
import operator
import pickle
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.api.math import cast
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, unwrapped
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend.gradients import is_variable
from plait._src.parallel import messages
from plait._src.parallel.messages import BROADCAST, GATHER
from plait._src.parallel.ops import HorovodCollective
from plait._src.parallel.places import global_process_set, require_all_ranks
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


def apply_collective(sent: Sequence[tuple[Any, str, Name]], **attributes: Any) -> list[Tensor]:
    """One collective, of tensors that each come with their operation and their name."""
    started()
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
    received = iter(apply_collective(sent, prescale_factor=prescale, postscale_factor=postscale))
    results = []
    for place, value in enumerate(values):
        tensor = next(received)
        if place in contexts:
            results.append(compression.decompress(tensor, contexts[place]))
            continue
        if prescale * postscale != 1:
            tensor = tensor * (prescale * postscale)
        if reduction == messages.AVERAGE:
            tensor = cast(tensor / started().size, tensor.dtype)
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
    require_all_ranks(process_set)
    reduction, factors = reduction_for(op, average), (prescale_factor, postscale_factor)
    return reduce_together([tensor], [name_of(tensor, name)], reduction, compression, *factors)[0]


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
    require_all_ranks(process_set)
    tensors = list(tensors)
    names = [name_of(each, f"{name or 'tensors'}[{place}]") for place, each in enumerate(tensors)]
    reduction, factors = reduction_for(op, average), (prescale_factor, postscale_factor)
    return reduce_together(tensors, names, reduction, compression, *factors)


def allgather(
    tensor: Any,
    name: str | None = None,
    ignore_name_scope: bool = False,
    process_set: Any = global_process_set,
) -> Tensor:
    """The tensors of all ranks, joined along the first axis, whose sizes alone may differ."""
    require_all_ranks(process_set)
    return apply_collective([(tensor, GATHER, name_of(tensor, name))])[0]


def broadcast(
    tensor: Any,
    root_rank: int,
    name: str | None = None,
    ignore_name_scope: bool = False,
    process_set: Any = global_process_set,
) -> Tensor:
    """`tensor` as the rank `root_rank` has it. It must have the same shape on all ranks."""
    require_all_ranks(process_set)
    return apply_collective([(tensor, BROADCAST, name_of(tensor, name))], root_rank=root_rank)[0]


def _gather_pickles(data: bytes, label: str) -> list[bytes]:
    sent: list[Any] = [np.frombuffer(data, np.uint8), np.array([len(data)], np.int64)]
    joined, lengths = messages.exchange(started(), sent, [GATHER] * 2, [label] * 2, [label] * 2)
    return [part.tobytes() for part in np.split(joined, lengths.cumsum()[:-1])]


def broadcast_object(
    obj: Any,
    root_rank: int = 0,
    session: Any = None,
    name: str | None = None,
    process_set: Any = global_process_set,
) -> Any:
    """A copy of the root's `obj`, by pickle. It happens at once, even while a graph is built."""
    require_all_ranks(process_set)
    world, root_rank = started(), operator.index(root_rank)
    label = f"{repr(name) if name else 'the object'} from rank {root_rank}"
    pickles = _gather_pickles(pickle.dumps(obj) if world.rank == root_rank else b"", label)
    if refusal := messages.root_refusal(world, root_rank, label):
        raise errors.invalid_argument(refusal)
    return pickle.loads(pickles[root_rank])


def allgather_object(
    obj: Any, session: Any = None, name: str | None = None, process_set: Any = global_process_set
) -> list[Any]:
    """Each rank's `obj`, by pickle. It happens at once, even while a graph is built."""
    require_all_ranks(process_set)
    pickles = _gather_pickles(pickle.dumps(obj), repr(name) if name else "objects")
    return list(map(pickle.loads, pickles))
