import tempfile
from pathlib import Path

import numpy as np

from tests.ops.harness import Record, Scenario


def from_tensors(ops, keys):
    table = ops.HashTable(key_dtype="int32", value_dtype="int32")
    ops.InitializeTable(table, [1, 2], [10, 20])
    return [ops.LookupTableFind(table, keys, -1), ops.LookupTableSize(table)]


def from_missing_file(ops):
    table = ops.HashTable(key_dtype="string", value_dtype="int64")
    path = str(Path(tempfile.gettempdir(), "no such folder", "words.txt"))
    ops.InitializeTableFromTextFile(table, path, key_index=-2, value_index=-1)
    return [ops.LookupTableSize(table)]


RECORDS = [
    Record(
        "HashTable",
        scenarios=[
            Scenario(from_tensors, [[2, 3]], gives=[[20, -1], np.int64(2)]),
            Scenario(from_missing_file, raises="NotFoundError"),
        ],
        also=[
            "InitializeTable",
            "InitializeTableFromTextFile",
            "LookupTableFind",
            "LookupTableSize",
        ],
    ),
]
