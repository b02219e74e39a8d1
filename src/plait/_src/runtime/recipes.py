"""Machine code for the small ops of a program that runs very many: the tables that it follows."""

from __future__ import annotations

import ctypes
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.compiler.linking import code_of
from plait._src.core import dtypes, seams, shortcuts
from plait._src.core.dtypes import DType
from plait._src.core.shortcuts import Stage
from plait._src.core.tensor import Tensor
from plait._src.passes.policy import compiling_is_allowed
from plait._src.runtime.driver import builtin_function, can_compile, keep_forever
from plait._src.runtime.native import small_ops

# The words of a ufunc, as NumPy's header declares them.
_LOOPS, _LOOP_DATA = 4, 5


def _words_at(address: int) -> Any:
    return ctypes.cast(address, ctypes.POINTER(ctypes.c_int64))


@functools.cache
def _slots() -> tuple[int, int]:
    """Which words of a tensor hold its array and its dtype. It differs among Pythons."""
    tensor = Tensor(np.zeros(()), dtypes.float64)
    words = _words_at(id(tensor))[: Tensor.__basicsize__ // 8]
    return words.index(id(tensor._value)), words.index(id(tensor.dtype))


def _loop_for(ufunc: np.ufunc, dtype: DType) -> int | None:
    """The number of the ufunc's loop for inputs of this dtype."""
    inputs = [each.partition("->")[0] for each in ufunc.types]
    wanted = dtypes.numpy_dtype(dtype).char * ufunc.nin
    return inputs.index(wanted) if wanted in inputs else None


def _stage_words(stage: Stage, dtype: DType) -> list[int]:
    ufunc, constant = stage
    index = _loop_for(ufunc, dtype)
    loops, data = (_words_at(id(ufunc))[word] for word in (_LOOPS, _LOOP_DATA))
    array = 0 if constant is None else keep_forever(np.array(constant, dtype._numpy))
    return [_words_at(loops)[index], _words_at(data)[index] if data else 0, ufunc.nin, array]


def _recipe(stages: Sequence[Stage], dtype: DType, following: int) -> int:
    first = stages[0].ufunc
    if (index := _loop_for(first, dtype)) is None:
        return following
    result = dtypes.BY_NUMPY[np.dtype(first.types[index][-1])]
    objects = {
        small_ops.DTYPE: dtype,
        small_ops.NONE: None,
        small_ops.TENSOR_TYPE: Tensor,
        small_ops.ARRAY_TYPE: np.ndarray,
        small_ops.FLOAT_TYPE: float,
        small_ops.INT_TYPE: int,
        small_ops.FLOATS: shortcuts.known_floats[dtype],
        small_ops.INTS: shortcuts.known_numbers[dtype],
        small_ops.NUMPY_DTYPE: dtype._numpy,
        small_ops.RESULT_DTYPE: result,
        small_ops.RESULT_NUMPY_DTYPE: result._numpy,
    }
    fields = {place: keep_forever(value) for place, value in objects.items()}
    fields[small_ops.NEXT] = following
    fields[small_ops.VALUE_SLOT], fields[small_ops.DTYPE_SLOT] = _slots()
    fields[small_ops.ELEMENT_BYTES] = dtype.size
    fields[small_ops.RESULT_ELEMENT_BYTES] = result.size
    later = itertools.chain.from_iterable(_stage_words(each, dtype) for each in stages)
    table = np.array([*(fields[place] for place in range(small_ops.STAGES)), *later, 0], np.int64)
    keep_forever(table)
    return table.ctypes.data


def small_op(stages: Sequence[Stage], types: frozenset[DType]) -> Callable[..., Any] | None:
    """A function from operands to the result of the stages, or to `None` if they do not suit."""
    try:
        if not (compiling_is_allowed() and can_compile()):
            return None
    except ValueError:  # A wrong setting is for a plan to report.
        return None
    recipe = 0
    # The first in the chain, and so the quickest to find, is float32.
    for dtype in sorted(types, key=lambda each: each is dtypes.float32):
        recipe = _recipe(stages, dtype, recipe)
    return builtin_function(int(code_of(small_ops.apply_small)), recipe) if recipe else None


seams.small_op = small_op
