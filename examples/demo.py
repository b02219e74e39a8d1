"""Train a small attention model on batches whose shape changes at every step.

    plait python examples/demo.py

The task is to recall. A sequence of (key, value) pairs ends with a question, which is one of the
keys, and the answer is the value that came with it. The model is plain TensorFlow 2. Only
the report knows about plait, so the program also runs on TensorFlow.
"""

import sys
import time

import numpy as np
import tensorflow as tf
from tqdm import tqdm

KEYS, VALUES, WIDTH, HIDDEN = 48, 10, 64, 128
STEPS, RATE = 4000, 1e-3

rng = np.random.default_rng(0)


def make_batch(size, length):
    keys = rng.random((size, KEYS)).argsort(axis=1)[:, :length].astype(np.int32)
    values = rng.integers(0, VALUES, (size, length), np.int32)
    asked = np.arange(size), rng.integers(0, length, size)
    return keys, values, keys[asked], values[asked]


def weights(rows, columns):
    return tf.Variable(rng.normal(0, rows**-0.5, (rows, columns)).astype(np.float32))


class Recall(tf.Module):
    def __init__(self):
        super().__init__()
        self.embed_pair = weights(KEYS + VALUES, WIDTH)
        self.embed_question = weights(KEYS, WIDTH)
        self.hidden = weights(WIDTH, HIDDEN)
        self.output = weights(HIDDEN, VALUES)

    def __call__(self, keys, values, question):
        """The logits, and the tensors on the way to them."""
        pairs = tf.concat([tf.one_hot(keys, KEYS), tf.one_hot(values, VALUES)], axis=-1)
        memory = tf.matmul(pairs, self.embed_pair)
        query = tf.matmul(tf.one_hot(question, KEYS), self.embed_question)[:, tf.newaxis]
        attention = tf.nn.softmax(tf.matmul(query, memory, transpose_b=True))
        mixed = tf.matmul(attention, memory)
        recalled = tf.reshape(mixed, [tf.shape(mixed)[0], -1])
        logits = tf.matmul(tf.nn.relu(tf.matmul(recalled, self.hidden)), self.output)
        return logits, {"pairs": pairs, "attention": attention, "recalled": recalled}


class Adam:
    def __init__(self, variables):
        self.variables, self.steps = variables, tf.Variable(0.0)
        self.moments = [[tf.Variable(tf.zeros_like(v)) for _ in range(2)] for v in variables]

    def apply(self, gradients):
        step = self.steps.assign_add(1.0)
        rate = RATE * tf.sqrt(1.0 - 0.999**step) / (1.0 - 0.9**step)
        for v, g, (mean, square) in zip(self.variables, gradients, self.moments, strict=True):
            mean.assign(0.9 * mean + 0.1 * g)
            square.assign(0.999 * square + 0.001 * g * g)
            v.assign_sub(rate * mean / (tf.sqrt(square) + 1e-7))


model = Recall()
optimizer = Adam(model.trainable_variables)
traces = []


@tf.function(
    input_signature=[tf.TensorSpec([None, None], tf.int32)] * 2
    + [tf.TensorSpec([None], tf.int32)] * 2
)
def train(keys, values, question, answer):
    with tf.GradientTape() as tape:
        logits, inner = model(keys, values, question)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(answer, logits))
    optimizer.apply(tape.gradient(loss, optimizer.variables))
    # Python runs this line only while it traces.
    traces.append({"keys": keys, **inner, "logits": logits, "loss": loss})
    return loss


def accuracy(keys, values, question, answer):
    logits, _ = model(keys, values, question)
    return np.mean(logits.numpy().argmax(axis=1) == answer)


def kernel_counts():
    """How many kernels plait has compiled, and how many it has taken from its cache."""
    if "plait" not in sys.modules:
        return None
    from plait._src.compiler.statistics import counts

    return np.array([counts.compiled, counts.loaded])


def symbols_of(tensor):
    """The shape as plait knows it, with a symbol for each open size."""
    return sys.modules["plait"].shapes.of(tensor) if "plait" in sys.modules else ""


def main():
    held_out = make_batch(2000, 24)
    before = accuracy(*held_out)
    shapes, seconds, counts = set(), [], [kernel_counts()]
    with tqdm(range(STEPS), "training", unit="step") as progress:
        for step in progress:
            batch = make_batch(rng.integers(16, 65), rng.integers(2, 41))
            shapes.add(batch[0].shape)
            start = time.perf_counter()
            loss = float(train(*batch))
            seconds.append(time.perf_counter() - start)
            if step in (0, STEPS - 1):
                counts.append(kernel_counts())
            if step % 20 == 0:
                progress.set_postfix(batch=batch[0].shape, loss=f"{loss:.3f}", refresh=False)

    print("\nShapes inferred before any data was seen:")
    for name, tensor in traces[0].items():
        print(f"  {name:<10} {tensor.shape!s:<18} {symbols_of(tensor)!s}".rstrip())
    print(f"\nBatches   {STEPS}, of {len(shapes)} different shapes")
    print(f"Traces    {len(traces)}")
    if counts[0] is not None:
        (compiled, cached), later = counts[1] - counts[0], sum(counts[2] - counts[1])
        print(
            f"Kernels   {compiled} compiled and {cached} from the cache at the first step, ", end=""
        )
        print(f"{later} after it")
    print(f"Speed     {seconds[0]:.2f} s for the first step, then ", end="")
    print(f"{np.mean(seconds[1:]) * 1e3:.2f} ms a step")
    print(f"Accuracy  {before:.1%} before, {accuracy(*held_out):.1%} after, on new sequences")


if __name__ == "__main__":
    main()
