"""The addresses of kernels. Each is looked up by its structure before any IR is written."""

from __future__ import annotations

import functools

from plait._src.compiler import engine, loop_code, packing_code, product_code, scatter_code
from plait._src.compiler.loops import Structure
from plait._src.compiler.product_code import Blocking
from plait._src.compiler.target import Target
from plait._src.core.dtypes import DType


@functools.cache
def loop_kernel(structure: Structure, target: Target) -> int:
    return engine.load(loop_code.write_kernel(structure, target), target)("kernel")


@functools.cache
def strip_kernel(dtype: DType, blocking: Blocking, kind: str, target: Target) -> int:
    return engine.load(product_code.write_strip(dtype, blocking, kind), target)("kernel")


@functools.cache
def row_kernel(dtype: DType, blocking: Blocking, target: Target) -> int:
    return engine.load(product_code.write_row(dtype, blocking), target)("kernel")


@functools.cache
def left_pack_kernel(dtype: DType, height: int, target: Target) -> int:
    return engine.load(packing_code.write_left_pack(dtype, height), target)("kernel")


@functools.cache
def pack_kernel(dtype: DType, blocking: Blocking, layout: str, target: Target) -> int:
    return engine.load(packing_code.write_pack(dtype, blocking, layout), target)("kernel")


@functools.cache
def scatter_kernel(dtype: DType, index_dtype: DType, kind: str, skips: bool, target: Target) -> int:
    text = scatter_code.write_scatter(dtype, index_dtype, kind, skips, target)
    return engine.load(text, target)("kernel")


@functools.cache
def addition_kernel(dtype: DType, target: Target) -> int:
    return engine.load(scatter_code.write_addition(dtype, target), target)("kernel")
