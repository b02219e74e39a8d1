"""Learn to evaluate sums and differences of digits, modulo 5, from the results alone.

Every expression has another shape. Each digit is a vector, and each operator a small network.
This runs eagerly: the compiler is called like a function, and a tape sees through it.
"""

from __future__ import annotations

import argparse
import random
from typing import Any

import numpy as np

import plait as tf
import plait.fold as td

MODULUS, WIDTH, BATCH = 5, 32, 128
SIGNS = {"+": 1, "-": -1}


def random_expression(digits: int, draws: random.Random) -> tuple[Any, int]:
    """A digit or `(operator, left, right)`, and its value."""
    if digits == 1:
        digit = draws.randrange(MODULUS)
        return digit, digit
    operator, split = draws.choice("+-"), draws.randrange(1, digits)
    (left, a), (right, b) = (random_expression(size, draws) for size in (split, digits - split))
    return (operator, left, right), (a + SIGNS[operator] * b) % MODULUS


def random_batch(count: int, sizes: range, draws: random.Random) -> tuple[list[Any], list[int]]:
    pairs = [random_expression(draws.choice(sizes), draws) for _ in range(count)]
    return [expression for expression, _ in pairs], [value for _, value in pairs]


def calculator() -> Any:
    expression = td.ForwardDeclaration(td.PyObjectType(), WIDTH)
    cases = {"digit": td.Scalar("int32") >> td.Embedding(MODULUS, WIDTH) >> td.Function(tf.tanh)}
    for operator in SIGNS:
        operands = td.Record([(1, expression()), (2, expression())])
        cases[operator] = operands >> td.Concat() >> td.FC(4 * WIDTH) >> td.FC(WIDTH, tf.tanh)
    value = td.OneOf(lambda x: "digit" if isinstance(x, int) else x[0], cases)
    expression.resolve_to(value)
    return value >> td.FC(MODULUS, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600, help="default: 600")
    steps, draws = parser.parse_args().steps, random.Random(0)
    tf.random.set_seed(0)
    compiler = td.Compiler.create(calculator())
    optimizer = tf.compat.v1.train.AdamOptimizer(0.003)
    for step in range(1, steps + 1):
        expressions, values = random_batch(BATCH, range(1, 6), draws)
        with tf.GradientTape() as tape:
            (logits,), _ = compiler(expressions)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(values, logits))
        variables = tape.watched_variables()
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
        if step % 100 == 0:
            print(f"Step {step}: loss {float(loss):.4f}")
    expressions, values = random_batch(1000, range(20, 21), draws)
    (logits,), _ = compiler(expressions)
    right = np.mean(np.argmax(logits, 1) == values)
    print(f"Trained on up to 5 digits, it is right on {right:.1%} of expressions with 20.")


if __name__ == "__main__":
    main()
