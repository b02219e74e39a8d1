"""The size algebra against plain integers."""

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
    (lambda a, b: a // -3, lambda a, b: a // -3),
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
