import importlib
import inspect
import pkgutil
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS


def public_modules(package):
    yield package.__name__
    for child in pkgutil.iter_modules(package.__path__):
        if not child.name.startswith("_") and child.name != "v2":
            module = importlib.import_module(f"{package.__name__}.{child.name}")
            yield from public_modules(module) if child.ispkg else [module.__name__]


NEEDS_KERAS = "plait.horovod.keras.callbacks"


def test_the_names_that_import_keras_resolve_in_a_process_of_their_own():
    code = f"import {NEEDS_KERAS} as m; print(sum(type(getattr(m, x)) is type for x in m.__all__))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "5\n"


@pytest.mark.parametrize("name", [name for name in public_modules(tf) if name != NEEDS_KERAS])
def test_every_public_name_resolves_and_none_is_a_helper(name):
    module = sys.modules[name]
    names = [name for name in dir(module) if not name.startswith("_")]
    assert names
    for name in names:
        value = getattr(module, name)
        assert name not in ("annotations", "export", "TYPE_CHECKING")
        if isinstance(value, ModuleType) and name != "mock":
            assert value.__name__.startswith("plait") and "_src" not in value.__name__


def test_importing_and_eager_ops_load_no_heavy_library():
    code = (
        "import sys, plait as tf\n"
        "assert 'numpy' not in sys.modules\n"
        "tf.function, tf.compat.v1.Session, tf.nn.relu(tf.Variable([1.0]) + 1)\n"
        "print(sorted({'llvmlite', 'google.protobuf', 'ml_dtypes', 'tqdm'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_missing_name_says_so():
    with pytest.raises(AttributeError, match="plait does not have it yet") as raised:
        tf.nn.no_such_thing  # noqa: B018
    assert "--v1" not in str(raised.value)


def test_importing_version_1_changes_no_behaviour():
    assert tf.compat.v1.constant(1).numpy() == 1


def test_raw_ops_are_the_ops_that_tensorflow_has_too():
    assert dir(tf.raw_ops) == sorted(name for name, op in OPS.items() if not op.internal)
    assert not any(hasattr(tf.raw_ops, name) for name, op in OPS.items() if op.internal)
    assert "transpose_a" in inspect.signature(tf.raw_ops.MatMul).parameters


def test_raw_ops_use_pythons_spellings():
    wide = tf.raw_ops.ExpandDims(input=[1, 2], axis=0)
    assert tf.raw_ops.Squeeze(input=wide, axis=[0]).shape == [2]
    assert tf.raw_ops.Sum(input=wide, axis=1).numpy().tolist() == [3]


def test_raw_ops_take_implied_attributes_that_agree():
    total = tf.raw_ops.AddN(inputs=([1, 2], [3, 4]), N=2, T=tf.float64)
    assert total.dtype == tf.float64
    np.testing.assert_array_equal(total, [4, 6])
    with pytest.raises(ValueError, match="N=3"):
        tf.raw_ops.AddN(inputs=[total, total], N=3)
    with pytest.raises(TypeError, match="T=int32"):
        tf.raw_ops.Neg(x=total, T=tf.int32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tf.raw_ops.Neg(1.0), "only keyword"),
        (lambda: tf.raw_ops.AddV2(x=1.0), "needs the input y"),
        (lambda: tf.raw_ops.Neg(x=1.0, twice=True), "twice"),
    ],
)
def test_raw_ops_refuse_bad_calls(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_gfile_reads_and_writes_text_and_bytes(tmp_path):
    with tf.io.gfile.GFile(tmp_path / "file", "w") as file:
        file.write("é\r\n")
        file.write(b"b")
        assert file.size() == 5
    with tf.compat.v1.gfile.FastGFile(str(tmp_path / "file"), "rb") as file:
        assert file.read() == "é\r\nb".encode()
    with tf.io.gfile.GFile(tmp_path / "file") as file:
        assert list(file) == ["é\n", "b"]
        with pytest.raises(tf.errors.PermissionDeniedError):
            file.write("x")
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.io.gfile.GFile(tmp_path / "absent").read()


def test_the_estimators_hooks_need_no_import_of_their_own():
    code = "import plait as tf; print(tf.estimator.StopAtStepHook.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "StopAtStepHook\n"
