"""Seeded block trees from tensors, tuples and sequences to others."""

import functools
import itertools

import plait as tf
import plait.fold as td
from tests.fold.random_pieces import (
    INDEX,
    METRICS,
    ROWS,
    SCALAR,
    Piece,
    all_of,
    identity,
    in_rounds,
    item,
    mapped,
    metric,
    one_row,
    pipe,
    plain,
    record,
    zeros,
)
from tests.fold.random_worlds import (
    Many,
    Row,
    fold_type,
    initial,
    is_tensors,
    leaves,
    random_function,
)


class Steps:
    """Makes pieces whose input holds no Python value. `depth` bounds their nesting."""

    def __init__(self, rng):
        self.rng = rng

    def tensors(self):
        if self.rng.random() < 0.7:
            return self.rng.choice(ROWS)
        return tuple(self.tensors() for _ in range(self.rng.randint(1, 2)))

    def transform(self, given, wanted, depth):
        first = (
            self.step(given, depth - 1)
            if depth > 0 and self.rng.random() < 0.6
            else identity(given)
        )
        return pipe(first, self.convert(first.kind, wanted))

    def convert(self, given, wanted):
        if given == wanted and self.rng.random() < 0.6:
            return identity(given)
        if isinstance(wanted, Many):
            if isinstance(given, Many):
                return mapped(self.convert(given.element, wanted.element))
            items = [self.convert(given, wanted.element) for _ in range(self.rng.randint(1, 2))]
            return pipe(all_of(*items), mapped(identity(wanted.element)))
        if not is_tensors(wanted):
            return all_of(*(self.convert(given, part) for part in wanted))
        if is_tensors(given):
            return self.function(given, wanted)
        if isinstance(given, Many):
            first = self.rng.choice([self.fold, self.reduce, self.summary, self.summary])(given, 0)
        else:
            first = record(*(self.convert(part, self.rng.choice(ROWS)) for part in given))
        return pipe(first, self.convert(first.kind, wanted))

    def step(self, given, depth):
        choices = [self.measure, self.compose, self.widen, self.chain]
        if is_tensors(given):
            choices += [self.chain, self.layer, self.concat]
        if isinstance(given, tuple):
            choices += [self.select, self.fields]
        if isinstance(given, Many):
            choices += 3 * [
                self.map,
                self.fold,
                self.reduce,
                self.summary,
                self.rnn,
                self.zip,
                self.window,
                self.stack,
            ]
        return self.rng.choice(choices)(given, depth)

    def function(self, given, wanted):
        bind, is_declared = random_function(self.rng, given, wanted), self.rng.random() < 0.3

        def build(world):
            block = td.Function(bind(world), infer_output_type=not is_declared)
            return block.set_output_type(fold_type(wanted) if is_declared else None)

        return Piece(wanted, build, lambda world, x: bind(world)(x))

    def start(self, kind):
        """A piece that takes Void."""
        choice = self.rng.randrange(4)
        if choice == 0 or not is_tensors(kind):
            return plain(kind, lambda: td.Zeros(fold_type(kind)), lambda _: zeros(kind))
        if isinstance(kind, tuple):
            return all_of(*map(self.start, kind))
        if choice == 1:
            array = initial("array", kind)
            return plain(kind, lambda: td.FromTensor(array), lambda _: one_row(array, kind.dtype))
        if choice == 2:
            return Piece(
                kind,
                lambda world: td.FromTensor(world.variable("shared", kind)),
                lambda world, _: world.variable("shared", kind)[None],
            )
        return Piece(
            kind,
            lambda world: td.PerExample(world.per_example(kind)),
            lambda world, _: world.per_example(kind),
        )

    def chain(self, given, depth):
        first = self.transform(given, self.tensors(), depth)
        return pipe(first, self.transform(first.kind, self.tensors(), depth))

    def measuring(self, given, name):
        return pipe(self.convert(given, METRICS[name]), metric(name))

    def measure(self, given, depth, name=None):
        measuring = self.measuring(given, name or self.rng.choice(list(METRICS)))
        return pipe(all_of(measuring, identity(given)), item(given, 1))

    def widen(self, given, depth):
        return all_of(identity(given), self.start(self.tensors()))

    def layer(self, given, depth):
        if self.rng.random() < 0.3:
            kind, get = INDEX, lambda world: world.embedding(3)
        else:
            kind, get = Row("float32", (3,)), lambda world: world.dense(3, 3)
        return pipe(
            self.convert(given, kind),
            Piece(Row("float32", (3,)), get, lambda world, x: get(world)(x)),
        )

    def concat(self, given, depth):
        def join(nest):
            return tf.concat([tf.reshape(x, [1, -1]) for x in leaves(nest)], 1)

        parts = self.convert(given, (SCALAR, (Row("float32", (3,)), SCALAR)))
        return pipe(parts, plain(Row("float32", (5,)), lambda: td.Concat(flatten=True), join))

    def select(self, given, depth):
        key = self.rng.choice([0, -1, slice(None, None, -1), slice(0, 1)])
        return item(given[key], key)

    def fields(self, given, depth):
        return record(
            *(self.step(part, depth - 1) if depth > 0 else identity(part) for part in given)
        )

    def map(self, given, depth):
        return mapped(self.transform(given.element, self.tensors(), depth))

    def fold(self, given, depth):
        state = self.tensors()
        return self.folding(self.transform((state, given.element), state, depth), self.start(state))

    @staticmethod
    def folding(combine, start):
        return Piece(
            start.kind,
            lambda world: td.Fold(combine.build(world), start.build(world)),
            lambda world, xs: functools.reduce(
                lambda *both: combine.meaning(world, both), xs, start.meaning(world, None)
            ),
        )

    def reduce(self, given, depth):
        kind = given.element if is_tensors(given.element) else self.tensors()
        combine, default = self.transform((kind, kind), kind, depth), self.start(kind)
        reduction = Piece(
            kind,
            lambda world: td.Reduce(combine.build(world), default.build(world)),
            lambda world, xs: (
                in_rounds(lambda *both: combine.meaning(world, both), xs)
                if xs
                else default.meaning(world, None)
            ),
        )
        return pipe(mapped(self.convert(given.element, kind)), reduction)

    def summary(self, given, depth):
        name = self.rng.choice(["Sum", "Min", "Max", "Mean", "Length"])
        if name == "Length":
            return plain(SCALAR, td.Length, lambda xs: one_row(len(xs), "float32"))
        fitting = [
            row
            for row in ROWS
            if row.dtype == "float32" or (name != "Mean" and row.dtype != "bool")
        ]
        kind = given.element if given.element in fitting else self.rng.choice(fitting)

        def meaning(xs):
            combine = {"Min": tf.minimum, "Max": tf.maximum}.get(name, tf.add)
            result = in_rounds(combine, xs or [zeros(kind)])
            return result / max(len(xs), 1) if name == "Mean" else result

        return pipe(
            mapped(self.convert(given.element, kind)), plain(kind, getattr(td, name), meaning)
        )

    def rnn(self, given, depth):
        output, state = self.tensors(), self.tensors()
        cell, start = (
            self.transform((given.element, state), (output, state), depth),
            self.start(state),
        )
        is_fed = self.rng.random() < 0.5

        def build(world):
            block = cell.build(world).set_output_type(fold_type(cell.kind))
            if is_fed:
                return td.AllOf(td.Identity(), start.build(world)) >> td.RNN(block, None, True)
            return td.RNN(block, start.build(world))

        def meaning(world, xs):
            results, last = [], start.meaning(world, None)
            for x in xs:
                result, last = cell.meaning(world, (x, last))
                results.append(result)
            return results, last

        return Piece((Many(output), state), build, meaning)

    def zip(self, given, depth):
        if self.rng.random() < 0.5:
            other = pipe(item(given, slice(1, None)), self.map(given, 0))
        else:
            whole = self.convert(given, self.tensors())
            once = self.transform(whole.kind, self.tensors(), depth)
            # No sequence here is as long as this list.
            other = pipe(
                whole,
                plain(None, td.Broadcast, lambda x: [x]),
                mapped(once),
                plain(Many(once.kind), td.Identity, lambda xs: xs * 100),
            )
        pairs = plain(
            Many((given.element, other.kind.element)),
            td.Zip,
            lambda both: list(zip(*both, strict=False)),
        )
        return pipe(all_of(identity(given), other), pairs)

    def window(self, given, depth):
        if self.rng.random() < 0.5:
            return plain(given, lambda: td.Slice(step=-2), lambda xs: xs[::-2])
        return plain(
            Many((given.element,) * 2),
            lambda: td.NGrams(2),
            lambda xs: list(itertools.pairwise(xs)),
        )

    def stack(self, given, depth):
        row = self.rng.choice(ROWS)

        def meaning(xs):
            return tf.stack(xs + [zeros(row)] * (3 - len(xs)), 1), one_row(len(xs), "int32")

        stacked = plain((Row(row.dtype, (3, *row.shape)), INDEX), lambda: td.Stack(3), meaning)
        return pipe(item(given, slice(3)), mapped(self.convert(given.element, row)), stacked)

    def compose(self, given, depth):
        """Node 0 is the input. A wire is a node and an index into its tuple, or None."""
        # The rows of one metric show the order in which the children ran.
        kinds, nodes, name = [given], {}, self.rng.choice(list(METRICS))

        def wire():
            node = self.rng.choice([node for node, kind in enumerate(kinds) if kind is not None])
            is_split = isinstance(kinds[node], tuple) and self.rng.random() < 0.6
            return node, self.rng.randrange(len(kinds[node])) if is_split else None

        def gather(get, wires):
            parts = tuple(get(node) if index is None else get(node)[index] for node, index in wires)
            return parts[0] if len(parts) == 1 else parts

        for node in range(1, self.rng.randint(3, 6)):
            wires = [wire() for _ in range(self.rng.randint(1, 2))]
            kind = gather(kinds.__getitem__, wires)
            if self.rng.random() < 0.35:
                piece = self.measuring(kind, name)
            elif self.rng.random() < 0.6:
                piece = self.measure(kind, depth, name)
            else:
                piece = self.transform(kind, self.tensors(), depth)
            nodes[node] = piece, wires
            kinds.append(piece.kind)
        read = {node for _, wires in nodes.values() for node, _ in wires}
        ends = [wire()] + [
            (node, None) for node in nodes if node not in read and kinds[node] is not None
        ]
        self.rng.shuffle(ends)

        def build(world):
            composition = td.Composition()
            blocks = [composition.input]
            with composition.scope():
                for piece, wires in nodes.values():
                    block = td.convert_to_block(piece.build(world))
                    composition.connect(gather(blocks.__getitem__, wires), block)
                    blocks.append(block)
                composition.output.reads(gather(blocks.__getitem__, ends))
            return composition

        def meaning(world, x):
            @functools.cache
            def get(node):
                return nodes[node][0].meaning(world, gather(get, nodes[node][1])) if node else x

            result = gather(get, ends)
            for node in nodes:
                if node not in read:
                    get(node)
            return result

        return Piece(gather(kinds.__getitem__, ends), build, meaning)
