"""A list's `max_num_elements`. TensorFlow 2.22 refuses the same steps."""

import pytest

import plait as tf

ops = tf.raw_ops


@pytest.fixture(params=["eager", "interpreted", "compiled"])
def call(request, monkeypatch):
    """Calls a function of a count, directly or in a plan, and gives its list's length."""
    if request.param == "interpreted":
        monkeypatch.setenv("PLAIT_COMPILE", "never")

    def run(function, count):
        def length(count):
            return ops.TensorListLength(input_handle=function(count))

        return int(
            (length if request.param == "eager" else tf.function(length))(tf.constant(count))
        )

    return run


def empty(limit):
    return ops.EmptyTensorList(element_shape=-1, max_num_elements=limit, element_dtype=tf.float32)


def pushed(items, count):
    def push(turn, items):
        return turn + 1, ops.TensorListPushBack(input_handle=items, tensor=1.0)

    return tf.while_loop(lambda turn, _: turn < count, push, (0, items))[1]


def with_item(items, index):
    return ops.TensorListSetItem(
        input_handle=items, index=index, item=1.0, resize_if_index_out_of_bounds=True
    )


def full():
    return pytest.raises(tf.errors.InvalidArgumentError, match=r"to 4 .*`max_num_elements` is 3")


def test_a_list_grows_to_its_limit_and_no_further(call):
    assert call(lambda count: pushed(empty(3), count), 3) == 3
    with full():
        call(lambda count: pushed(empty(3), count), 4)
    assert call(lambda index: with_item(empty(3), index), 2) == 3
    with full():
        call(lambda index: with_item(empty(3), index), 3)


def test_a_negative_limit_is_none(call):
    assert call(lambda count: pushed(empty(-2), count), 5) == 5


def test_a_limit_of_zero_suits_a_loop_that_never_turns(call):
    assert call(lambda count: pushed(empty(0), count), 0) == 0


def test_a_resize_may_pass_the_limit(call):
    def rewritten(index):
        return with_item(ops.TensorListResize(input_handle=empty(3), size=6), index)

    assert call(rewritten, 5) == 6


def test_a_branch_may_choose_a_list_without_a_limit(call):
    def chosen(count):
        return pushed(tf.cond(count < 2, lambda: empty(1), lambda: empty(-1)), count)

    assert call(chosen, 4) == 4


def test_a_loop_may_replace_a_list_by_one_without_a_limit(call):
    def replaced(count):
        start = 0, empty(1)
        _, items = tf.while_loop(lambda i, _: i < count, lambda i, _: (i + 1, empty(-1)), start)
        return pushed(items, count)

    assert call(replaced, 4) == 4


def test_the_limit_is_a_scalar():
    with pytest.raises(tf.errors.InvalidArgumentError, match="max_num_elements"):
        empty([1])


@pytest.mark.parametrize(("name", "limit"), [("while/x/accumulator", -1), ("items", 3)])
def test_only_tensorflows_accumulators_are_read_without_their_limit(name, limit):
    with tf.Graph().as_default() as graph:
        ops.EmptyTensorList(
            element_shape=-1, max_num_elements=3, element_dtype=tf.float32, name=name
        )

    @tf.function
    def read():
        (items,) = tf.import_graph_def(graph.as_graph_def(), return_elements=[f"{name}:0"])
        return items.op.inputs[1]

    assert int(read()) == limit
