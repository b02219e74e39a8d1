"""Seeded random programs give one answer as written, converted, on eager tensors and traced."""

import argparse
import importlib.util
import os
import random

import pytest

import plait as tf
from plait._src.frontend.autograph import convert

NAMES = ["a", "b", "c", "box.value", "table['key']"]
PRELUDE = """\
import types
import plait as tf

def clipped(x, limit):
    if x > limit:
        return limit
    return x

def ordered(x, y=3, *, flip=False):
    if (x > y) != flip:
        return y, x
    return x, y

def checked(x):
    if x == 6:
        raise KeyError("planted")
    return x

class Meter:
    def __init__(self):
        self.count, self.level = tf.Variable(0), tf.Variable(0.0)

    def add(self, x):
        if x % 2:
            self.count.assign((self.count * 3 + x) % 1009)
        return x

    def __call__(self, x):
        while x > 2:
            x -= 2
        return self.add(x)

    @staticmethod
    def parity(x):
        return 1 if x % 2 else 0

meter = Meter()

def program(a, b, rows, real):
    c = 1
    items = [a]
    box, table = types.SimpleNamespace(value=0), {'key': a}
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def value(self, names, depth=0):
        pick = self.random.random()
        if depth > 1 or pick < 0.4:
            return self.random.choice([*names, str(self.random.randint(0, 4))])
        left, right = self.value(names, depth + 1), self.value(names, depth + 1)
        if pick < 0.5:
            return self.random.choice(
                [
                    f"meter.add({left})",
                    f"meter({left})",
                    f"Meter.parity({left})",
                    "meter.count % 7",
                    f"checked({left})",
                    f"ordered({left}, y={right})[1]",
                    f"ordered(*[{left}], **dict(flip=True))[0]",
                    f"abs({left} - {right})",
                    f"int({self.real(names, depth + 1)})",
                    f"divmod({left}, 3)[{self.random.randint(0, 1)}]",
                    f"max([{left}, {right}, 2])",
                    f"sum(map(clipped, ({left}, 5), (3, {right}))) % 7",
                    f"int({self.random.choice(['any', 'all'])}([{left} > 2, {right} < 4]))",
                    f"({left} {self.random.choice(['and', 'or'])} {right})",
                    "len(rows)",
                ]
            )
        if pick < 0.58:
            return f"({left} if {self.condition(names, depth + 1)} else {right})"
        if pick < 0.75 and self.random.random() < 0.5:
            return self.random.choice(
                [
                    "len(items)",
                    "items[-1]",
                    f"items[({left}) % len(items)]",
                    f"sum([x + 1 for x in items if x != {left}]) % 7",
                    f"clipped({left}, {right})",
                    f"(lambda x: x if x > 2 else {right})({left})",
                ]
            )
        if pick < 0.65:
            return f"{self.random.choice(['min', 'max'])}({left}, {right})"
        return f"({left} {self.random.choice('+-*')} {right}) % 7"

    def real(self, names, depth=0):
        """A multiple of a quarter below 7, so that float32 and Python agree exactly."""
        whole = f"float({self.value(names, depth + 1)})"
        return self.random.choice(
            [
                "real",
                "meter.level + 0.0",
                f"(real + {whole} / 4) % 7",
                f"abs(real - {whole})",
                f"min(real, {whole})",
                f"(real if real > {whole} else 1.5)",
            ]
        )

    def condition(self, names, depth=0):
        pick = self.random.random()
        if pick < 0.1:
            return f"{self.real(names, depth + 1)} < {self.random.randint(1, 9) / 2}"
        left, right = self.value(names, depth + 1), self.value(names, depth + 1)
        if depth > 1 or pick < 0.55:
            return f"{left} {self.random.choice(['<', '>=', '==', '!='])} {right}"
        if pick < 0.65:
            return f"0 < {left} <= {right}"
        if pick < 0.75:
            return self.random.choice([left, f"not {left}"])
        joint = self.random.choice(["and", "or"])
        return f"({self.condition(names, depth + 1)} {joint} {self.condition(names, depth + 1)})"

    def fresh(self):
        self.count += 1
        return f"n{self.count}"

    def block(self, names, depth, in_loop):
        lines, names = [], list(names)
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(names, depth, in_loop)
        if depth and self.random.random() < 0.3:
            jumps = ["break", "continue"] if in_loop else []
            jumps += [f"return {self.value(names)}, a, b, real"] * 2
            lines.append(self.random.choice([*jumps, "raise ValueError('planted')"]))
        return ["    " + line for line in lines]

    def simple_statement(self, names):
        value, name = self.value(names), self.fresh()
        forms = [
            *[[f"items.append({value})"]] * 4,
            [f"a, b = b, {value}"],
            [f"a, *_, (b, c) = {value}, 0, 1, ordered(a, c)"],
            [f"assert {value} != 5, 'planted'"],
            [f"real = {self.real(names)}"],
            [f"meter.level.assign({self.real(names)})"],
            [f"meter.count.assign_add({value})"],
            [
                f"def {name}(x):",
                f"    if x > {value}:",
                "        return x - 1",
                "    return meter(x)",
                f"c = {name}(b)",
            ],
        ]
        return self.random.choice(forms)

    def statement(self, names, depth, in_loop):
        pick = self.random.random()
        if pick < 0.25:
            return self.simple_statement(names)
        if depth > 2 or pick < 0.45:
            target, value = self.random.choice([*NAMES, self.fresh()]), self.value(names)
            names.append(target)
            return [f"{target} = {value}"]
        if pick < 0.72:
            lines = [f"if {self.condition(names)}:", *self.block(names, depth + 1, in_loop)]
        elif pick < 0.76:
            body = self.block(names, depth + 1, in_loop)
            return ["try:", *body, "finally:", "    b = (b + 1) % 7"]
        else:
            name = self.fresh()
            if pick < 0.86:
                test = f"{name} < 3 and {self.condition(names)}"
                lines = [f"{name} = 0", f"while {test}:", f"    {name} += 1"]
            else:
                source = self.random.choice(
                    ["rows", "range(a % 3)", "range(2)", "(4, 1)", "items[:2]"]
                )
                header = self.random.choice(
                    [
                        *[f"{name} in {source}"] * 3,
                        f"_, {name} in enumerate({source})",
                        f"{name}, _ in zip({source}, rows)",
                    ]
                )
                lines = [f"for {header}:"]
            lines += self.block([*names, name], depth + 1, True)
        if self.random.random() < 0.4:
            lines += ["else:", *self.block(names, depth + 1, in_loop)]
        return lines

    def program(self):
        lines = self.block(NAMES, 0, False) + self.block(NAMES, 0, False)
        ending = "\n    return c + 7 * box.value + 49 * table['key'] + sum(items), a, b, real\n"
        return PRELUDE + "\n".join(lines) + ending


FAILURES = (AssertionError, KeyError, ValueError)


def is_planted(error):
    return "planted" in str(error).split("generated.py")[0]


def outcome(function, arguments, meter, failures):
    """The results, or `None` after a failure, and what the run left in the variables."""
    meter.count.assign(0), meter.level.assign(0.0)
    try:
        results = tuple(map(float, function(*arguments)))
    except failures as error:
        if not is_planted(error):
            raise
        results = None
    return results, int(meter.count), float(meter.level)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PLAIT_TEST_PROGRAMS", 25))))
def test_program(seed, tmp_path):
    text = Writer(seed).program()
    (path := tmp_path / "generated.py").write_text(text)
    specification = importlib.util.spec_from_file_location("generated", path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    scalar = tf.TensorSpec([], tf.int32)
    vector = tf.TensorSpec([None if seed % 2 else 2], tf.int32)
    program, meter = module.program, module.meter
    try:
        traced = tf.function(program).get_concrete_function(
            scalar, scalar, vector, tf.TensorSpec([])
        )
    except FAILURES as error:
        if not is_planted(error):
            raise
        traced = None  # A failure that no tensor decides, so every run must meet one.
    numbers = random.Random(seed)
    for _ in range(6):
        a, b, real = numbers.randint(0, 6), numbers.randint(0, 6), numbers.randint(0, 24) / 4
        rows = [numbers.randint(0, 6) for _ in range(numbers.randint(0, 3) if seed % 2 else 2)]
        plain = a, b, rows, real
        tensors = tf.constant(a), tf.constant(b), tf.constant(rows, tf.int32), tf.constant(real)
        expected = outcome(program, plain, meter, FAILURES)
        assert outcome(convert(program), plain, meter, FAILURES) == expected, text
        assert outcome(program, tensors, meter, FAILURES) == expected, text
        if traced is None:
            assert expected[0] is None, text
        else:
            assert outcome(traced, tensors, meter, tf.errors.InvalidArgumentError) == expected, text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="how many programs to try")
    os.environ["PLAIT_TEST_PROGRAMS"] = str(parser.parse_args().count)
    raise SystemExit(pytest.main(["-q", __file__]))
