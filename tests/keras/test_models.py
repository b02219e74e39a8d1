"""Keras's models give TensorFlow's numbers from the same weights."""

import importlib

from tests.commands import ROOT, output_of
from tests.keras.releases import needs_recorded_release

pytestmark = needs_recorded_release

CHECK = """
import importlib
import sys

import tensorflow as tf
from tests.api.recorded_programs import compare

for case in sys.argv[1:]:
    family, mode, name = case.split(":")
    module = importlib.import_module(f"tests.keras.{family}_programs")
    try:
        compare(tf, module, name, traced=mode == "traced")
    except Exception as error:
        print(case, repr(error))
"""
# The programs of the optimizers train eagerly too.
MODES = {"layer": ["eager", "traced"], "objective": ["traced"], "training": ["eager", "traced"]}
COMPILED = "layer:traced:masked-LSTM", "training:traced:several_steps_at_once"


def test_every_layer_objective_and_way_to_train():
    cases = [
        f"{family}:{mode}:{name}"
        for family, modes in MODES.items()
        for name in importlib.import_module(f"tests.keras.{family}_programs").PROGRAMS
        for mode in modes
    ]
    assert not output_of("python", "-c", CHECK, *cases, cwd=ROOT, env={"PLAIT_COMPILE": "never"})


def test_compiled_training():
    assert not output_of("python", "-c", CHECK, *COMPILED, cwd=ROOT)
