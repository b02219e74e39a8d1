import numpy as np

from tests.ops.harness import Record, Sample, floats


def inputs(length=3, rows=7, batch=2):
    """Three steps of five features, for two cells."""
    shapes = [(3, batch, 5), (batch, 2), (batch, 2), (rows, 8), (2,), (2,), (2,), (8,)]
    return np.int64(length), *(floats(*shape, low=-0.7, high=0.7) for shape in shapes)


def forward(op):
    return Record(
        op,
        [
            Sample(*inputs(batch=4), use_peephole=True),
            Sample(*inputs(), cell_clip=0.2).but(gradient=False),
        ],
        bad=[Sample(*inputs(rows=6)), Sample(*inputs(length=4)).raises("InvalidArgumentError")],
        differentiable_outputs=[1, 6],
    )


def backward(op, length, use_peephole):
    sequences = [floats(3, 2, 2, low=0.1, high=0.9) for _ in range(9)]
    sample = Sample(*inputs(length), *sequences, use_peephole=use_peephole)
    return Record(op, [sample], gradient=False)


RECORDS = [
    forward("BlockLSTM"),
    forward("BlockLSTMV2"),
    backward("BlockLSTMGrad", 3, True),
    backward("BlockLSTMGradV2", 2, False),
    Record(
        "CudnnRNN",
        bad=[Sample(floats(2, 3, 4), floats(1, 3, 5), floats(1, 3, 5), floats(220))],
        gradient=False,
    ),
]
