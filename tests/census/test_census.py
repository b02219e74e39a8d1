"""The most used names of TensorFlow give what it gave."""

import json

import pytest

import plait
from tests.census import harness
from tests.census.uses import NOT_YET, USES

ROWS = harness.rows()
ANSWERS = json.loads(harness.ANSWERS.read_text())
CHECKED_APIS = ("v2", "both")


def test_each_row_has_a_use_or_is_listed_as_not_working():
    waiting = {f"tf.{name}" for name in NOT_YET.split()}
    assert not waiting & set(USES)
    assert waiting | set(USES) <= set(ROWS)
    assert {row for row, api in ROWS.items() if api in CHECKED_APIS} <= waiting | set(USES)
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
