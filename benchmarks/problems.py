"""Seeded weights and inputs that a workload and its peers share, as NumPy arrays."""

import itertools

import numpy as np

Arrays = list[np.ndarray]

GRU_SHAPES = list(itertools.product((3, 8, 13, 20), range(10, 50, 3)))
GRU_CALLS = 4 * len(GRU_SHAPES)
HEADS = 4


def normal(rng: np.random.Generator, *shape: int, scale: float = 1.0) -> np.ndarray:
    return rng.normal(0, scale, shape).astype(np.float32)


def integers(rng: np.random.Generator, limit: int, *shape: int) -> np.ndarray:
    return rng.integers(0, limit, shape, np.int32)


def dense(rng: np.random.Generator, *sizes: tuple[int, int]) -> Arrays:
    """A matrix and a bias for each pair of sizes, in one list."""
    return [w for n, m in sizes for w in (normal(rng, n, m, scale=n**-0.5), normal(rng, m) / 10)]


def odd_mlp() -> tuple[Arrays, list[Arrays]]:
    """The weights, and batches of features and labels."""
    rng = np.random.default_rng(0)
    weights = dense(rng, *itertools.pairwise((301, 203, 101, 7)))
    return weights, [[normal(rng, 50, 301), integers(rng, 7, 50)] for _ in range(16)]


def physics() -> tuple[Arrays, list[Arrays]]:
    """The weights, and batches of places and times, all in float64."""
    rng = np.random.default_rng(0)
    weights = [w.astype(np.float64) for w in dense(rng, *itertools.pairwise((2, 40, 40, 40, 1)))]
    return weights, [list(rng.uniform(-1, 1, (2, 1000, 1))) for _ in range(4)]


def embedding() -> tuple[Arrays, list[Arrays]]:
    """The table and the classifier, and batches of words and labels. Some words are frequent."""
    rng = np.random.default_rng(0)
    weights = [normal(rng, 50_000, 64), *dense(rng, (64, 20))]
    words = (50_000 * rng.uniform(0, 1, (16, 256, 30)) ** 3).astype(np.int32)
    return weights, [[batch, integers(rng, 20, 256)] for batch in words]


def attention() -> tuple[Arrays, list[Arrays]]:
    """The two projections, and batches of sequences and their lengths."""
    rng = np.random.default_rng(0)
    weights = dense(rng, (128, 384), (128, 128))
    return weights, [[normal(rng, 8, 100, 128), 50 + integers(rng, 51, 8)] for _ in range(4)]


def gru() -> tuple[Arrays, list[Arrays]]:
    """The input's and the state's weights, and sequences of [length, batch, features]."""
    rng = np.random.default_rng(0)
    weights = dense(rng, (48, 288), (96, 288))
    shapes = [GRU_SHAPES[i] for i in rng.permutation(len(GRU_SHAPES))]
    return weights, [[normal(rng, length, batch, 48)] for batch, length in shapes]


def columns() -> Arrays:
    """A tall matrix, its target, and a gain and a bias for each column."""
    rng = np.random.default_rng(0)
    tall = [normal(rng, 8192, 100) * 2 + normal(rng, 100), normal(rng, 8192, 100)]
    return [*tall, 1 + normal(rng, 100) / 10, normal(rng, 100) / 10]


def scans() -> np.ndarray:
    return normal(np.random.default_rng(0), 700, 900)


def messages() -> tuple[Arrays, Arrays]:
    """The weights, and a graph: its features, each edge's ends and strength, and its labels."""
    rng = np.random.default_rng(0)
    weights = dense(rng, (32, 32), (32, 32), (32, 5))
    edges = [integers(rng, 5000, 40_000), integers(rng, 5000, 40_000), normal(rng, 40_000, 1) / 3]
    return weights, [normal(rng, 5000, 32), *edges, integers(rng, 5, 5000)]
