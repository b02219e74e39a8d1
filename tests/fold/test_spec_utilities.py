"""Iterators, option strings and protocol buffers."""

import itertools
import random

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td
from plait._src.fold import proto_tools

pytestmark = pytest.mark.usefixtures("v1_mode")


def test_an_edible_iterator_keeps_what_was_left():
    edible = td.EdibleIterator(range(4))
    assert iter(edible) is edible
    assert (next(edible), edible.value) == (0, None)
    fed = tf.placeholder(tf.int64, [None])
    with tf.Session() as session:
        assert [session.run(fed + 1, {fed: edible}).tolist() for _ in range(2)] == [[2, 3, 4]] * 2
    assert edible.value.tolist() == np.asarray(edible).tolist() == [1, 2, 3]
    assert list(edible) == []


def test_group_by_batches():
    assert list(td.group_by_batches(range(5), 2)) == [[0, 1], [2, 3], [4]]
    assert list(td.group_by_batches(range(5), 2, truncate=True)) == [[0, 1], [2, 3]]
    assert list(td.group_by_batches(range(2), 2, truncate=True)) == [[0, 1]]
    assert list(td.group_by_batches([], 2)) == []
    assert next(td.group_by_batches(itertools.count(), 2)) == [0, 1]
    for size in (0, -1):
        with pytest.raises(ValueError):
            list(td.group_by_batches([1], size))


def test_epochs():
    first, second, third = (list(epoch) for epoch in td.epochs(iter(range(20)), 3))
    assert first == sorted(second) == sorted(third) == list(range(20))
    assert first != second != third
    assert [list(epoch) for epoch in td.epochs(iter("ab"), 2, shuffle=False)] == [["a", "b"]] * 2
    items = iter("ab")
    assert [epoch is items for epoch in td.epochs(items, 1)] == [True]
    assert next(iter(next(td.epochs(itertools.count(5), 2)))) == 5


@pytest.mark.parametrize("count", [None, 0])
def test_epochs_for_ever(count):
    assert [list(epoch) for epoch in itertools.islice(td.epochs([1], count), 50)] == [[1]] * 50


def test_epochs_shuffle_with_the_given_generator():
    def shuffled(seed):
        return [list(epoch) for epoch in td.epochs(range(20), 3, prng=random.Random(seed).random)]

    assert shuffled(1) == shuffled(1) != shuffled(2)


def test_bad_epochs():
    with pytest.raises(TypeError):
        list(td.epochs(3, 2))
    with pytest.raises(ValueError):
        list(td.epochs([1], -1))


def test_parse_spec():
    assert td.parse_spec("a=1,b=[2,3],c=x") == {"a": 1, "b": [2, 3], "c": "x"}
    assert td.parse_spec("rate=1e-3,on=True,text='q'") == {"rate": 0.001, "on": True, "text": "q"}
    assert td.parse_spec("") == {}
    for bad in ("word", "a=", "a=1,a=2"):
        with pytest.raises(ValueError):
            td.parse_spec(bad)


SCHEMAS = {
    "old.proto": """
        syntax = "proto2";
        package garden;
        message Plant {
          enum Colour { GREEN = 5; RED = 9; }
          optional string name = 1;
          optional int32 height = 2;
          repeated Plant shoots = 3;
          optional Colour colour = 4;
          oneof home { int32 bed = 5; Plant host = 6; }
        }""",
    "new.proto": """
        syntax = "proto3";
        package garden;
        import "garden/old.proto";
        message Pot {
          int32 width = 1; string label = 2; Plant plant = 3; repeated int32 holes = 4;
        }
        """,
}
BARE = dict.fromkeys(["name", "height", "colour", "bed", "host", "home"]) | {"shoots": []}


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schemas")
    for name, text in SCHEMAS.items():
        (folder / name).write_text(text)
    proto_tools.map_proto_source_tree_path("garden", str(folder))
    proto_tools.import_proto_file("garden/new.proto")


@pytest.mark.usefixtures("garden")
def test_a_message_becomes_a_dict_of_all_its_fields():
    data = b"\x0a\x03ivy" + b"\x1a\x02\x10\x07" + b"\x1a\x00" + b"\x20\x09" + b"\x28\x02"
    expected = BARE | {
        "name": "ivy",
        "shoots": [BARE | {"height": 7}, BARE],
        "colour": {"name": "RED", "index": 1, "number": 9},
        "bed": 2,
        "home": "bed",
    }
    assert td.SerializedMessageToTree("garden.Plant").eval(data) == expected
    assert proto_tools.serialized_message_to_tree("garden.Plant", data) == expected


@pytest.mark.usefixtures("garden")
def test_proto3_scalars_have_defaults():
    block = td.SerializedMessageToTree("garden.Pot")
    assert block.eval(b"") == {"width": 0, "label": "", "plant": None, "holes": []}
    assert block.eval(b"\x1a\x00\x22\x02\x01\x02") == {
        "width": 0,
        "label": "",
        "plant": BARE,
        "holes": [1, 2],
    }


@pytest.mark.usefixtures("garden")
def test_bad_messages():
    with pytest.raises(TypeError):
        td.SerializedMessageToTree(3)
    for name, data in [("garden.Shed", b""), ("garden.Plant", b"\x0a\x09ivy")]:
        with pytest.raises(ValueError):
            td.SerializedMessageToTree(name).eval(data)
