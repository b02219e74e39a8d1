"""CTC, edit distances and monotone fits."""

import numpy as np

from tests.ops.harness import Record, Sample, Scenario, floats

LOGITS, LENGTHS = floats(5, 3, 4), [5, 3, 4]
PLACES, LABELS = np.int64([[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [2, 1]]), [1, 1, 2, 0, 2, 1]
GUESS = PLACES, LABELS, np.int64([3, 3])
TRUTH = np.int64([[0, 0], [0, 1], [2, 0], [3, 0]]), [1, 2, 1, 7], np.int64([4, 2])
# Two steps, each of which gives the label a chance of 3 in 4. Only two blanks spell nothing.
COINS = np.log(np.float32([[[0.75, 0.25]]] * 2))


def dense_loss(ops, logits):
    return ops.DenseCTCLoss(logits, [[0]], [1], [2], blank=1)[:1]


def beams(ops, logits):
    return ops.CTCBeamPaths(logits, [2], beam_width=3, top_paths=2)


RECORDS = [
    Record(
        "CTCLoss",
        [
            Sample(LOGITS, PLACES, LABELS, LENGTHS),
            Sample(LOGITS, PLACES, LABELS, LENGTHS, ctc_merge_repeated=False),
            Sample(
                LOGITS,
                PLACES,
                LABELS,
                [2, 0, 1],
                preprocess_collapse_repeated=True,
                ignore_longer_outputs_than_inputs=True,
            ),
        ],
        bad=[Sample(LOGITS, PLACES, LABELS, [2, 3, 4]), Sample(LOGITS, PLACES, LABELS, [6, 3, 4])],
        differentiable_outputs=[0],
    ),
    Record(
        "DenseCTCLoss", scenarios=[Scenario(dense_loss, [COINS], [np.float32([-np.log(15 / 16)])])]
    ),
    Record(
        "CTCGreedyDecoder",
        [Sample(LOGITS, LENGTHS), Sample(LOGITS, LENGTHS, merge_repeated=True, blank_index=1)],
        bad=[Sample(LOGITS, [6, 3, 4])],
        data_dependent=True,
    ),
    Record(
        "CTCBeamPaths",
        scenarios=[
            Scenario(
                beams,
                [COINS],
                [np.int64([[[0, -1]], [[-1, -1]]]), np.log(np.float32([[15 / 16, 1 / 16]]))],
            )
        ],
    ),
    Record(
        "EditDistance",
        [Sample(*GUESS, *TRUTH), Sample(*TRUTH, *GUESS, normalize=False)],
        constants=["hypothesis_shape", "truth_shape"],
    ),
    Record(
        "IsotonicRegression",
        [Sample(floats(2, 7)), Sample(floats(0, 3)), Sample([3, 1, 1, 2], output_dtype="float64")],
    ),
]
