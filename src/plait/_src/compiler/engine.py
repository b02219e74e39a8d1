"""LLVM: from IR text to addresses of machine code in this process.

Modules compile on other threads while the caller writes more, and are linked together when an
address is first needed. LLVM can unload only a whole linker, so kernels go into libraries of a
few hundred, each of which lasts while a plan uses it. No signal's handler runs in between calls of
LLVM, and no fork happens there.
"""

from __future__ import annotations

import collections
import ctypes
import functools
import hashlib
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from plait._src.compiler.cache import DiskCache
from plait._src.compiler.statistics import counts
from plait._src.compiler.target import Target, host, lock
from plait._src.core import forks
from plait._src.core.interrupts import Deferral

Function = TypeVar("Function", bound=Callable[..., Any])

PREFIX = "plait.self."
"""Starts every exported name in IR. It is replaced by the module's hash, so names never clash."""
SHARED_PREFIX = "plait.shared."
"""Starts the names by which one module reaches another, or anything else in the process."""

_SHARED_NAME = re.compile(re.escape(SHARED_PREFIX).encode() + rb"([\w.]+)")
_MOST_AT_ONCE = min(os.cpu_count() or 1, 5) + 1
_KERNELS_IN_A_LIBRARY = 256

_compiling: list[threading.Thread] = []
_idle_machines: dict[Target, list[Any]] = collections.defaultdict(list)


def _target_machine(target: Target) -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    kind = binding.Target.from_triple(target.triple)
    return kind.create_target_machine(target.cpu, target.features, opt=2, jit=True)


def _await_threads(most: int = 0) -> None:
    """Wait until at most so many are at work. A long one does not hold up those after it."""
    while True:
        _compiling[:] = filter(threading.Thread.is_alive, _compiling)
        if len(_compiling) <= most:
            return
        _compiling[-1].join()


def _locks_for_fork() -> Iterator[Any]:
    yield lock
    _await_threads()


forks.wait_for(_locks_for_fork)


def _tidy(module: Any, machine: Any) -> None:
    """Each call leaks 2 KB in llvmlite, so it is only for the driver's few modules."""
    from llvmlite import binding

    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_simplify_cfg_pass()
    options = binding.create_pipeline_tuning_options(speed_level=1)
    passes.run(module, binding.create_pass_builder(machine, options))
    # llvmlite's own `close` does nothing for this class.
    binding.ffi.lib.LLVMPY_DisposeNewModulePassManger(passes)
    passes.detach()


class _Compilation:
    """Vector code is written as it should run, so it needs no passes."""

    def __init__(self, text: str, target: Target, tidy: bool) -> None:
        from llvmlite import binding

        self.library, self.idle = binding.ffi.lib, _idle_machines[target]
        machine = self.idle.pop() if self.idle else _target_machine(target)
        self.context = binding.create_context()
        self.module = module = binding.parse_assembly(text, self.context)
        module.triple, module.data_layout = target.triple, str(machine.target_data)
        module.verify()
        if tidy:
            _tidy(module, machine)
        self.thread: threading.Thread | None = threading.Thread(target=self._emit, args=[machine])
        try:
            self.thread.start()
            _compiling.append(self.thread)
        except RuntimeError:  # Python is shutting down, or the system has no thread to spare.
            self.thread = None
            self._emit(machine)

    def _emit(self, machine: Any) -> None:
        """One foreign call, since each return to Python has to wait for the GIL."""
        emit = self.library.LLVMPY_TargetMachineEmitToMemory
        # llvmlite's one lock is not needed: no other thread has this context or this machine.
        emit = getattr(emit, "_cfn", emit)
        self.error = ctypes.c_char_p()
        self.buffer = emit(machine, self.module, 1, ctypes.byref(self.error))
        self.idle.append(machine)

    def result(self) -> bytes:
        if self.thread is not None:
            self.thread.join()
        if not self.buffer:
            raise RuntimeError(f"LLVM could not write machine code: {self.error.value!r}")
        start = self.library.LLVMPY_GetBufferStart(self.buffer)
        return ctypes.string_at(start, self.library.LLVMPY_GetBufferSize(self.buffer))

    def close(self) -> None:
        self.library.LLVMPY_DisposeMemoryBuffer(self.buffer)
        self.module.close()
        self.context.close()


def build_object(text: str, target: Target) -> bytes:
    with lock, Deferral():
        compilation = _Compilation(text, target, tidy=False)
        code = compilation.result()
        compilation.close()
        return code


def _new_linker() -> Any:
    from llvmlite import binding

    linker = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine(host()))
    # Machine code may still run, in a finalizer or a worker, while Python shuts down.
    linker.detach = linker.close = lambda: None
    return linker


_disk = functools.cache(DiskCache)


class Unit:
    """A module on its way from the disk cache, or from IR, to this process."""

    def __init__(self, key: str, write: Callable[[], str], target: Target, tidy: bool) -> None:
        self.key, self._compilation = key, None
        self._code = named = _disk().load(key)
        if named is None:
            text = write().replace(PREFIX, f"plait.{key}.")
            with Deferral():
                _await_threads(_MOST_AT_ONCE - 1)
                self._compilation, named = _Compilation(text, target, tidy), text.encode()
            counts.compiled += 1
        else:
            counts.loaded += 1
        self.shared_names = [name.decode() for name in dict.fromkeys(_SHARED_NAME.findall(named))]

    def add_to(self, linker: Any) -> None:
        from llvmlite import binding

        if (compilation := self._compilation) is not None:
            self._code, self._compilation = compilation.result(), None
            compilation.close()
            _disk().store(self.key, self._code)
        if self._code is not None:
            file, self._code = binding.ObjectFileRef.from_data(self._code), None
            linker.add_object_file(file)


class _Library:
    """Modules that one linker holds."""

    def __init__(self) -> None:
        self.units: dict[str, Unit] = {}
        self.unlinked: list[Unit] = []
        self.kernels: set[str] = set()
        self.codes: weakref.WeakValueDictionary[str, Code] = weakref.WeakValueDictionary()
        self.linker: Any = None

    def unit(self, identity: str, write: Callable[[], str], target: Target, tidy: bool) -> Unit:
        key = hashlib.sha256(f"{_toolchain(target)} {tidy} {identity}".encode()).hexdigest()[:40]
        if key not in self.units:
            self.units[key] = Unit(key, write, target, tidy)
        return self.units[key]

    def link(self) -> None:
        if self.linker is None:
            self.linker = _new_linker()
        if self.unlinked:
            for unit in self.unlinked:
                unit.add_to(self.linker)
            self.linker.finalize_object()
            self.unlinked.clear()
            _await_threads()


_first = _open = _Library()
"""The first library has the driver too, and stays. New kernels go into the open one."""
_full: list[tuple[weakref.ref[_Library], Any]] = []
_memories: list[Any] = []


def remembered(function: Function) -> Function:
    """Cache a function that gives a kernel, for as long as the kernel's library is open."""
    _memories.append(functools.cache(function))
    return _memories[-1]


def _open_next_library() -> None:
    global _open
    _open.link()
    _full.append((weakref.ref(_open), _open.linker))
    _open = _Library()
    for memory in _memories:
        memory.cache_clear()
    for entry in [entry for entry in _full if entry[0]() is None]:
        _full.remove(entry)
        linker = entry[1]
        del linker.detach, linker.close
        linker.close()
    # Compiling on many threads leaves holes in each of glibc's heaps, which it keeps unless asked.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(ctypes.c_size_t(0))


def unit_for(identity: str, write: Callable[[], str], target: Target, tidy: bool = False) -> Unit:
    """The module that `write` gives, which `identity` must determine. It is never unloaded.

    With `tidy`, functions marked for it are inlined, and branches are simplified.
    """
    with lock:
        return _first.unit(identity, write, target, tidy)


@functools.cache
def _toolchain(target: Target) -> str:
    from llvmlite import binding

    return repr((target, binding.llvm_version_info))


def link_later(units: Iterable[Unit]) -> None:
    """Whatever these modules share must be among them, in an earlier one, or defined."""
    with lock:
        _first.unlinked.extend(units)


class Code:
    """A compiled function. As an integer it is its address, for which it may have to wait.

    The address holds for as long as this object lives.
    """

    __slots__ = ("__weakref__", "_address", "_library", "name")

    def __init__(self, name: str, library: _Library = _first) -> None:
        self.name, self._library, self._address = name, library, 0

    def __index__(self) -> int:
        if not self._address:
            library = self._library
            with lock, Deferral():
                library.link()
                self._address = library.linker.get_function_address(self.name)
            assert self._address, f"no module defines {self.name}"
        return self._address


def load(text: str, target: Target) -> Callable[[str], Code]:
    """Compile a module, or take it from the cache. Returns a function from name to code."""
    with lock, Deferral():
        if len(_open.kernels) >= _KERNELS_IN_A_LIBRARY:
            _open_next_library()
        library = _open
        unit = library.unit(text, lambda: text, target, tidy=False)
        library.kernels.add(unit.key)
        library.unlinked.append(unit)

    def code(name: str) -> Code:
        name = f"plait.{unit.key}.{name}"
        return library.codes.setdefault(name, Code(name, library))

    return code


def define_symbol(name: str, address: int) -> None:
    """Tell the linker where something outside compiled code is."""
    from llvmlite import binding

    with lock, Deferral():
        binding.add_symbol(SHARED_PREFIX + name, address)
