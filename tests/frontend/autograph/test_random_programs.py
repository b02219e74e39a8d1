"""Seeded random programs give one answer as written, converted, and traced."""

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

def program(a, b, rows):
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
        if pick < 0.55:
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

    def condition(self, names, depth=0):
        pick = self.random.random()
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
            lines.append(self.random.choice([*jumps, f"return {self.value(names)}, a, b"]))
        return ["    " + line for line in lines]

    def statement(self, names, depth, in_loop):
        pick = self.random.random()
        if pick < 0.15:
            value = self.value(names)
            forms = [f"items.append({value})", f"a, b = b, {value}", f"assert {value} >= 0"]
            return self.random.choices(forms, [4, 1, 1])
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
                lines = [f"for {name} in {source}:"]
            lines += self.block([*names, name], depth + 1, True)
        if self.random.random() < 0.4:
            lines += ["else:", *self.block(names, depth + 1, in_loop)]
        return lines

    def program(self):
        lines = self.block(NAMES, 0, False) + self.block(NAMES, 0, False)
        ending = "\n    return c + 7 * box.value + 49 * table['key'] + sum(items), a, b\n"
        return PRELUDE + "\n".join(lines) + ending


@pytest.mark.parametrize("seed", range(int(os.environ.get("PLAIT_TEST_PROGRAMS", 25))))
def test_program(seed, tmp_path):
    text = Writer(seed).program()
    (path := tmp_path / "generated.py").write_text(text)
    specification = importlib.util.spec_from_file_location("generated", path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    scalar = tf.TensorSpec([], tf.int32)
    vector = tf.TensorSpec([None if seed % 2 else 2], tf.int32)
    traced = tf.function(module.program, input_signature=[scalar, scalar, vector])
    numbers = random.Random(seed)
    for _ in range(6):
        a, b = numbers.randint(0, 6), numbers.randint(0, 6)
        rows = [numbers.randint(0, 6) for _ in range(numbers.randint(0, 3) if seed % 2 else 2)]
        expected = module.program(a, b, rows)
        assert convert(module.program)(a, b, rows) == expected, text
        results = traced(tf.constant(a), tf.constant(b), tf.constant(rows, tf.int32))
        assert tuple(map(int, results)) == expected, text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="how many programs to try")
    os.environ["PLAIT_TEST_PROGRAMS"] = str(parser.parse_args().count)
    raise SystemExit(pytest.main(["-q", __file__]))
