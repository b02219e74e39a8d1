import pickle

import pytest

from plait._src.fold.io_base import IOBase
from plait._src.fold.result_types import (
    BroadcastSequenceType,
    PyObjectType,
    SequenceType,
    TensorType,
    TupleType,
    VoidType,
    convert_to_type,
)


class Link(IOBase):
    """Passes its input type to its output, and that to the next link."""

    def __init__(self, following=None):
        self.following, self.updates = following, 0
        super().__init__()

    def _update_input_type(self):
        self.updates += 1
        self.set_output_type(self.input_type)

    def _update_output_type(self):
        if self.following is not None:
            self.following.set_input_type(self.output_type)


def test_a_type_spreads_along_a_chain_longer_than_the_stack():
    links = [Link()]
    for _ in range(5000):
        links.append(Link(links[-1]))
    links[-1].set_input_type(3).set_input_type([3])
    assert links[0].output_type == TensorType([3])
    assert {link.updates for link in links} == {1}


def test_types_still_spread_after_a_clash():
    with pytest.raises(TypeError, match="Type mismatch"):
        Link(Link().set_output_type(2)).set_input_type(3)
    last = Link()
    Link(last).set_input_type(3)
    assert last.output_type == TensorType([3])


def test_shared_types_reach_every_sharer_whichever_learns_first():
    layer, users = IOBase(output_type=2), [IOBase() for _ in range(3)]
    for user in users:
        user._share_types(layer)
    users[1].set_input_type("int32")
    assert {(each.input_type, each.output_type) for each in [layer, *users]} == {
        (TensorType((), "int32"), TensorType([2]))
    }


def test_type_classes_narrow():
    end = IOBase().set_input_type_classes(SequenceType, TupleType)
    end.set_input_type_classes(BroadcastSequenceType, TensorType)
    with pytest.raises(TypeError, match="cannot be both"):
        end.set_input_type_classes(TupleType)
    with pytest.raises(TypeError, match="expected BroadcastSequenceType"):
        end.set_input_type(SequenceType(1))
    assert end.set_input_type(BroadcastSequenceType(1)).input_type.element_type.shape == (1,)


def test_types_pickle():
    kind = TupleType(BroadcastSequenceType([2, "int64"]), VoidType(), PyObjectType(), TupleType())
    copy = pickle.loads(pickle.dumps(kind))
    assert copy == kind and hash(copy) == hash(kind)


def test_nested_tuples_of_one_item_keep_their_depth():
    assert repr(convert_to_type(((2,),))) == "TupleType(TupleType(TensorType((2,), 'float32')))"


def test_a_value_of_the_wrong_length_is_not_cut_short():
    with pytest.raises(ValueError, match="longer"):
        TupleType(1, 1).flatten((1, 2, 3))
