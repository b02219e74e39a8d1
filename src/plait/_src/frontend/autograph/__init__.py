"""Rewrites Python control flow so that it also works on traced tensors.

`source` finds a function's syntax tree, `analysis` studies it, and `statements` and `expressions`
rewrite it into calls of `runtime`. Those behave as Python does until a condition turns out to be a
tensor; then `branches` and `loops` trace the blocks into `If` and `While`.
"""

from plait._src.frontend.autograph import conversion, higher_order, runtime
from plait._src.frontend.autograph.conversion import convert

__all__ = ["convert"]

conversion.runtime_cell.cell_contents = runtime
higher_order.install()
