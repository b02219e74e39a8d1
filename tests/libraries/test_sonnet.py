import importlib.util

import pytest

from tests.commands import ROOT, output_of

CHECK = """
import tensorflow as tf
from tests.api.recorded_programs import compare
from tests.libraries import sonnet_programs

for name in sonnet_programs.PROGRAMS:
    for traced in (False, True):
        compare(tf, sonnet_programs, name, traced)
    print(name)

sonnet_programs.PROGRAMS["recurrent"] = sonnet_programs.training(sonnet_programs.unrolled)
for traced in (False, True):
    compare(tf, sonnet_programs, "recurrent", traced)

import sonnet


class Traced(sonnet.Linear):
    @tf.function
    def __call__(self, x):
        return super().__call__(x)


module = Traced(2, w_init=sonnet.initializers.Ones())
assert module(tf.ones([1, 3])).numpy().tolist() == [[3, 3]] and module.w.name == "traced/w:0"
"""


@pytest.mark.skipif(not importlib.util.find_spec("sonnet"), reason="dm-sonnet is not installed")
def test_sonnet_models_train_to_tensorflows_losses():
    printed = output_of("python", "-c", CHECK, cwd=ROOT)
    assert printed.split() == ["perceptron", "convolutional", "recurrent"]
