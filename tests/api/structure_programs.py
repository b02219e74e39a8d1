"""Linear operators, band matrices, lapped transforms and seeded draws. See `recorded_programs`."""

import numpy as np


def arrays(dtype, *shapes):
    draws = np.random.RandomState(0)
    wide = [draws.normal(size=shape) + 1j * draws.normal(size=shape) for shape in shapes]
    return [x if dtype == "complex128" else x.real for x in wide]


def with_open_sizes(tf, wrap, function, inputs):
    """The results, as real numbers, and their gradients if the inputs are real."""

    def run(*tensors):
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            results = tf.nest.flatten(function(*tensors))
            if tensors[0].dtype.is_complex:
                return [(tf.math.real(x), tf.math.imag(x)) for x in results]
            total = sum(tf.reduce_sum(tf.sin(x)) for x in results)
        return results, tape.gradient(total, tensors, unconnected_gradients="zero")

    specs = [tf.TensorSpec([None] * x.ndim, x.dtype) for x in inputs]
    return wrap(run, input_signature=specs, autograph=False)(*map(tf.constant, inputs))


def operators(la, m, v):
    full, diagonal = la.LinearOperatorFullMatrix(m), la.LinearOperatorDiag(v)
    small = la.LinearOperatorFullMatrix(m[0, :2, :2]), la.LinearOperatorFullMatrix(m[:, 2:, 2:])
    corner = la.LinearOperatorFullMatrix(m[:, 2:, :2])
    return {
        "Adjoint": lambda: full.H,
        "Inversion": full.inverse,
        "Composition": lambda: full @ diagonal,
        "BlockDiag": lambda: la.LinearOperatorBlockDiag(small),
        "BlockLower": lambda: la.LinearOperatorBlockLowerTriangular(
            [small[:1], [corner, small[1]]]
        ),
        "Kronecker": lambda: la.LinearOperatorKronecker(small),
        "LowRank": lambda: la.LinearOperatorLowRankUpdate(
            diagonal, m[..., :2], v[:, :2], m[..., 2:]
        ),
        "Householder": lambda: la.LinearOperatorHouseholder(v),
        "Permutation": lambda: la.LinearOperatorPermutation([[1, 2, 0, 3], [3, 1, 2, 0]], m.dtype),
        "Scaled": lambda: la.LinearOperatorScaledIdentity(4, v[:, 0]),
        "Toeplitz": lambda: la.LinearOperatorToeplitz(v, m[:, 0]),
        "Tridiag": lambda: la.LinearOperatorTridiag(m[:, :3]),
    }


def uses(operator, x):
    return [
        operator.to_dense(),
        operator.matmul(x),
        operator.matmul(x, adjoint=True),
        operator.solve(x),
        operator.solve(x, adjoint=True),
        operator.determinant(),
        operator.log_abs_determinant(),
        operator.diag_part(),
    ]


def program(function, dtype, *shapes):
    def run(tf, wrap):
        return with_open_sizes(tf, wrap, lambda *x: function(tf, *x), arrays(dtype, *shapes))

    return run


def operator_program(name, dtype):
    def function(tf, m, v, x):
        return uses(operators(tf.linalg, m, v)[name](), x)

    return program(function, dtype, (2, 4, 4), (2, 4), (2, 4, 3))


def circulants(tf, s, x):
    la = tf.linalg
    kinds = (
        la.LinearOperatorCirculant(s[:, 0, 0], s.dtype),
        la.LinearOperatorCirculant3D(s, s.dtype),
    )
    plane = la.LinearOperatorCirculant2D(s[:, 0], s.dtype)
    return uses(kinds[0], x[:2]), kinds[1].matmul(x), uses(plane, x[:6]), plane.convolution_kernel()


def lists_of_blocks(tf, m, v):
    blocks = operators(tf.linalg, m, v)["BlockLower"]()
    parts = [v[:, :2], v[:, 2:]]
    return blocks.matvec(parts), blocks.solvevec(parts, adjoint=True), blocks.inverse().to_dense()


def tridiagonals(tf, m, x):
    la, sequence = tf.linalg, (m[:, 0], m[:, 1], m[:, 2])
    return [
        la.tridiagonal_solve(m, x, "matrix"),
        la.tridiagonal_solve(sequence, x[..., 0], "sequence"),
        la.tridiagonal_solve(m[:, :3], m, transpose_rhs=True, conjugate_rhs=True),
        la.tridiagonal_matmul(sequence, x, "sequence"),
        la.banded_triangular_solve(m[:, :2], x, lower=False),
    ]


def lapped(tf, x):
    plain = tf.signal.mdct(x, 8, None, pad_end=True)
    scaled = tf.signal.mdct(x, 8, norm="ortho")
    shaped = tf.ensure_shape(scaled, [None, None, 4])
    return (
        plain,
        scaled,
        tf.signal.inverse_mdct(shaped),
        tf.signal.inverse_mdct(shaped, None, "ortho"),
    )


def iterations(tf, wrap):
    m, rhs = arrays("float64", (2, 5, 5), (2, 5))
    operator = tf.linalg.LinearOperatorFullMatrix(m @ m.mT + np.eye(5), True, True, True)
    scales = tf.linalg.LinearOperatorDiag(1 / operator.diag_part())
    solve = tf.linalg.experimental.conjugate_gradient
    return list(wrap(lambda b: solve(operator, b, scales, max_iter=3))(tf.constant(rhs)))


def eigenvalues(tf, wrap):
    def run(alpha, beta):
        values, vectors = tf.linalg.eigh_tridiagonal(alpha, beta, False, "i", (1, 2))
        return values, abs(vectors), tf.linalg.eigh_tridiagonal(alpha, beta)

    return wrap(run)(*map(tf.constant, arrays("float64", 4, 3)))


def draws(tf, wrap):
    random, generator = tf.random, tf.random.Generator.from_seed(3)

    def run(seed, alpha):
        with tf.GradientTape() as tape:
            tape.watch(alpha)
            gammas = random.stateless_gamma([5, 3], seed, alpha, 2.0)
        return [
            gammas,
            tape.gradient(gammas, alpha),
            random.stateless_poisson([5, 3], seed, alpha),
            random.stateless_binomial([5, 3], seed, 90, [0.05, 0.4, 0.7]),
            random.stateless_uniform([7], seed, -3, 40, tf.int32),
            random.stateless_uniform([7], seed, -3, 40, tf.int64),
            random.experimental.index_shuffle(tf.range(5), seed, 3000),
            random.experimental.stateless_shuffle(tf.range(9), seed),
            generator.binomial([5, 3], 90.0, [0.05, 0.4, 0.7]),
            generator.uniform([7], -3, 40, tf.int32),
            generator.uniform([7], -3, 40, tf.int64),
        ]

    return wrap(run)(tf.constant([1, 2]), tf.constant([0.4, 1.0, 30.0]))


NAMES = "Adjoint Inversion Composition BlockDiag BlockLower Kronecker LowRank Householder"
NAMES += " Permutation Scaled Toeplitz Tridiag"
PROGRAMS = {
    **{name: operator_program(name, "complex128") for name in NAMES.split()},
    **{f"real {name}": operator_program(name, "float64") for name in ("Kronecker", "LowRank")},
    "circulants": program(circulants, "complex128", (2, 2, 3, 2), (12, 2)),
    "lists_of_blocks": program(lists_of_blocks, "float64", (2, 4, 4), (2, 4)),
    "tridiagonals": program(tridiagonals, "float64", (2, 4, 4), (2, 4, 3)),
    "lapped": program(lapped, "float64", (2, 22)),
    "iterations": iterations,
    "eigenvalues": eigenvalues,
    "draws": draws,
}
