"""Keras's ops, preprocessing and variables give TensorFlow's results."""

from tests.commands import ROOT, output_of
from tests.keras.releases import needs_recorded_release

pytestmark = needs_recorded_release

CHECK = """
import contextlib
import io

import tensorflow as tf
from tests.api.recorded_programs import compare
from tests.keras import op_programs, preprocessing_programs, variable_uses

for module in op_programs, preprocessing_programs:
    for name in module.PROGRAMS:
        for traced in False, True:
            try:
                with contextlib.redirect_stdout(io.StringIO()):  # `adapt` shows its progress.
                    compare(tf, module, name, traced)
            except Exception as error:
                print(name, traced, repr(error))

with contextlib.redirect_stdout(io.StringIO()):
    variable_uses.check()
"""


def test_every_op_preprocessing_layer_and_use_of_a_variable():
    assert not output_of("python", "-c", CHECK, cwd=ROOT, env={"PLAIT_COMPILE": "never"})
