"""Small elementwise ops of eager code: from tensors to a tensor, through NumPy's inner loops.

A ufunc spends far longer deciding how to loop than looping. These are its own loops, so the bits
are NumPy's. Anything unusual gives `None`, and the caller goes on in Python.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, c, call, low_half, stack
from plait._src.core.shortcuts import SMALL
from plait._src.runtime.native.bridge import (
    ALIGNED,
    ARRAY_DATA,
    ARRAY_DTYPE,
    ARRAY_FLAGS,
    ARRAY_RANK,
    ARRAY_SHAPE,
    ARRAY_STRIDES,
    TYPE,
)

MOST_AXES = 8
MOST_ROWS = 64

# The words of a recipe, which says what an op does for one dtype. Most are Python objects.
DTYPE = 0
NEXT = 1  # The recipe for another dtype, or 0.
NONE = 2
TENSOR_TYPE = 3
ARRAY_TYPE = 4
FLOAT_TYPE = 5
INT_TYPE = 6
VALUE_SLOT = 7  # The words of a tensor that hold its array and its dtype.
DTYPE_SLOT = 8
FLOATS = 9  # Dictionaries from the Python numbers that have been met to their arrays.
INTS = 10
NUMPY_DTYPE = 11
ELEMENT_BYTES = 12
RESULT_DTYPE = 13
RESULT_NUMPY_DTYPE = 14
RESULT_ELEMENT_BYTES = 15
STAGES = 16  # They follow one another, up to a 0. Each but the first works on the result.

# The words of a stage.
LOOP = 0
LOOP_DATA = 1
INPUT_COUNT = 2
CONSTANT = 3  # The array that is its second input, or 0.
STAGE_BYTES = 32

# The words of a level: neighbouring axes that one loop can walk. Steps count bytes.
LENGTH = 0
FIRST_STEP = 1
SECOND_STEP = 2
LEVEL_BYTES = 24


def apply_small(handle: Word, arguments: Word, count: Word) -> Word:
    """A `PyCFunction` of one or two operands, of which one at least is a tensor."""
    recipe, first, second = c.PyLong_AsVoidPtr(handle), arguments[0], arguments[count - 1]
    none, tensor = recipe[NONE], first if first[TYPE] == recipe[TENSOR_TYPE] else second
    while recipe and recipe[DTYPE] != tensor[recipe[DTYPE_SLOT]]:
        recipe = recipe[NEXT]
    if recipe:
        stage = recipe + 8 * STAGES
        x = array_for(recipe, first)
        y = stage[CONSTANT] if stage[CONSTANT] else array_for(recipe, second)
        if x and y:
            shape, levels = stack(MOST_AXES), stack(32)
            depth = lay_out(x, y, recipe[ELEMENT_BYTES], shape, levels)
            if depth:
                return compute(recipe, x, y, shape, levels, depth)
    c.Py_IncRef(none)
    return none


def array_for(recipe: Word, operand: Word) -> Word:
    array: Word = 0
    if operand[TYPE] == recipe[TENSOR_TYPE]:
        if operand[recipe[DTYPE_SLOT]] == recipe[DTYPE]:
            array = operand[recipe[VALUE_SLOT]]
    elif operand[TYPE] == recipe[FLOAT_TYPE]:
        array = c.PyDict_GetItem(recipe[FLOATS], operand)
    elif operand[TYPE] == recipe[INT_TYPE]:
        array = c.PyDict_GetItem(recipe[INTS], operand)
    if not array or array[TYPE] != recipe[ARRAY_TYPE] or array[ARRAY_DTYPE] != recipe[NUMPY_DTYPE]:
        return 0
    # NumPy rounds with other code for a reversed vector, even one of a single element.
    if low_half(array[ARRAY_RANK]) == 1 and array[ARRAY_STRIDES][0] < 0:
        return 0
    return array if array[ARRAY_FLAGS] & ALIGNED and low_half(array[ARRAY_RANK]) <= MOST_AXES else 0


def lay_out(x: Word, y: Word, size: Word, shape: Word, levels: Word) -> Word:
    """Broadcast the shapes, and count the levels, innermost first. 0 if NumPy must decide.

    NumPy lays out a result as its operands lie, and later sums follow that, so only operands
    whose axes are in order will do.
    """
    x_rank, y_rank = low_half(x[ARRAY_RANK]), low_half(y[ARRAY_RANK])
    rank, level, total, x_extent, y_extent = max(x_rank, y_rank), levels, 1, size, size
    level[LENGTH], level[FIRST_STEP], level[SECOND_STEP] = 1, 0, 0
    for back in range(1, rank + 1):
        x_length = x[ARRAY_SHAPE][x_rank - back] if back <= x_rank else 1
        y_length = y[ARRAY_SHAPE][y_rank - back] if back <= y_rank else 1
        length, x_step, y_step = max(x_length, y_length), 0, 0
        if x_length != 1:
            x_step = x[ARRAY_STRIDES][x_rank - back]
            if x_length != length or x_step < x_extent:
                return 0
            x_extent = x_step * length
        if y_length != 1:
            y_step = y[ARRAY_STRIDES][y_rank - back]
            if y_length != length or y_step < y_extent:
                return 0
            y_extent = y_step * length
        if not length or length >= SMALL or total * length >= SMALL:
            return 0
        shape[rank - back] = length
        if length > 1:
            inner = level[LENGTH]
            if x_step != inner * level[FIRST_STEP] or y_step != inner * level[SECOND_STEP]:
                level += LEVEL_BYTES if total > 1 else 0
                level[LENGTH], level[FIRST_STEP], level[SECOND_STEP] = 1, x_step, y_step
            level[LENGTH] *= length
            total *= length
    # NumPy gathers scattered elements, or many short rows, into a buffer first.
    if max(levels[FIRST_STEP], levels[SECOND_STEP]) > size or total > MOST_ROWS * levels[LENGTH]:
        return 0
    return (level - levels) // LEVEL_BYTES + 1


def compute(recipe: Word, x: Word, y: Word, shape: Word, levels: Word, depth: Word) -> Word:
    rank, dtype = max(low_half(x[ARRAY_RANK]), low_half(y[ARRAY_RANK])), recipe[RESULT_NUMPY_DTYPE]
    # An allocation may run the collector, and so code that drops a number's array.
    tensor, x, y = 0, held(x), held(y)
    array = c.PyArray_NewFromDescr(recipe[ARRAY_TYPE], held(dtype), rank, shape, 0, 0, 0, 0)
    if array:
        stage, size, start = recipe + 8 * STAGES, recipe[RESULT_ELEMENT_BYTES], array[ARRAY_DATA]
        outermost = levels + (depth - 1) * LEVEL_BYTES
        end = walk(stage, levels, outermost, x[ARRAY_DATA], y[ARRAY_DATA], start, size)
        levels[LENGTH], levels[FIRST_STEP], levels[SECOND_STEP] = (end - start) // size, size, 0
        stage += STAGE_BYTES
        while stage[LOOP]:
            constant = stage[CONSTANT][ARRAY_DATA] if stage[CONSTANT] else 0
            walk(stage, levels, levels, start, constant, start, size)
            stage += STAGE_BYTES
        tensor = c.PyType_GenericAlloc(recipe[TENSOR_TYPE], 0)
        if tensor:
            tensor[recipe[VALUE_SLOT]] = array
            tensor[recipe[DTYPE_SLOT]] = held(recipe[RESULT_DTYPE])
        else:
            c.Py_DecRef(array)
    c.Py_DecRef(x)
    c.Py_DecRef(y)
    return tensor


def held(value: Word) -> Word:
    c.Py_IncRef(value)
    return value


def walk(
    stage: Word, innermost: Word, level: Word, x: Word, y: Word, result: Word, size: Word
) -> Word:
    """Run a stage on a level and those within it. It gives the end of what it wrote."""
    if level != innermost:
        for _ in range(level[LENGTH]):
            result = walk(stage, innermost, level - LEVEL_BYTES, x, y, result, size)
            x, y = x + level[FIRST_STEP], y + level[SECOND_STEP]
        return result
    places, steps, last = stack(3), stack(3), stage[INPUT_COUNT]
    places[0], places[1], steps[0], steps[1] = x, y, level[FIRST_STEP], level[SECOND_STEP]
    places[last], steps[last] = result, size
    call(stage[LOOP], places, level + 8 * LENGTH, steps, stage[LOOP_DATA])
    return result + level[LENGTH] * size
