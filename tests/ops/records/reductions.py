"""Records of reductions and scans."""

import numpy as np

from tests.ops.harness import Record, Sample, booleans, floats, integers

WITH_NAN = np.array([[1, np.nan, 2], [np.nan, np.nan, np.nan], [-np.inf, 3, np.inf]], np.float32)
WITH_ZEROS = np.array([[2, 0, 3, 5], [0, 4, 0, 7], [1, 2, 3, 4]], np.float32)
LARGEST = np.array([2**31 - 1, 2**31 - 1], np.int32)
OPEN_AXES = {"constants": (), "compiles": False, "data_dependent": True}


def reduction(op, *more, make=floats):
    samples = [
        Sample(make(2, 3, 5), [0, -1], keep_dims=True),
        Sample(make(2, 3, 5), [2, 0]),
        Sample(make(0, 3), 0),
        Sample(make(3), integers(0)),
        Sample(make(2, 3), np.int64(-1)).but(**OPEN_AXES),
    ]
    bad = [Sample(make(2, 3), 2), Sample(make(2, 3), [1, -1])]
    return Record(op, [*samples, *more], bad=bad, constants=["axis"])


def position(op):
    samples = [
        Sample(floats(2, 3, 5), 1),
        Sample([[1, 3, 3, 1], [2, 2, 2, 2]], -1, output_type="int32"),
        Sample(WITH_NAN, 1),
        Sample([False, True, True], 0),
        Sample(floats(0, 3), 1),
        Sample(floats(2, 3), 0).but(**OPEN_AXES),
    ]
    bad = [Sample(floats(0, 3), 0), Sample(floats(3), 1), Sample(floats(3), [0])]
    return Record(op, samples, bad=bad, constants=["dimension"])


def scan(op):
    samples = [
        Sample(floats(2, 3), 0),
        Sample(WITH_ZEROS, -1, exclusive=True),
        Sample(WITH_ZEROS, 1, reverse=True),
        Sample(integers(4), 0, exclusive=True, reverse=True),
        Sample(floats(0, 3), 0, exclusive=True),
    ]
    bad = [Sample(floats(3), 1), Sample(floats(3), [0])]
    return Record(op, samples, bad=bad, constants=["axis"])


RECORDS = [
    reduction("Sum", Sample(LARGEST, 0), Sample(floats(7, dtype="float16"), 0).but(tolerance=1e-2)),
    reduction(
        "Mean",
        Sample(LARGEST, 0),
        Sample([[-1, -2], [1, 2]], 1),
        Sample(np.uint8([200, 201]), 0),
        Sample(integers(0), 0),
    ),
    reduction("Prod", Sample(WITH_ZEROS, 1), Sample(LARGEST, 0)),
    reduction("Max", Sample(WITH_NAN, 1), Sample(integers(0), 0)),
    reduction("Min", Sample(WITH_NAN, 1), Sample(integers(2, 3), 0)),
    reduction("All", make=booleans),
    reduction("Any", make=booleans),
    *map(position, ["ArgMax", "ArgMin"]),
    *map(scan, ["Cumsum", "Cumprod"]),
]
