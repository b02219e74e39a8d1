"""The time of day."""

import numpy as np

from tests.ops.harness import Record, Scenario

START_OF_2020 = np.float64(1577836800)


def is_after(ops, moment):
    return [ops.Greater(ops.Timestamp(), moment)]


RECORDS = [Record("Timestamp", scenarios=[Scenario(is_after, [START_OF_2020], [True])])]
