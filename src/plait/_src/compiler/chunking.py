"""Long reductions with few results, cut into chunks that threads can share.

The cut depends on the sizes alone, so the order of summation does too. It also bounds the
rounding error of long sums.
"""

from __future__ import annotations

from plait._src.compiler.steps import Nest, Statement
from plait._src.compiler.views import Buffer, View, coalesce, fresh
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, ceiling_divide, maximum, minimum, product

CHUNK = 1 << 14
_FEW_ROWS = 4
_WIDEST_COLUMNS = 64


def _runs_down_columns(nest: Nest) -> bool:
    return nest.reduced_axes[-1] != len(nest.shape) - 1


def _result_count(nest: Nest) -> Size:
    axes = nest.reduced_axes
    return product(size for axis, size in enumerate(nest.shape) if axis not in axes)


def _weight(nest: Nest) -> Size:
    """How many elements count towards a chunk, for each point of the reduced axes."""
    return minimum(_result_count(nest), _WIDEST_COLUMNS) if _runs_down_columns(nest) else 1


def is_chunked(nest: Nest) -> bool:
    if not nest.reduced_axes:
        return False
    results = _result_count(nest)
    if _runs_down_columns(nest):
        # With an open number of results, other kept axes are trusted to give threads work.
        if not isinstance(results, int) and len(nest.reduced_axes) < len(nest.shape) - 1:
            return False
    elif not isinstance(results, int) or results > _FEW_ROWS:
        return False
    length = product(nest.shape[axis] for axis in nest.reduced_axes)
    return not proofs.at_most(length * _weight(nest), CHUNK)


def in_chunks(nest: Nest) -> list[Nest]:
    """A nest that reduces each chunk, and then a nest for each reduction that combines them."""
    assert nest.rows is not None
    reduced = nest.reduced_axes
    views = [nest.rows, *nest.views]
    kept = coalesce(views, [axis for axis in range(len(nest.shape)) if axis not in reduced])
    along = coalesce(views, reduced)
    length, *others = along[0].shape
    longest = maximum(CHUNK // maximum(product(others) * _weight(nest), 1), 1)
    needed = ceiling_divide(length, longest)
    # One chunk, or an even number of equal ones, so that two threads finish together.
    wanted = maximum(minimum(2 * ceiling_divide(needed, 2), 2 * needed - 1), 1)
    chunk = maximum(ceiling_divide(length, wanted), 1)
    count, results = ceiling_divide(length, chunk), _result_count(nest)
    # The last axis stays last, because it decides which way the vectors lie.
    split = len(kept[0].shape) - _runs_down_columns(nest)

    def arranged(first: Size, outer: tuple[Size, ...], inner: tuple[Size, ...]) -> tuple[Size, ...]:
        return (first, *outer[:split], *inner, *outer[split:])

    shape = arranged(count, kept[0].shape, (chunk, *others))
    cut = {
        view: View(
            view.buffer, shape, arranged(b.strides[0] * chunk, a.strides, b.strides), a.offset
        )
        for view, a, b in zip(views, kept, along, strict=True)
    }
    rows = View(nest.rows.buffer, shape, arranged(results, kept[0].strides, along[0].strides))
    statements, finishers = [], []
    for original in nest.statements:
        statement = original.changed(cut.get)
        assert statement is not None
        if statement.reduces:
            partial = fresh(original.target.buffer.dtype, (count, results))
            statement = statement._replace(target=rows._replace(buffer=partial.buffer))
            finishers.append(_finisher(original, partial))
        statements.append(statement)
    first = Nest(statements, rows)
    first.limit = length
    stored = {*nest.writes, *(buffer for each in finishers for buffer in each.reads)}
    first.outputs = [view for view in first.outputs if view.buffer in stored]
    return [first, *finishers]


def _finisher(original: Statement, partial: View) -> Nest:
    axes = [0] if partial.shape[1] == 1 else [0, 1]
    target = View(original.target.buffer, partial.shape, (0, 1)).axes(axes)
    statement = original._replace(operands=(partial.axes(axes),), target=target)
    return Nest([statement], target._replace(buffer=Buffer(target.buffer.dtype, 0, "index")))
