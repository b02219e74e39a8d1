"""Version 2's programs that write event files: see `recorded_programs`.

TensorFlow needs TensorBoard beside it to record these.
"""

import functools
import os
import threading
from pathlib import Path

import numpy as np

from tests.api.recorded_programs import unwrapped
from tests.api.summary_events import CLIPS, IMAGES, VALUES, named, outcome

WRITERS = {}


def by_default(write):
    """`write` is called under a default writer."""

    def program(tf, folder, wrap):
        writer = tf.summary.create_file_writer(folder)
        with writer.as_default():
            done = wrap(functools.partial(write, tf, tf.summary))()
        writer.close()
        return None if done is None else bool(done)

    return program


def scoped_again(tf, summary):
    with tf.name_scope("outer"):
        for name in ("loss", "loss", "a b:0", "_x", "\u0436", "a/b"):
            summary.scalar(name, 1.5, 1)
        with summary.experimental.summary_scope("mine") as (tag, _):
            return summary.write(tag, lambda: [1, 2], 2)


def conditionally(condition):
    def write(tf, summary):
        with summary.record_if(condition(tf)):
            summary.scalar("a", 1, 2)
            return summary.should_record_summaries()

    return write


def raw(tf, tag):
    return tf.compat.v1.Summary(value=[{"tag": tag, "simple_value": 2}]).SerializeToString()


def in_a_loop(tf, summary):
    def body(step):
        with summary.record_if(step % 2 == 0):
            summary.scalar("a", step * step, step)
        return [step + 1]

    tf.while_loop(lambda step: step < 5, body, [tf.constant(0, tf.int64)], parallel_iterations=1)


def in_a_branch(tf, summary):
    for step in tf.range(3, dtype=tf.int64):
        if step > 1:
            summary.scalar("a", 1, step)
    if tf.constant(True):
        summary.scalar("b", 1, 3)


def over_a_dataset(tf, summary):
    for step in tf.data.Dataset.range(2):
        summary.scalar("a", step, step)


def in_a_function(tf, summary):
    with tf.name_scope("outer"):
        tf.function(lambda: summary.scalar("a", 1, 2))()


_WRITES = {
    "names": scoped_again,
    "scalar": lambda tf, s: s.scalar("a", np.float64(0.1), 3, "about"),
    "scalar of bool": lambda tf, s: s.scalar("a", True, np.int32(3)),
    "scalar of one element": lambda tf, s: s.scalar("a", [1.0], 3),
    "scalar of a string": lambda tf, s: s.scalar("a", "x", 3),
    "no step": lambda tf, s: s.scalar("a", 1.0),
    "step of int32": lambda tf, s: s.scalar("a", 1.0, tf.constant(3)),
    "step of float": lambda tf, s: s.scalar("a", 1.0, 2.5),
    "step of a vector": lambda tf, s: s.scalar("a", 1.0, [1, 2]),
    "histogram": lambda tf, s: s.histogram("a", VALUES, 3),
    "histogram of integers": lambda tf, s: s.histogram("a", [1, 2, 2, 7], 3, buckets=3),
    "histogram of one value": lambda tf, s: s.histogram("a", [2.0, 2.0], 3, tf.constant(3)),
    "histogram of nothing": lambda tf, s: s.histogram("a", tf.zeros([0]), 3, 2),
    "histogram of NaN": lambda tf, s: s.histogram("a", [1.0, np.nan, 2.0], 3, 2),
    "histogram of infinity": lambda tf, s: s.histogram("a", [1.0, np.inf, 2.0], 3, 2),
    "histogram without buckets": lambda tf, s: s.histogram("a", VALUES, 3, 0),
    "images": lambda tf, s: s.image("a", IMAGES, 3, description="about"),
    "images of bytes": lambda tf, s: s.image("a", (IMAGES[..., :2] ** 2).astype(np.uint8), 3, 1),
    "images of doubles": lambda tf, s: s.image("a", tf.cast(IMAGES, "float64"), 3, tf.constant(1)),
    "no images": lambda tf, s: s.image("a", IMAGES, 3, 0),
    "too few images": lambda tf, s: s.image("a", IMAGES, 3, -1),
    "image without a batch": lambda tf, s: s.image("a", IMAGES[0], 3),
    "audio": lambda tf, s: s.audio("a", CLIPS, 8000, 3, 2),
    "no clips": lambda tf, s: s.audio("a", CLIPS, 8000, 3, 0),
    "audio as mp3": lambda tf, s: s.audio("a", CLIPS, 8000, 3, encoding="mp3"),
    "audio without channels": lambda tf, s: s.audio("a", CLIPS[0], 8000, 3),
    "text": lambda tf, s: s.text("a", "\u0436", 3),
    "table": lambda tf, s: s.text("a", [["x", "y"]], 3),
    "text of numbers": lambda tf, s: s.text("a", 1, 3),
    "tensor": lambda tf, s: s.write(
        "a", VALUES[0], 3, tf.compat.v1.SummaryMetadata(display_name="shown")
    ),
    "raw": lambda tf, s: s.experimental.write_raw_pb([raw(tf, "a"), raw(tf, "b")], 3),
    "raw rubbish": lambda tf, s: s.experimental.write_raw_pb("rubbish", 3),
    "if not": conditionally(lambda tf: False),
    "if a tensor": conditionally(lambda tf: tf.constant(1) > 0),
    "if a callable": conditionally(lambda tf: lambda: tf.constant(1) < 0),
    "if NumPy": conditionally(lambda tf: np.int64(4) % 2 == 0),
    "in a loop": in_a_loop,
    "in a branch": in_a_branch,
    "over a dataset": over_a_dataset,
    "in a function": in_a_function,
}
WRITERS.update({name: by_default(write) for name, write in _WRITES.items()})


@named(WRITERS)
def without_a_writer(tf, folder, wrap):
    done = wrap(lambda: tf.summary.scalar("a", 1.0))()
    return bool(done), bool(tf.summary.should_record_summaries())


@named(WRITERS)
def the_writer_inside(tf, folder, wrap):
    writer, step = tf.summary.create_file_writer(folder), tf.Variable(0, dtype=tf.int64)

    @wrap
    def train(x):
        with writer.as_default(step):
            tf.summary.scalar("before", x)
            step.assign_add(1)
            tf.summary.scalar("after", x * 2)
        writer.flush()

    for x in (1.0, 2.0):
        train(tf.constant(x))
    return tf.summary.experimental.get_step()


@named(WRITERS)
def the_writer_of_the_trace(tf, folder, wrap):
    """A trace keeps the writer that was the default when it was made."""
    log = tf.function(lambda x: tf.summary.scalar("a", x, 1))
    writers = [tf.summary.create_file_writer(os.path.join(folder, name)) for name in "ab"]
    for writer in writers:
        with writer.as_default():
            log(tf.constant(1.0))
    writers[0].flush()


@named(WRITERS)
def nested_writers(tf, folder, wrap):
    outer, inner = (tf.summary.create_file_writer(os.path.join(folder, x)) for x in "ab")

    @wrap
    def log():
        with outer.as_default(1):
            with inner.as_default():
                tf.summary.scalar("inner", 1)
            with tf.summary.create_noop_writer().as_default():
                tf.summary.scalar("noop", 2)
            tf.summary.scalar("outer", 3)

    log()
    outer.flush()
    inner.flush()


@named(WRITERS)
def under_a_tape(tf, folder, wrap):
    writer, x = tf.summary.create_file_writer(folder), tf.Variable([1.0, 2.0])

    @wrap
    def loss():
        with writer.as_default(1):
            tf.summary.histogram("a", x * x, buckets=2)
        return tf.reduce_sum(x * x)

    with tf.GradientTape() as tape:
        value = loss()
    writer.flush()
    return tape.gradient(value, x).numpy().tolist()


@named(WRITERS)
def defaults_belong_to_a_thread(tf, folder, wrap):
    def log():
        tf.summary.create_file_writer(folder).set_as_default()
        tf.summary.experimental.set_step(5)
        wrap(lambda: tf.summary.scalar("a", 1))()
        tf.summary.flush()

    thread = threading.Thread(target=log)
    thread.start()
    thread.join()
    return bool(tf.summary.scalar("b", 2))


@named(WRITERS)
def a_closed_writer(tf, folder, wrap):
    writer = tf.summary.create_file_writer(folder)
    writer.close()
    writer.close()
    writer.flush()
    with writer.as_default():
        pass


@named(WRITERS)
def closed_while_default(tf, folder, wrap):
    with tf.summary.create_file_writer(folder).as_default() as writer:
        writer.close()
        wrap(lambda: tf.summary.scalar("a", 1, 1))()


@named(WRITERS)
def a_file_for_a_folder(tf, folder, wrap):
    Path(folder, "file").touch()
    tf.summary.create_file_writer(os.path.join(folder, "file"))


@named(WRITERS)
def version_1_calls_are_forwarded(tf, folder, wrap):
    old = tf.compat.v1

    def log():
        old.summary.scalar("a", 1.0, family="f")
        old.summary.histogram("b", [1.0, 2.0])
        old.summary.image("c", IMAGES, 1)
        old.summary.audio("d", tf.constant(CLIPS[..., 0]), 8000, 1)
        old.summary.text("e", tf.constant("x"))

    with tf.summary.create_file_writer(folder).as_default():
        unforwarded = old.summary.scalar("without a step", 1.0)
        old.train.get_or_create_global_step().assign(4)
        with tf.name_scope("outer"):
            log()
        forwarded = old.summary.scalar("f", 1.0)
    old.reset_default_graph()
    return unforwarded.numpy(), forwarded.numpy()


@named(WRITERS)
def a_graph(tf, folder, wrap):
    with tf.Graph().as_default() as graph:
        tf.nn.relu(tf.compat.v1.placeholder(tf.float32, [None, 3], name="x"), name="y")
    with tf.summary.create_file_writer(folder).as_default():
        return bool(tf.summary.graph(graph.as_graph_def()))


@named(WRITERS)
def a_trace(tf, folder, wrap):
    function = tf.function(lambda x: tf.nn.relu(x, name="y"))
    tf.summary.trace_on()
    function(tf.zeros([2, 3]))
    with tf.summary.create_file_writer(folder).as_default():
        tf.summary.trace_export("mine", 4)


@named(WRITERS)
def no_trace(tf, folder, wrap):
    tf.summary.trace_on()
    tf.summary.trace_off()
    tf.summary.trace_export("mine", 4)


def run(write, traced, tf, _):
    """TensorFlow writes other events in a trace, so each way is recorded."""
    text = outcome(tf, lambda folder: write(tf, folder, tf.function if traced else unwrapped))
    # In plait a Python `if` opens no name scope, so its tags are those of eager code.
    return text if tf.__name__ == "plait" else text.replace("cond/", "")


PROGRAMS = {
    name + ", traced" * traced: functools.partial(run, write, traced)
    for name, write in WRITERS.items()
    for traced in (False, True)
}
