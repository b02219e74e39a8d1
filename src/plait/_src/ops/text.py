"""Making strings, printing them, and assertions."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, FLOATS, NUMBERS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Bool, String, T
from plait._src.core.tensor import Tensor
from plait._src.formats.confinement import permit_writing
from plait._src.ops.plumbing import pass_on
from plait._src.ops.rules import like_input
from plait._src.ops.summaries import summarize_ends, summarize_start, to_bytes
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape

_LOG_LEVELS = {
    "log(info)": "info",
    "log(warning)": "warning",
    "log(error)": "error",
}
_FILE = "file://"
_FILE_ERRORS: dict[type, type[errors.OpError]] = {
    FileNotFoundError: errors.NotFoundError,
    PermissionError: errors.PermissionDeniedError,
}


def _strings(items: list[bytes], shape: tuple[int, ...]) -> Array:
    return np.array(items, object).reshape(shape)


def as_string_shape(
    input: Fact, *, precision: int, scientific: bool, shortest: bool, fill: str
) -> Shape:
    if input.dtype not in dtypes.INEXACT and (precision >= 0 or scientific or shortest):
        raise ShapeError(f"cannot format {input.dtype.name} like a float")
    if scientific and shortest:
        raise ShapeError("cannot use both the scientific and the shortest notation")
    if fill not in ("", " ", "+", "-", "0", "#"):
        raise ShapeError(f"cannot fill with {fill!r}")
    return input.shape


@op(T=NUMBERS | {dtypes.bool, dtypes.string}, shape=as_string_shape)
def AsString(
    input: T,
    *,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
) -> String:
    """Each element as C's `printf` writes it, with `fill` as the flag."""
    kind = input.dtype.kind
    letter = "d" if kind in "iu" else "e" if scientific else "g" if shortest else "f"
    form = "%" + fill + (str(width) if width > 0 else "")
    form += "s" if kind == "O" else (f".{precision}" if precision >= 0 else "") + letter
    pattern, items = form.encode(), input.ravel().tolist()
    # C pads "inf" and "nan" with spaces, even when it is asked for zeros.
    spaced = b"%" + pattern[2:] if fill == "0" and kind != "O" else pattern

    def written(number: Any) -> bytes:
        return (pattern if spaced is pattern or math.isfinite(number) else spaced) % number

    if kind == "b":
        texts = [b"true" if item else b"false" for item in items]
    elif kind == "c":
        texts = [b"(%s,%s)" % (written(item.real), written(item.imag)) for item in items]
    else:
        texts = list(map(written, items))
    return _strings(texts, input.shape)


def joined_shape(inputs: list[Fact]) -> Shape:
    shapes = [fact.shape for fact in inputs if fact.shape != ()]
    # An input of unknown rank may turn out to be a scalar, so it says nothing of the others.
    known = [shape for shape in shapes if shape is not None]
    if not known:
        return None if shapes else ()
    result: Shape = known[0]
    for shape in known[1:]:
        result = require_pattern(shape, result, "each input that is not a scalar")
    return result


@op(shape=joined_shape)
def StringJoin(inputs: list[String], *, separator: str = "") -> String:
    """The inputs joined element by element. A scalar joins every element."""
    if not inputs:
        return _strings([b""], ())
    parts = np.broadcast_arrays(*inputs)
    rows = zip(*(part.ravel().tolist() for part in parts), strict=True)
    return _strings(list(map(to_bytes(separator).join, rows)), parts[0].shape)


def formatted_shape(inputs: list[Fact], *, template: str, placeholder: str) -> Shape:
    places = template.count(placeholder)
    if places != len(inputs):
        raise ShapeError(f"has {len(inputs)} inputs for a template with {places} placeholders")
    return ()


@op(shape=formatted_shape, differentiable=False)
def StringFormat(
    inputs: list[Array], *, template: str = "%s", placeholder: str = "%s", summarize: int = 3
) -> String:
    """`template`, with a summary of an input in place of each `placeholder`."""
    text, *pieces = template.split(placeholder)
    for array, piece in zip(inputs, pieces, strict=True):
        text += summarize_ends(array, summarize) + piece
    return _strings([to_bytes(text)], ())


def printable(input: Fact, *, output_stream: str) -> None:
    require_rank(input.shape, 0, "its input")
    is_named = output_stream in ("stdout", "stderr", *_LOG_LEVELS)
    if not is_named and not output_stream.startswith(_FILE):
        raise ShapeError(f"does not know the stream {output_stream!r}")


def _write(data: bytes, output_stream: str) -> None:
    if output_stream.startswith(_FILE):
        path = output_stream.removeprefix(_FILE)
        permit_writing(path)
        try:
            with open(path, "ab") as file:
                file.write(data)
        except OSError as error:
            kind = _FILE_ERRORS.get(type(error), errors.FailedPreconditionError)
            raise kind(None, None, f"Cannot print to {path}: {error.strerror}.") from None
    elif output_stream in _LOG_LEVELS:
        text = data.decode(errors="replace").removesuffix("\n")
        import logging  # It would add a tenth to the time that plait takes to import.

        getattr(logging.getLogger("tensorflow"), _LOG_LEVELS[output_stream])("%s", text)
    else:
        stream = getattr(sys, output_stream)
        stream.write(data.decode(errors="replace"))
        stream.flush()


@op(shape=printable, effectful=True)
def PrintV2(input: String, *, output_stream: str = "stderr", end: str = "\n") -> None:
    """Write a string to stdout, stderr, the log, or the end of the file at "file://PATH"."""
    _write(input.item() + to_bytes(end), output_stream)


def first_input(input: Fact, data: list[Fact]) -> Shape:
    return input.shape


@op(T=ANY, shape=first_input, effectful=True)
def Print(
    input: T,
    data: list[Array],
    *,
    message: str = "",
    first_n: int = -1,
    summarize: int = 3,
    state: Any = None,
) -> T:
    """`input`, after writing `data` to stderr, unless it has done so `first_n` times already."""
    state = {} if state is None else state
    state["runs"] = state.get("runs", 0) + 1
    if first_n < 0 or state["runs"] <= first_n:
        summaries = "".join(f"[{summarize_start(array, summarize)}]" for array in data)
        _write(to_bytes(f"{message}{summaries}\n"), "stderr")
    return input


Print.gradient(pass_on)


def scalar_condition(condition: Fact, data: list[Fact]) -> None:
    require_rank(condition.shape, 0, "its condition")


@op(shape=scalar_condition, effectful=True, differentiable=False)
def Assert(condition: Bool, data: list[Array], *, summarize: int = 3) -> None:
    """Fail, showing `data`, unless `condition` holds."""
    if not condition:
        summaries = " ".join(f"[{summarize_start(array, summarize)}]" for array in data)
        text = to_bytes(summaries).decode(errors="replace")
        raise errors.invalid_argument(f"assertion failed: {text}")


@op(T=FLOATS, shape=like_input, effectful=True)
def CheckNumerics(tensor: T, *, message: str) -> T:
    """`tensor`, which must be finite."""
    if not np.isfinite(tensor).all():
        found = [
            name for name, test in (("Inf", np.isinf), ("NaN", np.isnan)) if test(tensor).any()
        ]
        raise errors.invalid_argument(f"{message} : Tensor had {' and '.join(found)} values")
    return tensor


@CheckNumerics.gradient
def check_numerics_gradient(dy: Tensor, _: Tensor, *, message: str) -> Tensor:
    return CheckNumerics(dy, message=f"The gradient is not finite: {message}")
