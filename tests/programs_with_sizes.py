"""Random programs that calculate with sizes. Their steps have a third operand, an integer `k`."""

import functools
import random
import re
from typing import NamedTuple

import numpy as np

import plait as tf
from tests import programs
from tests.programs import CANNOT_RUN, any_axis, number

SIZES = (0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6)
INTEGERS = (-2, -1, 0, 0, 1, 1, 2, 2, 3, 5)
NAMES = ("batch", "time", "width")


class TooLargeError(Exception):
    """A value has outgrown what is quick to compute, or safe to compare."""


def modest(tensor):
    """`tensor`. Growing loops would otherwise fill the memory."""
    if tf.executing_eagerly():
        array, limit = np.asarray(tensor), 40 if tensor.dtype.is_integer else 1e4
        if array.size > 1500 or array.ndim > 5 or not np.abs(array).max(initial=0) < limit:
            raise TooLargeError
    return tensor


def extent(rng, x, y):
    name, tensor = ("a", x) if rng.random() < 0.6 else ("b", y)
    if not tensor.ndim or rng.random() < 0.1:
        return rng.choice([f"tf.size({name})", f"tf.rank({name})", "k"])
    return f"tf.shape({name})[{rng.randrange(-tensor.ndim, tensor.ndim)}]"


def size(rng, x, y, depth=1):
    """An integer tensor."""
    if depth and x.ndim and y.ndim and rng.random() < 0.2:
        # If `a` was made from `b` the symbols may cancel, and then a feed for `a` breaks a claim.
        axis = rng.choice([0, -1])
        return f"(tf.shape(a)[{axis}] - tf.shape(b)[{axis}] + {rng.randint(0, 2)})"
    if not depth or rng.random() < 0.5:
        return "k" if rng.random() < 0.45 else extent(rng, x, y)
    left = size(rng, x, y, depth - 1)
    right = rng.choice([1, 2, 2, 3, -2]) if rng.random() < 0.55 else size(rng, x, y, depth - 1)
    operation = rng.choice(["+", "+", "-", "-", "*", "//", "//", "%", "minimum", "maximum"])
    if operation.isalpha():
        return f"tf.{operation}({left}, {right})"
    return f"({right} - {left})" if rng.random() < 0.08 else f"({left} {operation} {right})"


def amount(rng, x, y):
    return rng.randint(0, 3) if rng.random() < 0.3 else size(rng, x, y)


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def along(axis, x, special, usual):
    return listed(special if each == axis else usual for each in range(x.ndim))


def condition(rng, x, y):
    if rng.random() < 0.35:
        return f"tf.reduce_sum(b) > {number(rng)}"
    comparison = rng.choice(["less", "greater", "greater_equal", "equal", "not_equal"])
    return f"tf.{comparison}({size(rng, x, y)}, {amount(rng, x, y)})"


def arithmetic(rng, x, y):
    if rng.random() < 0.55:
        return size(rng, x, y, 2)
    first, second = size(rng, x, y), size(rng, x, y)
    rounding = rng.choice(["tf.math.ceil", "tf.floor", "tf.identity"])
    ratio = f"tf.cast({first}, tf.float32) {rng.choice(['/ 2', '/ 3', '* 0.5', '* 1.5', '/ -2'])}"
    return rng.choice(
        [
            f"tf.reduce_{rng.choice(['prod', 'sum'])}(tf.shape(a)[{rng.randint(0, 1)}:])",
            f"tf.reduce_{rng.choice(['max', 'min'])}(tf.stack([{first}, {second}]))",
            f"tf.cast(tf.cast({first}, tf.int64) * 2, tf.int32)",
            f"tf.abs({first})",
            f"tf.cast({rounding}({ratio}), tf.int32)",
            f"written({trips(rng, x, y)}, lambda i: a, True).size()",
            f"count_up({first}, {second}, {rng.randint(1, 3)})[{rng.randint(0, 1)}]",
            f"tf.where({condition(rng, x, y)}, {first}, {second})",
            f"tf.cond({condition(rng, x, y)}, lambda: {first}, lambda: {second})",
            f"repeat({trips(rng, x, y)}, lambda k, i: {first} + 1, k)",
            "tf.reduce_sum(tf.cast(a > 0, tf.int32))",
        ]
    )


def creation(rng, x, y):
    first, second = amount(rng, x, y), amount(rng, x, y)
    stride = rng.choice([1, 2, 3, -1, -2, "k"])
    return rng.choice(
        [
            f"tf.cast(tf.range({first}), tf.float64)",
            f"tf.cast(tf.range({first}, {second}, {stride}), tf.float64)",
            f"tf.ones([{first}, {second}], tf.float64)",
            f"tf.fill(tf.concat([[{first}], tf.shape(a)[1:]], 0), tf.reduce_sum(b))",
            f"tf.one_hot(tf.range({first}), {second}, dtype=tf.float64)",
            f"tf.sequence_mask(tf.shape(a), {rng.choice([None, first])}, tf.float64)",
        ]
    )


def reshaping(rng, x, y):
    kept = [f"tf.shape(a)[{axis}]" for axis in range(x.ndim) if rng.random() < 0.5]
    if len(kept) > 1 and rng.random() < 0.4:
        kept[:2] = [" * ".join(kept[:2])]
    if rng.random() < 0.4:
        kept.append(amount(rng, x, y))
    kept.insert(rng.randint(0, len(kept)), rng.choice([-1, -1, -1, -1, "k"]))
    if rng.random() < 0.8:
        return f"tf.reshape(a, {listed(kept)})"
    return rng.choice(
        [
            "tf.reshape(a, tf.concat([tf.shape(a)[:-2], [-1]], 0))",
            f"tf.squeeze(a, {rng.choice([None, [0], [-1]])})",
            "tf.transpose(a)",
        ]
    )


def slicing(rng, x, y):
    axis, length = any_axis(rng, x), rng.choice([-1, amount(rng, x, y)])
    return f"tf.slice(a, {along(axis, x, amount(rng, x, y), 0)}, {along(axis, x, length, -1)})"


def striding(rng, x, y):
    def bound():
        return rng.choice(["", rng.randint(-3, 3), size(rng, x, y)])

    def part():
        if rng.random() < 0.25:
            return rng.choice(["None", bound() or 0])
        return f"{bound()}:{bound()}:{rng.choice([1, 1, 1, 2, 3, -1, -2, 'k'])}"

    parts = [part() for _ in range(rng.randint(1, min(x.ndim, 2)))]
    if rng.random() < 0.3:
        parts.insert(rng.randint(0, len(parts)), "...")
    return f"a{listed(parts)}"


def padding(rng, x, y):
    axis, count = any_axis(rng, x), amount(rng, x, y)
    margins = along(axis, x, listed([rng.randint(0, 1), count]), [0, 0])
    return rng.choice(
        [
            f"tf.pad(a, {margins})",
            f"tf.pad(a, {margins}, {rng.choice(['CONSTANT', 'REFLECT', 'SYMMETRIC'])!r})",
            f"tf.tile(a, {along(axis, x, count, 1)})",
            f"tf.tile(a, {along(axis, x, count, 1)})",
            f"tf.repeat(a, {count}, {axis})",
        ]
    )


def splitting(rng, x, y):
    axis, count, first = any_axis(rng, x), rng.randint(1, 3), amount(rng, x, y)
    rest = rng.choice([-1, f"tf.shape(a)[{axis}] - {first}"])
    return rng.choice(
        [
            f"tf.split(a, {count}, {axis})[{rng.randrange(count)}]",
            f"tf.split(a, [{first}, {rest}], {axis})[{rng.randrange(2)}]",
            f"tf.concat(tf.split(a, [{rest}, {first}], {axis})[::-1], {axis})",
            f"tf.unstack(a, {x.shape[axis] or 1}, {axis})[-1]",
        ]
    )


def broadcasting(rng, x, y):
    return rng.choice(
        [
            "a[..., None] * tf.reshape(b, [-1])",
            f"a + tf.ones([{amount(rng, x, y)}], tf.float64)",
            "tf.broadcast_to(a, tf.shape(b))",
            f"tf.broadcast_to(a, tf.concat([[{amount(rng, x, y)}], tf.shape(a)], 0))",
            "tf.add_n([a, b])",
            f"tf.tensordot(a, b, {rng.randint(0, 1)})",
        ]
    )


def windows(rng, x, y):
    image = rng.choice(
        {
            1: ["a[None, :, None, None]"],
            2: ["a[None, :, :, None]", "a[:, :, None, None]"],
            3: ["a[None]", "a[..., None]"],
        }.get(x.ndim, ["a"])
    )
    # As in TensorFlow, a graph takes an image of unknown rank to have no extra batch axes.
    image = f"tf.ensure_shape({image}, [None] * 4)"
    window, stride = [rng.randint(1, 3), rng.randint(1, 2)], rng.randint(1, 3)
    padding = repr(rng.choice(["SAME", "VALID"]))
    filters = f"tf.ones([{window[0]}, {window[1]}, tf.shape(a)[-1], 2], tf.float64)"
    margins = [[0, 0], [rng.randint(0, 2), 1], [0, rng.randint(0, 1)], [0, 0]]
    step = rng.choice(
        [
            f"tf.nn.conv2d(a, {filters}, {stride}, {rng.choice([padding, margins])})",
            f"tf.nn.conv2d(a, {filters}, 1, {padding}, dilations={rng.randint(1, 2)})",
            f"tf.nn.depthwise_conv2d(a, {filters}, [1, {stride}, {stride}, 1], {padding})",
            f"tf.nn.max_pool2d(a, {window}, {stride}, {padding})",
            f"tf.nn.avg_pool2d(a, {window}, {stride}, {padding})",
        ]
    )
    return f"(lambda a: {step})({image})"


def masking(rng, x, y):
    axis, threshold = any_axis(rng, x), number(rng)
    positions = f"tf.range(tf.shape(a)[{axis}])"
    return rng.choice(
        [
            f"tf.boolean_mask(a, tf.reduce_sum(a, {list(range(1, x.ndim))}) > {threshold})",
            f"tf.boolean_mask(a, {positions} < {amount(rng, x, y)}, axis={axis})",
            f"tf.boolean_mask(a, b > {threshold})",
            f"tf.cast(tf.where(a > {threshold}), tf.float64)",
            f"tf.gather_nd(a, tf.where(a > {threshold}))",
        ]
    )


def gathering(rng, x, y):
    count = amount(rng, x, y)
    picks = rng.choice([count, f"tf.range({count})", f"tf.zeros([{count}, 2], tf.int32)"])
    return f"tf.gather(a, {picks}, axis={any_axis(rng, x)})"


def _true_claim(rng, x):
    return [n if rng.random() < 0.5 else None for n in x.shape]


def claiming(rng, x, y):
    claim = _true_claim(rng, x)
    return rng.choice([f"tf.ensure_shape(a, {claim})", f"with_shape(tf.identity(a), {claim})"])


def claiming_in_place(rng, x, y):
    """Not for bodies: it would claim the shape outside too, even if the body never ran."""
    return f"tf.identity(with_shape(a, {_true_claim(rng, x)}))"


def inner(rng, x, y):
    return rng.choice(CONTROL if rng.random() < 0.15 else PLAIN)(rng, x, y)


def branch(rng, x, y):
    first, second = inner(rng, x, y), rng.choice(["a", "b", inner(rng, x, y)])
    if rng.random() < 0.25:
        second = rng.choice(IMPOSSIBLE)
    first, second = rng.sample([first, second], 2)
    return f"tf.cond({condition(rng, x, y)}, lambda: {first}, lambda: {second})"


def trips(rng, x, y):
    return rng.choice([rng.randint(0, 3), f"tf.minimum({size(rng, x, y, 0)}, 3)"])


def loop(rng, x, y):
    counter = rng.choice("ik")
    if rng.random() < 0.7:
        step = inner(rng, x, y)
    else:
        axis = any_axis(rng, x)
        step = rng.choice([f"tf.concat([a, {rng.choice('ab')}], {axis})", "a[1:]", "a[None]"])
    if rng.random() < 0.25:
        return f"iterate({trips(rng, x, y)}, lambda a, b: modest({step}), a, b)"
    return f"repeat({trips(rng, x, y)}, lambda a, {counter}: {step}, a)"


def listing(rng, x, y):
    step = rng.choice(["a", "a * tf.cast(i, a.dtype)", rng.choice(SHAPED)(rng, x, y)])
    end = rng.choice(["stack()", "stack()", "concat()", "read(0)", "gather([0, 0])"])
    count, grows = trips(rng, x, y), rng.random() < 0.5
    return rng.choice(
        [
            f"written(tf.maximum({count}, 1), lambda i: {step}, {grows}).{end}",
            f"written(tf.maximum({count}, 1), lambda i: a[:i], {grows}, False).concat()",
            f"written({count}, lambda i: tf.reduce_sum(a), {grows}, element_shape=[]).stack()",
            f"tf.TensorArray(a.dtype, tf.shape(a)[0]).unstack(a).read({amount(rng, x, y)})",
        ]
    )


def mapping(rng, x, y):
    row = tf.zeros(x.shape[1:], x.dtype)
    if rng.random() < 0.5:
        return f"map_rows(lambda a: {rng.choice(SHAPED)(rng, row, y)}, a)"
    start = rng.choice(["tf.reduce_sum(a, 0)", "tf.zeros(tf.shape(a)[1:], a.dtype)"])
    return rng.choice(
        [
            f"scan_rows(lambda a, b: tf.tanh(a + b), a, {start}, {rng.random() < 0.3})",
            f"tf.foldl(lambda a, b: modest({rng.choice(PLAIN)(rng, row, row)}), a, {start})",
        ]
    )


IMPOSSIBLE = [
    "tf.matmul(tf.ones([2, 3], a.dtype), tf.ones([2, 3], a.dtype))",
    "tf.reshape(a, [tf.size(a) + 1])",
    "tf.concat([a, a[None]], 0)",
    "tf.reshape(a, [-1])[tf.size(a)]",
    "tf.zeros([-1 - tf.size(a)], a.dtype)",
    "tf.ensure_shape(a[None], [2])",
]
SHAPED = [*dict.fromkeys(programs.SIMPLE), creation, reshaping, slicing, striding, padding]
SHAPED += [reshaping, striding, splitting, broadcasting, windows, gathering, claiming]
PLAIN = [*SHAPED, masking]
CONTROL = [branch, branch, loop, loop, listing, mapping]
KINDS = [*PLAIN, *CONTROL, programs.binary, programs.joining, claiming_in_place]
KINDS += [arithmetic] * 4


def with_shape(tensor, shape):
    tensor.set_shape(shape)
    return tensor


def repeat(count, step, start):
    def body(i, value):
        return i + 1, modest(step(value, i))

    return tf.while_loop(lambda i, _: i < count, body, (tf.constant(0), start))[1]


def count_up(start, limit, stride):
    """The counter's last value, and the number of trips."""

    def body(i, count):
        return modest(i + stride), count + 1

    return tf.while_loop(lambda i, _: i < limit, body, (start, tf.constant(0)))


def written(count, element, grows, infer_shape=True, element_shape=None):
    array = tf.TensorArray(
        tf.float64,
        0 if grows else count,
        dynamic_size=grows,
        clear_after_read=False,
        infer_shape=infer_shape,
        element_shape=element_shape,
    )
    return tf.while_loop(
        lambda i, _: i < count, lambda i, array: (i + 1, array.write(i, element(i))), (0, array)
    )[1]


class NoRowsError(Exception):
    """Eager code sees no row of an empty result, so it cannot say what shape the rows have."""


def map_rows(function, rows):
    if tf.executing_eagerly() and rows.shape[:1] == [0]:
        raise NoRowsError
    return tf.map_fn(function, rows)


def scan_rows(function, rows, start, reverse):
    if tf.executing_eagerly() and rows.shape[:1] == [0]:
        return rows
    return tf.scan(function, rows, start, reverse=reverse)


iterate = programs.iterate


@functools.lru_cache(maxsize=4096)
def as_function(text):
    return eval(compile(f"lambda a, b, k: {text}", "<step>", "eval"))


class Step(NamedTuple):
    text: str
    operands: tuple[int, int, int]

    def used(self):
        """The position of each operand that the text mentions, by name."""
        words = re.findall(r"\b[abk]\b", self.text)
        return {name: at for name, at in zip("abk", self.operands, strict=True) if name in words}

    def __call__(self, values):
        return as_function(self.text)(*[values[index] for index in self.operands])


class SizedProgram:
    """Steps on two tensors and an integer, whose placeholders are declared with `shapes`."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self._numbers = np.random.default_rng(seed)
        sizes, length = rng.choices(SIZES, k=len(NAMES)), rng.choice([2, 2, 3, 3, 4, 5])
        self._axes = [rng.choices(range(3), k=rng.choice([0, 1, 1, 2, 2, 2, 3, 3])) for _ in "ab"]
        self.inputs = [self.array([sizes[axis] for axis in axes]) for axes in self._axes]
        self.inputs.append(self.integer())
        self.shapes = [self._declared(axes, sizes) for axes in self._axes]
        self.shapes.append(None if rng.random() < 0.1 else [])
        self.steps, self.values = [], [tf.constant(value) for value in self.inputs]
        tensors, integers = [0, 1], [2]
        for _ in range(10 * length):
            latest = max(rng.choices(tensors, k=2))
            other = rng.choice(tensors)
            if latest >= len(self.inputs) and rng.random() < 0.4:
                other = self.steps[latest - len(self.inputs)].operands[0]
            operands = latest, other, max(rng.choices(integers, k=2))
            kind = rng.choice(KINDS)
            try:
                step = Step(kind(rng, *[self.values[index] for index in operands[:2]]), operands)
                result = modest(step(self.values))
            except (*CANNOT_RUN, TooLargeError, NoRowsError):
                continue
            (integers if kind is arithmetic else tensors).append(len(self.values))
            self.steps.append(step)
            self.values.append(result)
            if len(self.steps) == length:
                break

    def array(self, shape):
        return self._numbers.normal(size=shape)

    def integer(self):
        return np.array(self.rng.choice(INTEGERS), np.int32)

    def _declared(self, axes, sizes):
        if self.rng.random() < 0.15:
            return None
        weights = self.rng.choice([(1, 0, 0), (1, 1, 1), (1, 1, 1), (0, 1, 1), (0, 0, 1)])
        options = [(sizes[axis], None, NAMES[axis]) for axis in axes]
        return [self.rng.choices(each, weights)[0] for each in options]

    def other_inputs(self):
        """Inputs that fit the placeholders. Sizes that were equal mostly stay so."""
        rng, inputs = self.rng, []
        sizes = rng.choices(SIZES, k=len(NAMES))
        for axes, declared in zip(self._axes, self.shapes, strict=False):
            if declared is None and rng.random() < 0.3:
                axes = rng.choices(range(3), k=rng.randint(0, 3))
            shape = [sizes[axis] for axis in axes]
            for position, entry in enumerate(declared or ()):
                if isinstance(entry, int):
                    shape[position] = entry
                elif entry is None and rng.random() < 0.2:
                    shape[position] = rng.choice(SIZES)
            inputs.append(self.array(shape))
        return [*inputs, self.integer()]

    def placeholders(self):
        pairs = zip(self.inputs, self.shapes, strict=True)
        return [tf.compat.v1.placeholder(value.dtype, shape) for value, shape in pairs]

    def each_value(self, known):
        """Every value, given the inputs and any later ones that are `known`, by position."""
        values = [tf.convert_to_tensor(known[index]) for index in range(len(self.inputs))]
        yield from values
        for index, step in enumerate(self.steps, len(values)):
            is_known = index in known
            values.append(tf.constant(known[index]) if is_known else modest(step(values)))
            yield values[-1]

    def __str__(self):
        lines = [f"v{index} = placeholder({shape})" for index, shape in enumerate(self.shapes)]
        for step in self.steps:
            names = ", ".join(f"{name}=v{index}" for name, index in step.used().items())
            lines.append(f"v{len(lines)} = {step.text}  # {names}")
        return "\n".join(lines)
