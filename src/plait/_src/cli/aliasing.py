"""Making `tensorflow`, `tensorflow_fold` and `horovod` import as plait, here and in children."""

from __future__ import annotations

import _imp
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType

from plait._src import formats
from plait._src.api import exports, version
from plait._src.core import switches

__all__ = ["install"]

NAMES = ("tensorflow", "tensorflow_fold", "horovod")
_STARTUP_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")

# Libraries recognise these classes by their module's name.
_RECOGNISED = {
    "core.tensor": ("Tensor", "tensorflow.python.framework.ops"),
    "frontend.ragged_tensor": ("RaggedTensor", "tensorflow.python.ops.ragged.ragged_tensor"),
    "frontend.sparse_tensor": ("SparseTensor", "tensorflow.python.framework.sparse_tensor"),
    "frontend.variables": ("Variable", "tensorflow.python.ops.variables"),
}
_DEEP_ROOTS = ("contrib", "core", "examples", "models", "python", "tools")
_IMPORT_SYSTEM = ("_frozen_importlib", "importlib._bootstrap")
_RECOGNISED_DATA = {"Dataset": "dataset_ops", "Iterator": "iterator_ops"}
_HOROVOD_MODULES = {"keras": "horovod.keras", "tensorflow": "horovod"}
"""The modules of `horovod`, each with the path of its twin below `plait`."""


def _recognise_data(value: object) -> None:
    """Rename the classes of `tf.data` once it is used: most programs never load it."""
    if str(getattr(value, "__module__", "")).startswith("plait._src.api.data."):
        exports.watchers[:] = [x for x in exports.watchers if x is not _recognise_data]
        for name, place in _RECOGNISED_DATA.items():
            kind = getattr(importlib.import_module("plait.data"), name)
            for each in (kind, *(base for base in kind.__bases__ if base.__name__ == f"{name}V2")):
                each.__module__ = f"tensorflow.python.data.ops.{place}"


def _recognise_classes() -> None:
    for home, (name, place) in _RECOGNISED.items():
        switches.class_modules[name] = place
        if found := getattr(sys.modules.get(f"plait._src.{home}"), name, None):
            found.__module__ = place
    exports.watchers.append(_recognise_data)
    _recognise_data(vars(sys.modules.get("plait.data", sys)).get("Dataset"))


def _module_below(root: str, path: str) -> ModuleType | None:
    module = importlib.import_module(root)
    for part in path.split(".") if path else []:
        child = f"{module.__name__}.{part}"
        if PathFinder.find_spec(child, getattr(module, "__path__", [])):
            module = importlib.import_module(child)
        elif isinstance(found := getattr(module, part, None), ModuleType):
            module = found
        else:
            return None
    return module


def _horovod_name(name: str) -> object:
    """The `__getattr__` of `horovod`, which is a package of its own and has no twin."""
    if name in _HOROVOD_MODULES and _aliases.twin(f"horovod.{name}"):
        return importlib.import_module(f"horovod.{name}")
    if name == "__version__" and (twin := _aliases.twin("horovod.tensorflow")):
        return twin.__version__
    raise AttributeError(f"module 'horovod' has no attribute {name!r}")


def _replace(stand_in: ModuleType, module: ModuleType) -> None:
    """Put `module` in the place of the one that Python made for its name."""
    spec = stand_in.__spec__
    assert spec is not None
    # A thread that found the stand-in in `sys.modules` is handed it once this import is over.
    namespace = vars(stand_in)
    namespace.update(__getattr__=lambda name: getattr(module, name), __dir__=lambda: dir(module))
    # `importlib.util.LazyLoader`, which keeps a dictionary there, allows no replacement.
    sys.modules[spec.name] = stand_in if isinstance(spec.loader_state, dict) else module


class _Aliases:
    """The finder and loader that answer `tensorflow.X` with the module object `plait.X`."""

    v1 = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in (*NAMES, "plait") or name.startswith("plait._src"):
            return None
        # Python holds one lock around all finders. This one imports, and so may wait for a module
        # whose own thread needs that lock.
        try:
            _imp.release_lock()
        except RuntimeError:
            return self._find(name)
        try:
            return self._find(name)
        finally:
            _imp.acquire_lock()

    def _find(self, name: str) -> ModuleSpec | None:
        top, _, rest = name.partition(".")
        if top == "tensorflow_fold":
            from plait._src.cli import fold_layout

            return fold_layout.find_spec(name)
        if top == "plait" and rest:
            _refuse_missing_name(name)
        if name == "horovod":
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        twin = self.twin(name)
        if twin is None:
            if top == "tensorflow":
                _refuse_deep_name(name, name, self.v1)
            return None
        spec = ModuleSpec(name, self, origin=twin.__file__)  # type: ignore[arg-type]
        spec.submodule_search_locations = getattr(twin, "__path__", None)
        spec.has_location = True
        return spec

    def twin(self, name: str) -> ModuleType | None:
        top, _, rest = name.partition(".")
        if top == "tensorflow":
            return _module_below("plait.compat.v1" if self.v1 else "plait", rest)
        framework, dot, rest = rest.partition(".")
        if top == "horovod" and framework in _HOROVOD_MODULES:
            return _module_below("plait", _HOROVOD_MODULES[framework] + dot + rest)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make a stand-in. Handed the twin, it would overwrite the twin's `__spec__`."""

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "horovod":
            vars(module)["__getattr__"] = _horovod_name
            return
        if module.__name__ == "tensorflow":
            _recognise_classes()
        twin = self.twin(module.__name__)
        assert twin is not None
        _replace(module, twin)


_aliases = _Aliases()


def _refuse_missing_name(name: str) -> None:
    """`from tensorflow import Session` ends up here, after Python drops the `AttributeError`."""
    parent, _, child = name.rpartition(".")
    if not exports.is_public_module(name) or PathFinder.find_spec(
        name, sys.modules[parent].__path__
    ):
        return
    if exports.is_version_1_name(parent, child):
        raise ImportError(exports.explain_missing(parent, child), name=name)
    # Asking the parent for the child may be what brought us here, so only the tables are asked.
    if exports.tabled_spec(name) is None:
        path = name.removeprefix("plait.").removeprefix("compat.v1.")
        _refuse_deep_name(name, f"tensorflow.{path}", v1=True)


def _is_for_a_from_import() -> bool:
    """Whether Python wants the module only because its parent lacks a name in `from ... import`."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals is globals():
        frame = frame.f_back
    while frame is not None and frame.f_globals.get("__name__") in _IMPORT_SYSTEM:
        if frame.f_code.co_name == "_handle_fromlist":
            return True
        frame = frame.f_back
    return False


def _refuse_deep_name(name: str, title: str, v1: bool) -> None:
    """Python's own message would suggest that the installation is broken."""
    root = title.split(".")[1] if "." in title else ""
    if root == "contrib" and not v1:
        hint = "It belongs to TensorFlow 1: run the program with `plait python --v1`."
    elif root in _DEEP_ROOTS:
        hint = f"It is not supported: plait has only the common parts of tensorflow.{root}."
    else:
        return
    # `pydoc.locate` tells an absent module by the `name`, but with one `from` drops the message.
    absent = None if _is_for_a_from_import() else name
    raise ModuleNotFoundError(f"Cannot import {title}. {hint}", name=absent)


def child_environment(v1: bool) -> dict[str, str]:
    """The variables that make each Python of this environment call `install` as it starts."""
    path = os.environ.get("PYTHONPATH", "")
    others = [entry for entry in path.split(os.pathsep) if path and entry != _STARTUP_FOLDER]
    return {
        "PYTHONPATH": os.pathsep.join([_STARTUP_FOLDER, *others]),
        "PLAIT_LAUNCHER": f"{1 if v1 else 2}:{sys.prefix}",
    }


def _activate(v1: bool) -> None:
    if v1 != _aliases.v1:
        version.VERSION = version.RELEASES[1 if v1 else 2]
        switches.dimension_objects = switches.flat_xlogy = v1
        switches.eager_execution = switches.tensor_equality = switches.resource_variables = not v1
        _aliases.v1 = v1
    if v1:
        from plait._src.cli.former.restoring import restore_former_names

        restore_former_names()
    formats.uses_default_pool = True
    # Last, since other threads may import through it at once.
    if _aliases not in sys.meta_path:
        sys.meta_path.insert(0, _aliases)


def answer_stub(stub: ModuleType, v1: bool) -> None:
    """Finish the import of a module that `plait link` wrote, which has left `sys.modules`.

    Links outlive releases, so this keeps its name and arguments. Children have the link too, and
    need no variables. A version that `install` has chosen stays.
    """
    if _aliases not in sys.meta_path:
        _activate(v1)
    _replace(stub, importlib.import_module(stub.__name__))


def install(v1: bool = False) -> None:
    """Make `import tensorflow` give plait, here and in child processes of this environment.

    With `v1` it gives TensorFlow 1.15's top level, turns on version 1's behaviour, and restores the
    NumPy and SciPy names of its day. `tensorflow_fold` and `horovod` give plait's either way.
    """
    v1 = bool(v1)
    is_installed = _aliases in sys.meta_path
    if "tensorflow" in sys.modules and not (is_installed and _aliases.v1 == v1):
        what = f"plait with v1={_aliases.v1}" if is_installed else "another package"
        raise RuntimeError(
            f"`tensorflow` has been imported already, and it is {what}. "
            "Restart Python, and call plait.install() before the first import."
        )
    _activate(v1)
    os.environ.update(child_environment(v1))
