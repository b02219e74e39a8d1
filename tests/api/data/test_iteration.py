import threading

import numpy as np
import pytest

import plait as tf

Dataset = tf.data.Dataset


@pytest.fixture(params=["eager", "traced"])
def mode(request):
    return tf.function if request.param == "traced" else lambda function: function


def numbers(stop):
    return Dataset.range(stop, output_type=tf.int32)


def test_datasets_of_one_spec_share_a_trace(tmp_path):
    @tf.function
    def count(dataset):
        total = 0
        for _ in dataset:
            total += 1
        return total

    (tmp_path / "lines").write_text("a\nb\nc")
    words = Dataset.from_tensor_slices(["a", "b"])
    datasets = [words, words.take(0), tf.data.TextLineDataset(tmp_path / "lines")]
    assert [int(count(dataset)) for dataset in datasets] == [2, 0, 3]
    assert count.experimental_get_tracing_count() == 1
    assert int(count(numbers(4))) == 4
    assert count.experimental_get_tracing_count() == 2


def test_iterators_share_a_trace_and_keep_their_places():
    step = tf.function(lambda iterator: next(iterator) * 10 + next(iterator))
    first, second = iter(numbers(5)), iter(numbers(9).skip(5))
    assert [int(step(x)) for x in (first, second, first)] == [1, 56, 23]
    assert step.experimental_get_tracing_count() == 1
    assert int(next(second)) == 7
    with pytest.raises(tf.errors.OutOfRangeError):
        step(first)


def test_break_leaves_the_rest_to_the_iterator(mode):
    iterator = iter(numbers(9))

    @mode
    def add_up_to(last):
        total = tf.constant(0)
        for number in iterator:
            if number == 1:
                continue
            total += number
            if number == last:
                break
        return total

    assert [int(add_up_to(tf.constant(last))) for last in (3, 5, 99, 99)] == [5, 9, 21, 0]


def test_enumerate_zip_and_nested_loops(mode):
    @mode
    def total(dataset):
        result = tf.constant(0)
        for index, window in enumerate(dataset.window(2), 1):
            for left, right in zip(window, iter(dataset), strict=False):
                result += tf.cast(index, tf.int32) * left + right
        return result

    assert int(total(numbers(5))) == (1 + 1) + (2 * 5 + 1) + 3 * 4


def test_pipeline_built_inside_a_function(mode):
    weight, calls = tf.Variable(1.0), tf.Variable(0)

    @mode
    def train(rows, scale):
        def prepare(row):
            calls.assign_add(1)
            return row * scale + weight

        dataset = Dataset.from_tensor_slices(rows).map(prepare)
        for row in dataset:
            weight.assign_add(row)
        return dataset.reduce(0.0, lambda total, row: total + row * scale), dataset.cardinality()

    total, count = train(tf.constant([1.0, 2.0]), tf.constant(2.0))
    assert (float(weight), float(total), int(count), int(calls)) == (12, 60, 2, 4)


def test_gradients_pass_through_a_loop_over_a_dataset(mode):
    weight = tf.Variable(2.0)

    @mode
    def loss(dataset):
        total = 0.0
        for number in dataset:
            total += number * weight * weight
        return total

    def gradient(dataset):
        with tf.GradientTape() as tape:
            total = loss(dataset)
        return tape.gradient(total, weight)

    dataset = Dataset.from_tensor_slices([1.0, 2.0, 3.0])
    assert float(gradient(dataset)) == float(mode(gradient)(dataset)) == 24


def test_functions_return_datasets_and_take_specs():
    spec = tf.data.DatasetSpec(tf.TensorSpec([None], tf.int32))
    flatten = tf.function(lambda dataset: dataset.unbatch(), input_signature=[spec])
    assert list(flatten(numbers(5).batch(2, True)).as_numpy_iterator()) == [0, 1, 2, 3]
    for misfit in (numbers(3), iter(numbers(3).batch(2))):
        with pytest.raises(TypeError):
            flatten(misfit)


def test_optionals(mode):
    @mode
    def next_or_minus_one(iterator):
        optional = iterator.get_next_as_optional()
        return optional.get_value() if optional.has_value() else tf.constant(-1)

    iterator = iter(numbers(2))
    assert [int(next_or_minus_one(iterator)) for _ in range(3)] == [0, 1, -1]


def test_a_loop_that_is_not_staged_is_refused(monkeypatch):
    monkeypatch.setattr("plait._src.api.data.iterators._MOST_TRACED_STEPS", 5)
    with pytest.raises(tf.errors.OperatorNotAllowedInGraphError, match="where a dataset ends"):
        tf.function(lambda dataset: list(dataset), autograph=False)(numbers(2))


def test_map_is_traced_once_and_iteration_goes_on_after_an_error():
    traces = []

    def divide(number):
        traces.append(number)
        return 6 // (number - 1)

    iterator = numbers(3).map(divide).prefetch(1).as_numpy_iterator()
    assert next(iterator) == -6
    with pytest.raises(tf.errors.InvalidArgumentError):
        next(iterator)
    assert list(iterator) == [6]
    assert len(traces) == 1


def test_prefetch_works_ahead_on_a_thread_that_ends_with_its_iterator():
    threads, is_ahead = [], threading.Event()

    def generate():
        while True:
            threads.append(threading.current_thread())
            if len(threads) == 3:
                is_ahead.set()
            yield len(threads)

    iterator = iter(Dataset.from_generator(generate, tf.int32).prefetch(2))
    assert int(next(iterator)) == 1
    assert is_ahead.wait(30)
    del iterator
    threads[0].join(30)
    assert not threads[0].is_alive()
    assert len(threads) == 3


def test_elements_do_not_change_with_the_arrays_they_came_from():
    def generate():
        buffer = np.zeros(1, np.int32)
        for _ in range(2):
            buffer += 1
            yield buffer

    dataset = Dataset.from_generator(generate, tf.int32).cache()
    for array in list(dataset.as_numpy_iterator()):
        array[:] = 0
    assert [x.tolist() for x in dataset.as_numpy_iterator()] == [[1], [2]]


def test_options_merge_along_a_pipeline():
    first, second = tf.data.Options(), tf.data.Options()
    first.experimental_deterministic = False
    second.threading.private_threadpool_size = 3
    options = numbers(2).with_options(first).batch(1).with_options(second).options()
    assert (options.deterministic, options.threading.private_threadpool_size) == (False, 3)
    with pytest.raises(AttributeError):
        first.misspelled = True
    with pytest.raises(TypeError):
        first.deterministic = 1


def test_next_with_a_default(mode):
    step, iterator = mode(lambda iterator: next(iterator, -1)), iter(Dataset.range(2))
    assert [int(step(iterator)) for _ in range(3)] == [0, 1, -1]


def test_comprehension_over_a_dataset(mode):
    doubled = mode(lambda dataset: tf.stack([2 * number for number in dataset]))
    assert doubled(numbers(3)).numpy().tolist() == [0, 2, 4]


def test_the_numpy_iterator_makes_a_sparse_tensor_dense():
    dataset = tf.data.Dataset.from_tensors(tf.sparse.from_dense([[0, 4], [5, 0]]))
    assert next(dataset.as_numpy_iterator()).tolist() == [[0, 4], [5, 0]]


@pytest.mark.parametrize("kind", ["int64", "uint8", "float64", "complex64"])
def test_a_list_of_arrays_keeps_their_dtype(kind):
    for item in np.ones(2, kind), np.ones((), kind), [np.ones(2, kind)]:
        assert tf.data.Dataset.from_tensor_slices([item, item]).element_spec.dtype == kind


@pytest.mark.parametrize("ahead", [0, 2])
@pytest.mark.parametrize("is_nested", [False, True])
def test_seeded_draws_start_again_in_each_iterator(ahead, is_nested):
    def draw(_=None):
        return tf.random.uniform([], seed=1)

    def drawn(elements):
        return [round(float(x), 2) for x in elements]

    tf.random.set_seed(None)
    function = (lambda x: tf.cond(x >= 0, draw, lambda: 0.0)) if is_nested else draw
    dataset = numbers(2).map(function).prefetch(ahead)
    assert drawn(dataset) == drawn(dataset) == [0.24, 0.22]
    twice = dataset.repeat(2)
    first, second = zip(*zip(twice, twice, strict=True), strict=True)
    assert drawn(first) == drawn(second) == [0.24, 0.22, 0.34, 0.85]


def test_a_list_of_datasets_is_sliced_into_datasets():
    def joined():
        parts = tf.data.Dataset.from_tensor_slices([numbers(2).batch(2, True), numbers(3).batch(3)])
        return parts.flat_map(lambda part: part).unbatch()

    for dataset in joined(), tf.function(joined)():
        assert list(dataset.as_numpy_iterator()) == [0, 1, 0, 1, 2]
    with pytest.raises(TypeError, match="must agree"):
        tf.data.Dataset.from_tensor_slices([numbers(2), tf.data.Dataset.from_tensors("a")])
