"""What blocks do where Fold's documentation is silent."""

import collections

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")


def value(block, example):
    with tf.Session():
        return block.eval(example, tolist=True)


def pair():
    return td.Record((td.Scalar(), td.Scalar()))


def test_blocks_are_free_again_after_a_clash():
    scalar = td.Scalar()
    with pytest.raises(TypeError):
        scalar >> td.Vector(2)
    assert value(scalar >> td.Function(tf.negative), 1) == -1


def test_default_names_are_public_ones():
    blocks = [pair() >> td.Sum(), td.AllOf(td.Scalar()), td.OneHot(2), td.Composition().input]
    assert [block.name for block in blocks] == ["Pipe", "AllOf", "OneHot", "Composition.input"]


def test_a_dropped_identity_leaves_its_type():
    block = td.Identity().set_input_type([3]) >> td.Function(tf.negative)
    assert block.input_type == td.TensorType((3,))


def test_a_block_is_not_iterable():
    with pytest.raises(TypeError):
        list(pair())


def test_the_keys_of_a_record_on_a_tuple():
    swapped = [(1, td.Identity()), (0, td.Identity())]
    assert value(pair() >> swapped, (1, 2)) == (2, 1)
    named = collections.OrderedDict(b=td.Identity(), a=td.Function(tf.negative))
    assert value(pair() >> named, (1, 2)) == (1, -2)
    with pytest.raises(TypeError, match="item 2"):
        pair() >> [(1, td.Identity()), (2, td.Identity())]


def test_a_list_must_hold_pairs():
    with pytest.raises(TypeError, match="pairs"):
        td.Record([td.Scalar(), td.Scalar()])


def test_a_state_whose_parts_change_places():
    swap = td.GetItem(0) >> td.AllOf(td.GetItem(1), td.GetItem(0))
    block = td.Fold(swap, td.AllOf(np.array(1), np.array(2)))
    assert [value(block, range(count)) for count in range(3)] == [(1, 2), (2, 1), (1, 2)]


def test_all_of_may_hold_a_composition_that_takes_void():
    constant = td.Composition()
    constant.connect(np.array(7), constant.output)
    assert value(td.AllOf(td.Scalar(), constant), 1) == (1, 7)


def test_concat_counts_a_negative_axis_from_the_end():
    block = (td.Tensor([2, 1]), td.Tensor([2, 1])) >> td.Concat(-1)
    assert value(block, ([[1], [2]], [[3], [4]])) == [[1, 3], [2, 4]]


def test_nth_refuses_a_slice():
    with pytest.raises(TypeError, match=r"td\.Nth"):
        value((td.Map(td.Scalar()), td.Identity()) >> td.Nth(), ([1, 2], slice(1)))


def test_a_declared_type_is_checked_between_fused_functions():
    wrong = td.Function(lambda x: tf.cast(x, "int32"), infer_output_type=False).set_output_type([])
    with pytest.raises(ValueError, match="int32"):
        td.Compiler.create(td.Scalar() >> wrong >> td.Function(tf.negative))


def test_strings_cannot_come_from_examples():
    with pytest.raises(TypeError, match="string"):
        td.Scalar("string")
