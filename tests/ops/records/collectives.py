"""What a collective does needs ranks, and is tested in `tests/parallel`."""

from plait._src.parallel.ops import HorovodCollective
from tests.ops.harness import Record, Scenario


def before_init(ops, x):
    return HorovodCollective([x], operations=["sum"], keys=["x"], labels=["x"])


RECORDS = [
    Record(
        "HorovodCollective",
        scenarios=[Scenario(before_init, [[1.0, 2.0]], raises="FailedPreconditionError")],
    )
]
