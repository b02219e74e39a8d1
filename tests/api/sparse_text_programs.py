"""Sparse tensors, strings and tables, with their results as text: see `recorded_programs`."""

import functools
import inspect

import numpy as np

from tests.api.recorded_programs import or_refusal


def inputs(tf):
    """Two sparse matrices, a string and a matrix of strings."""
    a = tf.SparseTensor([[0, 1], [0, 3], [2, 0], [2, 3]], [1.0, -2.0, -3.0, -4.0], [3, 5])
    b = tf.SparseTensor([[0, 3], [1, 1], [2, 3]], [5.0, -6.0, 7.0], [3, 5])
    return a, b, tf.constant("aé€".encode() + b"\xff"), tf.constant([list("abc"), list("def")])


def calls(tf):
    """For each name, a function of `inputs`. It is given only those that it names."""
    sparse, strings, lookup = tf.sparse, tf.strings, tf.lookup
    rows = tf.reshape(tf.range(8.0), [4, 2])

    def gradient(function, a):
        with tf.GradientTape() as tape:
            tape.watch(a.values)
            values = function(a).values
            loss = tf.reduce_sum(values * tf.cumsum(tf.ones_like(values)))
        return tf.convert_to_tensor(tape.gradient(loss, a.values))

    def segment_gradient(reduce, **options):
        with tf.GradientTape() as tape:
            tape.watch(rows)
            result = reduce(rows, [3, 0, 3], [0, 0, 2], **options)
        found = tape.gradient(result, rows)
        return result, isinstance(found, tf.IndexedSlices), tf.convert_to_tensor(found)

    def ids(a):
        return sparse.map_values(lambda x: tf.cast(tf.abs(x), tf.int64) // 2, a)

    def wide(a):
        return sparse.reset_shape(a, [4, 6])

    def changed(table, words, values):
        table.insert(words[0], values)
        before = table.lookup(words[:, 1])
        table.remove(words[0, :1])
        table.insert(words[0, 2:], values[:1])
        return before, table[words[0]], table.size()

    def mutable(default=-1):
        with tf.init_scope():
            return lookup.experimental.MutableHashTable(tf.string, tf.int64, default)

    def dense(empty="", deleted="$"):
        with tf.init_scope():
            return lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, empty, deleted)

    def exported(words):
        table = mutable([0, 0])
        table.insert(words[0, :1], [[1, 2]])
        return table.export()

    def static(kind, argument, keys=("a", "e")):
        with tf.init_scope():
            return kind(lookup.KeyValueTensorInitializer(keys, np.int64([1, 0])), argument)

    return {
        "concat": lambda a, b: [sparse.concat(0, [a, b]), sparse.concat(-1, [a, b, a])],
        "concat expanding": lambda a: sparse.concat(0, [a, wide(a)], True),
        "concat unequal": lambda a: sparse.concat(0, [a, wide(a)]),
        "expand": lambda a: [sparse.expand_dims(a, axis) for axis in (None, 0, -2)],
        "eye": lambda: [sparse.eye(2), sparse.eye(3, 2, tf.int32)],
        "slice": lambda a: [sparse.slice(a, [0, 1], [2, 9]), sparse.slice(a, [4, 0], [1, 1])],
        "slice gradient": lambda a: gradient(lambda x: sparse.slice(x, [0, 1], [3, 3]), a),
        "slice too few": lambda a: sparse.slice(a, [0], [1]),
        "split": lambda a: sparse.split(a, 3, -1),
        "split too many": lambda a: sparse.split(a, 4, 0),
        "split no axis": lambda a: sparse.split(a, 1, 2),
        "reset": lambda a: [wide(a), sparse.reset_shape(a), sparse.reset_shape(sparse.eye(0))],
        "reset smaller": lambda a: sparse.reset_shape(a, [3, 4]),
        "indicator": lambda a: sparse.to_indicator(ids(a), 4),
        "map": lambda a: sparse.map_values(tf.add, a, y=a),
        "extremes": lambda a, b: [sparse.maximum(a, b), sparse.minimum(a, b)],
        "extremes unequal": lambda a: sparse.maximum(a, wide(a)),
        "max": lambda a: [
            sparse.reduce_max(a),
            sparse.reduce_max(a, 0),
            sparse.reduce_max(a, [-1], True),
            sparse.reduce_max(a, 1, output_is_sparse=True),
        ],
        "softmax": lambda a: [sparse.softmax(a), gradient(sparse.softmax, a)],
        "fill": lambda a: sparse.fill_empty_rows(wide(a), 9),
        "segments": lambda: [
            segment_gradient(sparse.segment_sum, sparse_gradient=True),
            segment_gradient(sparse.segment_mean, num_segments=4),
            segment_gradient(sparse.segment_sqrt_n),
        ],
        "mask": lambda: (
            sparse.mask(tf.IndexedSlices(rows, tf.constant([7, 2, 5, 1])), [5, 7]).values
        ),
        "count": lambda a: [
            sparse.bincount(ids(a)),
            sparse.bincount(ids(a), a, axis=-1, minlength=7),
            sparse.bincount([[3, 1, 3], [9, 0, 0]], axis=-1, maxlength=5, binary_output=True),
            sparse.bincount([2, 2, 0], [0.5, 1, 2], axis=-1, maxlength=8),
        ],
        "count negatives": lambda: sparse.bincount([1, -1]),
        "scale": lambda a: [a * 2, a * tf.range(5.0), a / [[1.0], [2.0], [4.0]]],
        "scale unequal": lambda a: a * tf.ones([2, 5]),
        "retain": lambda a: sparse.retain(a, a.values < -2),
        "decode": lambda text: [
            strings.unicode_decode(text, "UTF-8"),
            strings.unicode_split_with_offsets(text, "UTF-8", "ignore"),
            strings.bytes_split(text),
        ],
        "decode strictly": lambda text: strings.unicode_split(text, "UTF-8", "strict"),
        "encode": lambda: [strings.unicode_encode(x, "UTF-8") for x in ([233, 97], [[97], [98]])],
        "ngrams": lambda words: [
            strings.ngrams(words, [2, 3], "-"),
            strings.ngrams(words[0], 3, pad_values=("<", ">"), padding_width=1),
            strings.ngrams(words, 5),
            strings.ngrams(words, 5, preserve_short_sequences=True),
        ],
        "ngrams of no width": lambda words: strings.ngrams(words, 0),
        "serialize": lambda words: tf.io.parse_tensor(tf.io.serialize_tensor(words), tf.string),
        "mutable": lambda words: changed(mutable(), words, [1, 2, 3]),
        "mutable vectors": lambda words: changed(mutable([0, 9]), words, [[1, 2], [3, 4], [5, 6]]),
        "mutable defaults": lambda words: mutable().lookup(words[0], np.int64([4, 5, 6])),
        "mutable export": exported,
        "mutable too few values": lambda words: mutable().insert(words[0], [1, 2]),
        "mutable other keys": lambda: mutable().lookup(tf.constant([1])),
        "dense": lambda words: changed(dense(), words, [1, 2, 3]),
        "dense empty key": lambda words: dense("b").lookup(words[0]),
        "dense equal keys": lambda: dense("$").size(),
        "static": lambda words: static(lookup.StaticHashTable, 7)[words],
        "static sparse": lambda a: static(lookup.StaticHashTable, 7, np.int64([1, 2])).lookup(
            ids(a)
        ),
        "static two values": lambda: static(lookup.StaticHashTable, 7, ("a", "a")).size(),
        "vocabulary": lambda words: static(lookup.StaticVocabularyTable, 5)[words],
    }


def described(tf, result):
    arrays = map(np.asarray, tf.nest.flatten(result, expand_composites=True))
    rounded = (x.astype(float).round(4) if x.dtype.kind == "f" else x for x in arrays)
    return " ".join(f"{x.dtype}{x.tolist()}" for x in rounded)


def run(function, tf, wrap):
    given = dict(zip(("a", "b", "text", "words"), inputs(tf), strict=True))
    arguments = [given[name] for name in inspect.signature(function).parameters]
    return or_refusal(tf, lambda: described(tf, wrap(function)(*arguments)))


def programs(tf):
    return {name: functools.partial(run, function) for name, function in calls(tf).items()}
