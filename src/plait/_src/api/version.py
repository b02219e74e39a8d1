"""The release of TensorFlow that plait answers as."""

from __future__ import annotations

__all__ = ["COMPILER_VERSION", "GIT_VERSION", "VERSION", "get_build_info"]

RELEASES = {1: "1.15.5", 2: "2.22.0"}
VERSION = RELEASES[2]
"""`plait.install` changes it."""
GIT_VERSION = COMPILER_VERSION = "unknown"
"""They describe a build of TensorFlow, and there is none."""


def get_build_info() -> dict[str, bool]:
    """The accelerators that this build is for: none."""
    return dict.fromkeys(("is_cuda_build", "is_rocm_build", "is_tensorrt_build"), False)
