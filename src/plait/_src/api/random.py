"""Seeds and random tensors."""

from __future__ import annotations

import enum
import operator
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph, current_graph
from plait._src.core.tensor import Tensor
from plait._src.ops import keyed_random, random
from plait._src.ops.arithmetic import AddV2
from plait._src.ops.plumbing import Identity
from plait._src.ops.random import DEFAULT_GLOBAL_SEED, seed_pair, seeding

__all__ = [
    "normal",
    "set_seed",
    "stateless_normal",
    "stateless_truncated_normal",
    "stateless_uniform",
    "truncated_normal",
    "uniform",
]


class Algorithm(enum.Enum):
    """The algorithms that TensorFlow names. plait has only Philox."""

    PHILOX = keyed_random.PHILOX
    THREEFRY = keyed_random.THREEFRY
    AUTO_SELECT = keyed_random.AUTO_SELECT


def _whole(seed: Any) -> int:
    return int(seed) if isinstance(seed, float) and seed.is_integer() else operator.index(seed)


def set_seed(seed: int | None) -> None:
    """Make later draws repeatable: those of the graph being built, or else of eager code."""
    graph = current_graph()
    if graph is None:
        seeding.reset(None if seed is None else _whole(seed))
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
    global_seed = DEFAULT_GLOBAL_SEED if global_seed is None else global_seed
    seed, seed2 = seed_pair(_whole(global_seed), _whole(op_seed))
    return {"seed": seed, "seed2": seed2}


def as_shape(shape: Any) -> Tensor:
    is_empty = isinstance(shape, (list, tuple)) and not shape
    return convert_to_tensor(shape, dtypes.int32 if is_empty else None)


def _is_number(value: Any, number: int) -> bool:
    return isinstance(value, (int, float)) and value == number


def placed(draws: Tensor, origin: Any, scale: Any, name: str) -> Tensor:
    if not _is_number(scale, 1):
        draws = draws * convert_to_tensor(scale, draws.dtype)
    if _is_number(origin, 0):
        return Identity(draws, name=name)
    return AddV2(draws, convert_to_tensor(origin, draws.dtype), name=name)


def between(draws: Tensor, minval: Any, maxval: Any, name: str) -> Tensor:
    maxval = 1 if maxval is None else maxval
    if _is_number(minval, 0):
        return placed(draws, 0, maxval, name)
    low, high = (convert_to_tensor(bound, draws.dtype) for bound in (minval, maxval))
    return placed(draws, low, high - low, name)


def float_type(dtype: Any) -> DType:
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
        return random.RandomUniformInt(as_shape(shape), low, high, name=name, **seeds(seed))
    draws = random.RandomUniform(as_shape(shape), dtype=dtype, **seeds(seed))
    return between(draws, minval, maxval, name)


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed numbers."""
    draws = random.RandomStandardNormal(as_shape(shape), dtype=float_type(dtype), **seeds(seed))
    return placed(draws, mean, stddev, name or "random_normal")


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed numbers, none more than two deviations from the mean."""
    draws = random.TruncatedNormal(as_shape(shape), dtype=float_type(dtype), **seeds(seed))
    return placed(draws, mean, stddev, name or "truncated_normal")


def as_algorithm(alg: Any) -> Algorithm:
    if isinstance(alg, str):
        names = {member.name.replace("_", ""): member for member in Algorithm}
        alg = names.get(alg.strip().upper().replace("-", "").replace("_", ""), alg)
    return Algorithm(int(alg) if isinstance(alg, Tensor) else alg)


def require_philox(alg: Any) -> None:
    if as_algorithm(alg) is Algorithm.THREEFRY:
        raise NotImplementedError("The only random algorithm is Philox, not ThreeFry.")


def key_of(seed: Any) -> tuple[Any, ...]:
    """The inputs `key`, `counter` and `alg` that a pair of integers stands for."""
    return *keyed_random.StatelessRandomGetKeyCounter(seed), keyed_random.PHILOX


def keyed_integers(
    shape: Tensor, key: tuple[Any, ...], minval: Any, maxval: Any, dtype: DType, name: str | None
) -> Tensor:
    """Integers in [minval, maxval), or of any value if both are `None`."""
    if minval is None:
        return keyed_random.StatelessRandomUniformFullIntV2(shape, *key, dtype=dtype, name=name)
    bounds = (convert_to_tensor(bound, dtype) for bound in (minval, maxval))
    return keyed_random.StatelessRandomUniformIntV2(shape, *key, *bounds, name=name)


def keyed_uniform_type(dtype: Any, minval: Any, maxval: Any) -> DType:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if dtype not in dtypes.FLOATS | keyed_random.FULL_INTEGERS:
        raise ValueError(f"Uniform numbers are floats or wide integers, not {dtype.name}.")
    if dtype.is_integer and (minval is None) != (maxval is None):
        raise ValueError("Uniform integers need both `minval` and `maxval`, or None for both.")
    return dtype


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """`uniform` numbers that depend only on `seed`, a pair of integers."""
    require_philox(alg)
    dtype, name = keyed_uniform_type(dtype, minval, maxval), name or "stateless_random_uniform"
    if dtype.is_integer:
        return keyed_integers(as_shape(shape), key_of(seed), minval, maxval, dtype, name)
    draws = random.StatelessRandomUniform(as_shape(shape), seed, dtype=dtype)
    return between(draws, minval, maxval, name)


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
    require_philox(alg)
    draws = random.StatelessRandomNormal(as_shape(shape), seed, dtype=float_type(dtype))
    return placed(draws, mean, stddev, name or "stateless_random_normal")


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
    require_philox(alg)
    draws = random.StatelessTruncatedNormal(as_shape(shape), seed, dtype=float_type(dtype))
    return placed(draws, mean, stddev, name or "stateless_truncated_normal")
