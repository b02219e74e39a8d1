"""What plait's ragged tensors can do. `test_ragged.py` compares it with TensorFlow's answers."""

import numpy as np

TEXTS = ["a bb a", "", "né,c  d"]
PROGRAMS = {}


def program(function):
    """`function` gets strings and ragged numbers, both with an open number of rows."""

    def run(tf, wrap):
        numbers = tf.ragged.constant([[3, 1, 3], [], [0, 2]])
        specs = [tf.TensorSpec([None], tf.string), tf.RaggedTensorSpec([None, None], tf.int32)]
        call = wrap(lambda texts, rows: function(tf, texts, rows), input_signature=specs)
        found = tf.nest.flatten(call(tf.constant(TEXTS), numbers))
        return [f"{x!r} {x.dtype.name} {x.shape}" for x in found]

    PROGRAMS[function.__name__] = run
    return function


@program
def making(tf, texts, rows):
    return [
        tf.RaggedTensor.from_row_splits(texts, [0, 0, 3]),
        tf.RaggedTensor.from_row_lengths(rows.values, [1, 4, 0]),
        tf.RaggedTensor.from_value_rowids(texts, [1, 1, 2], 4),
        tf.RaggedTensor.from_value_rowids(texts, [1, 1, 2]),
        tf.ragged.constant([[[1.5, 2]], []], ragged_rank=1),
        tf.ragged.constant([1, 2]),
        tf.RaggedTensor.from_tensor(rows.to_tensor(), padding=0),
        tf.RaggedTensor.from_tensor(rows.to_tensor(), [2, 9, -1]),
    ]


@program
def parts(tf, texts, rows):
    sizes = rows.nrows(), rows.row_lengths(), rows.bounding_shape(), tf.shape(rows)[0]
    return sizes, rows.flat_values, rows.row_splits, rows.value_rowids(), rows[0], rows[-1]


@program
def padding(tf, texts, rows):
    dense = rows.to_tensor(), rows.to_tensor(-1, shape=[None, 2]), rows.to_tensor(shape=[4, 4])
    return dense, tf.strings.split(texts).to_tensor(), tf.sparse.to_dense(rows.to_sparse())


@program
def splitting(tf, texts, rows):
    strings = tf.strings
    words = strings.split(texts), strings.split(texts, ",", 1), strings.bytes_split(texts)
    older = tf.compat.v1.string_split(texts, ", ", result_type="RaggedTensor")
    points = strings.unicode_decode(texts, "UTF-8")
    return words, older, points, strings.unicode_split_with_offsets(texts, "UTF-8")


@program
def joining(tf, texts, rows):
    words, points = tf.strings.split(texts), tf.strings.unicode_decode(texts, "UTF-8")
    grams = tf.strings.ngrams(words, [1, 2]), tf.strings.ngrams(words, 2, pad_values="_")
    joined = tf.strings.reduce_join(words, -1, separator="-")
    return grams, joined, tf.strings.unicode_encode(points, "UTF-8")


@program
def mapping(tf, texts, rows):
    flat = tf.ragged.map_flat_values(tf.multiply, rows, rows), tf.cast(rows, tf.float32)
    sums = tf.map_fn(tf.reduce_sum, rows, fn_output_signature=tf.int32)
    return flat, sums, tf.map_fn(lambda x: tf.unique(x)[0], rows), tf.gather(rows, [2, 1, 2])


@program
def counting(tf, texts, rows):
    sparse = tf.sparse.to_dense(tf.sparse.bincount(rows, axis=-1))
    by_row = tf.math.bincount(rows, rows, axis=-1)
    return sparse, by_row, tf.math.bincount(rows), tf.math.bincount(rows, axis=-1, maxlength=2)


@program
def slicing(tf, texts, rows):
    vectors, two = tf.gather(tf.eye(4), rows), tf.size(texts) - 1
    inner = vectors[..., 1], vectors[1:, :1, None, 2:], vectors[0, 1, 1]
    return rows[1:], rows[::-1], rows[:, :two], rows[:, :-1], rows[..., ::-2], rows[2, 1:], inner


@program
def concatenating(tf, texts, rows):
    marks, vectors = tf.fill([3, 1], 9), tf.gather(tf.eye(4), rows)
    across = tf.concat([marks, rows, marks], 1), tf.concat([rows[:0], rows[:0]], -1)
    return across, tf.concat([rows, marks], 0), tf.concat([vectors, vectors], 2).to_tensor()


@program
def reducing(tf, texts, rows):
    numbers = tf.reduce_sum, tf.reduce_prod, tf.reduce_min, tf.reduce_max, tf.reduce_mean
    calls = [(f, rows) for f in numbers] + [(tf.reduce_all, rows > 0), (tf.reduce_any, rows > 2)]
    means = tf.reduce_mean(tf.gather(tf.eye(4), rows), 1, keepdims=True)
    return means, [(f(x), f(x, -1)) for f, x in calls]


@program
def arithmetic(tf, texts, rows):
    numbers = rows + 1, 2 - rows, rows * rows[:, ::-1], rows / 2, 7 // (rows + 1), abs(-rows) ** 2
    masks = rows == 3, rows != rows, (rows > 1) & ~(rows >= 3)
    return numbers, masks, (tf.gather(tf.eye(4), rows) * [1.0, 2.0, 3.0, 4.0]).to_tensor()


def batching(tf, wrap):
    def element(n):
        return {"counts": tf.range(n), "n": n, "words": tf.fill([n], "a")}

    elements = tf.data.Dataset.range(5).map(element)
    older = tf.data.experimental.dense_to_ragged_batch(2, True, tf.int32)
    found = [(x.element_spec, list(x)) for x in (elements.ragged_batch(3), elements.apply(older))]
    return [repr(x) for x in tf.nest.flatten(found)]


PROGRAMS["batching"] = batching


@program
def gradients(tf, texts, rows):
    values = tf.cast(rows.values, tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(values)
        padded = rows.with_values(values).to_tensor(shape=[None, 2]) ** 2
    return tf.convert_to_tensor(tape.gradient(padded, values))


@program
def dense_functions(tf, texts, rows):
    words, numbers = tf.strings.split(texts), tf.cast(rows, tf.float32)
    return [
        [tf.add(rows, 3), tf.subtract(1, rows), tf.maximum(rows, [[2], [0], [1]]), rows * [[2]]],
        [tf.square(rows), tf.nn.relu(numbers - 1), tf.floor(tf.exp(numbers)), tf.zeros_like(rows)],
        [tf.where(rows > 2, rows, 0), tf.add_n([rows, rows]), tf.clip_by_value(rows, 1, 2)],
        [tf.size(rows), tf.rank(rows), tf.reverse(rows, [1]), tf.reverse(rows, [0, -1])],
        [
            tf.tile(rows, [2, 2]),
            tf.squeeze(tf.expand_dims(rows, -1), [2]),
            tf.one_hot(rows, 2).values,
        ],
        [tf.strings.substr(words, 0, 1), tf.strings.join([words[:, :-1], words[:, 1:]], "+")],
    ]


@program
def ragged_functions(tf, texts, rows):
    return [
        [tf.ragged.range(rows.row_lengths()), tf.ragged.range([1, 5], [2.5, 6.0], 0.5)],
        [tf.ragged.boolean_mask(rows, rows > 1), tf.ragged.boolean_mask(rows, [True, True, False])],
        [tf.ragged.stack([rows[0], rows[1]]), tf.RaggedTensor.from_sparse(rows.to_sparse())],
        [rows.row_starts(), rows.row_limits(), rows.merge_dims(0, 1), rows.nested_row_lengths()],
        tf.ragged.row_splits_to_segment_ids(rows.row_splits),
        tf.ragged.segment_ids_to_row_splits([0, 0, 2], 4),
    ]


@program
def dense_beside_ragged(tf, texts, rows):
    column, row_spec = tf.constant([[1], [2], [3]]), tf.RaggedTensorSpec([None], tf.int32)
    shares = tf.nn.softmax(tf.cast(rows, tf.float32))
    return [
        [column - rows, column < rows, np.int32(2) * rows, tf.cast(shares * 1000, tf.int32)],
        [tf.gather(rows, 2), tf.strings.reduce_join(tf.strings.split(texts), separator="+")],
        tf.map_fn(tf.range, rows.values, fn_output_signature=row_spec),
        tf.map_fn(lambda row: row[1:], rows, fn_output_signature=row_spec),
    ]


@program
def features(tf, texts, rows):
    def record(*values):
        feature = tf.train.Feature(int64_list=tf.train.Int64List(value=values))
        return tf.train.Example(features={"feature": {"n": feature}}).SerializeToString()

    wanted = {"n": tf.io.RaggedFeature(tf.int64), "m": tf.io.RaggedFeature(tf.int64, "n")}
    batch = tf.io.parse_example([record(1, 2), record(), record(3)], wanted)
    return batch, batch["n"].row_splits, tf.io.parse_single_example(record(4, 5), wanted)


def datasets(tf, wrap):
    rows = tf.ragged.constant([[3, 1, 3], [], [0, 2]])
    sliced = tf.data.Dataset.from_tensor_slices((rows, ["a", "b", "c"]))
    spec = tf.RaggedTensorSpec([None, None], tf.int32)
    pipelines = [
        sliced,
        sliced.batch(2),
        sliced.ragged_batch(2, drop_remainder=True),
        sliced.batch(2).unbatch().skip(1),
        sliced.batch(2).rebatch(3),
        sliced.map(lambda row, _: row + 1).padded_batch(3),
        tf.data.Dataset.from_generator(lambda: [rows], output_signature=spec),
    ]
    return [
        f"{[part.shape for part in tf.nest.flatten(each.element_spec)]} {tf.nest.flatten(element)}"
        for each in pipelines
        for element in each
    ]


PROGRAMS["datasets"] = datasets
