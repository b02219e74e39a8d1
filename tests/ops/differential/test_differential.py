"""A recorded slice of the comparison with TensorFlow that `run.py` makes."""

import pytest

from plait._src.passes import policy
from tests.ops.differential.comparison import differences
from tests.ops.differential.stored import load_slice
from tests.ops.differential.variations import cases_of, public_records

ANSWERS = load_slice()
RECORDS = {record.op: record for _, record in public_records()}


def test_every_op_has_stored_cases():
    assert sorted(RECORDS.keys() ^ ANSWERS.keys()) == [], "Run run.py on these, with --record."


@pytest.mark.parametrize("op", sorted(ANSWERS))
def test_awkward_inputs_give_tensorflows_outcomes(op, monkeypatch):
    monkeypatch.setattr(policy, "_A_LITTLE", -1)
    cases = [case for case in cases_of(RECORDS[op]) if case.label in ANSWERS[op]]
    assert cases, "The samples have changed: run tests/ops/differential/run.py with --record."
    found = [found for case in cases for found in differences(case, ANSWERS[op][case.label])]
    assert [str(difference) for difference in found if difference.departure is None] == []
