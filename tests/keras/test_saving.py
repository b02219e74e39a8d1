"""Keras's files, checkpoints and exported models."""

import shutil

import pytest

from tests.commands import ROOT, output_of, plait
from tests.keras.releases import needs_recorded_release

pytestmark = needs_recorded_release

CHECK = """
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tests.api.recorded_programs import compare
from tests.keras import saved_files, saving_programs
from tests.keras.saving_programs import X

stored, scratch = map(Path, sys.argv[1:])
for name in saving_programs.PROGRAMS:
    print(name, file=sys.stderr)
    compare(tf, saving_programs, name, False)

saved_files.check(stored, "mixed", scratch / "checkpoint")
saved_files.write(scratch / "own", "mixed")
saved_files.check(scratch / "own", "mixed", scratch / "checkpoint")

# Keras builds a subclassed model without values at first. TensorFlow then doubles its kernels.
model = saving_programs.subclassed()
path = tf.train.Checkpoint(model).write(scratch / "subclassed")
for build in (lambda m: m(X), lambda m: tf.function(m)(X), lambda m: m(keras.Input([3]))):
    other = saving_programs.Subclassed()
    status = tf.train.Checkpoint(other).read(path)
    build(other)
    status.assert_consumed()
    assert len(other.weights) == len(model.weights)
    for found, wanted in zip(other.last.weights, model.last.weights, strict=True):
        np.testing.assert_array_equal(found.numpy(), wanted.numpy())

tf.saved_model.save(keras.Variable([1.0, 2.0]), scratch / "variable")
assert tf.saved_model.load(scratch / "variable").numpy().tolist() == [1, 2]
print("same")
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(ROOT / "tests/keras/stored/mixed.tar.xz", folder)
    return folder / "mixed"


def test_files_and_checkpoints_are_as_in_tensorflow(stored, tmp_path):
    options = {"cwd": ROOT, "env": {"PLAIT_COMPILE": "never"}}
    assert output_of("python", "-c", CHECK, stored, tmp_path, **options).split() == ["same"]


@pytest.mark.parametrize(("command", "file"), [("inspect", "model.keras"), ("run", "model.h5")])
def test_the_command_says_how_to_export_a_keras_file(stored, command, file):
    done = plait(command, stored / file)
    assert done.returncode and done.stderr.count("\n") == 1
    assert "tf.keras.models.load_model(path).export(folder)" in done.stderr
