"""Giving way to Keras. Once it is imported, `tf.optimizers` and `tf.initializers` are its own.

Until then they are plait's, which cost no import. What a program has made by that time must work
with Keras too, since in TensorFlow it was Keras's all along.
"""

from __future__ import annotations

import importlib
import inspect
import sys
import weakref
from importlib.machinery import ModuleSpec
from types import MethodType, ModuleType
from typing import Any

from plait._src.api import exports
from plait._src.frontend import scopes
from plait._src.frontend.tracking import Trackable

ADVICE = (
    "This optimizer is plait's own, since it was used, or its class was derived, before Keras was "
    "imported. Put `from tensorflow import keras` before the first use of tf.optimizers."
)
_BASES = {"optimizers.schedules": "LearningRateSchedule", "initializers": "Initializer"}
_optimizers: weakref.WeakSet[Any] = weakref.WeakSet()


def running_keras() -> ModuleType | None:
    """Keras, if it has been imported and runs on plait rather than on another back end."""
    keras = sys.modules.get("keras")
    return keras if issubclass(getattr(keras, "Variable", object), Trackable) else None


def is_keras_variable(value: Any) -> bool:
    return isinstance(value, getattr(running_keras(), "Variable", ()))


def module_in_keras(path: str) -> ModuleType | None:
    """What is to serve the names of `tf.<path>`, if that is no longer plait."""
    return running_keras() and importlib.import_module(f"keras._tf_keras.keras.{path}")


def _twin(kind: type) -> Any:
    """The class of Keras that has replaced this optimizer class, if one has."""
    is_own = kind.__module__.startswith("plait.")
    return getattr(module_in_keras("optimizers"), kind.__name__, None) if is_own else None


class OptimizerType(type):
    """The type of optimizer classes, which a program may still hold after Keras is imported."""

    @property
    def __signature__(cls) -> inspect.Signature:
        """The constructor's, where `inspect` would show that of `__call__`."""
        return inspect.signature(MethodType(cls.__init__, cls))  # type: ignore[misc]

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if twin := _twin(cls):
            return twin(*args, **kwargs)
        optimizer = super().__call__(*args, **kwargs)
        _optimizers.add(optimizer)
        return optimizer


def _convert(optimizer: Any, twin: Any) -> None:
    """Make an unused optimizer one of Keras's, in place."""
    state = vars(optimizer)
    config = optimizer.get_config()
    if callable(optimizer._learning_rate):
        config["learning_rate"] = optimizer._learning_rate
    variables, undecayed = optimizer.variables, (optimizer._undecayed, optimizer._undecayed_names)
    for name in ("_followers", "_indices", "_undecayed", "_undecayed_names"):
        del state[name]
    optimizer.__class__ = twin
    twin.__init__(optimizer, **config)
    # The program may hold the counter or the rate.
    for wrapper, variable in zip(optimizer.variables, variables, strict=False):
        wrapper._value = variable
    if any(undecayed):
        optimizer.exclude_from_weight_decay(*undecayed)


def _hand_over() -> None:
    # Schedules and initializers have no state, so it is enough that Keras takes them for its own.
    for path, name in _BASES.items():
        module, sources = module_in_keras(path), exports.sources_of(f"plait.{path}")
        home = importlib.import_module(sources[name][0])
        vars(home)[name].__bases__ += (getattr(module, name),)
        for kind in (vars(home)[own] for _, own in sources.values() if own):
            if isinstance(kind, type):
                # Saved models name a class by its module.
                kind.__module__ = f"keras.{path}"
    with scopes.init_scope():
        for optimizer in list(_optimizers):
            if not optimizer.built and (twin := _twin(type(optimizer))):
                _convert(optimizer, twin)


class _ImportWatcher:
    """A finder that lets the others find Keras, and hears when its import ends."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "keras":
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (x.find_spec(name, path, target) for x in others)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_hand_over(module: ModuleType) -> None:
            execute(module)
            if module is running_keras() and self in sys.meta_path:
                sys.meta_path.remove(self)
                _hand_over()

        spec.loader.exec_module = execute_and_hand_over  # type: ignore[method-assign]
        return spec


def watch_for_keras() -> None:
    """Hand over what exists when Keras is imported, if it ever is."""
    if "keras" not in sys.modules and _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)


_watcher = _ImportWatcher()
