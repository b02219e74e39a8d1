"""Measuring the most arithmetic and memory traffic that the pool's threads can do."""

from __future__ import annotations

import ctypes
import time
from typing import NamedTuple

import numpy as np

from plait._src.compiler import engine
from plait._src.compiler.assembly import KERNEL_PARAMETERS, Function, Module
from plait._src.compiler.target import Target, host
from plait._src.compiler.vectors import Vectors
from plait._src.core import dtypes
from plait._src.runtime.driver import driver
from plait._src.runtime.native import launching, registers
from plait._src.runtime.threads import thread_count

# Bandwidth depends on the cache that holds the data.
_FOOTPRINTS = (1 << 18, 1 << 21, 1 << 24, 1 << 27)
_TRIALS = 5
_TURNS = 1 << 19
_BYTES_PER_TRIAL = 1 << 27
_BLOCK_BYTES = 256


class Limits(NamedTuple):
    threads: int
    operations: float
    """On float32, in a nanosecond. A multiply-add is two."""
    bandwidths: dict[int, float]
    """Bytes read and written in a nanosecond, by the size of the data, smallest first."""

    def arithmetic_time(self, operations: float, is_double: bool) -> float:
        return operations * (2 if is_double else 1) / self.operations

    def memory_time(self, moved: float, calls: int) -> float:
        """At the best rate of data that is as large as one call's."""
        smaller = [size for size in self.bandwidths if size * calls <= moved]
        least = max(smaller, default=0)
        return moved / max(rate for size, rate in self.bandwidths.items() if size >= least)


def _start_kernel(target: Target) -> tuple[Function, Vectors]:
    """Its operands are a count of turns, the address of its data, and the bytes of one row."""
    function = Module().function("kernel", KERNEL_PARAMETERS)
    return function, Vectors(function, dtypes.float32, target.vector_bytes // 4)


def _sum_count(target: Target) -> int:
    """Enough independent sums to keep every unit busy."""
    return target.vector_registers - 4


def write_arithmetic(target: Target) -> str:
    f, v = _start_kernel(target)
    data = f.pointer(f.word("%operands", 1))
    places = [f.advance(data, index * target.vector_bytes) for index in range(_sum_count(target))]
    factor, sums = v.load(data), [f.variable(v.type, v.load(place)) for place in places]
    with f.loop("%row", "%row_end"), f.loop(0, f.word("%operands", 0)):
        for total in sums:
            f.set(total, v.intrinsic("fmuladd", f.get(total), factor, factor))
    for place, total in zip(places, sums, strict=True):
        v.store(place, f.get(total))
    return f.module.text()


def write_traffic(target: Target) -> str:
    f, v = _start_kernel(target)
    turns, data, size = (f.word("%operands", index) for index in range(3))
    with f.loop("%row", "%row_end") as row, f.loop(0, turns):
        start = f.add(data, f.multiply(row, size))
        with f.loop(start, f.add(start, size), _BLOCK_BYTES) as address:
            for offset in range(0, _BLOCK_BYTES, target.vector_bytes):
                place = f.advance(f.pointer(address), offset)
                v.store(place, v.binary("fadd", v.load(place), 1))
    return f.module.text()


def _time(kernel: int, rows: int, operands: list[int]) -> int:
    """The nanoseconds that a kernel takes with one row for each thread."""
    word = ctypes.c_int64
    launch = ctypes.CFUNCTYPE(word, word, word)(driver().address(launching.launch))
    file = np.array([*[0] * registers.RESERVED, rows, 1, 1 << 40, 0])
    file[registers.THREAD_STATE] = 1  # ctypes has released the GIL already.
    table = np.array(operands)
    instruction = np.array([0, *range(registers.RESERVED, len(file)), kernel, table.ctypes.data])
    addresses = file.ctypes.data, instruction.ctypes.data
    start = time.perf_counter_ns()
    launch(*addresses)
    return time.perf_counter_ns() - start


def measure_limits() -> Limits:
    """The best of a few trials, which take turns so that no disturbance spoils all of a kind."""
    target, threads = host(), thread_count()
    writers = write_arithmetic, write_traffic
    codes = [engine.load(write(target), target)("kernel") for write in writers]
    arithmetic, traffic = map(int, codes)
    data = np.zeros(_FOOTPRINTS[-1] + (threads + 1) * _BLOCK_BYTES, np.uint8)
    address = launching.round_up(data.ctypes.data, _BLOCK_BYTES)
    operations = threads * _TURNS * _sum_count(target) * target.vector_bytes // 2
    peak, bandwidths = 0.0, dict.fromkeys(_FOOTPRINTS, 0.0)
    for _ in range(_TRIALS):
        for size, best in bandwidths.items():
            row = launching.round_up(size // threads, _BLOCK_BYTES)
            turns = max(_BYTES_PER_TRIAL // row, 1)
            elapsed = _time(traffic, threads, [turns, address, row])
            bandwidths[size] = max(best, 2 * threads * turns * row / elapsed)
            peak = max(peak, operations / _time(arithmetic, threads, [_TURNS, address]))
    return Limits(threads, peak, bandwidths)
