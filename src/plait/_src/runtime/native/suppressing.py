"""Attempts at non-maximum suppression. Boxes leave heaps best first, until enough are kept.

A box's key has the rank of its score in the upper half. The lower half is the complement of its
place, `class * boxes + index`, so that ties go to the earlier one.
"""

from __future__ import annotations

from plait._src.compiler.native import Word, bit_length, c, call, load_integer, stack, store_integer
from plait._src.compiler.overlap_code import GROUP_BYTES, LANES
from plait._src.runtime.native.attempts import data_of, produce, produce_rows, size_of
from plait._src.runtime.native.launching import account, pieces
from plait._src.runtime.native.memory import DATA, allocate, release
from plait._src.runtime.native.searching import rank_of

_PLACES = (1 << 32) - 1
_MAGNITUDES = (1 << 31) - 1
_INFINITY = 0x7F800000
_LEAST_NORMAL = 0x00800000
_ONE = 0x3F800000
_WORK_PER_SCORE = 300

# The words of a search.
BOXES = 0
SCORES = 1
COUNT = 2
CLASSES = 3
BOXES_PER_ROW = 4  # 1 if the classes share them.
MOST_PER_CLASS = 5
MOST = 6
THRESHOLD = 7  # Its address.
LEAST = 8  # The rank that a score must exceed.
ADMIT = 9
SEARCH_WORDS = 10


def rank_at(address: Word) -> Word:
    return rank_of(load_integer(address, 4), _MAGNITUDES, _INFINITY)


def is_candidate(score: Word, least: Word) -> Word:
    return rank_at(score) > least and rank_at(score) <= _INFINITY


def key_of(score: Word, place: Word) -> Word:
    return rank_at(score) << 32 | _PLACES - place


def sink(heap: Word, length: Word, at: Word, key: Word) -> None:
    """Put a key at this position or below it."""
    while 2 * at + 1 < length:
        child = 2 * at + 1
        child += heap[min(child + 1, length - 1)] > heap[child]
        if heap[child] < key:
            break
        heap[at], at = heap[child], child
    heap[at] = key


def make_heap(keys: Word, length: Word) -> None:
    for done in range(length // 2):
        at = length // 2 - 1 - done
        sink(keys, length, at, keys[at])


def box_at(search: Word, place: Word) -> Word:
    kind, index = place // search[COUNT], place % search[COUNT]
    return search[BOXES] + 16 * (index * search[BOXES_PER_ROW] + kind % search[BOXES_PER_ROW])


def score_at(search: Word, place: Word) -> Word:
    kind, index = place // search[COUNT], place % search[COUNT]
    return load_integer(search[SCORES] + 4 * (index * search[CLASSES] + kind), 4)


def fill_heaps(search: Word, heaps: Word, lengths: Word, leaders: Word) -> Word:
    """A heap for each class, and one of their best keys, whose length is the result."""
    count, classes, least, row = search[COUNT], search[CLASSES], search[LEAST], search[SCORES]
    # Most scores are usually below a positive threshold, which their bits alone show.
    least_bits = least if least >= 0 else -_PLACES
    for index in range(count):
        for kind in range(classes):
            score = row + 4 * kind
            if load_integer(score, 4) > least_bits and is_candidate(score, least):
                heaps[kind * count + lengths[kind]] = key_of(score, kind * count + index)
                lengths[kind] += 1
        row += 4 * classes
    rivals = 0
    for kind in range(classes):
        if lengths[kind]:
            make_heap(heaps + 8 * kind * count, lengths[kind])
            leaders[rivals], rivals = heaps[kind * count], rivals + 1
    make_heap(leaders, rivals)
    return rivals


def is_valid(search: Word) -> Word:
    overlap, places = rank_at(search[THRESHOLD]), search[COUNT] * search[CLASSES]
    return overlap >= 0 and overlap <= _ONE and search[MOST] >= 0 and places <= _MAGNITUDES


def choose(registers: Word, search: Word) -> Word:
    """A block with the number of boxes that are kept and then their places, or else 0."""
    count, classes = search[COUNT], search[CLASSES]
    most, each = min(search[MOST], count * classes), search[MOST_PER_CLASS]
    if not is_valid(search):
        return 0
    kept_bytes = GROUP_BYTES * pieces(min(min(most, each), count), LANES)
    block = allocate(8 * (1 + most) + classes * (24 + 8 * count + kept_bytes))
    if not block:
        return 0
    account(registers, _WORK_PER_SCORE * count * classes)
    chosen = block[DATA]
    lengths = c.memset(chosen + 8 * (1 + most), 0, 16 * classes)
    totals, leaders, heaps = lengths + 8 * classes, lengths + 16 * classes, lengths + 24 * classes
    rivals, found = fill_heaps(search, heaps, lengths, leaders), 0
    while rivals and found < most:
        place = _PLACES - (leaders[0] & _PLACES)
        kind = place // count
        heap, kept = heaps + 8 * kind * count, heaps + 8 * classes * count + kind * kept_bytes
        if call(search[ADMIT], box_at(search, place), kept, totals[kind], search[THRESHOLD]):
            chosen[1 + found], found, totals[kind] = place, found + 1, totals[kind] + 1
        lengths[kind] -= 1
        if lengths[kind] and totals[kind] < each:
            sink(heap, lengths[kind], 0, heap[lengths[kind]])
            sink(leaders, rivals, 0, heap[0])
        else:
            rivals -= 1
            sink(leaders, rivals, 0, leaders[rivals])
    chosen[0] = found
    return block


def choose_softly(registers: Word, search: Word, decay: Word, sigma: Word) -> Word:
    """`choose` for one class, where overlap only lowers a score. Scores then lie in the block.

    A score is brought up to date only when it leads. A negative one would rise, so it is refused.
    """
    count, most, unlimited = search[COUNT], min(search[MOST], search[COUNT]), stack(1)
    if not is_valid(search) or rank_at(sigma) < _LEAST_NORMAL or rank_at(sigma) > _INFINITY:
        return 0
    block = allocate(24 + 8 * most + 20 * count + GROUP_BYTES * pieces(most, LANES))
    if not block:
        return 0
    account(registers, _WORK_PER_SCORE * count)
    chosen = block[DATA]
    length = c.memset(chosen + 8 * (1 + most), 0, 16 + 8 * count)
    seen, heap = length + 16, length + 16 + 8 * count
    scores, kept = c.memcpy(heap + 8 * count, search[SCORES], 4 * count), heap + 12 * count
    search[SCORES], unlimited[0], found = scores, _INFINITY, 0
    fill_heaps(search, heap, length, length + 8)
    for at in range(length[0]):
        if heap[at] < 0:
            release(block)
            return 0
    while length[0] and found < most:
        place = _PLACES - (heap[0] & _PLACES)
        box, score = box_at(search, place), scores + 4 * place
        call(decay, box, kept, seen[place], found, score, sigma)
        key, seen[place] = key_of(score, place), found
        if key == heap[0]:
            call(search[ADMIT], box, kept, found, unlimited)
            chosen[1 + found], found = place, found + 1
        if key == heap[0] or not is_candidate(score, search[LEAST]):
            length[0] -= 1
            key = heap[length[0]]
        sink(heap, length[0], 0, key)
    chosen[0] = found
    return block


def describe(registers: Word, table: Word, search: Word) -> None:
    """From the four inputs that every `NonMaxSuppression` starts with."""
    search[BOXES], search[SCORES] = data_of(registers, table[0]), data_of(registers, table[1])
    search[COUNT], search[CLASSES], search[BOXES_PER_ROW] = size_of(registers, table[0], 0), 1, 1
    search[MOST] = load_integer(data_of(registers, table[2]), 4)
    search[MOST_PER_CLASS], search[THRESHOLD] = search[MOST], data_of(registers, table[3])


def give_indices(registers: Word, tensor: Word, chosen: Word, length: Word) -> Word:
    indices = produce_rows(registers, tensor, length, 0)
    if indices:
        for row in range(length):
            store_integer(indices + 4 * row, 4, chosen[1 + row] if row < chosen[0] else 0)
    return indices


def suppress(registers: Word, table: Word, least: Word, rest: Word) -> Word:
    """`rest` is the table from the output on. Attribute: the admission kernel."""
    search = stack(SEARCH_WORDS)
    search[LEAST], search[ADMIT] = least, rest[1]
    describe(registers, table, search)
    block = choose(registers, search)
    has_given = block and give_indices(registers, rest[0], block[DATA], block[DATA][0])
    release(block)
    return has_given


def suppress_among_all(registers: Word, table: Word) -> Word:
    """`NonMaxSuppressionV2`."""
    return suppress(registers, table, -_INFINITY, table + 8 * 4)


def suppress_above_least(registers: Word, table: Word) -> Word:
    """`NonMaxSuppressionV3`."""
    return suppress(registers, table, rank_at(data_of(registers, table[4])), table + 8 * 5)


def suppress_with_scores(registers: Word, table: Word) -> Word:
    """`NonMaxSuppressionV5`. Attributes: the admission and decay kernels, and whether to pad."""
    search, sigma = stack(SEARCH_WORDS), data_of(registers, table[5])
    search[LEAST], search[ADMIT] = rank_at(data_of(registers, table[4])), table[9]
    describe(registers, table, search)
    if rank_at(sigma):
        block = choose_softly(registers, search, table[10], sigma)
    else:
        block = choose(registers, search)
    if not block:
        return 0
    chosen = block[DATA]
    length = search[MOST] if table[11] else chosen[0]
    indices = give_indices(registers, table[6], chosen, length)
    scores, total = produce_rows(registers, table[7], length, 0), produce(registers, table[8], 0, 0)
    has_given = indices and scores and total
    if has_given:
        store_integer(total, 4, chosen[0])
        c.memset(scores, 0, 4 * length)
        for row in range(chosen[0]):
            store_integer(scores + 4 * row, 4, score_at(search, chosen[1 + row]))
    release(block)
    return has_given


def bits_of_float(number: Word) -> Word:
    """For a number in [0, 2^24)."""
    exponent = bit_length(number | 1) - 1
    return (126 + exponent << 23) + (number << 23 - exponent) if number else 0


def copy_box(target: Word, source: Word, clips: Word) -> None:
    for edge in range(4):
        bits, rank = load_integer(source + 4 * edge, 4), rank_at(source + 4 * edge)
        if clips and rank <= _INFINITY:
            bits = min(max(rank, 0), _ONE)
        store_integer(target + 4 * edge, 4, bits)


def suppress_by_class(registers: Word, table: Word) -> Word:
    """`CombinedNonMaxSuppression`. Attributes: the admission kernel, `pad_per_class`, and
    `clip_boxes`."""
    search, sizes, batch = stack(SEARCH_WORDS), stack(3), size_of(registers, table[1], 0)
    count, classes = size_of(registers, table[1], 1), size_of(registers, table[1], 2)
    each = load_integer(data_of(registers, table[2]), 4)
    length = load_integer(data_of(registers, table[3]), 4)
    if min(each, length) < 1 or classes >> 24:
        return 0
    length = min(length, each * classes) if table[11] else length
    sizes[0], sizes[1], sizes[2] = batch, length, 4
    boxes, scores = produce(registers, table[6], 3, sizes), produce(registers, table[7], 2, sizes)
    kinds, totals = produce(registers, table[8], 2, sizes), produce(registers, table[9], 1, sizes)
    if not (boxes and scores and kinds and totals):
        return 0
    c.memset(boxes, 0, 16 * batch * length)
    c.memset(scores, 0, 4 * batch * length)
    c.memset(kinds, 0, 4 * batch * length)
    search[COUNT], search[CLASSES], search[ADMIT] = count, classes, table[10]
    search[BOXES_PER_ROW] = size_of(registers, table[0], 2)
    search[THRESHOLD] = data_of(registers, table[4])
    search[MOST], search[MOST_PER_CLASS] = length, each
    search[LEAST] = rank_at(data_of(registers, table[5]))
    for image in range(batch):
        search[BOXES] = data_of(registers, table[0]) + 16 * image * count * search[BOXES_PER_ROW]
        search[SCORES] = data_of(registers, table[1]) + 4 * image * count * classes
        block = choose(registers, search)
        if not block:
            return 0
        store_integer(totals + 4 * image, 4, block[DATA][0])
        for found in range(block[DATA][0]):
            place, row = block[DATA][1 + found], image * length + found
            copy_box(boxes + 16 * row, box_at(search, place), table[12])
            store_integer(scores + 4 * row, 4, score_at(search, place))
            store_integer(kinds + 4 * row, 4, bits_of_float(place // count))
        release(block)
    return 1
