"""Kernels as machine code. Each is looked up by its structure before any IR is written."""

from __future__ import annotations

from plait._src.compiler import (
    engine,
    loop_code,
    packing_code,
    product_code,
    random_code,
    scan_code,
    scatter_code,
    winograd_code,
)
from plait._src.compiler.engine import Code
from plait._src.compiler.loops import Structure
from plait._src.compiler.product_code import Blocking
from plait._src.compiler.staging_code import write_staging
from plait._src.compiler.target import Target
from plait._src.core.dtypes import DType


@engine.remembered
def loop_kernel(structure: Structure, target: Target) -> Code:
    return engine.load(loop_code.write_kernel(structure, target), target)("kernel")


@engine.remembered
def staging_kernel(element_bytes: int, target: Target) -> Code:
    return engine.load(write_staging(element_bytes, target), target)("kernel")


@engine.remembered
def strip_kernel(dtype: DType, blocking: Blocking, kind: str, target: Target) -> Code:
    return engine.load(product_code.write_strip(dtype, blocking, kind, None), target)("kernel")


@engine.remembered
def finishing_kernel(
    dtype: DType, blocking: Blocking, kind: str, epilogue: Structure, target: Target
) -> Code:
    return engine.load(product_code.write_strip(dtype, blocking, kind, epilogue), target)("kernel")


@engine.remembered
def row_kernel(dtype: DType, blocking: Blocking, target: Target) -> Code:
    return engine.load(product_code.write_row(dtype, blocking), target)("kernel")


@engine.remembered
def left_pack_kernel(dtype: DType, height: int, target: Target) -> Code:
    return engine.load(packing_code.write_left_pack(dtype, height), target)("kernel")


@engine.remembered
def pack_kernel(dtype: DType, blocking: Blocking, layout: str, target: Target) -> Code:
    return engine.load(packing_code.write_pack(dtype, blocking, layout), target)("kernel")


@engine.remembered
def spread_kernel(dtype: DType, blocking: Blocking, square: str, target: Target) -> Code:
    return engine.load(winograd_code.write_spread(dtype, blocking, square), target)("kernel")


@engine.remembered
def gather_kernel(dtype: DType, lanes: int, square: str, target: Target) -> Code:
    return engine.load(winograd_code.write_gather(dtype, lanes, square), target)("kernel")


@engine.remembered
def index_check_kernel(dtype: DType, in_order: bool, target: Target) -> Code:
    return engine.load(scatter_code.write_index_check(dtype, in_order, target), target)("kernel")


@engine.remembered
def scatter_kernel(form: scatter_code.ScatterForm, target: Target) -> Code:
    return engine.load(scatter_code.write_scatter(form, target), target)("kernel")


@engine.remembered
def scan_kernel(dtype: DType, kind: str, has_columns: bool, target: Target) -> Code:
    return engine.load(scan_code.write_scan(dtype, kind, has_columns, target), target)("kernel")


@engine.remembered
def random_kernel(target: Target) -> Code:
    return engine.load(random_code.write_random_words(), target)("kernel")


@engine.remembered
def addition_kernel(dtype: DType, target: Target) -> Code:
    return engine.load(scatter_code.write_addition(dtype, target), target)("kernel")
