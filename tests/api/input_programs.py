"""Programs with queues, readers and iterators, which run on plait and on TensorFlow 1.15.

Each yields results, which are recorded as text by `recorded_programs.py`.
"""

import contextlib
import gzip
import json
import tempfile
from pathlib import Path

import numpy as np

PROGRAMS = {}


def program(function):
    """Registers a generator of results. It takes `tf`, a session's `run` and a folder."""

    def results(tf, wrap):
        graph, folder = tf.Graph(), tempfile.TemporaryDirectory()
        with graph.as_default(), tf.Session() as session, folder as path:
            found = function(tf, session.run, Path(path))
            return [json.dumps(plain(x), sort_keys=True).replace(path, "") + "\n" for x in found]

    PROGRAMS[function.__name__] = results
    return function


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if hasattr(value, "as_list"):
        return None if value.ndims is None else value.as_list()
    if hasattr(value, "name"):
        return [value.name, plain(value.shape)] if hasattr(value, "shape") else value.name
    return value.decode("latin-1") if isinstance(value, bytes) else value


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__


def drained(run, fetches, feeds=None):
    """Every value, and then the name of the error that ended them."""
    values = [outcome(run, fetches, feeds)]
    while not isinstance(values[-1], str):
        values.append(outcome(run, fetches, feeds))
    return values


@contextlib.contextmanager
def runners(tf):
    tf.local_variables_initializer().run()
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coordinator)
    try:
        yield
    finally:
        coordinator.request_stop()
        coordinator.join(threads)


def queued(tf, *paths):
    queue = tf.FIFOQueue(9, tf.string, [])
    queue.enqueue_many([[str(path) for path in paths]]).run()
    queue.close().run()
    return queue


def one_shot(run, dataset):
    return drained(run, dataset.make_one_shot_iterator().get_next())


@program
def first_in_first_out(tf, run, folder):
    queue = tf.FIFOQueue(9, [tf.int32, tf.string], [[2], []], names=["x", "y"])
    many = queue.enqueue_many({"x": np.arange(12).reshape(6, 2), "y": list("abcdef")})
    one = queue.enqueue({"x": [7, 7], "y": "z"})
    fetches = queue.dequeue(), queue.dequeue_many(2), queue.dequeue_up_to(3), queue.size()
    yield queue.name, queue.shapes, queue.dtypes, many, one, fetches, queue.is_closed()
    yield [run(x) for x in (many, one, *fetches, queue.dequeue_many(0), queue.close())]
    yield [outcome(run, x) for x in (queue.is_closed(), one, fetches[1], fetches[2], *fetches)]


@program
def shuffled_padded_and_ranked(tf, run, folder):
    shuffled = tf.RandomShuffleQueue(20, 3, tf.int64, [], seed=5)
    run(shuffled.enqueue_many([np.arange(9)]))
    yield run(shuffled.dequeue_many(6)), run(shuffled.close()), drained(run, shuffled.dequeue())
    padded = tf.PaddingFIFOQueue(5, [tf.float32, tf.string], [[None, 2], [None]])
    for size in (1, 3, 0):
        run(padded.enqueue([np.ones((size, 2), np.float32), ["a"] * (4 - size)]))
    yield padded.dequeue_many(3), run(padded.dequeue_many(3))
    ranked = tf.PriorityQueue(5, [tf.string], [[]])
    run(ranked.enqueue_many([[5, -1, 3], list("abc")]))
    yield run(ranked.dequeue()), run(ranked.dequeue_many(2))


@program
def shared_and_chosen_queues(tf, run, folder):
    first, again = (tf.FIFOQueue(5, tf.int32, shared_name="one") for _ in range(2))
    other, index = tf.FIFOQueue(5, tf.int32), tf.placeholder(tf.int32)
    run([first.enqueue([[1, 2]]), other.enqueue(3)])
    chosen = tf.QueueBase.from_list(index, [again, other]).dequeue()
    yield [outcome(run, chosen, {index: each}) for each in (1, 0, 2)]
    yield outcome(run, tf.FIFOQueue(6, tf.int32, shared_name="one").size())


@program
def both_ends_in_one_run(tf, run, folder):
    queue, step = tf.FIFOQueue(1, tf.int32, []), tf.Variable(4)
    take, put = queue.dequeue(), queue.enqueue(step + 1)
    run(step.initializer)
    yield run([take, put]), run(put), run([put, queue.dequeue()])
    again = queue.enqueue(take * 2)
    yield run([take, again]), run(again), run(take)
    with tf.control_dependencies([put]):
        yield run(queue.dequeue())
    grouped = tf.group(queue.enqueue(9))
    yield run([grouped, queue.dequeue()])


@program
def queues_in_loops_and_branches(tf, run, folder):
    queue, flag = tf.FIFOQueue(9, tf.float32, []), tf.placeholder(tf.bool, [])
    run(queue.enqueue_many([[1, 2, 3, 4, 5]]))
    maybe = tf.cond(flag, queue.dequeue, lambda: -1.0)
    yield run(maybe, {flag: False}), run(maybe, {flag: True})
    yield run(
        tf.while_loop(lambda n, x: n < 3, lambda n, x: (n + 1, x + queue.dequeue()), [0, 0.0])
    )
    run(tf.cond(flag, lambda: queue.enqueue(8.0), tf.no_op), {flag: True})
    yield run(queue.size())


@program
def misused_queues(tf, run, folder):
    queue, anything = tf.FIFOQueue(2, tf.int32, [[2]]), tf.placeholder(tf.int32)
    yield outcome(queue.enqueue, [[1, 2, 3]]), outcome(queue.enqueue, {"x": 1})
    yield outcome(queue.enqueue, tf.zeros([2])), outcome(queue.enqueue_many, 1)
    yield outcome(run, queue.enqueue(anything), {anything: [1]})
    yield outcome(run, queue.dequeue_many(anything), {anything: -1})
    yield outcome(run, tf.FIFOQueue(2, tf.int32).dequeue_many(1))
    yield outcome(tf.FIFOQueue, 2, tf.int32, [[None]]), outcome(tf.FIFOQueue, 2, tf.int32, [[], []])
    yield outcome(run, tf.RandomShuffleQueue(2, 2, tf.int32).size())
    yield outcome(run, queue.dequeue(), options=tf.RunOptions(timeout_in_ms=20))
    yield outcome(tf.train.QueueRunner, queue), outcome(tf.train.start_queue_runners, "session")
    yield outcome(tf.train.string_input_producer, []), outcome(tf.train.batch, [anything], 2)
    yield outcome(tf.train.batch, [tf.placeholder(tf.int32, [None])], 2)
    yield outcome(tf.train.shuffle_batch, [1], 2, 5, 5), outcome(tf.train.limit_epochs, 1, 0)


@program
def producers(tf, run, folder):
    names = tf.train.string_input_producer(list("abcd"), num_epochs=2, seed=3)
    numbers = tf.train.range_input_producer(3, num_epochs=2, shuffle=False)
    rows = tf.train.slice_input_producer([np.eye(3), list("xyz")], num_epochs=2, seed=1)
    pairs = tf.train.input_producer([[1, 2], [3, 4]], num_epochs=1, shuffle=False, name="pairs")
    yield names.name, numbers.name, rows, pairs.name, tf.local_variables()
    yield tf.get_collection("summaries"), tf.get_collection("queue_runners")
    with runners(tf):
        yield [drained(run, x) for x in (names.dequeue(), numbers.dequeue(), rows, pairs.dequeue())]


@program
def batches(tf, run, folder):
    def number():
        return tf.train.range_input_producer(7, 1, shuffle=False).dequeue()

    train, kept = tf.train, number()
    made = [
        train.batch([number()], 3),
        train.batch({"a": number(), "b": "x"}, 3, allow_smaller_final_batch=True, name="named"),
        train.batch([tf.range(number())], 3, dynamic_pad=True),
        train.batch([tf.range(number())], 8, capacity=4, enqueue_many=True),
        train.maybe_batch([kept, kept * 2], kept > 2, 2),
        train.maybe_batch([tf.range(3) + number()], [True, False, True], 4, enqueue_many=True),
        train.shuffle_batch([number()], 2, capacity=20, min_after_dequeue=10, seed=4),
        train.maybe_shuffle_batch([number()], 2, 20, 10, True, seed=4),
    ]
    joined = [
        train.batch([number()], 7, num_threads=3),
        train.batch_join([[number()], [number() + 7]], 14),
        train.shuffle_batch_join([[number()], [number() + 7]], 14, 20, 3),
        train.maybe_batch_join([[number()], [number() + 7]], True, 14),
        train.maybe_shuffle_batch_join([[number()], [number() + 7]], 14, 20, 3, True),
    ]
    yield made, joined, tf.get_collection("summaries")
    with runners(tf):
        yield from (drained(run, batch) for batch in made)
        yield [sorted(run(batch)) for batch in joined]


@program
def contrib_queues(tf, run, folder):
    first, second, third = (tf.train.range_input_producer(7, 1, False).dequeue() for _ in range(3))
    by_length = tf.contrib.training.bucket_by_sequence_length(
        first, [tf.range(first)], 2, [2, 4], dynamic_pad=True
    )
    by_parity = tf.contrib.training.bucket(
        {"x": second}, second % 2, [3, 2], 2, allow_smaller_final_batch=True
    )
    ahead = tf.contrib.slim.prefetch_queue.prefetch_queue({"x": tf.train.batch([third], 3)})
    yield by_length, by_parity, ahead.name
    with runners(tf):
        for batch in (by_length, by_parity, ahead.dequeue()):
            yield sorted(map(str, plain(drained(run, batch))))


@program
def sparse_batches(tf, run, folder):
    def labels(*leading):
        count = tf.train.range_input_producer(4, 1, shuffle=False).dequeue()
        dense = tf.ones([*leading, 1], tf.int32) * tf.range(count + 1)
        places = tf.where(dense > 0)
        return tf.SparseTensor(places, tf.gather_nd(dense, places), tf.shape(dense, None, tf.int64))

    made = [
        tf.train.batch([labels(), 1.5], 3, allow_smaller_final_batch=True),
        tf.train.batch({"x": labels(2)}, 3, enqueue_many=True),
        tf.train.maybe_batch([labels(2)], [False, True], 2, enqueue_many=True),
        tf.train.shuffle_batch([labels()], 2, 20, 10, seed=1),
    ]
    yield made[0][0].dense_shape.shape, made[0][0].indices.shape
    with runners(tf):
        yield from (drained(run, batch) for batch in made)


@program
def serialized_sparse_tensors(tf, run, folder):
    sparse = tf.SparseTensor([[0, 1], [2, 0], [2, 3]], [1.5, 2.5, 3.5], [3, 4])
    rows, whole = tf.serialize_many_sparse(sparse), tf.serialize_sparse(sparse)
    yield whole.shape, run(whole), run(rows)
    yield run(tf.deserialize_many_sparse(rows, tf.float32))
    yield outcome(run, tf.deserialize_many_sparse(rows, tf.int32))


@program
def failing_runner(tf, run, folder):
    batch = tf.train.batch([tf.reshape(tf.read_file(str(folder / "absent")), [])], 2)
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coordinator)
    yield len(threads), outcome(run, batch), outcome(coordinator.join, threads)


@program
def forgotten_local_variables(tf, run, folder):
    name = tf.train.string_input_producer(["a"], num_epochs=1).dequeue()
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coordinator)
    yield outcome(run, name), outcome(coordinator.join, threads)


@program
def readers(tf, run, folder):
    text, binary, packed = folder / "a.txt", folder / "b.bin", folder / "c.gz"
    text.write_bytes(b"head\none\r\n\ntwo")
    binary.write_bytes(b"HabcdefgF")
    packed.write_bytes(gzip.compress(b"abcdef"))
    lines = tf.TextLineReader(skip_header_lines=1)
    read = lines.read(queued(tf, text, text))
    yield read, drained(run, read)
    counts = lines.num_records_produced(), lines.num_work_units_completed()
    yield run(counts), run(lines.reset()), run(counts)
    yield drained(run, tf.TextLineReader().read_up_to(queued(tf, text, text), 3))
    for reader, paths in [
        (tf.WholeFileReader(), [text, binary, folder / "absent"]),
        (tf.IdentityReader(), ["x", "y"]),
        (tf.FixedLengthRecordReader(3, 1, 1), [binary]),
        (tf.FixedLengthRecordReader(3, hop_bytes=2), [binary]),
        (tf.FixedLengthRecordReader(2, encoding="GZIP"), [packed]),
        (tf.TFRecordReader(), [text]),
    ]:
        read = reader.read(queued(tf, *paths))
        yield reader.reader_ref.name, drained(run, read)


def write_examples(tf, path, options=None):
    with tf.python_io.TFRecordWriter(str(path), options) as writer:
        for number in range(5):
            example = tf.train.Example()
            example.features.feature["label"].int64_list.value.append(number)
            writer.write(example.SerializeToString())
    return {"label": tf.FixedLenFeature([], tf.int64)}


@program
def record_pipeline(tf, run, folder):
    options = tf.python_io.TFRecordOptions(tf.python_io.TFRecordCompressionType.GZIP)
    features = write_examples(tf, folder / "a.records", options)
    files = tf.train.match_filenames_once(str(folder / "*.records"))
    key, value = tf.TFRecordReader(options=options).read(tf.train.string_input_producer(files, 1))
    batch = tf.train.batch([key, tf.parse_single_example(value, features)["label"]], 2)
    with runners(tf):
        yield files.name, drained(run, batch)


@program
def one_shot_iterators(tf, run, folder):
    dataset = tf.data.Dataset.from_tensor_slices(({"x": np.eye(3)}, list("abc"))).repeat(2).batch(4)
    iterator = tf.data.make_one_shot_iterator(dataset)
    element = iterator.get_next()
    yield element, dataset.output_types, iterator.output_shapes, drained(run, element)
    yield outcome(run, element), outcome(lambda: iterator.initializer), outcome(iter, dataset)
    with tf.Session() as other:
        yield other.run(element)
    count = tf.placeholder(tf.int64, [])
    yield outcome(tf.data.Dataset.range(count).make_one_shot_iterator)
    yield outcome(tf.data.Dataset.range(2).map(lambda x: x + count).make_one_shot_iterator)


@program
def initializable_iterators(tf, run, folder):
    rows, scale = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [])
    size = tf.placeholder(tf.int64)
    dataset = tf.data.Dataset.from_tensor_slices(rows).map(lambda x: x * scale).batch(size)
    iterator = dataset.prefetch(1).make_initializable_iterator()
    element, data = iterator.get_next(), np.float32([1, 2, 3])
    yield element, iterator.initializer, outcome(run, element), outcome(run, iterator.initializer)
    for factor in (1, 2):
        run(iterator.initializer, {rows: data, scale: factor, size: factor})
        yield drained(run, element)
    yield run(element + 1, {element: [5.0]})
    optional = tf.data.experimental.get_next_as_optional(iterator)
    yield run(optional.has_value())
    run(iterator.initializer, {rows: data, scale: 1, size: 2})
    yield run([optional.has_value(), optional.get_value()])


@program
def switched_iterators(tf, run, folder):
    few, many = tf.data.Dataset.range(2), tf.data.Dataset.range(5, 9)
    shared = tf.data.Iterator.from_structure(few.output_types, few.output_shapes)
    element = shared.get_next()
    for dataset in (few, many):
        yield run(shared.make_initializer(dataset)), drained(run, element)
    yield outcome(shared.make_initializer, few.batch(2))
    yield outcome(shared.make_initializer, few.map(tf.to_float))
    yield outcome(shared.make_initializer, tf.data.Dataset.zip((few, few)))
    handle = tf.placeholder(tf.string, [])
    element = tf.data.Iterator.from_string_handle(handle, tf.int64, []).get_next()
    sources = few, many, few.map(tf.to_float)
    a, b, c = run([x.make_one_shot_iterator().string_handle() for x in sources])
    yield [outcome(run, element, {handle: x}) for x in (a, b, a, a, b, c, "none")]
    listed = tf.data.Iterator.from_structure((tf.int64, tf.int64), ([None], tf.TensorShape(None)))
    run(listed.make_initializer(tf.data.Dataset.zip((few.batch(2, True), many))))
    yield listed.output_shapes, run(listed.get_next())


@program
def captured_state(tf, run, folder):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)
    old, new = tf.Variable(10), tf.Variable(100, use_resource=True)
    words = tf.data.Dataset.from_tensor_slices(["a b", "c"])
    words = words.map(lambda line: tf.string_split([line]).values)
    ids = words.map(lambda x: table.lookup(x) + old + new).padded_batch(2, [None], 7).repeat(2)
    iterator = ids.make_initializable_iterator()
    element = iterator.get_next()
    run([tf.tables_initializer(), tf.global_variables_initializer()])
    yield run(iterator.initializer), run(element), run(new.assign(200)), run(element)


@program
def python_in_datasets(tf, run, folder):
    def pairs(count):
        for size in range(count):
            yield ([size] * size, "ab"[:size]), size

    kinds = ((tf.int32, tf.string), tf.int32), (([None], ()), ())
    dataset = tf.data.Dataset.from_generator(pairs, *kinds, args=[3])
    yield one_shot(run, dataset.padded_batch(2, kinds[1], ((0, ""), 0)).prefetch(1))
    numbers = tf.data.Dataset.range(4)
    yield one_shot(run, numbers.map(lambda x: tuple(tf.py_func(divmod, [x, 2], [tf.int64] * 2)), 2))
    yield one_shot(run, numbers.map(lambda x: tf.py_func(lambda x: [x][x], [x], tf.int64)))
    yield one_shot(run, numbers.map(lambda x: tf.cond(x > 1, lambda: x, lambda: -x)))
    yield one_shot(run, numbers.map(lambda x: x + tf.zeros([2], tf.int64).shape[0].value))


@program
def shuffled_datasets(tf, run, folder):
    numbers = tf.data.Dataset.range(6)
    for dataset in (
        numbers.shuffle(4, seed=2).repeat(3),
        numbers.shuffle(4, 2, reshuffle_each_iteration=False).repeat(2),
    ):
        iterator = dataset.batch(6).make_initializable_iterator()
        element = iterator.get_next()
        yield [(run(iterator.initializer), drained(run, element)) for _ in range(2)]
    tf.set_random_seed(7)
    yield one_shot(run, numbers.shuffle(6, 1).batch(6))
    yield one_shot(run, numbers.shuffle(9, 1).repeat(2).batch(4))
    yield one_shot(run, numbers.shuffle(6, 1).batch(6).repeat(2))


@program
def contrib_transformations(tf, run, folder):
    numbers, data = tf.data.Dataset.range(7), tf.contrib.data
    for change in (
        data.map_and_batch(lambda x: x * 2, batch_size=3, drop_remainder=True),
        data.parallel_interleave(lambda x: numbers.take(x), cycle_length=1),
        data.group_by_window(lambda x: x % 2, lambda _, x: x.batch(2), window_size=2),
        data.sliding_window_batch(3, window_shift=2),
        data.assert_element_shape(tf.TensorShape([])),
        data.enumerate_dataset(3),
        tf.data.experimental.copy_to_device("/cpu:0"),
    ):
        changed = numbers.apply(change)
        iterator = changed.make_initializable_iterator()
        yield changed.output_shapes, run(iterator.initializer), drained(run, iterator.get_next())
    yield run(numbers.reduce(np.int64(0), tf.add)), run(data.get_single_element(numbers.take(1)))


@program
def datasets_of_files(tf, run, folder):
    path, experimental = str(folder / "a.records"), tf.data.experimental
    features = write_examples(tf, path)
    records = tf.data.Dataset.list_files(path).flat_map(tf.data.TFRecordDataset)
    yield one_shot(run, records.batch(3).apply(experimental.parse_example_dataset(features)))
    run(experimental.TFRecordWriter(path + ".copy", "GZIP").write(records.take(2)))
    yield one_shot(run, tf.data.TFRecordDataset([path + ".copy"], "GZIP"))
    options = {"label_key": "label", "num_epochs": 2, "shuffle": False, "drop_final_batch": True}
    yield one_shot(run, experimental.make_batched_features_dataset(path, 4, features, **options))
    batch = tf.contrib.data.read_batch_features(
        path, 3, features, randomize_input=False, num_epochs=1
    )
    yield drained(run, batch)


@program
def written_runners(tf, run, folder):
    with tf.Graph().as_default():
        tf.train.batch([tf.train.range_input_producer(4, 1, False).dequeue()], 2, name="numbers")
        meta_graph = tf.train.export_meta_graph()
    tf.train.import_meta_graph(meta_graph, import_scope="old")
    yield [str(runner.to_proto()) for runner in tf.get_collection("queue_runners")]
    with runners(tf):
        yield drained(run, "old/numbers:0")


@program
def single_examples(tf, run, folder):
    def record(**lists):
        example = tf.train.Example()
        for key, (kind, values) in lists.items():
            getattr(example.features.feature[key], kind).value.extend(values)
        return example.SerializeToString()

    fixed, fed = tf.FixedLenFeature, tf.placeholder(tf.string, [])
    features = {"a": fixed([], tf.int64), "b": fixed([2, 1], tf.float32, [[7], [8]])}
    parsed = tf.parse_single_example(fed, {**features, "c": fixed([], tf.string, "no")})
    fetches = [parsed, tf.decode_raw(parsed["c"], tf.int16)]
    a = "int64_list", [-(2**62)]
    for serialized in [
        record(a=a, b=("float_list", [1.5, 2]), c=("bytes_list", [b"\1\2\0\0"])),
        record(a=a),
        record(a=a, c=("bytes_list", [b""])),
        record(a=a, c=("bytes_list", [b"odd"])),
        record(a=a, b=("float_list", [1])),
        record(a=a, b=("int64_list", [1, 2])),
        record(a=("int64_list", [1, 2])),
        record(),
        b"\x0a\x7f",
        record(a=a, other=a),
    ]:
        yield outcome(run, fetches, {fed: serialized})


@program
def every_element_is_checked(tf, run, folder):
    queue, fed = tf.FIFOQueue(9, tf.int32, [[600]]), tf.placeholder(tf.int32, [None])
    enqueue = queue.enqueue([tf.reshape(fed, tf.shape(fed))])
    for size in (600, 600, 599, 599, 600):
        yield outcome(run, enqueue, {fed: np.arange(size) + run(queue.size())})
    yield run(queue.dequeue_many(3))[:, ::299]
    columns = tf.data.Dataset.from_tensor_slices(np.arange(1200).reshape(600, 2).T)
    yield run(columns.batch(2).make_one_shot_iterator().get_next())[:, ::299]


@program
def vocabularies(tf, run, folder):
    lookup, path = tf.contrib.lookup, str(folder / "words")
    Path(path).write_text("a,5\nb,7\nc,9\n")
    words, numbers = tf.constant(["b", "b,7", "c,9", "x", "y"]), tf.constant([1, 7, 2], tf.int64)
    columns = {"key_column_index": 0, "value_column_index": 1, "delimiter": ","}
    hashers = [lookup.StrongHashSpec([1, 2]), lookup.HasherSpec("legacy", None)]
    pairs = lookup.HashTable(lookup.KeyValueTensorInitializer(["x", "b"], numbers[:2]), 7)
    forward = [
        lookup.index_table_from_file(path),
        lookup.index_table_from_file(path, 9, vocab_size=2),
        lookup.index_table_from_file(path, default_value=0, **columns),
        lookup.string_to_index_table_from_file(path, 3),
        lookup.string_to_index_table_from_tensor(["y"], default_value=4),
        *[lookup.index_table_from_tensor(["y", "b"], 99, hasher_spec=x) for x in hashers],
        lookup.HashTable(lookup.TextFileIdTableInitializer(path), -3),
        *[lookup.IdTableWithHashBuckets(*x) for x in [(pairs, 0), (pairs, 50), (None, 50)]],
    ]
    backward = [
        lookup.index_to_string_table_from_file(path),
        lookup.index_to_string_table_from_file(path, 2, "?"),
        lookup.index_to_string_table_from_tensor(mapping=["p", "q"]),
        lookup.index_table_from_tensor([7, 1], 5, dtype=tf.int64),
        lookup.HashTable(lookup.TextFileStringTableInitializer(path, 1, 0, delimiter=","), ""),
    ]
    direct = lookup.string_to_index(words, ["x"]), lookup.index_to_string(numbers, ["p", "q"])
    yield outcome(run, pairs.lookup(words))
    run(pairs.init)
    yield run(pairs.lookup(words))
    run(tf.tables_initializer())
    yield run([[x.lookup(words), x.size()] for x in forward])
    yield run([[x.lookup(numbers), x.size()] for x in backward]), run(direct)
    first, second = (
        lookup.HashTable(lookup.KeyValueTensorInitializer(["x"], [1.5]), 0.0, "both") for _ in "12"
    )
    run(first.init)
    yield outcome(run, second.lookup(words))
    mutable = lookup.MutableHashTable(tf.string, tf.int64, -1)
    run(mutable.insert(words[:3], numbers))
    yield run(mutable.lookup(words))
    yield outcome(lookup.index_table_from_file), outcome(lookup.index_table_from_file, path, -1)
    yield outcome(lookup.index_to_string_table_from_file, path, 0)
    yield [outcome(lookup.index_table_from_tensor, x) for x in (None, [1])]
    yield outcome(lookup.index_table_from_tensor, [1.0], dtype=tf.float32)
    yield outcome(lookup.index_table_from_tensor, ["a"], 1, hasher_spec=1)
    yield outcome(lookup.IdTableWithHashBuckets, None, 0), outcome(lookup.StrongHashSpec, [1])
