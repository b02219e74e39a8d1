"""Pipelines whose outcomes are compared with TensorFlow's. To store those in `recorded.json`:

PYTHON_WITH_TENSORFLOW -m tests.api.data.pipelines
"""

import collections
import gzip
import json
import tempfile
import zlib
from pathlib import Path

import numpy as np

from tests.api.data import regrouped_pipelines

RECORDED = Path(__file__).with_name("recorded.json")
Point = collections.namedtuple("Point", "x y")

FILES = {
    "a.txt": b"one\r\n\r\ntw\ro\n\nlast",
    "b.txt": b"b1\nb2\n\r",
    "empty.txt": b"",
    "text.gz": gzip.compress(b"x\ny"),
    "text.z": zlib.compress(b"x\ny\n"),
    "records": b"HHaaab\0\0cccF",
    "good.csv": b'n,x,s\r\n1,2.5,"a,""b""\nc"\r\n 2 ,,\r3,NA,z',
    "bad.csv": b'1,a\nx,b\n,c\n2\n3,d"e\n\n4,f\n5,',
}


def pipelines(tf, folder):
    """For each name, a function that gives a dataset, a list of them, or an element."""
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    data, Dataset, Spec = tf.data, tf.data.Dataset, tf.TensorSpec
    count, slices, generate = Dataset.range, Dataset.from_tensor_slices, Dataset.from_generator
    Csv = data.experimental.CsvDataset

    def path(*names):
        return [str(folder / name) for name in names]

    def ragged():
        return count(1, 5).map(lambda n: tf.range(n))

    def unknown():
        return count(6).filter(lambda n: n % 2 == 0)

    def failing():
        return slices([1, 2, 0, 3, 6]).map(lambda n: 6 // n)

    def pairs(stop=3):
        for index in range(stop):
            yield index, {"row": [0.5] * index, "name": "é" * index}

    def broken(error):
        yield 1
        raise error

    def twice(dataset):
        return [dataset, dataset]

    def seeded(make):
        tf.random.set_seed(5)
        datasets = [*twice(make()), make()]
        tf.random.set_seed(None)
        return datasets

    def scaled():
        scale = tf.Variable(2, dtype=tf.int64)
        dataset = count(3).map(lambda n: n * scale.assign_add(1))
        return dataset, scale

    pair_spec = Spec((), tf.int16), {"row": Spec([None]), "name": Spec((), tf.string)}
    row = {"a": [[1, 2], [3, 4]], "b": (["x", "yy"], np.array([0.5, 1.5]))}
    return {
        "slices": lambda: [slices(row), slices(Point([1], [2.0])), slices(np.zeros((0, 2)))],
        "slices of a scalar": lambda: slices(1),
        "slices that differ": lambda: slices(([1], [1, 2])),
        "tensors": lambda: [Dataset.from_tensors(row), Dataset.from_tensors((1, None))],
        "range": lambda: [count(5, 0, -2), count(3, 1), count(2, output_type=tf.float32)],
        "range without a step": lambda: count(1, 2, 0),
        "generator": lambda: twice(generate(pairs, args=[2], output_signature=pair_spec)),
        "generator of types": lambda: generate(lambda: [(1, [2])], (tf.float32, tf.int64)),
        "generator of shapes": lambda: generate(lambda: [[1], [1, 2]], tf.int32, [1]),
        "generator of text": lambda: generate(lambda: ["a"], output_signature=Spec((), tf.int32)),
        "generator's ValueError": lambda: generate(lambda: broken(ValueError), tf.int32).take(2),
        "generator's KeyError": lambda: generate(lambda: broken(KeyError), tf.int32).prefetch(1),
        "generator without types": lambda: generate(pairs),
        "zip": lambda: [
            Dataset.zip(count(3), count(2).repeat()),
            Dataset.zip({"a": unknown(), "b": (count(2), count(5))}),
        ],
        "zip of a list": lambda: Dataset.zip([count(1), count(1)]),
        "map": lambda: count(2).map(lambda n: (n, [n, n], {"a": 1}, None)),
        "map to a list": lambda: count(2).map(lambda n: [n, n + 1]).map(lambda a, b: a * b),
        "map of a named tuple": lambda: slices(Point([1], [2])).map(lambda p: p.x + p.y),
        "map with a variable": lambda: scaled()[0],
        "map that fails": lambda: [failing(), failing().prefetch(2), failing().ignore_errors()],
        "filter": lambda: [unknown(), count(9).take_while(lambda n: n != 2)],
        "filter by a number": lambda: count(2).filter(lambda n: n),
        "batch": lambda: [count(5).batch(2), count(5).batch(2, True), slices(row).batch(3)],
        "batch of nothing": lambda: count(5).batch(0),
        "batch of different shapes": lambda: ragged().batch(2),
        "padded": lambda: [
            ragged().padded_batch(3),
            ragged().padded_batch(3, 5, np.int64(7), True),
        ],
        "padded structure": lambda: generate(pairs, output_signature=pair_spec).padded_batch(2),
        "padded text": lambda: slices([["a"]]).padded_batch(1, [2]),
        "padded too little": lambda: ragged().padded_batch(2, [2]),
        "padded to another rank": lambda: ragged().padded_batch(2, [2, 2]),
        "padded with another type": lambda: ragged().padded_batch(2, padding_values=0.5),
        "unbatch": lambda: [ragged().unbatch(), count(5).batch(2, True).unbatch()],
        "unbatch scalars": lambda: count(2).unbatch(),
        "shuffle": lambda: twice(count(10).shuffle(10, seed=1)),
        "shuffle in part": lambda: twice(count(20).shuffle(4, seed=1).repeat(2)),
        "shuffle once": lambda: twice(count(10).shuffle(30, 0, False).repeat(2)),
        "shuffle with a global seed": lambda: seeded(lambda: count(10).shuffle(7)),
        "shuffle with both seeds": lambda: seeded(lambda: count(10).shuffle(7, 3)),
        "shuffle all": lambda: unknown().shuffle(data.UNKNOWN_CARDINALITY, 4),
        "shuffle without a buffer": lambda: count(3).shuffle(0),
        "repeat": lambda: [count(2).repeat(x) for x in (0, 2, None)] + [count(0).repeat()],
        "repeat the unknown": lambda: [unknown().repeat(x) for x in (0, 2, None)],
        "take": lambda: [x.take(n) for x in (count(3), unknown()) for n in (0, 2, 5, -1)],
        "skip": lambda: [x.skip(n) for x in (count(3), unknown()) for n in (0, 2, 5, -1)],
        "enumerate": lambda: [unknown().enumerate(), slices(["a", "b"]).enumerate(5)],
        "concatenate": lambda: count(3).batch(2, True).concatenate(count(3).batch(3, True)),
        "concatenate other types": lambda: count(1).concatenate(slices([1.0])),
        "flat_map": lambda: ragged().flat_map(slices),
        "interleave": lambda: [
            count(5).interleave(lambda n: count(10 * n, 11 * n), *lengths)
            for lengths in [(2, 1), (3, 2), (9, 3), (2, 2, 2)]
        ],
        "window": lambda: [
            count(7).window(*sizes)
            for sizes in [(3,), (3, 1, 1, True), (2, 3), (3, 1, 2), (3, 2, 2, True)]
        ],
        "window of structures": lambda: slices(row).window(2),
        "windows as batches": lambda: count(5).window(3, 1).flat_map(lambda w: w.batch(3, True)),
        "cache": lambda: twice(scaled()[0].cache()),
        "shard": lambda: [count(7).shard(3, 0), count(7).shard(3, 2)],
        "shard that is missing": lambda: count(7).shard(3, 3),
        "scan": lambda: count(4).scan(np.int64(1), lambda total, n: (total + n, {"a": total})),
        "scan that grows": lambda: slices([[1], [2]]).scan(
            [0], lambda seen, x: (tf.concat([seen, x], 0), seen)
        ),
        "reduce": lambda: slices([1, 2, 3]).reduce((0, 1), lambda s, n: (s[0] + n, s[1] * n)),
        "reduce to another type": lambda: count(3).reduce(0, lambda _, n: n),
        "single": lambda: slices(row).batch(2).get_single_element(),
        "single of two": lambda: count(2).get_single_element(),
        "length unknown": lambda: len(unknown()),
        "apply": lambda: count(4).apply(lambda x: x.skip(2)).with_options(data.Options()),
        "files": lambda: data.TextLineDataset(Dataset.list_files(path("?.txt"), False)),
        "files shuffled": lambda: data.TextLineDataset(Dataset.list_files(path("?.txt"), seed=3)),
        "no files": lambda: Dataset.list_files(path("*.none")),
        "lines": lambda: [
            data.TextLineDataset(path("a.txt", "empty.txt", "b.txt"), num_parallel_reads=reads)
            for reads in (None, 2)
        ],
        "compressed lines": lambda: [
            data.TextLineDataset(path("text.gz"), "GZIP"),
            data.TextLineDataset(path("text.z"), "ZLIB"),
        ],
        "lines of a missing file": lambda: data.TextLineDataset(path("missing")),
        "records": lambda: [
            data.FixedLengthRecordDataset(path("records"), size, 2, 1) for size in (3, 4)
        ],
        "csv": lambda: [
            Csv(path("good.csv"), [tf.int32, 9.5, "?"], header=True, na_value="NA"),
            Csv(path("good.csv"), [""], select_cols=[2]),
            Csv(path("good.csv"), ["", ""], exclude_cols=[1]),
        ],
        "bad csv": lambda: [
            Csv(path("bad.csv"), [tf.int64, "?"]),
            Csv(path("bad.csv"), [tf.int64, "?"]).ignore_errors(),
            Csv(path("bad.csv"), [tf.int64, "?"], use_quote_delim=False).ignore_errors(),
        ],
        "csv of unordered columns": lambda: Csv(path("good.csv"), ["", ""], select_cols=[1, 0]),
        **regrouped_pipelines.pipelines(tf, folder),
    }


def shown(value):
    """`repr`, but the same on every Python: 3.12 changed an OrderedDict's."""
    if isinstance(value, collections.OrderedDict):
        return f"OrderedDict({list(value.items())})"
    if type(value) is tuple and len(value) > 1:
        return f"({', '.join(map(shown, value))})"
    return repr(value)


def described(tf, value):
    """A dataset's spec, cardinality and first elements, up to any error; or a plain element."""
    if isinstance(value, list):
        return [described(tf, item) for item in value]
    if not isinstance(value, tf.data.Dataset):

        def leaf(x):
            if isinstance(x, tf.data.Dataset):
                return [leaf(item) for item in x]
            if isinstance(x, tf.SparseTensor):
                return [leaf(x.indices), leaf(x.values), leaf(x.dense_shape)]
            return None if x is None else np.asarray(x).tolist()

        return shown(tf.nest.map_structure(leaf, value))
    elements = []
    try:
        for _, element in zip(range(40), value, strict=False):
            elements.append(described(tf, element))
    except tf.errors.OpError as error:
        elements.append(type(error).__name__)
    return f"{shown(value.element_spec)} x {int(value.cardinality())}: {' '.join(elements)}"


def outcome(tf, pipeline):
    try:
        return described(tf, pipeline())
    except (tf.errors.OpError, TypeError, ValueError) as error:
        return type(error).__name__


if __name__ == "__main__":
    import tensorflow

    with tempfile.TemporaryDirectory() as temporary:
        made = pipelines(tensorflow, Path(temporary))
        outcomes = {name: outcome(tensorflow, pipeline) for name, pipeline in made.items()}
    RECORDED.write_text(json.dumps(outcomes, indent=1) + "\n")
