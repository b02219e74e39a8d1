"""Colours, crops, boxes and image files. tests/api/test_image_files.py has more on the files."""

import base64
import tempfile

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats, integers


def unit(*shape):
    return floats(*shape, low=0.05, high=0.95)


def pixels(*shape):
    return integers(*shape, low=0, high=256, dtype="uint8")


PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAIAAAASFvFNAAAAGElEQVR4nGNk4JPR0tLS0tJirOuZBWEBACDKA8nJD4"
    "irAAAAAElFTkSuQmCC"
)
GIF = base64.b64decode(
    "R0lGODdhAwACAIIAANLg7qi2xH6MmlRicCo4RgAOHAAAAAAAACwAAAAAAwACAAAICQALEBggIACAgAA7"
)
BMP = base64.b64decode(
    "Qk1OAAAAAAAAADYAAAAoAAAAAwAAAAIAAAABABgAAAAAABgAAADEDgAAxA4AAAAAAAAAAAAAmox+xLao7uDSAAAAHA"
    "4ARjgqcGJUAAAA"
)
BOXES = np.float32([[0.1, 0.2, 0.8, 0.7], [1.2, 0.9, 0.15, -0.1], [0.1, 0.25, 0.8, 0.75]])
OWNERS = [1, 0, 1]
SCORES = [0.6, 0.3, 0.9]
WINDOWS = {"ksizes": [1, 2, 3, 1], "strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1]}
GRAY = np.full((3, 5, 1), 77, np.uint8)


def through_png(ops, image):
    return [ops.DecodePng(ops.EncodePng(image))]


def through_jpeg(ops, image):
    files = ops.EncodeJpeg(image, quality=100), ops.EncodeJpegVariableQuality(image, 100)
    return [ops.DecodeJpeg(file) for file in files]


_FOLDER = tempfile.TemporaryDirectory()


def through_a_file(ops, text):
    ops.WriteFile(f"{_FOLDER.name}/new/file", text)
    return [ops.ReadFile(f"{_FOLDER.name}/new/file")]


RECORDS = [
    # With an open last axis, these two are left to their kernels.
    Record(
        "RGBToHSV",
        [Sample(unit(7, 3))],
        bad=[Sample(unit(2, 4)).raises("FailedPreconditionError")],
        compiles=False,
    ),
    Record("HSVToRGB", [Sample(unit(7, 3))], compiles=False),
    *(
        Record(
            op,
            [Sample(unit(2, 4, 5, 3), amount)],
            [Sample(unit(5, 3), 0.5)],
            gradient="Contrast" in op,
        )
        for op, amount in [
            ("AdjustHue", -0.3),
            ("AdjustSaturation", 1.4),
            ("AdjustContrastv2", 2.0),
        ]
    ),
    Record(
        "ExtractImagePatches",
        [Sample(floats(2, 5, 7, 3), padding=padding, **WINDOWS) for padding in ("SAME", "VALID")],
    ),
    Record(
        "CropAndResize",
        [
            Sample(floats(2, 5, 7, 2), BOXES, OWNERS, [4, 3], extrapolation_value=9.0),
            Sample(floats(2, 5, 7, 2), BOXES, OWNERS, [1, 3], method="nearest"),
        ],
        bad=[Sample(floats(1, 5, 7, 2), BOXES, OWNERS, [4, 3])],
        constants=["crop_size"],
        gradient=["image"],
    ),
    Record(
        "CropAndResizeGradImage",
        [Sample(floats(3, 4, 6, 1), BOXES, OWNERS, [2, 5, 7, 1], T="float32")],
        constants=["image_size"],
        gradient=["grads"],
    ),
    Record(
        "CropAndResizeGradBoxes",
        [Sample(floats(3, n, 6, 2), floats(2, 5, 8, 2), BOXES, OWNERS) for n in (1, 4)],
        gradient=False,
        tolerance=1e-4,
    ),
    Record("NonMaxSuppressionV2", [Sample(BOXES, SCORES, 3, 0.5)], data_dependent=True),
    Record(
        "NonMaxSuppressionV3",
        [Sample(BOXES, SCORES, 3, 0.5, 0.0), Sample(unit(0, 4), unit(0), 3, 0.5, 0.0)],
        bad=[Sample(BOXES, SCORES, 3, 1.5, 0.0), Sample(BOXES, [0.5], 3, 0.5, 0.0)],
        data_dependent=True,
    ),
    Record(
        "NonMaxSuppressionV5",
        [
            Sample(unit(20, 4), unit(20), 15, 0.2, 0.3, 0.4),
            Sample(BOXES, SCORES, 5, 0.5, 0.0, 0.0, pad_to_max_output_size=True),
        ],
        data_dependent=True,
    ),
    Record(
        "CombinedNonMaxSuppression",
        [
            Sample(floats(2, 9, 1, 4), unit(2, 9, 3), 2, 7, 0.2, 0.3),
            Sample(unit(1, 9, 3, 4), unit(1, 9, 3), 2, 7, 0.2, 0.8, pad_per_class=True),
        ],
        constants=["max_output_size_per_class", "max_total_size"],
    ),
    Record(
        "SampleDistortedBoundingBoxV2",
        [Sample([37, 53, 3], BOXES[None, :1], 0.6, seed=4, seed2=9)],
        bad=[Sample([37, 53, 3], BOXES[None], 0.6)],
    ),
    Record(
        "StatelessSampleDistortedBoundingBox", [Sample([37, 53, 3], BOXES[None, :1], 0.6, [1, 2])]
    ),
    *(
        Record(op, [Sample(file)], bad=[Sample(file[:20]), Sample("")], data_dependent=True)
        for op, file in [
            ("DecodePng", PNG),
            ("DecodeGif", GIF),
            ("DecodeBmp", BMP),
            ("DecodeImage", GIF),
            ("DecodeJpeg", PNG),
        ]
    ),
    Record("EncodePng", scenarios=[Scenario(through_png, [image := pixels(3, 5, 2)], [image])]),
    Record(
        "EncodeJpeg",
        scenarios=[Scenario(through_jpeg, [GRAY], [GRAY, GRAY])],
        also=["EncodeJpegVariableQuality"],
    ),
    Record("WriteFile", scenarios=[Scenario(through_a_file, ["a\0"], ["a\0"])], also=["ReadFile"]),
]
