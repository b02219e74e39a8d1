"""Native functions are compiled one by one, on other threads, and known by their source."""

import ctypes
import sys
import threading

import pytest

from plait._src.compiler import engine, linking
from plait._src.compiler.native import global_words
from plait._src.compiler.target import host
from tests.commands import output_of

STEP = 3
VISITS = global_words(1)


def stepped(number):
    return number - STEP


def count_down(number):
    VISITS[0] += 1
    if number < 0:
        return VISITS[0]
    number = stepped(number)
    if number == 0:
        return 0
    return count_down_again(number)


def count_down_again(number):
    VISITS[0] += 100
    if number < 0:
        return VISITS[0]
    number = stepped(number)
    if number == 0:
        return 0
    return count_down(number)


def start_halfway(number):
    return count_down_again(number)


def call(code, *words):
    return ctypes.PYFUNCTYPE(*[ctypes.c_int64] * (1 + len(words)))(int(code))(*words)


def test_functions_in_separate_modules_call_each_other_and_share_storage():
    assert linking.is_inlined(stepped) and not linking.is_copied(count_down_again, count_down)
    assert call(linking.code_of(count_down), 7) == 202
    assert call(linking.code_of(start_halfway), -1) == 302


def test_a_constant_of_an_inlined_function_is_part_of_the_key(monkeypatch):
    before = linking._identity(count_down)
    monkeypatch.setattr(sys.modules[__name__], "STEP", 4)
    assert linking._identity(count_down) != before


@pytest.mark.parametrize("has_threads", [True, False])
def test_many_modules_compile_at_once_or_without_threads(monkeypatch, has_threads):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(engine._disk(), "load", lambda key: None)
    if not has_threads:
        monkeypatch.setattr(threading.Thread, "start", refuse)
    numbers = range(has_threads, 24, 2)
    texts = [f"define i64 @{engine.PREFIX}number() {{ ret i64 {n} }}" for n in numbers]
    codes = [engine.load(text, host())("number") for text in texts]
    assert [call(code) for code in codes] == list(numbers)


def test_a_plan_loads_only_what_it_reaches_and_a_full_cache_translates_nothing(tmp_path):
    program = """
import sys
import tensorflow as tf
from plait._src.compiler import linking
assert float(tf.function(lambda x: tf.reduce_sum(x * x))(tf.range(4.0))) == 14
print("plait._src.compiler.translation" in sys.modules)
print(any(".products." in name for name in linking._loaded))
"""
    environment = {"PLAIT_CACHE_DIR": str(tmp_path)}
    runs = [output_of("python", "-c", program, env=environment).split() for _ in range(2)]
    assert runs == [["True", "False"], ["False", "False"]]
