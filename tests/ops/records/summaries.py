"""Summaries, and the writers of event files."""

import itertools
import tempfile

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats

_FOLDER = tempfile.TemporaryDirectory()
_runs = itertools.count()

ONE = b"\n\x08\n\x01a\x15\x00\x00\x80?"
OTHER = ONE.replace(b"a", b"b")
"""Summaries of the number 1, with the tags "a" and "b"."""
STEP, RATE = np.int64(3), np.float32(8000)
PIXELS = np.arange(6, dtype=np.uint8).reshape(1, 2, 3, 1)


def image_has_a_tag(ops, pixels):
    """Encoders differ in their bytes. `tests/api/test_summaries.py` compares the pixels."""
    return [ops.Substr(ops.ImageSummary("a", pixels, max_images=1), 4, 7)]


def opened(ops):
    writer = ops.SummaryWriter()
    ops.CreateSummaryFileWriter(writer, f"{_FOLDER.name}/{next(_runs)}", 10, 1000, ".v2")
    return writer


def every_kind(ops, value):
    writer = opened(ops)
    ops.WriteSummary(writer, STEP, value, "a", "")
    ops.WriteScalarSummary(writer, STEP, "b", value)
    ops.WriteHistogramSummary(writer, STEP, "c", value)
    ops.WriteImageSummary(writer, STEP, "d", PIXELS, np.zeros(4, np.uint8))
    ops.WriteAudioSummary(writer, STEP, "e", np.zeros([1, 2], np.float32), RATE)
    ops.WriteRawProtoSummary(writer, STEP, ONE)
    ops.WriteGraphSummary(writer, STEP, "")
    ops.ImportEvent(writer, b"\x10\x03")
    ops.FlushSummaryWriter(writer)
    ops.CloseSummaryWriter(writer)
    return [ops.Identity(value)]


def after_closing(ops, value):
    writer = opened(ops)
    ops.CloseSummaryWriter(writer)
    ops.WriteScalarSummary(writer, STEP, "a", value)
    return []


def not_an_event(ops, data):
    ops.ImportEvent(opened(ops), data)
    return []


RECORDS = [
    Record(
        "ScalarSummary",
        [Sample("a", 1.5), Sample(["a", "b"], [1, 2]), Sample("a", np.float64(0.1))],
        bad=[Sample("a", [1.0, 2.0])],
    ),
    Record(
        "HistogramSummary",
        [Sample("a", [[0.5, -2.0, 0.0], [0.5, 64.0, 0.5]]), Sample("a", floats(0, 2))],
        bad=[Sample("a", [np.nan]), Sample("a", [np.inf]), Sample(["a"], [1.0])],
    ),
    Record(
        "ImageSummary",
        # TensorFlow cannot apply it eagerly, since it has a tensor as an attribute.
        [Sample("a", floats(0, 2, 3, 1)).gives("")],
        bad=[
            Sample("a", floats(*shape)).raises("InvalidArgumentError")
            for shape in [(1, 2, 3, 2), (2, 3, 1)]
        ],
        tensorflow=False,
        scenarios=[Scenario(image_has_a_tag, [PIXELS], ["a/image"])],
    ),
    Record(
        "AudioSummaryV2",
        [
            Sample("a", floats(3, 5, 2), RATE, max_outputs=2),
            Sample("a", floats(1, 4), RATE),
            Sample("a", np.float32([[0.5]]), np.float32([8000])),
        ],
        bad=[Sample("a", floats(3), RATE), Sample("a", floats(1, 4), np.float32(0))],
    ),
    Record(
        "TensorSummaryV2",
        [Sample("a", floats(2, 3), b"\x12\x01b"), Sample("a", ["x", "y"], b"\x12\x01b")],
        bad=[Sample(["a", "b"], 1.0, "")],
    ),
    Record(
        "MergeSummary",
        [Sample([ONE, OTHER]), Sample([[ONE, OTHER], b""])],
        bad=[Sample([ONE, ONE]), Sample(["rubbish"])],
    ),
    Record(
        "SummaryWriter",
        scenarios=[
            Scenario(every_kind, [1.5], [1.5]),
            Scenario(after_closing, [1.5], raises="NotFoundError"),
            Scenario(not_an_event, ["rubbish"], raises="DataLossError"),
        ],
        also=[
            *(f"Write{kind}Summary" for kind in ("", "Scalar", "Histogram", "Image", "Audio")),
            *("WriteRawProtoSummary", "WriteGraphSummary", "ImportEvent"),
            *("CreateSummaryFileWriter", "FlushSummaryWriter", "CloseSummaryWriter"),
        ],
    ),
]
