import tempfile

from tests.ops.harness import Record, Sample, Scenario

_FOLDER = tempfile.TemporaryDirectory()


def through_a_checkpoint(ops, part):
    shard, whole = f"{_FOLDER.name}/shards/one", f"{_FOLDER.name}/whole"
    ops.SaveV2(shard, ["a", "b"], ["4 1,2", ""], [part, part])
    ops.MergeV2Checkpoints([shard], whole)
    return [
        *ops.RestoreV2(whole, ["b", "a"], ["", "4 2,1"], dtypes=["int32", "int32"]),
        ops.Restore(whole, "b", dt="int32"),
        ops.RestoreSlice(whole, "b", "2 0,1", dt="int32"),
    ]


RECORDS = [
    Record(
        "SaveV2",
        scenarios=[Scenario(through_a_checkpoint, [[5, 6]], [[5, 6], [6], [5, 6], [5]])],
        also=["MergeV2Checkpoints", "RestoreV2", "Restore", "RestoreSlice"],
    ),
    Record("ShardedFilename", [Sample("a", 1, 2)], bad=[Sample(["a", "b"], 1, 2)]),
    Record("ShardedFilespec", [Sample("a", 2)]),
]
