"""Ops that read or write a whole local file."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re

import numpy as np

from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import String
from plait._src.formats.confinement import permit_writing
from plait._src.formats.local_files import local_path, translated_errors
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape, symbol

# Only the shell, and not `fnmatch`, takes [^a] for [!a]. Inside a class, neither does.
_CLASS = re.compile(r"\[\^(\]?[^\]]*\])|\[!?\]?[^\]]*\]")


def scalars(*inputs: Fact) -> Shape:
    for operand, what in zip(inputs, ("`filename`", "`contents`"), strict=False):
        require_rank(operand.shape, 0, what)
    return ()


@op(shape=scalars, stateful=True, differentiable=False)
def ReadFile(filename: String) -> String:
    """The bytes of a file, as they are when the op runs."""
    path = local_path(filename.item())
    with translated_errors(path), open(path, "rb") as file:
        return np.array(file.read(), object)


@op(shape=scalars, effectful=True, differentiable=False)
def WriteFile(filename: String, contents: String) -> None:
    """Replace a file's bytes, making its folders if need be."""
    path = local_path(filename.item())
    permit_writing(path)
    with translated_errors(path):
        if not os.path.exists(folder := os.path.dirname(path) or "."):
            os.makedirs(folder, exist_ok=True)
        with open(path, "wb") as file:
            file.write(contents.item())


def matching_paths(pattern: str) -> list[str]:
    """The paths that match a shell pattern, in which `*` matches a leading dot too."""
    if not set("*?[") & set(pattern):
        return [pattern] if os.path.lexists(pattern) else []
    parent, last = os.path.split(pattern)
    last = _CLASS.sub(lambda match: "[!" + match[1] if match[1] else match[0], last)
    found = []
    for folder in matching_paths(parent) if parent else [os.curdir]:
        with contextlib.suppress(OSError):
            names = (
                fnmatch.filter(os.listdir(folder), last) if last else [""] * os.path.isdir(folder)
            )
            found += [os.path.join(folder, name) for name in sorted(names)]
    return found


def matches_shape(pattern: Fact) -> Shape:
    if len(pattern.shape or ()) > 1:
        raise ShapeError("needs one pattern, or a vector of them")
    return (symbol(),)


@op(shape=matches_shape, stateful=True, differentiable=False)
def MatchingFiles(pattern: String) -> String:
    """The paths that match any of the patterns, in order."""
    found = (path for item in pattern.flat for path in matching_paths(local_path(item)))
    return np.array(sorted(map(os.fsencode, found)), object)
