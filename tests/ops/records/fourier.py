from tests.ops.harness import Record, Sample, floats


def complexes(*shape, dtype="complex64"):
    return (floats(*shape) + 1j * floats(*shape)).astype(dtype)


def transform(name, *samples, bad=()):
    constants = ["fft_length"] if "RFFT" in name else []
    return Record(name, samples, bad=bad, constants=constants, tolerance=1e-5)


RECORDS = [
    transform("FFT", Sample(complexes(2, 5)), Sample(complexes(2, 0))),
    transform("IFFT", Sample(complexes(6, dtype="complex128"))),
    transform("FFT2D", Sample(complexes(2, 3, 4)), bad=[Sample(complexes(3))]),
    transform("IFFT2D", Sample(complexes(3, 4))),
    transform("FFT3D", Sample(complexes(2, 3, 4))),
    transform("IFFT3D", Sample(complexes(2, 3, 4))),
    transform(
        "RFFT",
        Sample(floats(2, 7), [5]),
        Sample(floats(0, 4, dtype="float64"), [4], Tcomplex="complex128"),
        bad=[Sample(floats(2), [4]), Sample(floats(4), [2, 2])],
    ),
    transform("IRFFT", Sample(complexes(2, 4), [5]), bad=[Sample(complexes(1), [4])]),
    transform("RFFT2D", Sample(floats(2, 4, 5), [3, 4])),
    transform("IRFFT2D", Sample(complexes(4, 3), [3, 4])),
    transform("RFFT3D", Sample(floats(2, 3, 4), [2, 3, 4])),
    transform("IRFFT3D", Sample(complexes(2, 3, 3), [2, 3, 5])),
]
