"""The size algebra against plain integers."""

import itertools
import operator

import pytest
from hypothesis import given, settings, strategies as st

from plait._src.shapes import proofs, sizes
from plait._src.shapes.requirements import ShapeError, broadcast_shapes, require_equal

N, M, SIGNED = sizes.symbol("n"), sizes.symbol("m"), sizes.signed_symbol()
OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (sizes.minimum, min),
    (sizes.maximum, max),
    (lambda a, b: a // sizes.maximum(b, 1), lambda a, b: a // max(b, 1)),
    (lambda a, b: a % sizes.maximum(b, 1), lambda a, b: a % max(b, 1)),
    *[(lambda a, b, divisor=divisor: a // divisor,) * 2 for divisor in (-3, 2, 4)],
    (lambda a, b: a % 3,) * 2,
]
formulas = st.recursive(
    st.integers(-6, 12) | st.sampled_from("nms"),
    lambda inner: st.tuples(st.sampled_from(OPERATIONS), inner, inner),
    max_leaves=8,
)
points = st.fixed_dictionaries(
    {"n": st.integers(0, 9), "m": st.integers(0, 9), "s": st.integers(-9, 9)}
)
SYMBOLS = {"n": N, "m": M, "s": SIGNED}


def evaluate(formula, names, side):
    if isinstance(formula, tuple):
        return formula[0][side](*(evaluate(part, names, side) for part in formula[1:]))
    return names.get(formula, formula)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(formulas, formulas, points)
def test_formulas_bounds_and_proofs_agree_with_integers(first, second, point):
    left, right = (evaluate(formula, SYMBOLS, 0) for formula in (first, second))
    a, b = (evaluate(formula, point, 1) for formula in (first, second))
    values = {sizes.as_atom(SYMBOLS[name]): value for name, value in point.items()}
    assert sizes.substitute(left, values) == a
    low, high = sizes.bounds(left)
    assert low <= a <= high
    assert proofs.equal(left, right) in (None, a == b)
    assert proofs.at_most(left, right) in (None, a <= b)
    if min(a, b) >= 0 and (a == b or 1 in (a, b)):
        assert sizes.substitute(sizes.broadcast(left, right), values) == (b if a == 1 else a)


def test_every_small_clamp_and_quotient_is_right():
    """The rewrites need operands that nearly match, which random formulas rarely are."""
    steps = [
        *[(lambda a, k=k: sizes.minimum(a, k), lambda a, k=k: min(a, k)) for k in (1, 3)],
        *[(lambda a, k=k: sizes.maximum(a - k, 0), lambda a, k=k: max(a - k, 0)) for k in (1, 3)],
        *[(step,) * 2 for step in (lambda a: a // 2, lambda a: (a + 1) // 2, lambda a: -a // 3)],
    ]
    formulas = [(N, list(range(14)))]
    for _ in range(2):
        formulas += [(f(size), list(map(g, row))) for size, row in formulas for f, g in steps]
    for (left, row), (right, other) in itertools.combinations(dict(formulas).items(), 2):
        for symbolic, plain in OPERATIONS[:2] + OPERATIONS[3:5]:
            size = symbolic(left, right)
            low, high = sizes.bounds(size)
            for n in (0, 1, 2, 5, 13):
                expected = plain(row[n], other[n])
                assert low <= expected <= high
                assert sizes.substitute(size, {sizes.as_atom(N): n}) == expected


def test_equal_quotients_and_clamps_are_one_formula():
    assert N // 2 // 3 is N // 6
    assert ((N + 1) // 2 + 1) // 2 is (N + 3) // 4
    assert N + -N % 4 is (N + 3) // 4 * 4
    assert N // 2 + (N + 1) // 2 is N
    assert sizes.minimum(N, 2) + sizes.maximum(N - 2, 0) is N
    assert sizes.maximum(sizes.maximum(N - 1, 0) - 1, 0) is sizes.maximum(N - 2, 0)
    assert sizes.broadcast(N, sizes.minimum(N, 512)) is N
    assert sizes.broadcast(M, 2 * N) is 2 * N


def test_proofs_see_through_rounding():
    assert proofs.at_most(2 * (N // 2), N) is True
    assert proofs.less(N % 4, 4) is True
    assert proofs.equal(N - N // 2, (N + 1) // 2) is True
    assert proofs.equal(2 * N, 2 * M + 1) is False
    assert proofs.equal(2 * (N // 2), N) is None


def test_a_formula_stays_within_its_bound():
    size = N
    for index in range(300):
        size = sizes.bounded(sizes.maximum(size * 3 - M, index) // 5 + sizes.minimum(size, M))
        assert sizes.weight_of(size) <= sizes.MOST_TERMS


def test_equal_polynomials_are_one_object():
    assert (N + 1) * (N - 1) is N * N - 1
    assert (N + M) - M - N == 0
    assert (4 * N * M) // (2 * N) is 2 * M
    assert str(2 * M + 1) == "2*m + 1"


def test_comparisons_answer_yes_no_or_unknown():
    assert proofs.equal(N + 1, N) is False
    assert proofs.equal(N, M) is None
    assert proofs.at_most(1, N) is None
    assert proofs.at_most(sizes.minimum(N, 3), N) is True


def test_only_a_proof_is_an_error():
    assert require_equal(N, 3, "{} {}") == 3
    assert broadcast_shapes((N, 2), (3, 1)) == (3, 2)
    with pytest.raises(ShapeError):
        require_equal(N + 4, 3, "{} {}")
    with pytest.raises(ShapeError):
        broadcast_shapes((N + 2,), (N + 3,))
