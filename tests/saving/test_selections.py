"""A model with batched calls, fractional pools and the like, against TensorFlow 2.22's answers."""

import json
from pathlib import Path

import numpy as np
import pytest

import plait as tf

FOLDER = Path(__file__).parent / "stored" / "tensorflow_selections"


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_the_answers_are_tensorflows(is_saved_again, tmp_path):
    record = json.loads((FOLDER / "answers.json").read_text(encoding="utf-8"))
    model, x = tf.saved_model.load(FOLDER), np.float32(record["x"])
    if is_saved_again:
        tf.saved_model.save(model, tmp_path)
        model = tf.saved_model.load(tmp_path)
    found = [*model.run(x), *model.least(x[0, :3, :2, 0])]
    for value, wanted in zip(found, record["answers"], strict=True):
        assert value.shape == np.shape(wanted)
        np.testing.assert_allclose(value, wanted, rtol=1e-6)
