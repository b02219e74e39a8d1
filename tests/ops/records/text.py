"""Strings, printing and assertions."""

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats, integers

AWKWARD = [1.5, 1e-7, 1e10, 123456789.0, 0.1, np.nan, -np.inf, -0.0, 1e6, 1234567.0, 1 / 3]


def formatted(*inputs, summarize=3):
    template = " | ".join(["%s"] * len(inputs))
    return Sample(list(inputs), template=template, summarize=summarize)


def prints_in_order(ops, x):
    ops.PrintV2(ops.StringFormat([x], template="x = %s"), output_stream="stdout", end="; ")
    ops.PrintV2("done", output_stream="stdout")
    ops.PrintV2("aside")
    return []


def prints_in_passing(ops, x):
    return [ops.Print(x, [x, "s", 1.5], message="m")]


def asserts_positive(ops, x):
    ops.Assert(x > 0, ["x is", x])
    return [x]


RECORDS = [
    Record(
        "AsString",
        [
            Sample(AWKWARD),
            Sample(AWKWARD, shortest=True),
            Sample(floats(2, 2, dtype="float64"), scientific=True, precision=3),
            Sample(floats(3), precision=2, width=8, fill="0"),
            Sample(integers(3), width=4),
            Sample([True, False]),
            Sample(np.complex64(1 + 2j)),
            Sample(floats(0, 2)),
            Sample([-np.inf, np.nan, -1.0], precision=1, width=6, fill="0"),
        ],
        bad=[Sample([1], precision=2), Sample([1], fill="x", width=3)],
    ),
    Record(
        "StringJoin",
        [Sample([["a", "b"], "-", ["", b"\xff\0"]], separator=", "), Sample(["a", "b"])],
        bad=[Sample([["a", "b"], ["c"]])],
    ),
    Record(
        "StringFormat",
        [
            formatted(AWKWARD, np.array(AWKWARD), floats(2, dtype="float16"), summarize=-1),
            formatted(integers(5, 2, 7), integers(4), summarize=2),
            formatted(floats(0), floats(2, 0), floats(0, 2), 2.0, [True, False], np.uint8(200)),
            formatted('a"b\n', ["é'\t\1", "\\"]),
            formatted(integers(3), 7, summarize=0),
        ],
        bad=[Sample([1, 2], template="%s")],
    ),
    Record(
        "PrintV2",
        scenarios=[Scenario(prints_in_order, [[1, 2]], prints="x = [1 2]; done\naside\n")],
    ),
    Record(
        "Print",
        scenarios=[
            Scenario(
                prints_in_passing,
                [[[1, 2], [3, 4]]],
                gives=[[[1, 2], [3, 4]]],
                prints="m[[1 2][3...]...][s][1.5]\n",
            )
        ],
    ),
    Record(
        "Assert",
        bad=[Sample([True, True], [1])],
        scenarios=[
            Scenario(asserts_positive, [1], gives=[1]),
            Scenario(asserts_positive, [-1], raises="InvalidArgumentError"),
        ],
    ),
    Record(
        "CheckNumerics",
        [Sample(floats(2, 3), message="m"), Sample(floats(0), message="m")],
        bad=[Sample([1.0, np.nan], message="m"), Sample([-np.inf], message="m")],
    ),
]
