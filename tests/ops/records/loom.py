"""The ops of a loom. `tests/fold` has their gradients."""

import numpy as np

import plait as tf
from plait._src.fold.encoding import Codec
from plait._src.fold.machine import Implementation, weave
from plait._src.fold.model import Collector, Kind, Model, Operation
from tests.ops.harness import Record, Scenario

MODEL = Model((Kind("float32", ()),), (Operation("add", (0, 0), (0,)),), (Collector("sum", 0),))
# Two examples: (1 + 2) + 2, and 4 alone.
BATCH = Codec(MODEL).encode([0, 1, -1, -2, 1, 1, -2, 2, 4, 0, 2, -3], [[1.0, 2.0, 4.0]])
EXAMPLES, THREE = np.array([2, 0, 0, 1], np.int64), np.int64(3)


def add_up(ops, inputs, scale):
    add = Implementation("add", lambda pair: [tf.add(*pair) * scale])
    return weave(MODEL, [add], [[]], inputs)


def entries(ops, tensor, examples, batch):
    return [ops.ExampleIndices(tensor, examples, batch, label="y", broadcasts=True)]


RECORDS = [
    Record(
        "Loom",
        also=["LoomSchedule"],
        scenarios=[
            Scenario(add_up, [BATCH, 10.0], gives=[[320.0, 4.0]], eager=False),
            Scenario(add_up, [BATCH[:-1], 1.0], raises="InvalidArgumentError", eager=False),
        ],
    ),
    Record(
        "ExampleIndices",
        scenarios=[
            Scenario(entries, [[1.0, 2.0, 3.0], EXAMPLES, THREE], gives=[EXAMPLES], compiles=True),
            Scenario(entries, [[1.0], EXAMPLES, THREE], gives=[EXAMPLES * 0], compiles=True),
            Scenario(entries, [[1.0, 2.0], EXAMPLES, THREE], raises="InvalidArgumentError"),
        ],
    ),
]
