"""Rectangles in images, parts of image files, and where fractional pools cut."""

import base64

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats

IMAGES = floats(2, 5, 6, 3)
BOXES = np.float32([[0, 0, 1, 1], [-0.3, 0.3, 0.6, 1.4], [0.9, 0.2, 0.1, 0.7], [0.3, 0.5, 0.8, 2]])
OFFSETS = np.float32([[0.7, -0.4], [-1.2, 0.3]])
QUIET = {"uniform_noise": False, "noise": "zero"}
WEBP = base64.b64decode(
    "UklGRjAAAABXRUJQVlA4TCQAAAAvAkAAAC8gFkzuMeRPmsRsXGJj/hPbUNO2ARvq/MupEf2P6QU="
)
GRAY = np.full((9, 7, 1), 77, np.uint8)


def parts_of_a_jpeg(ops, image):
    file = ops.EncodeJpeg(image, quality=100)
    return [ops.ExtractJpegShape(file), ops.DecodeAndCropJpeg(file, [1, 2, 4, 3])]


def padded_choice(ops, boxes):
    return ops.PaddedNonMaxSuppression(boxes, [0.2, 0.9, 0.5], 3, 0.5, 0.0, is_sorted=False)


def even_cuts(ops, shape):
    return ops.FractionalCuts(shape, ratios=[2.0, 3.0], pseudo_random=False)


RECORDS = [
    Record(
        "DrawBoundingBoxesV2",
        [Sample(IMAGES, np.stack([BOXES, BOXES[::-1]]), floats(count, 4)) for count in (3, 0)],
        bad=[Sample(IMAGES, BOXES[None], floats(3, 4))],
    ),
    *[
        Record(
            name,
            [
                Sample(IMAGES, [2, 3], OFFSETS, **QUIET),
                Sample(IMAGES, [2, 3], OFFSETS, normalized=False, **QUIET),
                Sample(IMAGES, [4, 3], OFFSETS / 2, centered=False, **QUIET),
            ],
            bad=[Sample(IMAGES, [2, 3], OFFSETS[:1], **QUIET)],
            constants=["size"],
        )
        for name in ("ExtractGlimpse", "ExtractGlimpseV2")
    ],
    Record(
        "NonMaxSuppressionWithOverlaps",
        [Sample(floats(7, 7), floats(7), 5, 0.9, -1.5)],
        bad=[Sample(floats(3, 2), floats(3), 5, 0.5, 0.0)],
        data_dependent=True,
    ),
    Record(
        "PaddedNonMaxSuppression",
        scenarios=[
            Scenario(
                padded_choice,
                [np.float32([[0, 0, 1, 1], [0, 0, 1, 1.1], [0, 5, 1, 6]])],
                [[1, 2, 0], 2],
            )
        ],
    ),
    Record("DecodeWebP", [Sample(WEBP)], bad=[Sample(WEBP[:20])], data_dependent=True),
    Record(
        "DecodeAndCropJpeg",
        scenarios=[Scenario(parts_of_a_jpeg, [GRAY], [[9, 7, 1], GRAY[:4, :3]])],
        also=["ExtractJpegShape"],
    ),
    Record(
        "FractionalCuts",
        scenarios=[Scenario(even_cuts, [[1, 4, 6, 1]], [np.int64([0, 2, 4]), np.int64([0, 3, 6])])],
    ),
]
