"""Which callables are converted, and that with Python conditions nothing changes."""

import contextlib
import functools
import importlib.util
import json
import traceback

import numpy as np
import pytest

import plait as tf
from plait._src.frontend.autograph import convert

calls = 0


def magnitude(x, scale=1, *, shift=0):
    if x < 0:
        x = -x
    return x * scale + shift


def doubled(function):
    @functools.wraps(function)
    def wrapper(x):
        return 2 * function(x) if x != 0 else x

    return wrapper


class Base:
    def __call__(self, x):
        return magnitude(x)


class Derived(Base):
    def __init__(self):
        self.__bonus = 10

    def __call__(self, x):
        __total = x
        if x < 0:
            __total = super().__call__(x) + self.__bonus
        return __total

    @classmethod
    def of_class(cls, x):
        return x if x > 0 else cls()(x)


class Scoped(tf.Module):
    @tf.Module.with_name_scope
    def __call__(self, x):
        return x if x > 0 else -x


# fmt: off
first, second = lambda x: 1 if x < 0 else 2, lambda x: 3 if x < 0 else 4
# fmt: on


@pytest.mark.parametrize(
    "callee",
    [
        magnitude,
        doubled(magnitude),
        functools.partial(magnitude, scale=3, shift=1),
        Derived(),
        Derived().__call__,
        Derived.of_class,
        Scoped(),
        first,
        second,
    ],
)
def test_calls_are_converted(callee):
    traced = tf.function(lambda x: callee(x))
    assert [int(traced(tf.constant(x))) for x in (-3, 2)] == [callee(-3), callee(2)]


def test_libraries_and_generators_are_left_alone():
    def generator():
        if calls:
            yield 1

    for function in (tf.reshape, np.isscalar, json.dumps, generator, Derived, sorted):
        assert convert(function) is function


def test_code_is_converted_once_and_closures_stay_apart():
    once, twice = convert(doubled(abs)), convert(doubled(doubled(abs)))
    assert once.__code__ is twice.__code__
    assert (once(-1), twice(-1)) == (2, 4)


def exceptions_and_jumps(n):
    log = []
    for i in range(n):
        try:
            with contextlib.suppress(ZeroDivisionError):
                if i == 1:
                    continue
                log.append(6 // (i - 2))
                if i == 4:
                    return log
            if i == 3:
                raise KeyError(i)
        except KeyError as error:
            if n == 4:
                raise
            log.append(error.args)
        else:
            log.append("else")
        finally:
            if i % 2:
                log.append("finally")
    return log


def unbound(n):
    if n > 1:
        y: int = n
    if n > 2:
        del y
    if n:
        return y


def global_state(n):
    global calls
    calls = 0
    while calls < n:
        calls += 1
    return calls


def evaluation_order(n):
    log = []

    def note(value):
        log.append(value)
        return value

    results = (
        (note(n) and note(n - 1)) or note([]),
        note(1) < note(n) <= note(3),
        n and (m := n) + m,
    )
    return results, log, note.__qualname__.split(".")[-2:]


def patterns(n):
    for item in [n, (n, 1), {"k": n}]:
        match item:
            case 0 | 1:
                continue
            case (x, y) if x > 3:
                return x + y
            case {"k": value}:
                break
    return value


def own_names(n):
    if n:
        n = sorted(locals())
    return n


def recursive(n):
    if n == 0:
        return 0
    return n + recursive(n - 1)


def outcome(function, n):
    try:
        return function(n)
    except Exception as error:
        return type(error)


@pytest.mark.parametrize(
    "function",
    [exceptions_and_jumps, unbound, global_state, evaluation_order, patterns, own_names, recursive],
)
def test_python_conditions_behave_as_written(function):
    expected = [outcome(function, n) for n in range(7)]
    assert not all(isinstance(each, type) for each in expected)
    assert [outcome(convert(function), n) for n in range(7)] == expected


def test_traceback_has_the_users_file_line_and_name():
    def failing(x):
        for _ in tf.range(x):
            if x > 0:
                x = {}["missing"]
        return x

    with pytest.raises(KeyError) as raised:
        tf.function(failing)(tf.constant(1))
    last = traceback.extract_tb(raised.tb)[-1]
    assert (last.filename, last.name, last.line) == (__file__, "failing", 'x = {}["missing"]')


SOURCE = "def clip(x):\n    return x if x > 0 else 0\n"


def test_without_source_the_error_says_so():
    namespace = {}
    exec(SOURCE, namespace)
    assert convert(namespace["clip"])(-1) == 0
    with pytest.raises(TypeError, match="source is not available"):
        tf.function(namespace["clip"])(tf.constant(1))


def test_edited_source_is_not_used(tmp_path):
    (path := tmp_path / "edited.py").write_text(SOURCE)
    specification = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    path.write_text(SOURCE.replace(">", "<"))
    assert convert(module.clip)(5) == 5
    with pytest.raises(TypeError, match="has changed"):
        tf.function(module.clip)(tf.constant(1))


def test_do_not_convert():
    plain = tf.autograph.experimental.do_not_convert(magnitude)
    assert plain(-2) == 2
    with pytest.raises(TypeError, match="do_not_convert"):
        tf.function(lambda x: plain(x))(tf.constant(1))
