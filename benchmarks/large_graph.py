"""Build and first run a graph of many nodes, on whatever `import tensorflow` provides.

It prints the seconds that took, and how much the process's peak memory grew.
"""

import argparse
import json
import time

import numpy as np
import tensorflow as tf
from measure import engine_name, peak_rss_mb

v1 = tf.compat.v1


def chain(h, x, index):
    return h + 1.0


def layers(h, x, index):
    return tf.tanh(tf.matmul(h, np.eye(8, dtype=np.float32) * (1 + index * 1e-6)) + x)


def reshapes(h, x, index):
    wide = tf.reshape(tf.concat([h, x], 1), [tf.shape(h)[0], -1])
    return tf.tanh(wide[:, :8] * 0.5 + tf.reduce_mean(wide, 1, keepdims=True))


def main() -> None:
    kinds = {kind.__name__: kind for kind in (chain, layers, reshapes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("nodes", type=int)
    args = parser.parse_args()

    memory, start = peak_rss_mb(), time.perf_counter()
    with tf.Graph().as_default() as graph:
        h = x = v1.placeholder(tf.float32, [None, 8])
        while graph.version < args.nodes:
            h = kinds[args.kind](h, x, graph.version)
        result = v1.Session().run(h, {x: np.ones([3, 8], np.float32)})
    report = {
        "engine": engine_name(),
        **vars(args),
        "seconds": round(time.perf_counter() - start, 2),
        "grown_mb": round(peak_rss_mb() - memory),
        "checksum": float(result.sum()),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
