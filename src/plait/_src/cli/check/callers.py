"""Whose work an op is: the user's own, or a part of one of plait's functions or gradients."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

from plait._src.core.locations import PACKAGE_FOLDER

_GRADIENTS = (
    *("autodiff/sweep", "control/backward", "frontend/gradients", "frontend/tape"),
    *("api/v1/optimizer", "parallel/gradients", "parallel/optimizers"),
    # A managed session's own ops are as little the user's as a gradient's are.
    "api/v1/monitored/",
)
# These only pass operands on, so an elementwise op that they apply is the one that was written.
_DIRECT = (
    *("core/", "ops/", "cli/", "frontend/autograph/", "frontend/variables", "api/exports"),
    *("api/math", "api/v1/math", "api/transcendental", "api/bitwise", "api/raw_ops"),
)


class Caller(NamedTuple):
    """The call into plait that is under way."""

    frames: list[FrameType]
    """plait's frames, up to the user's nearest."""
    site: tuple[int, int] | None
    """Tells this call from others, even on the same line."""

    @property
    def is_gradient(self) -> bool:
        return any(_module(frame).startswith(_GRADIENTS) for frame in self.frames)

    @property
    def is_direct(self) -> bool:
        return all(
            _module(frame).startswith(_DIRECT) or frame.f_code.co_name == "where"
            for frame in self.frames
        )


def _module(frame: FrameType) -> str:
    return frame.f_code.co_filename[len(PACKAGE_FOLDER) :].replace(os.sep, "/")[len("_src/") :]


def is_forwarder(frame: FrameType) -> bool:
    """Whether the frame is an entry point's, which only tidies tracebacks."""
    return frame.f_code.co_filename.endswith("<entry point>")


def stack() -> Iterator[FrameType]:
    """This thread's frames, from the innermost out."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def current_caller() -> Caller:
    frames = []
    for frame in stack():
        file = frame.f_code.co_filename
        if is_forwarder(frame):
            continue
        if file.startswith(PACKAGE_FOLDER):
            frames.append(frame)
        elif not file.endswith("contextlib.py"):
            return Caller(frames, (id(frame.f_code), frame.f_lasti))
    return Caller(frames, None)
