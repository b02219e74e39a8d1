import json

import pytest

import plait as tf
from tests.api.data.pipelines import RECORDED, outcome, pipelines

EXPECTED = json.loads(RECORDED.read_text())


def test_every_pipeline_is_recorded(tmp_path):
    assert list(pipelines(tf, tmp_path)) == list(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_pipeline_gives_what_tensorflow_gives(name, tmp_path):
    assert outcome(tf, pipelines(tf, tmp_path)[name]) == EXPECTED[name]
