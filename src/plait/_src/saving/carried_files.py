"""Files that travel in pickles."""

from __future__ import annotations

import functools
import hashlib
import os
import shutil
import tempfile
from pathlib import Path


def contents_of(path: str) -> bytes | None:
    """What a file holds, or `None` if the path is not that of a file that can be read."""
    try:
        return Path(path).read_bytes() if os.path.isfile(path) else None
    except OSError:
        return None


def placed(name: str, contents: bytes) -> str:
    """The path of a file with this name and these contents, which lasts as long as the process."""
    path = Path(_folder(os.getpid()), hashlib.sha256(contents).hexdigest()[:32], name)
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another thread may be reading it already.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(contents)
        os.replace(file.name, path)
    return str(path)


@functools.cache
def _folder(process: int) -> str:
    from multiprocessing.util import Finalize

    folder = tempfile.mkdtemp(prefix="plait-assets-")
    # Unlike `atexit`, this runs in a worker of `multiprocessing`, and not in a fork of this one.
    Finalize(None, shutil.rmtree, (folder, True), exitpriority=0)
    return folder
