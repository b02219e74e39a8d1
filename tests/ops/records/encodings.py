"""Unicode, n-grams, hashes, encoded bytes, and tables that change."""

import numpy as np

from tests.ops.harness import Record, Sample, Scenario

TEXTS = ["aé€😀\n".encode(), b"", b"x\xff\xe2\x82y\xed\xa0\x80"]
LENGTHS = [bytes((7 * n + 31 * i) % 256 for i in range(n)) for n in (*range(18), 300)]
UTF8, POINTS = {"input_encoding": "UTF-8"}, [97, 0xD800, 0x1F600, -1, 0xFFFE]
TOKENS, SPLITS = list("abcd"), [0, 3, 3, 4]
PADS = {"separator": "|", "left_pad": "<", "right_pad": ">", "preserve_short_sequences": True}
ZLIB = bytes.fromhex("789c4b4c4a0600024d0127")


def changes(ops, keys):
    table = ops.MutableHashTableV2(key_dtype="string", value_dtype="int32")
    ops.LookupTableInsertV2(table, keys, [1, 2, 3])
    before = ops.LookupTableFindV2(table, keys, 0)
    ops.LookupTableRemoveV2(table, ["a", "z"])
    return [before, ops.LookupTableFindV2(table, keys, [7, 8, 9])]


def holds_vectors(ops):
    table = ops.MutableHashTableOfTensorsV2(key_dtype="int32", value_dtype="int32", value_shape=[2])
    ops.LookupTableInsertV2(table, [5], [[1, 2]])
    return [ops.LookupTableFindV2(table, [4, 5], [0, -1])]


def reserves_keys(ops, key=5):
    table = ops.MutableDenseHashTableV2(np.int32(0), np.int32(-1), value_dtype="int32")
    ops.LookupTableInsertV2(table, [key], [7])
    return [ops.LookupTableFindV2(table, [4, 5], -1)]


def matches_nothing(ops):
    return [ops.Size(ops.MatchingFiles(["no/such/*"]))]


RECORDS = [
    Record(
        "UnicodeDecode",
        [
            Sample(TEXTS, **UTF8),
            Sample(
                TEXTS, errors="ignore", replace_control_characters=True, Tsplits="int32", **UTF8
            ),
        ],
        bad=[Sample(TEXTS, errors="strict", **UTF8), Sample("a", input_encoding="none")],
        data_dependent=True,
    ),
    Record(
        "UnicodeDecodeWithOffsets",
        [
            Sample(TEXTS, replacement_char=63, **UTF8),
            Sample([b"\0a\0b"], input_encoding="UTF-16"),
        ],
        data_dependent=True,
    ),
    Record(
        "UnicodeScript",
        [Sample([[-1, 0, 65, 0x3B1], [0x4E2D, 0x1F60A, 0x10FFFF, 0x110000]]), Sample(0x416)],
        bad=[Sample([1.0])],
    ),
    Record(
        "UnicodeEncode",
        [
            Sample(POINTS, [0, 2, 2, 5], output_encoding="UTF-16-BE"),
            Sample(POINTS, [0, 5], output_encoding="UTF-8", errors="ignore"),
        ],
        bad=[
            Sample(POINTS, [0, 5], output_encoding="UTF-8", errors="strict"),
            Sample(POINTS, [0, 6], output_encoding="UTF-8"),
        ],
    ),
    Record(
        "UnicodeTranscode",
        [
            Sample(TEXTS, output_encoding="UTF-32-BE", **UTF8),
            Sample(b"\xff\xfea\0", input_encoding="UTF-16", output_encoding="UTF-8"),
            Sample(b"\xe9", input_encoding="ISO-8859-1", output_encoding="UTF-8"),
        ],
    ),
    Record(
        "StringNGrams",
        [
            Sample(TOKENS, SPLITS, ngram_widths=[1, 3], pad_width=-1, **PADS),
            Sample(TOKENS, SPLITS, ngram_widths=[5], pad_width=1, **PADS),
            Sample(np.array([], object), [0, 0], ngram_widths=[2], pad_width=1, **PADS),
        ],
        bad=[Sample(TOKENS, [0, 5], ngram_widths=[2], pad_width=0, **PADS)],
        data_dependent=True,
    ),
    Record(
        "UnsortedSegmentJoin",
        [
            Sample([["a", ""], ["c\0", "d"], ["e", "f"]], [2, 0, 2], 4, separator=","),
            Sample(TOKENS, [1, 0, 1, 1], 2),
        ],
        bad=[Sample(TOKENS, [1, 0, 1, 2], 2)],
        constants=["num_segments"],
    ),
    Record("StringToHashBucket", [Sample(LENGTHS, num_buckets=2**63 - 1)]),
    Record(
        "StringToHashBucketStrong",
        [Sample(LENGTHS, num_buckets=2**63 - 1, key=[-5, 77])],
        bad=[Sample("a", num_buckets=2, key=[1])],
    ),
    Record("EncodeBase64", [Sample(LENGTHS[:8]), Sample(LENGTHS[:4], pad=True)]),
    Record(
        "DecodeBase64",
        [Sample(["", "YQ", "YQ==", "-_8=", "YWJj"])],
        bad=[Sample("Y"), Sample("a+/b"), Sample("YQ=")],
    ),
    Record(
        "DecodeCompressed",
        [Sample([ZLIB], compression_type="ZLIB"), Sample("a")],
        bad=[Sample("abc", compression_type="GZIP")],
    ),
    Record(
        "SerializeTensor",
        [Sample(1), Sample([[0.5, 2]]), Sample(["a", ""]), Sample(np.zeros((0, 2), bool))],
    ),
    Record(
        "ParseTensor",
        [Sample(b"\x08\x03\x12\x00\x22\x04\x01\x00\x00\x00", out_type="int32")],
        bad=[Sample(b"\x08\x03\x12\x00", out_type="float32"), Sample(b"\xff", out_type="int32")],
        data_dependent=True,
    ),
    Record("MatchingFiles", scenarios=[Scenario(matches_nothing, gives=[0])]),
    Record(
        "MutableDenseHashTableV2",
        scenarios=[
            Scenario(reserves_keys, gives=[[-1, 7]]),
            Scenario(lambda ops: reserves_keys(ops, 0), raises="InvalidArgumentError"),
        ],
    ),
    Record(
        "MutableHashTableV2",
        scenarios=[Scenario(changes, [["a", "b", "a"]], gives=[[3, 2, 3], [7, 2, 9]])],
        also=["LookupTableInsertV2", "LookupTableRemoveV2"],
    ),
    Record(
        "MutableHashTableOfTensorsV2",
        scenarios=[Scenario(holds_vectors, gives=[[[0, -1], [1, 2]]])],
    ),
]
