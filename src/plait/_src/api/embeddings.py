"""Looking up the rows of a table, which may be split into shards."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, indexing
from plait._src.api.clipping import clip_by_norm
from plait._src.api.math import add_n, cast, maximum
from plait._src.api.partitions import dynamic_partition, dynamic_stitch
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.ops.logic import SelectV2


class ShardsByMod(list[Any]):
    """Shards that hold their rows by "mod", for the functions that have no strategy to choose."""


def _from_shards(shards: list[Any], ids: Tensor, strategy: str, name: str) -> Tensor:
    """With "mod" the rows are dealt out in turn, and with "div" in runs, the longer ones first."""
    flat, count = arrays.reshape(ids, [-1]), len(shards)
    if strategy == "mod":
        owners, places = flat % count, flat // count
    elif strategy == "div":
        total = cast(add_n([arrays.shape(shard)[0] for shard in shards]), flat.dtype)
        each, spare = total // count, total % count
        owners = maximum(flat // (each + 1), (flat - spare) // maximum(each, 1))
        places = flat - owners * each - SelectV2(owners < spare, owners, spare)
    else:
        raise ValueError(f"`partition_strategy` must be mod or div, not {strategy!r}.")
    owners = cast(owners, dtypes.int32)
    found = list(map(indexing.gather, shards, dynamic_partition(places, owners, count)))
    rows = dynamic_stitch(
        dynamic_partition(creation.range(arrays.size(flat)), owners, count), found
    )
    rows = arrays.reshape(rows, arrays.concat([arrays.shape(ids), arrays.shape(rows)[1:]], 0), name)
    rows.set_shape(ids.shape.concatenate(found[0].shape[1:]))
    return rows


def look_up(params: Any, ids: Any, strategy: str, max_norm: Any, name: str | None) -> Tensor:
    """The rows `ids` of a table or of a list of its shards, with norms of at most `max_norm`."""
    if params is None or (isinstance(params, (list, tuple)) and not params):
        raise ValueError("embedding_lookup needs `params`.")
    if isinstance(ids, RaggedTensor):
        return ids.with_values(look_up(params, ids.values, strategy, max_norm, name))  # type: ignore[return-value]
    is_parted = isinstance(params, list) or hasattr(params, "_get_variable_list")
    shards = list(params) if is_parted else [params]
    ids, name = convert_to_tensor(ids), name or "embedding_lookup"
    if len(shards) == 1:
        rows = indexing.gather(shards[0], ids, name=name)
    else:
        strategy = "mod" if isinstance(params, ShardsByMod) else strategy
        rows = _from_shards(shards, ids, strategy, name)
    if max_norm is None:
        return rows
    return clip_by_norm(rows, max_norm, creation.range(arrays.rank(ids), arrays.rank(rows)))
