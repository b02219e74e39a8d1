"""Taking strings apart, matching and parsing them, and looking them up in tables."""

import numpy as np

from tests.ops.harness import Record, Sample, Scenario

WORDS = [[" Héllo ß\t", ""], ["a,b;;c", "ÉΣ  x y\n"]]
LINES = [" a  b c ", "", "a,,b;c,", "é"]
LENGTHS = [
    bytes((7 * n + 31 * i) % 256 for i in range(n)) for n in (*range(70), 127, 128, 129, 300)
]
TEXTS = ["ab12 é_x\n", "", "baac[]", "A.b\nB", "Éé٣"]
PATTERNS = [
    *("a*", r"\w+$", r"[[:punct:]\d]", r"\p{Lu}|\PL", r"(?i)é|b", r"[^\W_]", r"(?m)\w$", "."),
    *(r"\Q.b\E|\x{e9}", r"(a(?i)B|c)", r"\b", r"[][]", r"(?P<n>a)\z|\S"),
]
NONE = np.zeros(0, np.int32)


def filled(ops, fill="LookupTableImportV2"):
    table = ops.HashTableV2(key_dtype="string", value_dtype="int32")
    getattr(ops, fill)(table, ["a", "b", "a"], [1, 2, 1])
    return table


def finds(ops, keys):
    table = filled(ops)
    return [ops.LookupTableFindV2(table, keys, -1), ops.LookupTableSizeV2(table)]


def exports(ops):
    return ops.LookupTableExportV2(
        filled(ops, "InitializeTableV2"), Tkeys="string", Tvalues="int32"
    )


def finds_too_soon(ops, keys):
    return [ops.LookupTableFindV2(ops.HashTableV2(key_dtype="int32", value_dtype="int32"), keys, 0)]


def reads_no_file(ops):
    table = ops.HashTableV2(key_dtype="string", value_dtype="int64")
    ops.InitializeTableFromTextFileV2(table, "no/such/file", key_index=-2, value_index=-1)
    return []


RECORDS = [
    Record("StringLength", [Sample(WORDS), Sample(WORDS, unit="UTF8_CHAR")]),
    Record("StringLower", [Sample(WORDS), Sample(WORDS, encoding="utf-8")]),
    Record("StringUpper", [Sample(WORDS, encoding="utf-8")], [Sample("a", encoding="x")]),
    Record("StringStrip", [Sample(WORDS)]),
    Record("StringToHashBucketFast", [Sample(LENGTHS, num_buckets=2**63 - 1)]),
    Record(
        "Substr",
        [
            Sample(["héllo", "abc"], [[1], [-2], [3]], [[2], [-1], [9]]),
            Sample(["héllo", "é€x"], -3, 2, unit="UTF8_CHAR"),
        ],
        bad=[Sample("ab", 3, 1), Sample("ab", [0], 1), Sample("éb", 3, 1, unit="UTF8_CHAR")],
    ),
    Record(
        "ReduceJoin",
        [Sample(WORDS, [0, 1], separator="|"), Sample(WORDS, -1, keep_dims=True)],
        bad=[Sample(WORDS, 2).raises("OutOfRangeError")],
        constants=["reduction_indices"],
    ),
    Record(
        "StringSplit",
        [Sample(LINES, ",;"), Sample(LINES, ", ", skip_empty=False), Sample(LINES, "")],
        data_dependent=True,
    ),
    Record(
        "StringSplitV2",
        [Sample(LINES, ""), Sample(LINES, ","), Sample(LINES, "", maxsplit=1)],
        bad=[Sample("a", "")],
        data_dependent=True,
    ),
    Record(
        "RegexReplace",
        [Sample(TEXTS, pattern, r"<\0>").but(knowledge=["open"]) for pattern in PATTERNS],
        bad=[Sample("a", pattern, "") for pattern in ("(", "(?=a)", r"(a)\1")],
    ),
    Record(
        "StaticRegexReplace",
        [
            Sample(TEXTS, pattern="(a)(x)?", rewrite=r"\2\\\1", replace_global=False),
            Sample(TEXTS, pattern="a", rewrite=r"\1"),
        ],
    ),
    Record("RegexFullMatch", [Sample(TEXTS, r"\pL*.?")]),
    Record("StaticRegexFullMatch", [Sample(TEXTS, pattern="b.*|")]),
    Record(
        "StringToNumber",
        [
            Sample([" 1.5 ", "-inf", "1e50", "0x10", "+.5", "nan"]),
            Sample(["-7", " 8", "+3"], out_type="int64"),
        ],
        bad=[Sample(""), Sample("1_0"), Sample("2147483648", out_type="int32")],
    ),
    Record(
        "DecodeRaw",
        [
            Sample(["abcd", "efg\0"], out_type="int16", little_endian=False),
            Sample("", out_type="float32"),
        ],
        bad=[Sample(["a", "bc"], out_type="uint8"), Sample("abc", out_type="int16")],
        data_dependent=True,
    ),
    Record(
        "DecodePaddedRaw",
        [Sample(["ab", "cdefg"], 4, out_type="uint16")],
        constants=["fixed_length"],
    ),
    Record(
        "DecodeCSV",
        [
            Sample(['1,"a,""b""",2.5', "2,,", " 3,NA,1"], [NONE, ["x"], 0.5], na_value="NA"),
            Sample('a"|b|4|c', ["", 0], field_delim="|", use_quote_delim=False, select_cols=[0, 2]),
        ],
        bad=[Sample(",1", [NONE, 0]), Sample("1,2", [0]), Sample('a"b', [""]), Sample("x", [0])],
    ),
    Record(
        "HashTableV2",
        scenarios=[
            Scenario(finds, [[["b", "z"]]], gives=[[[2, -1]], np.int64(2)]),
            Scenario(exports, gives=[["a", "b"], [1, 2]]),
            Scenario(finds_too_soon, [1], raises="FailedPreconditionError"),
            Scenario(reads_no_file, raises="NotFoundError"),
        ],
        also=[
            *("InitializeTableFromTextFileV2", "InitializeTableV2", "LookupTableExportV2"),
            *("LookupTableFindV2", "LookupTableImportV2", "LookupTableSizeV2"),
        ],
    ),
]
