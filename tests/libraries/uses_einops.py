"""Every function of einops and opt_einsum, on tensors and on NumPy's arrays."""

import einops
import numpy as np
import opt_einsum
from comparing import functions_of, numbers, report

X, A, B, C = numbers(2, 4, 6), numbers(2, 3), numbers(3, 4), numbers(4, 5)
ALL, EAGER = ("eager", "traced", "open"), ("eager",)


def repack(x, y):
    packed, shapes = einops.pack([x, y], "b *")
    return packed, einops.unpack(packed, shapes, "b *")


def shared(a, b, c):
    with opt_einsum.shared_intermediates():
        return [opt_einsum.contract(f"ab,bc,cd->{out}", a, b, c) for out in ("ad", "da")]


def through_backend(a, b, c):
    """Given NumPy's arrays and a backend, an expression converts there and back."""
    backend = "numpy" if isinstance(a, np.ndarray) else "tensorflow"
    plain = opt_einsum.contract_expression("ab,bc,cd", A.shape, B.shape, C.shape)
    fixed = opt_einsum.contract_expression("ab,bc,cd", A.shape, B, C, constants=[1, 2])
    return plain(A, B, C, backend=backend), fixed(A, backend=backend)


def by_symbols(a, b):
    i, j, k = map(opt_einsum.get_symbol, (0, 60, 200))
    return opt_einsum.contract(f"{i}{j},{j}{k}->{k}{i}", a, b)


def rearranging(pattern, **sizes):
    return pattern, lambda x: einops.rearrange(x, pattern, **sizes), [X], ALL


def repeating(pattern, **sizes):
    return pattern, lambda x: einops.repeat(x, pattern, **sizes), [X], ALL


def reducing(kind, x):
    return kind, lambda x: einops.reduce(x, "a (b 2) c -> b () a", kind), [x], ALL


def contracting(formula, *arrays, **options):
    # opt_einsum plans by the sizes, so it needs them, on TensorFlow too.
    return formula, lambda *x: opt_einsum.contract(formula, *x, **options), arrays, ALL[:2]


report(
    [
        rearranging("a b c -> c (a b)"),
        rearranging("a (b p) (c q) -> (a p q) b c 1", p=2, q=3),
        rearranging("a ... -> (...) a"),
        repeating("a b c -> a (b 2) n c", n=3),
        *(reducing(kind, X) for kind in ("min", "max", "sum", "mean", "prod")),
        *(reducing(kind, X > 0.2) for kind in ("any", "all")),
        ("list", lambda x: einops.rearrange([x, -x], "n a b c -> a (n b) c"), [X], ALL),
        ("einsum", lambda a, b: einops.einsum(a, b, "row k, k col -> col row"), [A, B], ALL),
        # `unpack` takes `int` of a comparison of sizes, so it needs them, on TensorFlow too.
        ("pack", repack, [X, A], ALL[:2]),
        ("parse_shape", lambda x: einops.parse_shape(x, "a _ c"), [X], ALL),
        ("asnumpy", einops.asnumpy, [X], EAGER),
        contracting("ab,bc,cd->da", A, B, C),
        contracting("ab,bc,cd->", A, B, C, optimize="greedy"),
        contracting("...b,bc->...c", A, B, use_blas=False),
        contracting("ab,acd,ce->bde", A, X, C, optimize="dp"),
        contracting("aa,ab->b", numbers(3, 3), B),
        contracting("ab,cd->acbd", A, C),
        ("path", lambda a, b: opt_einsum.contract_path("ab,bc", a, b)[0], [A, B], ALL[:2]),
        (
            "expression",
            lambda a, b: opt_einsum.contract_expression("ab,bc", a.shape, b.shape)(a, b),
            [A, B],
            ALL[:2],
        ),
        ("shared", shared, [A, B, C], ALL[:2]),
        ("backend", through_backend, [A, B, C], EAGER),
        ("symbols", by_symbols, [A, B], ALL[:2]),
        *(
            contracting("ab,bc,cd->da", A, B, C, optimize=optimizer())
            for optimizer in (opt_einsum.RandomGreedy, opt_einsum.DynamicProgramming)
        ),
        contracting("ab,bc,cd->ad", A, B, C, optimize="branch-all"),
    ],
    functions_of(einops, opt_einsum),
    reading=["asnumpy"],
)
