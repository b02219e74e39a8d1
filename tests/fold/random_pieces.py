"""Pieces of block trees. Each comes with its meaning, written without Fold.

In a meaning a tensor is an eager tensor of one row, a tuple a tuple, and a sequence a list.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import plait as tf
import plait.fold as td
from tests.fold.random_worlds import (
    Many,
    Row,
    each_leaf,
)

SCALAR, INDEX = Row("float32", ()), Row("int32", ())
ROWS = [
    *[SCALAR, Row("float32", (3,))] * 3,
    Row("float32", (2, 2)),
    Row("float32", (17,)),
    Row("float64", (2,)),
    Row("float64", (1, 2, 3)),
    INDEX,
    Row("int64", (2,)),
    Row("bool", (3,)),
]
METRICS = {"loss": SCALAR, "state": Row("float64", (2,)), "count": INDEX}


class Piece(NamedTuple):
    kind: object
    build: Callable
    """world -> block"""
    meaning: Callable
    """(plain world, input) -> output"""
    example: Callable = None
    """(rng, fuel for recursion) -> input, if the piece takes a Python value"""


def one_row(value, dtype):
    return tf.constant(np.asarray(value, dtype)[None])


def zeros(kind):
    return each_leaf(
        lambda leaf: [] if isinstance(leaf, Many) else one_row(np.zeros(leaf.shape), leaf.dtype),
        kind,
    )


def plain(kind, block, function, example=None):
    """A piece that has no children and uses no tensors of the world."""
    return Piece(kind, lambda world: block(), lambda world, x: function(x), example)


def identity(kind):
    return plain(kind, td.Identity, lambda x: x)


def item(kind, key):
    return plain(kind, lambda: td.GetItem(key), lambda x: x[key])


def pipe(*pieces):
    return Piece(
        pieces[-1].kind,
        lambda world: td.Pipe(*(piece.build(world) for piece in pieces)),
        lambda world, x: functools.reduce(lambda x, piece: piece.meaning(world, x), pieces, x),
        pieces[0].example,
    )


def all_of(*pieces):
    return Piece(
        tuple(piece.kind for piece in pieces),
        lambda world: td.AllOf(*(piece.build(world) for piece in pieces)),
        lambda world, x: tuple(piece.meaning(world, x) for piece in pieces),
        pieces[0].example,
    )


def record(*pieces):
    return Piece(
        tuple(piece.kind for piece in pieces),
        lambda world: td.Record(tuple(piece.build(world) for piece in pieces)),
        lambda world, x: tuple(piece.meaning(world, x[key]) for key, piece in enumerate(pieces)),
        lambda rng, fuel: [piece.example(rng, fuel) for piece in pieces],
    )


def mapped(piece):
    return Piece(
        Many(piece.kind),
        lambda world: td.Map(piece.build(world)),
        lambda world, xs: [piece.meaning(world, x) for x in xs],
        lambda rng, fuel: [
            piece.example(rng, fuel - 1) for _ in range(rng.choice([0, 1, 2, 3, 5]))
        ],
    )


def metric(name):
    return Piece(
        None,
        lambda world: td.Metric(name),
        lambda world, x: world.metrics.setdefault(name, []).append(x),
    )


def in_rounds(combine, items):
    while len(items) > 1:
        paired = [combine(*items[at : at + 2]) for at in range(0, len(items) - 1, 2)]
        items = [*paired, *items[2 * len(paired) :]]
    return items[0]
