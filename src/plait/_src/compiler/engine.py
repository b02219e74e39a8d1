"""LLVM: from IR text to addresses of machine code in this process."""

from __future__ import annotations

import functools
import hashlib
import os
import threading
from collections.abc import Callable
from typing import Any

from plait._src.compiler.cache import DiskCache
from plait._src.compiler.statistics import counts
from plait._src.compiler.target import Target, host

PREFIX = "plait.self."
"""Starts every exported name in IR. It is replaced by the module's hash, so names never clash."""

lock = threading.RLock()
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def _target_machine(target: Target) -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    kind = binding.Target.from_triple(target.triple)
    return kind.create_target_machine(target.cpu, target.features, opt=2, jit=True)


_shared_machine = functools.cache(_target_machine)


def build_object(text: str, target: Target, optimize: bool = False) -> bytes:
    """Compile a module. Vector code is written as it should run, so it needs almost no passes."""
    from llvmlite import binding

    machine = _shared_machine(target)
    with binding.create_context() as context, binding.parse_assembly(text, context) as module:
        module.triple, module.data_layout = target.triple, str(machine.target_data)
        module.verify()
        options = binding.create_pipeline_tuning_options(speed_level=1)
        builder = binding.create_pass_builder(machine, options)
        if optimize:
            passes = builder.getModulePassManager()
        else:
            passes = binding.create_new_module_pass_manager()
            passes.add_sroa_pass()
        passes.run(module, builder)
        return machine.emit_object(module)


class _Linker:
    def __init__(self) -> None:
        from llvmlite import binding

        self.binding = binding
        self.engine = binding.create_mcjit_compiler(
            binding.parse_assembly(""), _target_machine(host())
        )
        # Machine code may still run, in a finalizer or a worker, while Python shuts down.
        self.engine.detach = self.engine.close = lambda: None
        self.cache = DiskCache()
        self.linked: set[str] = set()

    def link(self, text: str, target: Target, optimize: bool) -> str:
        identity = repr((text, target, optimize, self.binding.llvm_version_info))
        key = hashlib.sha256(identity.encode()).hexdigest()[:40]
        prefix = f"plait.{key}."
        if key not in self.linked:
            code = self.cache.load(key)
            if code is None:
                code = build_object(text.replace(PREFIX, prefix), target, optimize)
                self.cache.store(key, code)
                counts.compiled += 1
            else:
                counts.loaded += 1
            self.engine.add_object_file(self.binding.ObjectFileRef.from_data(code))
            self.engine.finalize_object()
            self.linked.add(key)
        return prefix


_linker = functools.cache(_Linker)


def load(text: str, target: Target, optimize: bool = False) -> Callable[[str], int]:
    """Compile a module, or take it from the cache. Returns a function from name to address."""
    with lock:
        prefix = _linker().link(text, target, optimize)

    def address(name: str) -> int:
        with lock:
            found = _linker().engine.get_function_address(prefix + name)
        assert found, f"the module defines no {name}"
        return found

    return address


def define_symbol(name: str, address: int) -> None:
    """Tell the linker where a function outside compiled code is."""
    with lock:
        _linker().binding.add_symbol(name, address)
