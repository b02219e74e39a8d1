import numpy as np

from tests.ops.harness import Record, Sample, floats, positive

EDGES = np.float32([0, -1, -2.5, 1, 2, 1e-6, 1e30, np.inf, -np.inf, np.nan])


def doubles(*shape):
    return positive(*shape, dtype="float64")


def values(*inputs):
    return Sample(*map(np.float32, inputs)).but(gradient=False)


RECORDS = [
    *(
        Record(name, [Sample(np.float64([-3.3, -0.4, 0.2, 1.7, 40])), values(EDGES)])
        for name in ("Lgamma", "Digamma")
    ),
    Record(
        "Polygamma",
        [
            Sample(np.float64([[0], [1], [4]]), doubles(2)),
            Sample(np.float64(1), np.float64([-1.3, 0.2, 30])),
            values([0.5, 2, 1, 0], [1, -1, 0, 0]),
        ],
        gradient=["x"],
    ),
    Record(
        "Zeta",
        [Sample(doubles(3) + 1, doubles(2, 1)), values([1, 0.5, 2, 3, 2.5], [1, 1, -1, -1, -0.5])],
        gradient=["q"],
    ),
    *(
        Record(
            name,
            [Sample(doubles(3), doubles(2, 1)), values([1, 0, -1, 1, 0], [0, 1, 1, -1, 0])],
            bad=[Sample(positive(2), positive(3))],
        )
        for name in ("Igamma", "Igammac")
    ),
    Record(
        "IgammaGradA",
        [
            Sample(np.float64([[0.01], [2], [300]]), np.float64([0, 1e-3, 1.5, 290])).but(
                gradient=False
            ),
            Sample(np.float64([0.5, 3]), np.float64(1.5)),
        ],
        gradient=["x"],
        tolerance=1e-9,
    ),
    Record(
        "Betainc",
        [
            Sample(doubles(3), doubles(), np.float64([0.1, 0.5, 0.8])),
            values([1, 1, 0, 1], [2, 2, 1, 1], [0, 1, 0.5, 2]),
        ],
        bad=[Sample(positive(2), positive(1), positive(2))],
        gradient=["x"],
    ),
    *(
        Record(name, [Sample(floats(3, low=0.1, high=0.9)), values([0, 1, -1, 2])])
        for name in ("Erfinv", "Ndtri")
    ),
    *(
        Record(f"Bessel{kind}", [Sample(np.float64([-2.5, 0.3, 9]))])
        for kind in ("I0", "I1", "I0e", "I1e", "J0", "J1")
    ),
    *(
        Record(f"Bessel{kind}", [Sample(doubles(3))])
        for kind in ("K0", "K1", "K0e", "K1e", "Y0", "Y1")
    ),
    Record(
        "CumulativeLogsumexp",
        [
            Sample(floats(2, 3), -1),
            Sample(floats(3) + 200, 0, exclusive=True, reverse=True).but(gradient=False),
        ],
        bad=[Sample(floats(2), 1)],
        constants=["axis"],
    ),
    Record("NextAfter", [values([0, 1, 1], [[2], [1]]).but(gradient=False, tolerance=0)]),
]
