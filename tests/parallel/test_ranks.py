"""The checks that run on ranks of a job."""

import pytest

from tests.parallel.jobs import checks_in, outcomes_of, require_passed

JOBS = {
    2: ["training_checks", "keras_checks"],
    3: ["collective_checks", "subset_checks", "training_checks"],
}


@pytest.mark.parametrize("ranks", JOBS)
def test_checks(ranks, tmp_path):
    outcomes = outcomes_of(",".join(JOBS[ranks]), ranks, tmp_path, env={"PLAIT_COMPILE": "never"})
    assert list(outcomes) == [name for module in JOBS[ranks] for name in checks_in(module)]
    require_passed(outcomes)
