"""Vector IR for the generator of `ops/philox.py`."""

from __future__ import annotations

from plait._src.compiler.assembly import KERNEL_PARAMETERS, Arguments, Module
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes
from plait._src.ops.philox import KEY_STEPS, MULTIPLIERS, ROUNDS

WORDS_TOGETHER = 32
"""A row of the grid. The rounds of one block wait for each other, so several go side by side."""
_LOW_HALF = 0xFFFFFFFF


def write_random_words() -> str:
    """Arguments: result, the stream's key and the two halves of its counter, the count of words."""
    module = Module()
    f = module.function("kernel", KERNEL_PARAMETERS)
    arguments = Arguments(f)
    result, stream, count = arguments.data(), arguments.data(), arguments.integer()
    # Each word has a 64-bit lane, whose upper half means nothing, so products need no shuffle.
    v = Vectors(f, dtypes.uint64, WORDS_TOGETHER // 4)
    key, start, upper = (v.load_one(f.advance(stream, place, "i64")) for place in range(3))
    keys = [
        [
            v.binary("add", half, turn * step)
            for half, step in zip((key, v.binary("lshr", key, 32)), KEY_STEPS, strict=True)
        ]
        for turn in range(ROUNDS)
    ]
    with f.loop("%row", "%row_end") as row:
        blocks = v.binary("add", v.splat(f.multiply(row, v.lanes)), v.counting())
        low = v.binary("add", start, blocks)
        carry = v.of(dtypes.bool).convert("zext", v.binary("icmp ult", low, start), v)
        high = v.binary("add", upper, carry)
        even, odd = [low, high], [v.binary("lshr", half, 32) for half in (low, high)]
        for round_key in keys:
            products = [
                v.binary("mul", v.binary("and", word, _LOW_HALF), multiplier)
                for word, multiplier in zip(even, MULTIPLIERS, strict=True)
            ][::-1]
            even = [
                v.binary("xor", v.binary("lshr", product, 32), v.binary("xor", word, half))
                for product, word, half in zip(products, odd, round_key, strict=True)
            ]
            odd = products
        pairs = [
            v.binary("or", v.binary("and", first, _LOW_HALF), v.binary("shl", second, 32))
            for first, second in zip(even, odd, strict=True)
        ]
        order = [lane + side * v.lanes for lane in range(v.lanes) for side in range(2)]
        out = Vectors(f, dtypes.uint32, WORDS_TOGETHER)
        words = Vectors(f, dtypes.uint64, 2 * v.lanes).convert(
            "bitcast", v.shuffle(pairs[0], pairs[1], order), out
        )
        done = f.multiply(row, WORDS_TOGETHER)
        place, left = f.advance(result, done, "i32"), f.integer("sub", count, done)
        for is_full in f.either(f.compare("sge", left, WORDS_TOGETHER)):
            out.store(place, words, None if is_full else out.first(left))
    return module.text()
