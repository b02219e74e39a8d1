"""Seeded block trees that read Python values, and examples for them."""

import plait.fold as td
from tests.fold.random_pieces import (
    ROWS,
    SCALAR,
    Piece,
    all_of,
    identity,
    item,
    mapped,
    one_row,
    pipe,
    plain,
    record,
)
from tests.fold.random_steps import Steps
from tests.fold.random_worlds import (
    Row,
    fold_type,
    random_array,
)


class Sources(Steps):
    """Makes pieces that take a Python value, and so can also make their own examples."""

    def __init__(self, rng):
        super().__init__(rng)
        self.enclosing = []

    def root(self):
        make, depth = self.rng.choice([(self.recursion, 3), (self.source, 3), (self.sequence, 1)])
        source = make(depth)
        return pipe(source, self.transform(source.kind, self.tensors(), 2))

    def source(self, depth):
        if self.enclosing and self.rng.random() < 0.3:
            return self.rng.choice(self.enclosing)
        if depth <= 0:
            return self.rng.choice(
                [self.tensor, self.tensor, self.tensor, self.hot, self.labelled]
            )()
        choices = [
            self.sequence,
            self.sequence,
            self.named,
            self.optional,
            self.one_of,
            self.recursion,
            self.nth,
            self.python_fold,
        ]
        source = self.rng.choice(choices)(depth - 1)
        return pipe(source, self.step(source.kind, 1)) if self.rng.random() < 0.6 else source

    def source_of(self, kind, depth):
        source = self.source(depth)
        return pipe(source, self.convert(source.kind, kind))

    def tensor(self):
        row, as_list = self.rng.choice(ROWS), self.rng.random() < 0.5

        def example(rng, fuel):
            return random_array(rng, row).tolist() if as_list else random_array(rng, row)

        return plain(
            row, lambda: td.Tensor(row.shape, row.dtype), lambda x: one_row(x, row.dtype), example
        )

    def hot(self):
        block = self.rng.choice(
            [lambda: td.InputTransform(ord) >> td.OneHot(97, 100), lambda: td.OneHotFromList("abc")]
        )
        return plain(
            Row("float32", (3,)),
            block,
            lambda x: one_row([x == letter for letter in "abc"], "float32"),
            lambda rng, fuel: rng.choice("abc"),
        )

    def labelled(self):
        def note(world, both):
            world.metrics.setdefault("labelled", []).append(both[0])
            world.labels.setdefault("labelled", []).append(both[1])

        number = plain(
            SCALAR, td.Scalar, lambda x: one_row(x, "float32"), lambda rng, fuel: rng.random()
        )
        label = plain(None, lambda: td.InputTransform(str), str)
        noted = pipe(all_of(number, label), Piece(None, lambda world: td.Metric("labelled"), note))
        return pipe(all_of(number, noted), item(SCALAR, 0))

    def sequence(self, depth):
        items = mapped(self.source(depth))
        return pipe(items, all_of(self.step(items.kind, 1), self.step(items.kind, 1)))

    def named(self, depth):
        fields = {key: self.source(depth) for key in self.rng.sample("abcd", 2)}
        return Piece(
            tuple(fields[key].kind for key in sorted(fields)),
            lambda world: td.Record({key: piece.build(world) for key, piece in fields.items()}),
            lambda world, x: tuple(fields[key].meaning(world, x[key]) for key in sorted(fields)),
            lambda rng, fuel: {key: piece.example(rng, fuel) for key, piece in fields.items()},
        )

    def optional(self, depth):
        some = self.source(depth)
        none = self.start(some.kind)
        return Piece(
            some.kind,
            lambda world: td.Optional(some.build(world), none.build(world)),
            lambda world, x: (none if x is None else some).meaning(world, x),
            lambda rng, fuel: some.example(rng, fuel) if rng.random() < 0.7 else None,
        )

    def one_of(self, depth):
        first = self.source(depth)
        return self.choice([first, self.source_of(first.kind, depth)])

    @staticmethod
    def choice(cases):
        def example(rng, fuel):
            key = rng.choice([0, 1, 1]) if fuel > 0 else 0
            return key, cases[key].example(rng, fuel - 1)

        return Piece(
            cases[0].kind,
            lambda world: td.OneOf(
                td.GetItem(0), tuple(case.build(world) for case in cases), td.GetItem(1)
            ),
            lambda world, x: cases[x[0]].meaning(world, x[1]),
            example,
        )

    def nth(self, depth):
        element = self.source(depth)

        def example(rng, fuel):
            return [element.example(rng, fuel - 1) for _ in range(2)], rng.randrange(-2, 2)

        chosen = plain(element.kind, td.Nth, lambda both: both[0][both[1]])
        return pipe(record(mapped(element), identity(None)), chosen)._replace(example=example)

    def python_fold(self, depth):
        state, element = self.tensors(), self.source(depth)
        combine = pipe(record(identity(state), element), self.convert((state, element.kind), state))
        return self.folding(combine, self.start(state))._replace(example=mapped(element).example)

    def recursion(self, depth):
        kind, key = self.tensors(), object()
        leaf = self.source_of(kind, min(depth, 1) - 1)
        reference = Piece(
            kind,
            lambda world: world.declarations[key](),
            lambda world, x: whole.meaning(world, x),
            lambda rng, fuel: whole.example(rng, fuel),
        )
        self.enclosing.append(reference)
        children = self.rng.choice([record(reference, reference), mapped(reference), reference])
        branch = record(children, self.source(depth - 2))
        self.enclosing.pop()
        whole = self.choice([leaf, pipe(branch, self.transform(branch.kind, kind, 2))])
        whole = pipe(whole, self.transform(kind, kind, 1))

        def build(world):
            declaration = td.ForwardDeclaration(td.PyObjectType(), fold_type(kind))
            world.declarations[key] = declaration
            outside = declaration()
            declaration.resolve_to(whole.build(world))
            return outside

        return whole._replace(build=build)
