"""Seeds and random tensors."""

from __future__ import annotations

import operator
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph, current_graph
from plait._src.core.tensor import Tensor
from plait._src.ops import random
from plait._src.ops.arithmetic import AddV2
from plait._src.ops.plumbing import Identity
from plait._src.ops.random import seed_pair, seeding

__all__ = [
    "normal",
    "set_seed",
    "stateless_normal",
    "stateless_truncated_normal",
    "stateless_uniform",
    "truncated_normal",
    "uniform",
]

_DEFAULT_GLOBAL_SEED = 87654321


def set_seed(seed: int | None) -> None:
    """Make later draws repeatable: those of the graph being built, or else of eager code."""
    graph = current_graph()
    if graph is None:
        seeding.reset(None if seed is None else operator.index(seed))
    else:
        graph.seed = seed


def _place_in(graph: Graph | None) -> int:
    """A number that tells the next node apart from the others, those in other bodies included."""
    place = 0
    while graph is not None:
        place = place * 100_003 + len(graph.nodes)
        graph = getattr(graph, "outer", None)
    return place


def seeds(op_seed: int | None) -> dict[str, Any]:
    """The attributes of a random op. With none, it takes its seeds when it runs."""
    graph = current_graph()
    global_seed = None if graph is None else graph.seed
    if op_seed is None:
        if global_seed is None:
            return {}
        op_seed = _place_in(graph)
    if global_seed is None and (graph is None or graph.building_function):
        global_seed = seeding.seed
    global_seed = _DEFAULT_GLOBAL_SEED if global_seed is None else global_seed
    seed, seed2 = seed_pair(operator.index(global_seed), operator.index(op_seed))
    return {"seed": seed, "seed2": seed2}


def _shape(shape: Any) -> Tensor:
    is_empty = isinstance(shape, (list, tuple)) and not shape
    return convert_to_tensor(shape, dtypes.int32 if is_empty else None)


def _is_number(value: Any, number: int) -> bool:
    return isinstance(value, (int, float)) and value == number


def _placed(draws: Tensor, origin: Any, scale: Any, name: str) -> Tensor:
    if not _is_number(scale, 1):
        draws = draws * convert_to_tensor(scale, draws.dtype)
    if _is_number(origin, 0):
        return Identity(draws, name=name)
    return AddV2(draws, convert_to_tensor(origin, draws.dtype), name=name)


def _between(draws: Tensor, minval: Any, maxval: Any, name: str) -> Tensor:
    maxval = 1 if maxval is None else maxval
    if _is_number(minval, 0):
        return _placed(draws, 0, maxval, name)
    low, high = (convert_to_tensor(bound, draws.dtype) for bound in (minval, maxval))
    return _placed(draws, low, high - low, name)


def _float_type(dtype: Any) -> DType:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if not dtype.is_floating:
        raise TypeError(f"Normal numbers are floats, not {dtype.name}.")
    return dtype


def _uniform_type(dtype: Any, maxval: Any) -> DType:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if dtype not in dtypes.FLOATS | dtypes.INDICES:
        raise ValueError(f"Uniform numbers are floats, int32 or int64, not {dtype.name}.")
    if dtype.is_integer and maxval is None:
        raise ValueError("Uniform integers need a `maxval`.")
    return dtype


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers in [minval, maxval). For floats, `maxval` is 1 by default."""
    dtype, name = _uniform_type(dtype, maxval), name or "random_uniform"
    if dtype.is_integer:
        low, high = (convert_to_tensor(bound, dtype) for bound in (minval, maxval))
        return random.RandomUniformInt(_shape(shape), low, high, name=name, **seeds(seed))
    draws = random.RandomUniform(_shape(shape), dtype=dtype, **seeds(seed))
    return _between(draws, minval, maxval, name)


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed numbers."""
    draws = random.RandomStandardNormal(_shape(shape), dtype=_float_type(dtype), **seeds(seed))
    return _placed(draws, mean, stddev, name or "random_normal")


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed numbers, none more than two deviations from the mean."""
    draws = random.TruncatedNormal(_shape(shape), dtype=_float_type(dtype), **seeds(seed))
    return _placed(draws, mean, stddev, name or "truncated_normal")


def _require_philox(alg: Any) -> None:
    if alg not in ("auto_select", "philox"):
        raise NotImplementedError(f"The only random algorithm is Philox, not {alg!r}.")


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`uniform` floats that depend only on `seed`, a pair of integers."""
    _require_philox(alg)
    if dtypes.as_dtype(dtype).is_integer:
        raise NotImplementedError("stateless_uniform draws only floats.")
    draws = random.StatelessRandomUniform(_shape(shape), seed, dtype=_uniform_type(dtype, maxval))
    return _between(draws, minval, maxval, name or "stateless_random_uniform")


def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`normal` numbers that depend only on `seed`, a pair of integers."""
    _require_philox(alg)
    draws = random.StatelessRandomNormal(_shape(shape), seed, dtype=_float_type(dtype))
    return _placed(draws, mean, stddev, name or "stateless_random_normal")


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`truncated_normal` numbers that depend only on `seed`, a pair of integers."""
    _require_philox(alg)
    draws = random.StatelessTruncatedNormal(_shape(shape), seed, dtype=_float_type(dtype))
    return _placed(draws, mean, stddev, name or "stateless_truncated_normal")
