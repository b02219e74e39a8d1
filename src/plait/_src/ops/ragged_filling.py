"""Giving the empty rows of a ragged tensor a value, as an embedding of each row needs."""

from __future__ import annotations

from typing import Any

from plait._src.core.dtypes import ANY
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import Bool, Int64, T
from plait._src.core.tensor import Tensor
from plait._src.ops.gathering import GatherV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import scalar_size
from plait._src.ops.reductions import Sum
from plait._src.ops.sparse_rows import SparseFillEmptyRows
from plait._src.shapes.requirements import require_pattern, require_rank
from plait._src.shapes.sizes import Shape, symbol


def filled_shapes(value_rowids: Fact, values: Fact, nrows: Fact, default: Fact) -> list[Shape]:
    given = require_rank(value_rowids.shape, 1, "`value_rowids`")
    require_pattern(values.shape, given, "`values`")
    require_rank(default.shape, 0, "the default value")
    count = symbol()
    return [(count,), (count,), (scalar_size(nrows, "`nrows`"),), given]


@op(T=ANY, shape=filled_shapes)
def RaggedFillEmptyRows(
    value_rowids: Int64, values: T, nrows: Int64, default_value: T
) -> tuple[Int64, T, Bool, Int64]:
    """`SparseFillEmptyRows`, with the row of each value in place of its index."""
    rows, filled, is_empty, places = SparseFillEmptyRows.kernel(
        value_rowids[:, None], values, nrows[None], default_value
    )
    return rows[:, 0], filled, is_empty, places


@RaggedFillEmptyRows.gradient
def filled_gradient(dy: list[Tensor], *_: Tensor, result: list[Tensor]) -> Any:
    was_added = GatherV2(result[2], result[0], 0)
    return None, GatherV2(dy[1], result[3], 0), None, Sum(SelectV2(was_added, dy[1], 0), 0)
