"""The passes over a tape that put its records in order.

They are written in the subset of Python that `compiler/native.py` describes, and only index their
arguments. So the same source runs as machine code on addresses, and as Python on memory views.
"""

from __future__ import annotations

from plait._src.compiler.native import Word
from plait._src.fold.model import EXAMPLE

# The words that describe a code. A collector is an operation with no results.
ARGUMENTS = 0
RESULTS = 1
HEIGHT = 2
WIDTH = 3
PORTS = 4  # Where its kinds start in `ports`: those of the arguments, then those of the results.
CODE_WORDS = 5

# The words of a node, which is a record other than `EXAMPLE`.
POSITION = 0
CODE = 1
OWNER = 2
DEPTH = 3
NODE_WORDS = 4

# The words of `summary`.
NODES = 0
EXAMPLES = 1
INDICES = 2
SUMMARY_WORDS = 3

SCATTERING = 2654435761  # Knuth's multiplier for hashing.


def link_records(
    tape: Word,
    lengths: Word,
    input_count: Word,
    codes: Word,
    code_count: Word,
    ports: Word,
    shared: Word,
    kind_count: Word,
    filled: Word,
    node_at: Word,
    nodes: Word,
    depths: Word,
    uses: Word,
    uses_step: Word,
    summary: Word,
) -> Word:
    """Check every record, and list the nodes. The result is 0, or 1 + the input that is damaged.

    References become positions in the whole tape, or `-1 - row` for a leaf. `filled` starts as a
    copy of `shared`, and counts each table's leaves. `node_at` holds 1 + the node of a result.
    """
    position = 0
    for number in range(input_count):
        counts, base = number * (1 + kind_count), position
        end = base + lengths[counts]
        if position < end and tape[position] != EXAMPLE:
            return 1 + number
        while position < end:
            code = tape[position]
            if code < 0 or code >= code_count or position + codes[code * CODE_WORDS + WIDTH] > end:
                return 1 + number
            about, depth = code * CODE_WORDS, 0
            for argument in range(codes[about + ARGUMENTS]):
                reference, kind = (
                    tape[position + 1 + argument],
                    ports[codes[about + PORTS] + argument],
                )
                if reference < 0:
                    leaf = -1 - reference
                    if leaf >= shared[kind] + lengths[counts + 1 + kind]:
                        return 1 + number
                    if leaf >= shared[kind]:
                        reference -= filled[kind] - shared[kind]
                else:
                    reference += base
                    if reference >= position or not node_at[reference]:
                        return 1 + number
                    source = (node_at[reference] - 1) * NODE_WORDS
                    maker = nodes[source + CODE] * CODE_WORDS
                    port = codes[maker + ARGUMENTS] + reference - nodes[source + POSITION]
                    if ports[codes[maker + PORTS] + port] != kind:
                        return 1 + number
                    depth = max(depth, nodes[source + DEPTH])
                    if uses_step:
                        uses[code * uses_step + nodes[source + CODE]] = 1
                tape[position + 1 + argument] = reference
            if code == EXAMPLE:
                summary[EXAMPLES] += 1
            else:
                node, example = summary[NODES] * NODE_WORDS, summary[EXAMPLES] - 1
                depth += codes[about + HEIGHT]
                nodes[node + POSITION], nodes[node + CODE] = position, code
                nodes[node + OWNER], nodes[node + DEPTH] = example, depth
                depths[example] = max(depths[example], depth)
                summary[NODES] += 1
                for result in range(codes[about + RESULTS]):
                    node_at[position + result] = summary[NODES]
            position += codes[about + WIDTH]
        for kind in range(kind_count):
            filled[kind] += lengths[counts + 1 + kind]
    return 0


def is_same_record(tape: Word, first: Word, second: Word, arguments: Word) -> Word:
    for word in range(1 + arguments):
        if tape[first + word] != tape[second + word]:
            return 0
    return 1


def merge_repeats(
    tape: Word,
    codes: Word,
    ports: Word,
    node_at: Word,
    nodes: Word,
    is_repeatable: Word,
    first_leaves: Word,
    equal_leaves: Word,
    moved_to: Word,
    seen: Word,
    mask: Word,
    summary: Word,
) -> None:
    """Drop each node that repeats an earlier one. Its readers take that one's results.

    `equal_leaves` has, from `first_leaves[kind]` on, one row for all the leaves that are equal.
    `seen` is an empty hash table of `mask + 1` positions, which is more than there are nodes.
    """
    kept, index_count = 0, 0
    for node in range(summary[NODES]):
        position, code = nodes[node * NODE_WORDS + POSITION], nodes[node * NODE_WORDS + CODE]
        about, slot, original = code * CODE_WORDS, code * SCATTERING >> 8 & mask, position
        arguments, results = codes[about + ARGUMENTS], codes[about + RESULTS]
        for argument in range(arguments):
            reference = tape[position + 1 + argument]
            if reference >= 0:
                reference = moved_to[reference]
            else:
                kind = ports[codes[about + PORTS] + argument]
                reference = -1 - equal_leaves[first_leaves[kind] - 1 - reference]
            tape[position + 1 + argument] = reference
            slot = ((slot + reference) & 0x7FFFFFFF) * SCATTERING >> 8 & mask
        if is_repeatable[code]:
            # Position 0 is an `EXAMPLE`, so 0 marks a free slot.
            while seen[slot] and not is_same_record(tape, position, seen[slot], arguments):
                slot = (slot + 1) & mask
            if seen[slot]:
                original = seen[slot]
            seen[slot] = original
        for result in range(results):
            moved_to[position + result] = original + result
            node_at[position + result] = kept + 1
        if original == position:
            for word in range(NODE_WORDS):
                nodes[kept * NODE_WORDS + word] = nodes[node * NODE_WORDS + word]
            kept, index_count = kept + 1, index_count + 1 + arguments + results
    summary[NODES], summary[INDICES] = kept, index_count


def find_levels(
    tape: Word,
    codes: Word,
    node_at: Word,
    nodes: Word,
    node_count: Word,
    stages: Word,
    keeps_depth: Word,
    levels: Word,
) -> None:
    """A level for each node, above those of its arguments in the same stage."""
    for node in range(node_count):
        position, code = nodes[node * NODE_WORDS + POSITION], nodes[node * NODE_WORDS + CODE]
        about, level = code * CODE_WORDS, 0
        if keeps_depth[code]:
            # What adds nothing to the depth comes before the others that start at its depth.
            height = codes[about + HEIGHT]
            level = 2 * (nodes[node * NODE_WORDS + DEPTH] - height) + min(height, 1)
        else:
            for argument in range(codes[about + ARGUMENTS]):
                reference = tape[position + 1 + argument]
                if reference >= 0:
                    source = node_at[reference] - 1
                    if stages[nodes[source * NODE_WORDS + CODE]] == stages[code]:
                        level = max(level, levels[source] + 1)
        levels[node] = level


def write_columns(
    tape: Word,
    codes: Word,
    ports: Word,
    nodes: Word,
    order: Word,
    steps: Word,
    step_count: Word,
    filled: Word,
    row_at: Word,
    indices: Word,
) -> None:
    """Give each result the next row of its table, and write each step's start and columns.

    `steps` comes with each step's code less one and its count, and `order` lists their nodes.
    """
    first, start = 0, 0
    for step in range(step_count):
        about, count = (steps[3 * step] + 1) * CODE_WORDS, steps[3 * step + 2]
        arguments, results = codes[about + ARGUMENTS], codes[about + RESULTS]
        steps[3 * step + 1] = start
        for row in range(count):
            node = order[first + row] * NODE_WORDS
            position, place = nodes[node + POSITION], start + row
            indices[place] = nodes[node + OWNER]
            for argument in range(arguments):
                reference = tape[position + 1 + argument]
                place += count
                indices[place] = row_at[reference] if reference >= 0 else -1 - reference
            for result in range(results):
                kind = ports[codes[about + PORTS] + arguments + result]
                place += count
                indices[place] = filled[kind]
                row_at[position + result] = filled[kind]
                filled[kind] += 1
        first += count
        start += count * (1 + arguments + results)
