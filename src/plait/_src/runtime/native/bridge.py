"""Where plans meet Python: the entry point, and arrays going in and out without copies.

Arrays pass through numbered places in one Python list. All of this needs the GIL.
"""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    c,
    call,
    float_mode,
    flushing,
    global_words,
    low_half,
    set_float_mode,
    stack,
    unhurried,
)
from plait._src.runtime.native.lists import (
    after_shape,
    differ,
    make_item,
    match_shape,
    resized,
    shape_bytes,
)
from plait._src.runtime.native.memory import (
    BORROWED_ARRAY,
    CAPACITY,
    COUNT,
    DATA,
    HEADER_BYTES,
    ITEM,
    KEPT_ARRAY,
    KEPT_SOLE_ARRAY,
    KIND,
    LENGTH,
    OWN,
    OWNER,
    SHARED_ARRAY,
    SOLE_ARRAY,
    allocate,
    duplicate,
    forget_arena,
    is_kept,
    release,
    retain,
)
from plait._src.runtime.native.pool import reset_pool
from plait._src.runtime.native.registers import (
    FAILED_AT,
    FLOAT_MODE,
    NO_MEMORY,
    RAISED,
    REASON,
    REFUSED,
    VALUES,
    fail,
    hold_gil,
)

# The words of a Python object, and of a NumPy array.
REFERENCES = 0
TYPE = 1
ARRAY_DATA = 2
ARRAY_RANK = 3
ARRAY_SHAPE = 4
ARRAY_STRIDES = 5
ARRAY_BASE = 6
ARRAY_DTYPE = 7
ARRAY_FLAGS = 8
ALIGNED = 0x100
PLAIN = 0x101  # Contiguous and aligned.
WRITABLE = 0x400
ENSURE_ARRAY = 0x40
MOST_AXES = 64

# The words of a program.
REGISTER_BYTES = 0
FIRST_REGISTERS = 1
CODE = 2
RECOVERY = 3

OBJECTS = global_words(2)
NONE = 0
ARRAY_TYPE = 1

# How an array is handed out.
SHARING = 0  # The plan goes on using the block.
GIVING = 1  # The array is writable if nothing else holds the block.
ISOLATING = 2  # The array is always the caller's own.


@unhurried
def initialize(none: Word, array_type: Word, threads: Word) -> None:
    OBJECTS[NONE], OBJECTS[ARRAY_TYPE] = none, array_type
    forget_arena()
    reset_pool(threads)


def run_code(registers: Word, at: Word) -> None:
    while at:
        at = call(at[0], registers, at)


def enter(handle: Word, values: Word) -> Word:
    """A `PyCFunction`. It gives `None`, or after a failure the bytes of the registers."""
    program = c.PyLong_AsVoidPtr(handle)
    frame = allocate(program[REGISTER_BYTES])
    if not frame:
        return c.PyErr_NoMemory()
    registers = c.memcpy(frame[DATA], program[FIRST_REGISTERS], program[REGISTER_BYTES])
    registers[VALUES], registers[FLOAT_MODE] = values, float_mode()
    set_float_mode(flushing(registers[FLOAT_MODE]))
    run_code(registers, program[CODE])
    set_float_mode(registers[FLOAT_MODE])
    result = OBJECTS[NONE]
    if registers[FAILED_AT]:
        hold_gil(registers)
        raised, error = registers[REASON] == RAISED, stack(3)
        c.PyErr_Fetch(error, error + 8, error + 16)
        result = 0 if raised else c.PyBytes_FromStringAndSize(registers, program[REGISTER_BYTES])
        run_code(registers, program[RECOVERY])
        if raised:
            c.PyErr_Restore(error[0], error[1], error[2])
    else:
        c.Py_IncRef(result)
    release(frame)
    return result


def call_python(registers: Word, at: Word) -> Word:
    """a Python function, which takes the list of values."""
    hold_gil(registers)
    set_float_mode(registers[FLOAT_MODE])
    arguments, result = c.PyTuple_New(1), 0
    if arguments:
        c.Py_IncRef(registers[VALUES])
        c.PyTuple_SetItem(arguments, 0, registers[VALUES])
        result = c.PyObject_CallObject(at[1], arguments)
        c.Py_DecRef(arguments)
    set_float_mode(flushing(registers[FLOAT_MODE]))
    if not result:
        return fail(registers, at, RAISED)
    c.Py_DecRef(result)
    return at + 16


def wrap_array(array: Word, dtype: Word, kind: Word) -> Word:
    """A block for an array's elements, or with no `dtype` for the object. 0 if that raises."""
    is_plain = array[TYPE] == OBJECTS[ARRAY_TYPE] and array[ARRAY_FLAGS] & PLAIN == PLAIN
    if dtype and not (is_plain and array[ARRAY_DTYPE] == dtype):
        c.Py_IncRef(dtype)
        array = c.PyArray_FromAny(array, dtype, 0, 0, PLAIN | ENSURE_ARRAY, 0)
        if not array:
            return 0
        if kind == BORROWED_ARRAY and low_half(array[REFERENCES]) + array[ARRAY_BASE] != 1:
            # No copy was made after all, and the caller still holds the memory.
            return borrowed_copy(array)
        kind = KEPT_ARRAY
    elif is_kept(kind):
        c.Py_IncRef(array)
    block = allocate(0)
    if not block:
        return c.PyErr_NoMemory()
    block[KIND], block[OWNER], block[DATA] = kind, array, array[ARRAY_DATA] if dtype else 0
    return block


def borrowed_copy(array: Word) -> Word:
    copy = c.PyArray_NewCopy(array, 0)
    c.Py_DecRef(array)
    block = wrap_array(copy, copy[ARRAY_DTYPE], KEPT_ARRAY) if copy else 0
    c.Py_DecRef(copy)
    return block


def is_sole(array: Word) -> Word:
    if array[TYPE] != OBJECTS[ARRAY_TYPE] or low_half(array[REFERENCES]) != 1:
        return 0
    is_view = array[ARRAY_BASE] and array[ARRAY_BASE][TYPE] == OBJECTS[ARRAY_TYPE]
    return array[ARRAY_FLAGS] & WRITABLE and not is_view


def receive(registers: Word, at: Word, array: Word, kind: Word, shape: Word) -> Word:
    """For an instruction whose operands start with result, place and dtype. 0 if it has failed.

    `None` gives no block, and a rank of -1 accepts any shape.
    """
    if array == OBJECTS[NONE]:
        return 1
    block = wrap_array(array, at[3], kind)
    if not block:
        return fail(registers, at, RAISED)
    rank, sizes = low_half(block[OWNER][ARRAY_RANK]), block[OWNER][ARRAY_SHAPE]
    if shape[0] >= 0 and not match_shape(registers, shape, rank, sizes, 1):
        release(block)
        return fail(registers, at, REFUSED)
    registers[at[1]] = block
    return 1


def take_in(registers: Word, at: Word) -> Word:
    """result, place, dtype, kind of block, shape."""
    shape = at + 40
    if not receive(registers, at, c.PyList_GetItem(registers[VALUES], at[2]), at[4], shape):
        return 0
    if at[4] == KEPT_ARRAY:
        put(registers, at[2], 0)
    return shape + 8 + 8 * max(shape[0], 0)


def take_in_list(registers: Word, at: Word) -> Word:
    """result, place, dtype. The place holds a Python list of arrays and `None`."""
    arrays = c.PyList_GetItem(registers[VALUES], at[2])
    result = resized(0, c.PyList_Size(arrays), 0)
    registers[at[1]] = result
    if not result:
        return fail(registers, at, NO_MEMORY)
    for index in range(result[LENGTH]):
        array = c.PyList_GetItem(arrays, index)
        if array != OBJECTS[NONE]:
            block = wrap_array(array, at[3], KEPT_ARRAY)
            if not block:
                return fail(registers, at, RAISED)
            rank = low_half(block[OWNER][ARRAY_RANK])
            item = make_item(block, 0, rank)
            if item:
                c.memcpy(item + HEADER_BYTES, block[OWNER][ARRAY_SHAPE], 8 * rank)
            result[DATA][index] = item
            release(block)
            if not item:
                return fail(registers, at, NO_MEMORY)
    return at + 32


def put(registers: Word, place: Word, value: Word) -> None:
    """Hand a reference over to the list of values, or with 0 clear the place."""
    if not value:
        value = OBJECTS[NONE]
        c.Py_IncRef(value)
    c.PyList_SetItem(registers[VALUES], place, value)


def release_capsule(capsule: Word) -> None:
    release(c.PyCapsule_GetPointer(capsule, 0))


def make_array(block: Word, dtype: Word, rank: Word, sizes: Word, size: Word, how: Word) -> Word:
    """A new reference to an array with the block's `size` bytes, or 0 if that raises."""
    parent = block[OWNER] if block[KIND] == ITEM else block
    is_unique = how != SHARING and block[KIND] == OWN and block[COUNT] == 1
    # A small part must not keep a large block alive.
    is_part = block != parent and (parent[KIND] != OWN or size < parent[CAPACITY] // 4)
    must_copy = not is_unique if how == ISOLATING else how == GIVING and is_part
    if must_copy or parent[KIND] == BORROWED_ARRAY:
        copy = duplicate(block, size)
        array = make_array(copy, dtype, rank, sizes, size, GIVING) if copy else c.PyErr_NoMemory()
        release(copy)
        return array
    if parent[KIND] == OWN:
        base = c.PyCapsule_New(parent, 0, release_capsule)
        if not base:
            return 0
        retain(parent)
    else:
        # Python is about to see the array, so from now on it must not change.
        if parent[KIND] <= KEPT_SOLE_ARRAY:
            parent[KIND] = SHARED_ARRAY if parent[KIND] == SOLE_ARRAY else KEPT_ARRAY
        base = parent[OWNER]
        c.Py_IncRef(base)
        is_alike = (
            block == parent and base[ARRAY_DTYPE] == dtype and low_half(base[ARRAY_RANK]) == rank
        )
        if is_alike and not differ(base[ARRAY_SHAPE], sizes, rank):
            return base
    c.Py_IncRef(dtype)
    flags = PLAIN | WRITABLE if is_unique else PLAIN
    array = c.PyArray_NewFromDescr(
        OBJECTS[ARRAY_TYPE], dtype, rank, sizes, 0, block[DATA], flags, 0
    )
    if array:
        c.PyArray_SetBaseObject(array, base)
    else:
        c.Py_DecRef(base)
    return array


def array_of(registers: Word, block: Word, dtype: Word, size: Word, shape: Word, how: Word) -> Word:
    sizes = stack(MOST_AXES)
    for axis in range(shape[0]):
        sizes[axis] = registers[shape[1 + axis]]
    return make_array(block, dtype, shape[0], sizes, shape_bytes(registers, shape, size), how)


def hand_out(registers: Word, at: Word) -> Word:
    """block, place, dtype, literal element size, how, shape."""
    hold_gil(registers)
    array = array_of(registers, registers[at[1]], at[3], at[4], at + 48, at[5])
    if not array:
        return fail(registers, at, RAISED)
    put(registers, at[2], array)
    return after_shape(at + 48)


def hand_out_object(registers: Word, at: Word) -> Word:
    """block, place."""
    hold_gil(registers)
    c.Py_IncRef(registers[at[1]][OWNER])
    put(registers, at[2], registers[at[1]][OWNER])
    return at + 24


def hand_out_list(registers: Word, at: Word) -> Word:
    """list, place, dtype, literal element size."""
    hold_gil(registers)
    items = registers[at[1]]
    arrays = c.PyList_New(0)
    if not arrays:
        return fail(registers, at, RAISED)
    put(registers, at[2], arrays)
    for index in range(items[LENGTH]):
        item, array = items[DATA][index], OBJECTS[NONE]
        if item:
            size, sizes = at[4], item + HEADER_BYTES
            for axis in range(item[LENGTH]):
                size *= sizes[axis]
            array = make_array(item, at[3], item[LENGTH], sizes, size, SHARING)
        if not array or low_half(c.PyList_Append(arrays, array)):
            return fail(registers, at, RAISED)
        if item:
            c.Py_DecRef(array)
    return at + 40


def await_gil(registers: Word, at: Word) -> Word:
    hold_gil(registers)
    return at + 8
