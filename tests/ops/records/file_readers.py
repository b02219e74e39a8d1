"""Readers, which read this file."""

from pathlib import Path

from tests.ops.harness import Record, Scenario
from tests.ops.records.queues import filled


def queue_of(ops, names):
    return filled(ops, ops.FIFOQueueV2(component_types=["string"]), names)


def counted(ops, names):
    reader, queue = ops.IdentityReaderV2(), queue_of(ops, names)
    _, first = ops.ReaderReadV2(reader, queue)
    _, more = ops.ReaderReadUpToV2(reader, queue, 5)
    counts = ops.ReaderNumRecordsProducedV2(reader), ops.ReaderNumWorkUnitsCompletedV2(reader)
    ops.ReaderResetV2(reader)
    return [first, more, *(ops.Cast(x, DstT="int32") for x in counts)]


def first_record(name, expected=None, raises=None, **attributes):
    def read(ops, names):
        return [ops.ReaderReadV2(getattr(ops, name)(**attributes), queue_of(ops, names))[1]]

    return Record(name, scenarios=[Scenario(read, [[__file__]], gives=[expected], raises=raises)])


RECORDS = [
    Record(
        "IdentityReaderV2",
        also=[
            *["ReaderReadV2", "ReaderReadUpToV2", "ReaderResetV2"],
            *["ReaderNumRecordsProducedV2", "ReaderNumWorkUnitsCompletedV2"],
        ],
        scenarios=[
            Scenario(counted, [["a", "b"]], gives=["a", ["b"], 2, 2]),
            Scenario(counted, [["a"]], raises="OutOfRangeError"),
        ],
    ),
    first_record("WholeFileReaderV2", Path(__file__).read_bytes()),
    first_record("TextLineReaderV2", "from pathlib import Path", skip_header_lines=2),
    first_record("FixedLengthRecordReaderV2", "Readers", header_bytes=3, record_bytes=7),
    first_record("TFRecordReaderV2", raises="DataLossError"),
]
