"""The recorded answers are Keras 3.16's. Python 3.10 has only 3.12, whose own answers differ."""

import importlib.metadata

import pytest

RECORDED = (3, 16)


def installed_release():
    try:
        return tuple(map(int, importlib.metadata.version("keras").split(".")[:2]))
    except importlib.metadata.PackageNotFoundError:
        return ()


needs_recorded_release = pytest.mark.skipif(
    installed_release() < RECORDED, reason="The recorded answers need Keras 3.16."
)
