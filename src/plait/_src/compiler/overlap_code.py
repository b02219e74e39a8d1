"""Vector IR that holds a box against those already kept, since native functions have no floats.

Overlaps are rounded as in the NumPy kernels.
"""

from __future__ import annotations

from plait._src.compiler import engine, transcendental
from plait._src.compiler.assembly import Function, Module
from plait._src.compiler.elementwise import combine
from plait._src.compiler.target import Target
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes

LANES = 8
GROUP_BYTES = 4 * 4 * LANES
"""Kept boxes lie in groups: a vector of tops, then of lefts, of bottoms and of rights."""


def _own_edges(v: Vectors) -> list[str]:
    f = v.function
    corners = [v.load_one(f.advance(f.pointer("%box"), 4 * n)) for n in range(4)]
    return [combine(v, end, *corners[axis::2]) for end in ("Minimum", "Maximum") for axis in (0, 1)]


def _kept_edges(f: Function, position: str) -> list[str]:
    group = f.add("%kept", f.multiply(f.integer("udiv", position, LANES), GROUP_BYTES))
    first = f.advance(f.pointer(group), f.integer("urem", position, LANES), "float")
    return [f.advance(first, edge * LANES, "float") for edge in range(4)]


def _sides(v: Vectors, edges: list[str]) -> list[str]:
    return [v.binary("fsub", edges[axis + 2], edges[axis]) for axis in (0, 1)]


def _overlaps(v: Vectors, own: list[str], position: str) -> tuple[str, str]:
    """Which of a group of kept boxes meet this one, and for those the intersection over union."""
    others = [v.load(pointer) for pointer in _kept_edges(v.function, position)]
    ends = zip(["Maximum"] * 2 + ["Minimum"] * 2, own, others, strict=True)
    sides = _sides(v, [combine(v, *each) for each in ends])
    shared = v.binary("fmul", *(combine(v, "Maximum", side, v.constant(0)) for side in sides))
    areas = [v.binary("fmul", *_sides(v, edges)) for edges in (own, others)]
    united = v.binary("fsub", v.binary("fadd", *areas), shared)
    return v.binary("fcmp ogt", shared, 0), v.binary("fdiv", shared, united)


@engine.remembered
def admission_kernel(target: Target) -> engine.Code:
    """Adds a box to the `count` that are kept and gives 1, unless one overlaps it too much."""
    module = Module()
    f = module.function("kernel", ["box", "kept", "count", "threshold"], "i64")
    v, one = (Vectors(f, dtypes.float32, lanes) for lanes in (LANES, 1))
    flags, threshold, own = v.of(dtypes.bool), v.load_one(f.pointer("%threshold")), _own_edges(v)
    with f.loop(0, "%count", LANES) as position:
        meets, ratios = _overlaps(v, own, position)
        with f.when(flags.any(flags.binary("and", meets, v.binary("fcmp ugt", ratios, threshold)))):
            f.leave(0)
    # The rest of a new group has boxes of no area, which meet nothing.
    with f.when(f.compare("eq", f.integer("urem", "%count", LANES), 0)):
        for pointer in _kept_edges(f, "%count"):
            v.store(pointer, v.constant(0))
    for pointer, edge in zip(_kept_edges(f, "%count"), own, strict=True):
        one.store(pointer, v.shuffle(edge, "poison", [0]))
    f.leave(1)
    return engine.load(module.text(), target)("kernel")


@engine.remembered
def decay_kernel(target: Target) -> engine.Code:
    """Lowers a box's score in place for its overlap with each kept box from `start` on."""
    module = Module()
    f = module.function("kernel", ["box", "kept", "start", "count", "score", "sigma"], "i64")
    v, one = (Vectors(f, dtypes.float32, lanes) for lanes in (LANES, 1))
    flags, own, score = v.of(dtypes.bool), _own_edges(v), f.pointer("%score")
    scale = v.binary("fdiv", -0.5, v.load_one(f.pointer("%sigma")))
    with f.loop(f.integer("and", "%start", -LANES), "%count", LANES) as position:
        meets, ratios = _overlaps(v, own, position)
        is_old = v.first(f.integer("sub", "%start", position)).mask
        counts = flags.binary("and", meets, flags.binary("xor", is_old, 1))
        with f.when(flags.any(counts)):
            exponents = v.binary("fmul", v.binary("fmul", scale, ratios), ratios)
            weights = v.select(counts, transcendental.exp(v, exponents), 1)
            x = one.load(score)
            for lane in range(LANES):
                x = one.binary("fmul", x, v.shuffle(weights, "poison", [lane]))
            one.store(score, x)
    return engine.load(module.text(), target)("kernel")
