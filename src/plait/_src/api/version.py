"""The release of TensorFlow that plait answers as."""

from __future__ import annotations

__all__ = ["VERSION"]

RELEASES = {1: "1.15.5", 2: "2.22.0"}
VERSION = RELEASES[2]
"""`plait.install` changes it."""
