"""Time a training step that reads its examples one at a time, and print a JSON line.

    losses   of the first steps
    step_ms  median over the stretches but the first, of a stretch's time over its steps

The programs are of version 1. With --peer, run plait and that Python in turn, and print
TensorFlow's time over plait's.
"""

import argparse
import json
import os
import sys
import tempfile
import time

import numpy as np

EXAMPLES, PIXELS, HIDDEN, CLASSES, BATCH = 2000, 784, 128, 10, 64
STRETCHES, STEPS = 6, 100
"""A stretch takes several times as many examples as a queue can hold."""
SHUFFLING = {"capacity": 1000, "min_after_dequeue": 500, "seed": 1}


def examples():
    random = np.random.RandomState(0)
    return random.randint(256, size=(EXAMPLES, PIXELS)), random.randint(CLASSES, size=EXAMPLES)


def write_records(tf, path):
    with tf.python_io.TFRecordWriter(path) as writer:
        for image, label in zip(*examples()):  # noqa: B905
            example = tf.train.Example()
            example.features.feature["image"].bytes_list.value.append(bytes(image.tolist()))
            example.features.feature["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())
    return path


def parse(tf, record):
    kinds = {"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}
    features = tf.parse_single_example(record, kinds)
    image = tf.reshape(tf.decode_raw(features["image"], tf.uint8), [PIXELS])
    return tf.cast(image, tf.float32) * (1 / 255) - 0.5, tf.cast(features["label"], tf.int32)


def slices(tf, path):
    images, labels = examples()
    columns = [(images / 255 - 0.5).astype("float32"), labels.astype("int32")]
    row = tf.train.slice_input_producer(columns, shuffle=False)
    return tf.train.shuffle_batch(row, BATCH, **SHUFFLING)


def record_reader(tf, path):
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer([write_records(tf, path)]))
    return tf.train.shuffle_batch(parse(tf, record), BATCH, **SHUFFLING)


def record_dataset(tf, path):
    records = tf.data.TFRecordDataset(write_records(tf, path)).repeat()
    return records.map(lambda x: parse(tf, x)).batch(BATCH).make_one_shot_iterator().get_next()


PIPELINES = {build.__name__: build for build in (slices, record_reader, record_dataset)}


def measure(name, folder):
    import tensorflow as tf

    tf.reset_default_graph()
    images, labels = PIPELINES[name](tf, os.path.join(folder, "records"))
    random = np.random.RandomState(1)
    first, second = (
        tf.Variable(0.1 * random.randn(*shape), dtype=tf.float32)
        for shape in [(PIXELS, HIDDEN), (HIDDEN, CLASSES)]
    )
    loss = tf.losses.sparse_softmax_cross_entropy(labels, tf.nn.relu(images @ first) @ second)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    losses, ends = [], []
    with tf.train.MonitoredSession() as session:
        for _ in range(STRETCHES):
            losses += [float(session.run([loss, train])[0]) for _ in range(STEPS)]
            ends.append(time.perf_counter())
    return {"losses": losses[:3], "step_ms": 1e3 * np.median(np.diff(ends)) / STEPS}


def compare_with(peer, names, rounds):
    # The peer runs this file too, and its Python is too old for these.
    from compare import print_ratio, row
    from first_call import PLAIT, run

    def step_times(name):
        ours, theirs = (json.loads(run([*x, __file__, name])) for x in ([*PLAIT, "--v1"], [peer]))
        # What a shuffling queue gives depends on how full it is just then.
        if name == "record_dataset" and not np.allclose(ours["losses"], theirs["losses"], 1e-4):
            sys.exit(f"{name}: the losses differ:\n{ours['losses']}\n{theirs['losses']}")
        return [ours["step_ms"], theirs["step_ms"]]

    print(row(["pipeline", "plait, ms", "peer, ms", "ratio"]))
    for name in names:
        print_ratio(name, [step_times(name) for _ in range(rounds)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pipeline", nargs="?", choices=PIPELINES, help="default: all")
    parser.add_argument("--peer", help="a Python that has TensorFlow 1.15")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    names = [options.pipeline] if options.pipeline else PIPELINES
    if options.peer:
        compare_with(options.peer, names, options.rounds)
        return
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(measure(name, folder)))


if __name__ == "__main__":
    main()
