"""The most used names of TensorFlow give what it gave."""

import json

import pytest

import plait
from tests.census import harness
from tests.census.uses import USES

ROWS = harness.rows()
ANSWERS = json.loads(harness.ANSWERS.read_text())


def test_each_row_has_a_use():
    assert set(USES) == set(ROWS)
    assert all(harness.modes_of(symbol, ROWS[symbol]) for symbol in USES)


@pytest.mark.parametrize(
    ("symbol", "mode"), [(row, mode) for row in USES for mode in harness.modes_of(row, ROWS[row])]
)
def test_a_use_gives_what_tensorflow_gave(symbol, mode, request):
    if mode == "session":
        request.getfixturevalue("v1_mode")
    leaves = harness.run(plait.compat.v1 if mode == "session" else plait, symbol, mode)
    answer = ANSWERS[harness.answer_key(symbol, mode)]
    assert leaves == [
        [close_to(item) for item in leaf] if isinstance(leaf, list) else leaf for leaf in answer
    ]


def close_to(item):
    return pytest.approx(item, rel=2e-5, abs=1e-6, nan_ok=True) if type(item) is float else item
