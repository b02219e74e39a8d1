import struct

import numpy as np

from tests.ops.harness import Record, Sample, floats, positive

FORMAT = b"fmt " + struct.pack("<IHHIIHH", 16, 1, 2, 8000, 32000, 4, 16)
SAMPLES = b"data" + struct.pack("<I6h", 12, 0, 1, -32768, 32767, 1000, -1000)
WAVE = b"RIFF\0\0\0\0WAVE" + FORMAT + SAMPLES
PADDED = b"RIFF\0\0\0\0WAVEJUNK\2\0\0\0ab" + FORMAT + b"LIST\2\0\0\0ab" + SAMPLES


def text(data):
    return np.array(data, object)


RECORDS = [
    Record(
        "DecodeWav",
        [
            Sample(text(WAVE)).but(data_dependent=True),
            Sample(text(PADDED), desired_channels=3, desired_samples=5),
            Sample(text(WAVE), desired_channels=1, desired_samples=2),
        ],
        bad=[Sample(text(WAVE[:-1])), Sample(text(WAVE + SAMPLES)), Sample(text(b"RIFF"))],
    ),
    Record(
        "EncodeWav",
        [Sample(floats(5, 2), 8000), Sample(np.float32([[0.5], [-2.5]]) / 32768, 1)],
        bad=[Sample(floats(5, 2), 0), Sample(floats(5), 8000)],
    ),
    Record(
        "AudioSpectrogram",
        [
            Sample(floats(20, 2), window_size=6, stride=4),
            Sample(floats(8, 1), window_size=8, stride=3, magnitude_squared=True),
            Sample(floats(3, 1), window_size=8, stride=3),
        ],
        bad=[Sample(floats(8), window_size=4, stride=1)],
        gradient=False,
    ),
    Record(
        "Mfcc",
        [
            Sample(positive(2, 3, 129), 16000),
            Sample(positive(1, 2, 17), 8000, filterbank_channel_count=5, dct_coefficient_count=4),
        ],
        bad=[Sample(positive(3, 17), 8000)],
        gradient=False,
    ),
]
