"""More of `pipelines.py`: grouping, mixing, sparse elements and `tf.data.experimental`."""

FILES = {
    "people.csv": b'id,big,height,name,none\r\n1,3000000000,1.5,"Lee, A",\r\n2,4,,Bo,\r\n3,5,2,?,',
    "uneven.csv": b"a,b\n1,2\n3\n4,5\n",
}


def pipelines(tf, folder):
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    Dataset, more = tf.data.Dataset, tf.data.experimental
    count, slices = Dataset.range, Dataset.from_tensor_slices
    choose, sample = Dataset.choose_from_datasets, Dataset.sample_from_datasets

    def rows():
        return slices([1, 4, 2, 5, 3, 0]).map(lambda n: tf.range(n))

    def buckets(*arguments, **options):
        return rows().bucket_by_sequence_length(tf.size, *arguments, **options)

    def windows(**sizing):
        return count(9).group_by_window(lambda n: -n % 3, lambda _, w: w.batch(9), **sizing)

    def three():
        return [count(3), count(10, 15), count(20, 22)]

    def matrix():
        return tf.sparse.from_dense([[0, 1, 0, 2], [0, 0, 0, 0], [3, 0, 0, 0]])

    def table(name="people.csv", **options):
        options = {"num_epochs": 1, "shuffle": False, **options}
        return more.make_csv_dataset(str(folder / name), 2, **options)

    def resampled(**options):
        return count(60).rejection_resample(lambda n: tf.cast(n % 4 == 0, tf.int32), **options)

    def cached_twice():
        path = str(folder / "cache")
        first = count(3).map(lambda n: (tf.strings.as_string(n), tf.range(n))).cache(path)
        list(first)
        return count(9, 12).map(lambda n: (tf.strings.as_string(n), tf.range(n))).cache(path)

    def in_function():
        @tf.function
        def total(size):
            groups = count(7).group_by_window(lambda n: n % size, lambda _, w: w.batch(size), size)
            result = tf.constant(0, tf.int64)
            for row in groups.unbatch().map(lambda n: tf.range(n)).sparse_batch(size, [9]):
                result = result * 3 + tf.sparse.reduce_sum(row) + row.shape[1]
            return result

        return total(tf.constant(2, tf.int64))

    summing = more.Reducer(lambda key: key, lambda total, n: total + n, lambda total: -total)
    return {
        "counter": lambda: [Dataset.counter(5, -2).take(3), more.Counter(dtype=tf.int32)],
        "random": lambda: [Dataset.random(4).take(2).repeat(2), Dataset.random(0)],
        "random anew": lambda: Dataset.random(4, True).take(2).repeat(2),
        "unique": lambda: [slices([3, 1, 3, 2, 1]).unique(), slices(list("aba")).unique()],
        "unique floats": lambda: slices([1.0]).unique(),
        "rebatch": lambda: [
            count(8).batch(4, True).rebatch(2),
            count(8).batch(3).rebatch([1, 4]),
            count(8).batch(2).rebatch(3, True),
            count(9).batch(3, True).rebatch(2),
        ],
        "rebatch scalars": lambda: count(3).rebatch(2),
        "group by window": lambda: [
            windows(window_size=2),
            windows(window_size_func=lambda k: k + 1),
        ],
        "group without size": windows,
        "group by none": lambda: windows(window_size=0),
        "group for ever": lambda: count(2).repeat().group_by_window(lambda n: n, lambda _, w: w, 2),
        "group by reducer": lambda: count(7).apply(
            more.group_by_reducer(lambda n: -n % 3, summing)
        ),
        "buckets": lambda: buckets([3], [2, 3], padding_values=-1),
        "buckets to the boundary": lambda: buckets([3, 7], [2, 2, 2], pad_to_bucket_boundary=True),
        "buckets without padding": lambda: buckets([2, 3], [1, 1, 1], no_padding=True),
        "buckets without remainder": lambda: buckets([3], [2, 2], drop_remainder=True),
        "buckets without sizes": lambda: buckets([3], [2]),
        "choose": lambda: [choose(three(), count(3).repeat(), stops) for stops in (True, False)],
        "choose outside": lambda: choose(three(), count(2, 5)),
        "choose by int32": lambda: choose(three(), slices([0])),
        "choose of two types": lambda: choose([count(1), slices([0])], count(2)),
        "sample": lambda: [
            sample(three(), seed=3),
            sample(three(), [0.2, 0.8, 0.0], 1),
            sample(three(), tf.constant([0.3, 0.3, 0.4]), 2, True),
            sample([count(2).repeat(), count(5, 7)], seed=5),
        ],
        "sample by a dataset": lambda: sample(
            three(), Dataset.from_tensors([0.2, 0.5, 0.3]).repeat(), 7
        ),
        "sample by too few": lambda: sample(three(), [1.0]),
        "sample by integers": lambda: sample(three(), [1, 1, 1]),
        "resample": lambda: resampled(target_dist=[0.5, 0.5], initial_dist=[0.75, 0.25], seed=1),
        "resample by estimates": lambda: resampled(target_dist=[0.5, 0.5], seed=1),
        "resample to the same": lambda: resampled(target_dist=[0.5, 0.5], initial_dist=[0.5, 0.5]),
        "sparse batch": lambda: [rows().sparse_batch(4, [6]), rows().sparse_batch(4, [None])],
        "sparse batch too narrow": lambda: rows().sparse_batch(2, [3]),
        "sparse slices": lambda: [
            slices((matrix(), [7, 8, 9])),
            slices(([7, 8, 9], matrix())).batch(2),
            Dataset.from_tensors(([7, 8, 9], matrix())).unbatch().map(lambda n, row: row * n),
            slices(matrix()).window(2).flat_map(lambda window: window.batch(2)),
        ],
        "sparse of many lengths": lambda: rows().map(tf.sparse.from_dense).batch(4),
        "sparse from a generator": lambda: Dataset.from_generator(
            lambda: [matrix()], output_signature=tf.SparseTensorSpec([3, None], tf.int32)
        ),
        "groups and sparse in a function": in_function,
        "cache in a file": cached_twice,
        "cache in no folder": lambda: count(2).cache(str(folder / "missing" / "cache")),
        "from list": lambda: more.from_list([(1, "a"), (2, "b")]),
        "assert cardinality": lambda: [
            count(3).apply(more.assert_cardinality(n)) for n in (2, 3, 4)
        ],
        "older spellings": lambda: [
            count(5).apply(transformation)
            for transformation in (
                more.map_and_batch(lambda n: -n, 2, drop_remainder=True),
                more.parallel_interleave(lambda n: count(n), 2),
                more.enumerate_dataset(3),
                more.take_while(lambda n: n < 2),
                more.scan(tf.constant(0, tf.int64), lambda total, n: (total + n, total)),
                more.shuffle_and_repeat(3, 2, 1),
            )
        ],
        "csv batches": lambda: [
            table(),
            table(label_name="id", select_columns=["name", 0], na_value="?"),
            table(column_names=list("abcde"), column_defaults=["-"] * 5, header=False),
            table(select_columns=[0], shuffle=True, shuffle_seed=2, num_epochs=None).take(4),
        ],
        "csv batches of uneven rows": lambda: table("uneven.csv"),
        "csv batches without errors": lambda: table(
            "uneven.csv", column_defaults=[0, 0], ignore_errors=True
        ),
        "csv batches without the label": lambda: table(label_name="weight"),
        "csv batches of no file": lambda: table("missing.csv"),
    }
