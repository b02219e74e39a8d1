import numpy as np

from tests.ops.harness import Record, Scenario

# The int64 feature "a" is [1, 2], in an Example or in the context of a SequenceExample.
EXAMPLE = b"\n\x0d\n\x0b\n\x01a\x12\x06\x1a\x04\n\x02\x01\x02"
# The feature list "b" has the steps [3] and [4].
STEPS = b"\x12\x15\n\x13\n\x01b\x12\x0e\n\x05\x1a\x03\n\x01\x03\n\x05\x1a\x03\n\x01\x04"
BATCH, NONE = np.array([EXAMPLE, b""], object), np.array([], object)
SPARSE = [np.int64([[0, 0], [0, 1]]), np.int64([1, 2]), np.int64([2, 2])]
DEFAULT, DENSE = np.int64([8, 9]), np.int64([[1, 2], [8, 9]])


def former(ops, records):
    return ops.ParseExample(
        records, NONE, ["a"], ["a"], [DEFAULT], sparse_types=["int64"], dense_shapes=[[2]]
    )


def every_kind(ops, records):
    return ops.ParseExampleV2(
        *(records, NONE, ["a"], ["a"], ["a"], [DEFAULT]),
        num_sparse=1,
        sparse_types=["int64"],
        ragged_value_types=["int64"],
        ragged_split_types=["int32"],
        dense_shapes=[[2]],
    )


def lists(ops, records):
    return ops.ParseSequenceExampleV2(
        *(records, NONE, NONE, ["a"], NONE, NONE, ["b"], ["b"], [True], [DEFAULT]),
        context_dense_shapes=[[2]],
        Nfeature_list_dense=1,
        feature_list_dense_types=["int64"],
        feature_list_dense_shapes=[[]],
        feature_list_ragged_value_types=["int64"],
        feature_list_ragged_split_types=["int32"],
    )


def single(ops, record):
    return ops.ParseSingleExample(
        record,
        [DEFAULT],
        num_sparse=1,
        sparse_keys=["a"],
        dense_keys=["z"],
        sparse_types=["int64"],
        dense_shapes=[[2]],
    )


LAYOUT = {
    "context_dense_shapes": [[2]],
    "feature_list_dense_types": ["int64"],
    "feature_list_dense_shapes": [[]],
}


def former_lists(ops, records):
    return ops.ParseSequenceExample(
        *(records, NONE, [DEFAULT]),
        feature_list_dense_missing_assumed_empty=["b"],
        context_sparse_keys=[],
        context_dense_keys=["a"],
        feature_list_sparse_keys=[],
        feature_list_dense_keys=["b"],
        Ncontext_dense=1,
        Nfeature_list_dense=1,
        **LAYOUT,
    )


def single_lists(ops, record):
    return ops.ParseSingleSequenceExample(
        record, NONE, [], ["a"], [], ["b"], [DEFAULT], "", **LAYOUT
    )


BOTH = np.array(EXAMPLE + STEPS, object)
PADDED = [np.int64([[3, 4], [0, 0]]), np.int64([2, 0])]
RECORDS = [
    Record(
        "ParseSingleExample",
        scenarios=[
            Scenario(
                single,
                [np.array(EXAMPLE, object)],
                gives=[np.int64([[0], [1]]), SPARSE[1], np.int64([2]), DEFAULT],
            )
        ],
    ),
    Record(
        "ParseSequenceExample",
        scenarios=[
            Scenario(
                former_lists, [np.array([EXAMPLE + STEPS, b""], object)], gives=[DENSE, *PADDED]
            )
        ],
    ),
    Record(
        "ParseSingleSequenceExample",
        scenarios=[
            Scenario(single_lists, [BOTH], gives=[DENSE[0], PADDED[0][0]]),
            Scenario(single_lists, [np.array(EXAMPLE, object)], raises="InvalidArgumentError"),
        ],
    ),
    Record("ParseExample", scenarios=[Scenario(former, [BATCH], gives=[*SPARSE, DENSE])]),
    Record(
        "ParseExampleV2",
        scenarios=[
            Scenario(every_kind, [BATCH], gives=[*SPARSE, DENSE, SPARSE[1], [0, 2, 2]]),
            Scenario(every_kind, [np.array([b"\xff"], object)], raises="InvalidArgumentError"),
        ],
    ),
    Record(
        "ParseSequenceExampleV2",
        scenarios=[
            Scenario(
                lists,
                [np.array([EXAMPLE + STEPS, b""], object)],
                gives=[DENSE, *PADDED, np.int64([3, 4]), [0, 2, 2], [0, 1, 2]],
            )
        ],
    ),
]
