"""`tf.keras`: Keras 3 itself, on its TensorFlow back end, which finds plait under that name."""

from __future__ import annotations

import functools
import importlib
import importlib.util
from types import ModuleType
from typing import Any

from plait._src.api import version
from plait._src.cli import aliasing

_ADVICE = "tf.keras is Keras 3, which is not installed. Run: pip install 'plait[keras]'"


def _missing(name: str) -> ModuleType:
    """Programs import `tf.keras` without using it, so only its names raise."""

    def get(attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise ImportError(_ADVICE)

    module = ModuleType(name, _ADVICE)
    vars(module).update(__getattr__=get, __path__=[], __file__=__file__)
    return module


@functools.cache
def module_for(name: str) -> ModuleType:
    """`tf.keras`, or one of its modules that has another place too, such as `tf.losses`."""
    if name == "keras" and version.RELEASES[1] == version.VERSION:
        # 1.15's `compat.v2` has the same Keras as its top level.
        return importlib.import_module("plait.compat.v1.keras")
    if importlib.util.find_spec("keras") is None:
        return _missing(f"plait.{name}")
    aliasing.install(v1=version.RELEASES[1] == version.VERSION)
    # This is the tree that TensorFlow publishes, with a few older names besides Keras's own.
    keras = importlib.import_module("keras._tf_keras.keras")
    return keras if name == "keras" else getattr(keras, name)
