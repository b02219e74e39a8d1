"""The last word on a block's nests: what each stores, how it is cut, and its kernel."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.compiler.chunking import in_chunks, is_chunked
from plait._src.compiler.loops import Structure, lay_out
from plait._src.compiler.steps import Nest, Product, Statement, Step
from plait._src.compiler.views import Buffer, View

MOST_FUSED_KERNELS = 256
"""Past this many distinct kernels in a plan, statements run alone, on kernels that plans share."""


def finish(steps: list[Step], results: Sequence[View], structures: set[Structure]) -> list[Step]:
    """`structures` gathers the plan's distinct kernels."""
    needed = {buffer for step in steps for buffer in step.reads}
    needed.update(view.buffer for view in results)
    finished: list[Step] = []
    for step in steps:
        nest = step.epilogue if isinstance(step, Product) else step
        if not isinstance(nest, Nest):
            finished.append(step)
            continue
        nest.outputs = [view for view in nest.outputs if view.buffer in needed]
        if nest is step and not nest.outputs and not nest.can_fail:
            continue
        pieces = _laid_out(nest, None if nest is step else step.outputs[0].buffer)
        if len(structures) < MOST_FUSED_KERNELS or pieces[0].layout.structure in structures:
            structures.add(pieces[0].layout.structure)
            finished += pieces if nest is step else [step]
            continue
        if isinstance(step, Product):
            step.epilogue = None
            finished.append(step)
        for statement in nest.statements:
            finished += _laid_out(_alone(statement, nest), None)
    return finished


def _laid_out(nest: Nest, handed: Buffer | None) -> list[Nest]:
    pieces = in_chunks(nest) if is_chunked(nest) else [nest]
    for piece in pieces:
        piece.once = nest.once
        piece.layout = lay_out(piece, handed)
    return pieces


def _alone(statement: Statement, nest: Nest) -> Nest:
    if not statement.per_row:
        return Nest([statement], nest.rows if statement.reduces else None)
    kept = [axis for axis in range(len(nest.shape)) if axis not in nest.reduced_axes]
    narrowed = statement.changed(lambda view: view.axes(kept))
    assert narrowed is not None
    return Nest([narrowed._replace(per_row=False)])
