"""Walk and run one tree that is a chain, forwards and backwards. Prints the time and the memory."""

import argparse
import time

import tensorflow.compat.v1 as tf
import tensorflow_fold as td
from measure import peak_rss_mb

UNITS = 8


def chain(depth: int) -> tuple:
    tree: tuple = (1,)
    for index in range(depth):
        tree = (index % 10, tree)
    return tree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("depth", type=int)
    depth = parser.parse_args().depth
    with tf.Graph().as_default(), tf.Session() as session:
        words = td.Embedding(10, UNITS)
        rest = td.ForwardDeclaration(td.PyObjectType(), UNITS)
        link = td.Record((td.Scalar("int32") >> words, rest())) >> td.Concat()
        end = td.GetItem(0) >> td.Scalar("int32") >> words
        node = td.OneOf(len, {1: end, 2: link >> td.FC(UNITS, tf.tanh)})
        rest.resolve_to(node)
        compiler = td.Compiler.create(node)
        step = tf.train.GradientDescentOptimizer(0.1).minimize(compiler.output_tensors[0])
        session.run(tf.global_variables_initializer())
        # Compiling does not depend on the depth, so it is left out.
        session.run(step, compiler.build_feed_dict([chain(100)]))
        tree = chain(depth)
        before, start = peak_rss_mb(), time.perf_counter()
        session.run(step, compiler.build_feed_dict([tree]))
        print(f"{time.perf_counter() - start:.3f} s, {peak_rss_mb() - before:.0f} MB")


if __name__ == "__main__":
    main()
