"""Tensors that say where a rank is when they run, which a stored graph needs."""

from __future__ import annotations

from plait._src.api import arrays
from plait._src.core.tensor import Tensor
from plait._src.parallel.ops import ask


def _named(question: str, name: str | None, process_set_id: int = 0) -> Tensor:
    answer = ask(question, process_set_id)
    return answer if name is None else arrays.identity(answer, name=name)


def size_op(process_set_id: int = 0, name: str | None = None) -> Tensor:
    """How many ranks the process set has."""
    return _named("size", name, process_set_id)


def process_set_included_op(process_set_id: int = 0, name: str | None = None) -> Tensor:
    """1 if this rank is in the set, 0 if not, -1 before `init`, and -3 if there is no such set."""
    return _named("included", name, process_set_id)


def rank_op(name: str | None = None) -> Tensor:
    """`rank()`, as a tensor."""
    return _named("rank", name)


def local_size_op(name: str | None = None) -> Tensor:
    """`local_size()`, as a tensor."""
    return _named("local_size", name)


def local_rank_op(name: str | None = None) -> Tensor:
    """`local_rank()`, as a tensor."""
    return _named("local_rank", name)
