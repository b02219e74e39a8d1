"""`tf.resource_loader`: data files that lie beside the calling module."""

from __future__ import annotations

import os
import sys


def _folder_of_caller() -> str:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("plait._src"):
        frame = frame.f_back
    return os.path.dirname(frame.f_code.co_filename)


def get_data_files_path() -> str:
    """The folder of the calling module."""
    return _folder_of_caller()


def get_path_to_datafile(path: str) -> str:
    """`path`, from the folder of the calling module."""
    return os.path.join(_folder_of_caller(), path)


def readahead_file_path(path: str, readahead: str = "128M") -> str:
    """`path`: local files need no reading ahead."""
    return path
