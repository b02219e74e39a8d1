"""Train a binary Tree-LSTM on the Stanford Sentiment Treebank (Socher et al., 2013).

TREEBANK_DIR holds train.txt, dev.txt and test.txt, with one labelled tree on each line. The model
learns from every node, and is scored on the roots. The epoch that does best on the development set
is the one that is tested.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sentiment_files import BadFileError, Tree, read_trees, read_vectors, words_of
from tqdm import tqdm

import plait.compat.v1 as tf
import plait.fold as td

CLASSES, NEUTRAL, UNKNOWN = 5, 2, 0
STEPS_BETWEEN_SAMPLES = 20
EXTRA_ROOT_WEIGHT = 3  # Most nodes are short neutral phrases, but the score is on whole sentences.

Weights = list[np.ndarray]


class Scores(NamedTuple):
    five_class: float
    two_class: float

    def __str__(self) -> str:
        return f"five-class {self.five_class:.1%}, two-class {self.two_class:.1%}"


class TreeLstm:
    def __init__(self, vocabulary: dict[str, int], vectors: np.ndarray, units: int) -> None:
        self.keep = keep = tf.placeholder_with_default(1.0, [])
        words = td.Embedding(*vectors.shape, initializer=vectors, name="words")
        leaf_gates = td.FC(3 * units, None, input_keep_prob=keep, name="leaf")
        branch_gates = td.FC(5 * units, None, name="branch")
        classifier = td.FC(CLASSES, None, input_keep_prob=keep, name="classifier")

        def leaf_cell(word: Any) -> Any:
            admit, show, new = tf.split(leaf_gates(word), 3, axis=1)
            memory = tf.sigmoid(admit) * tf.tanh(new)
            return memory, tf.sigmoid(show) * tf.tanh(memory)

        def branch_cell(left: Any, right: Any) -> Any:
            gates = branch_gates(tf.concat([left[1], right[1]], 1))
            admit, show, new, keep_left, keep_right = tf.split(gates, 5, axis=1)
            memory = tf.sigmoid(admit) * tf.tanh(new)
            memory += tf.sigmoid(keep_left + 1) * left[0] + tf.sigmoid(keep_right + 1) * right[0]
            return memory, tf.sigmoid(show) * tf.tanh(memory)

        def node_loss(state: Any, label: Any) -> Any:
            logits = classifier(state[1])
            return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=label, logits=logits)

        subtree = td.ForwardDeclaration(td.PyObjectType(), (units, units))
        word = td.InputTransform(lambda tree: vocabulary.get(tree[1], UNKNOWN))
        leaf = word >> td.Scalar("int32") >> words >> td.Function(leaf_cell)
        branch = td.Record([(1, subtree()), (2, subtree())]) >> td.Function(branch_cell)
        node = td.Composition()
        with node.scope():
            state = td.OneOf(len, {2: leaf, 3: branch}).reads(node.input)
            label = (td.GetItem(0) >> td.Scalar("int32")).reads(node.input)
            td.Metric("loss").reads(td.Function(node_loss).reads(state, label))
            node.output.reads(state)
        subtree.resolve_to(node)

        self.compiler = td.Compiler.create(td.AllOf(node, td.GetItem(0) >> td.Scalar("int32")))
        *root, root_label = self.compiler.output_tensors
        self.loss = tf.reduce_sum(self.compiler.metric_tensors["loss"])
        self.loss += EXTRA_ROOT_WEIGHT * tf.reduce_sum(node_loss(root, root_label))
        self.probabilities = tf.nn.softmax(classifier(root[1]))

    def score(self, session: Any, weights: Weights, trees: list[Tree]) -> Scores:
        """Root accuracy. The two-class score leaves out the neutral sentences."""
        for variable, value in zip(tf.trainable_variables(), weights, strict=True):
            variable.load(value, session)
        feeds = map(self.compiler.build_feed_dict, td.group_by_batches(trees, 500))
        chances = np.concatenate([session.run(self.probabilities, feed) for feed in feeds])
        labels = np.array([tree[0] for tree in trees])
        is_positive = chances[:, NEUTRAL + 1 :].sum(1) > chances[:, :NEUTRAL].sum(1)
        agrees = (is_positive == (labels > NEUTRAL))[labels != NEUTRAL]
        return Scores(np.mean(chances.argmax(1) == labels), agrees.sum() / max(len(agrees), 1))


def embeddings(
    sets: list[list[Tree]], options: argparse.Namespace, draws: np.random.Generator
) -> tuple[dict[str, int], np.ndarray]:
    """A row for each training word, and for each other word that has a pretrained vector."""
    pretrained = {}
    if options.vectors:
        wanted = {word for trees in sets for word in words_of(trees)}
        pretrained = read_vectors(options.vectors, wanted)
        print(f"Pretrained vectors for {len(pretrained):,} of {len(wanted):,} words.")
    known = dict.fromkeys([*words_of(sets[0]), *pretrained])
    vocabulary = {word: row for row, word in enumerate(known, UNKNOWN + 1)}
    width = len(next(iter(pretrained.values()))) if pretrained else options.width
    vectors = draws.normal(0, 0.05, (1 + len(vocabulary), width)).astype(np.float32)
    for word, vector in pretrained.items():
        vectors[vocabulary[word]] = vector
    return vocabulary, vectors


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", metavar="TREEBANK_DIR", type=Path)
    parser.add_argument("--vectors", type=Path, help="a GloVe text file of pretrained vectors")
    parser.add_argument("--epochs", type=positive, default=6, help="default: 6")
    parser.add_argument("--units", type=positive, default=150, help="default: 150")
    parser.add_argument(
        "--width", type=positive, default=100, help="without --vectors; default: 100"
    )
    parser.add_argument("--batch-size", type=positive, default=25, help="default: 25")
    parser.add_argument("--seed", type=positive, default=1, help="default: 1")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    draws = np.random.default_rng(options.seed)
    try:
        sets = [read_trees(options.treebank, f"{name}.txt") for name in ("train", "dev", "test")]
        vocabulary, vectors = embeddings(sets, options, draws)
    except BadFileError as error:
        sys.exit(str(error))
    training, development, test = sets

    tf.disable_eager_execution()
    tf.set_random_seed(options.seed)
    model = TreeLstm(vocabulary, vectors, options.units)
    step = tf.train.AdagradOptimizer(0.05, initial_accumulator_value=0.001).minimize(model.loss)
    variables = tf.trainable_variables()
    # Each tree is walked once. Epochs shuffle the loom inputs.
    inputs = model.compiler.build_loom_inputs(training)
    best: tuple[float, int, Weights] = (-1.0, 0, [])
    with tf.Session() as session, tf.Session() as scoring:
        session.run(tf.global_variables_initializer())
        for epoch, items in enumerate(td.epochs(inputs, options.epochs, prng=draws.random), 1):
            items = tqdm(items, f"Epoch {epoch}", len(training), False, unit=" trees")
            loss, samples = 0.0, []
            for number, batch in enumerate(td.group_by_batches(items, options.batch_size)):
                feed = {model.compiler.loom_input_tensor: batch, model.keep: 0.5}
                loss += session.run([model.loss, step], feed)[0]
                if number % STEPS_BETWEEN_SAMPLES == 0:
                    samples.append(session.run(variables))
            # The mean of an epoch's weights is steadier than the last ones.
            weights = [np.mean(values, 0) for values in zip(*samples, strict=True)]
            scores = model.score(scoring, weights, development)
            print(f"Epoch {epoch}: loss {loss / len(training):.2f} a tree; development {scores}")
            if sum(scores) > best[0]:
                best = sum(scores), epoch, weights
        _, epoch, weights = best
        print(f"Test, with the model of epoch {epoch}: {model.score(scoring, weights, test)}")


if __name__ == "__main__":
    main()
