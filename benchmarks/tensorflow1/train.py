"""Train one of the programs here on whatever `import tensorflow` provides, and print a JSON line.

    variables  the name and shape of each global variable, in order
    losses     of the first steps, from weights that depend on their names alone, without dropout
    step_ms    mean of the later steps, with dropout

This runs on Python 3.7 too, as TensorFlow 1.15 needs.
"""

import argparse
import importlib
import json
import time
import zlib

import numpy as np
import tensorflow as tf

FIRST_STEPS = 5


def set_weights(sess):
    for variable in tf.trainable_variables():
        shape = variable.shape.as_list()
        noise = np.random.RandomState(zlib.crc32(variable.name.encode())).randn(*shape)
        if len(shape) > 1:
            variable.load(noise / np.sqrt(max(np.prod(shape[:-1]), shape[-1])), sess)
        else:
            variable.load(np.round(sess.run(variable)) + 0.01 * noise, sess)


def mean_step_ms(step, sess, seconds):
    step(sess, True)
    count, start = 0, time.perf_counter()
    while time.perf_counter() < start + seconds:
        step(sess, True)
        count += 1
    return 1000 * (time.perf_counter() - start) / count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program")
    parser.add_argument("--seconds", type=float, default=0, help="how long to time steps for")
    args = parser.parse_args()
    step = importlib.import_module(args.program).build(np.random.RandomState(0))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        set_weights(sess)
        report = {
            "variables": [f"{v.name} {v.shape.as_list()}" for v in tf.global_variables()],
            "losses": [float(step(sess, False)) for _ in range(FIRST_STEPS)],
        }
        if args.seconds:
            report["step_ms"] = mean_step_ms(step, sess, args.seconds)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
