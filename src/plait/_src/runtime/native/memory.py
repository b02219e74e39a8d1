"""Blocks: counted references to memory, recycled through one arena of size classes."""

from __future__ import annotations

from plait._src.compiler.native import (
    Word,
    atomic_add,
    atomic_exchange,
    atomic_load,
    atomic_release,
    bit_length,
    c,
    global_words,
    pause,
)

# The words of a block's header.
COUNT = 0
DATA = 1
KIND = 2
OWNER = 3  # An array's Python object, an item's parent, or the next free block.
LENGTH = 4  # A list's length, or an item's rank.
CAPACITY = 5
SIZE_CLASS = 6
ALLOCATION = 7
HEADER_BYTES = 64

# The kinds of block. Only the first three may be written to, and only by their sole holder.
OWN = 0
SOLE_ARRAY = 1  # A variable's array, which nothing else can read.
KEPT_SOLE_ARRAY = 2  # Likewise, and the block holds a reference to it.
SHARED_ARRAY = 3  # An array that outlives the run and never changes.
KEPT_ARRAY = 4  # Likewise, and the block holds a reference to it.
BORROWED_ARRAY = 5  # A feed, which its owner may change after the run.
ITEM = 6  # An element of a list: part of another block, with its shape after the header.
LIST = 7

LARGEST_REQUEST = 1 << 46
LARGEST_CLASS = 27
MOST_IDLE_BYTES = 512 << 20
# Huge pages spare large blocks most page faults and TLB misses. Only Linux takes this advice.
FEWEST_HUGE_BYTES = 4 << 20
USE_HUGE_PAGES = 14

# The arena: after these words, the first free block of each size class.
ARENA = global_words(LARGEST_CLASS + 1)
LOCK = 0
IDLE_BYTES = 1
COLOUR = 2


def lock_arena() -> None:
    while atomic_exchange(ARENA, 1):
        for _ in range(64):
            pause()
        if atomic_load(ARENA):
            c.sched_yield()


def forget_arena() -> None:
    """After a fork, in which another thread may have been halfway through a change."""
    if ARENA[LOCK]:
        for index in range(LARGEST_CLASS + 1):
            ARENA[index] = 0


def allocate(size: Word) -> Word:
    """A block of `size` bytes, or 0. The block freed last comes first, as it is still in cache."""
    if size < 0 or size > LARGEST_REQUEST:
        return 0
    size_class = bit_length(max(size, 64) - 1)
    block: Word = 0
    if size_class <= LARGEST_CLASS:
        size = 1 << size_class
        lock_arena()
        block = ARENA[size_class]
        if block:
            ARENA[size_class] = block[OWNER]
            ARENA[IDLE_BYTES] -= size
        atomic_release(ARENA, 0)
    if not block:
        # Large blocks would all start at one place in a page, and fight over the same cache sets.
        shift = (atomic_add(ARENA + 8 * COLOUR, 5) & 31) * 128 if size >= 32768 else 0
        allocation = c.malloc(size + shift + HEADER_BYTES + 63)
        if not allocation:
            return 0
        if size >= FEWEST_HUGE_BYTES:
            c.madvise((allocation + 4095) & -4096, size - 4096, USE_HUGE_PAGES)
        block = (allocation + shift + 63) & -64
        block[CAPACITY], block[SIZE_CLASS], block[ALLOCATION] = size, size_class, allocation
    block[COUNT], block[DATA], block[KIND] = 1, block + HEADER_BYTES, OWN
    return block


def is_kept(kind: Word) -> Word:
    return (kind == KEPT_ARRAY) | (kind == KEPT_SOLE_ARRAY)


def retain(block: Word) -> Word:
    if block:
        atomic_add(block, 1)
    return block


def release(block: Word) -> None:
    if not block or atomic_add(block, -1) != 1:
        return
    if block[KIND] == ITEM:
        release(block[OWNER])
    elif block[KIND] == LIST:
        for index in range(block[LENGTH]):
            release(block[DATA][index])
    elif is_kept(block[KIND]):
        state = c.PyGILState_Ensure()
        c.Py_DecRef(block[OWNER])
        c.PyGILState_Release(state)
    recycle(block)


def recycle(block: Word) -> None:
    size_class = block[SIZE_CLASS]
    if size_class > LARGEST_CLASS or ARENA[IDLE_BYTES] > MOST_IDLE_BYTES:
        c.free(block[ALLOCATION])
        return
    lock_arena()
    block[OWNER] = ARENA[size_class]
    ARENA[size_class] = block
    ARENA[IDLE_BYTES] += block[CAPACITY]
    atomic_release(ARENA, 0)


def duplicate(block: Word, size: Word) -> Word:
    copy = allocate(size)
    if copy:
        c.memcpy(copy[DATA], block[DATA], size)
    return copy
