"""Replacing several files of a folder in one step.

One rename cannot do that. So each file first becomes a symbolic link that leads, through one shared
link, to what it held. A rename then turns the shared link to the new files, and the links become
plain files again. A reader finds all of the old contents or all of the new, wherever this stops.
"""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = ".saving-"


@contextlib.contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """Give an empty folder, whose files then take the same places in `folder`. Others stay."""
    folder.mkdir(parents=True, exist_ok=True)
    folder = folder.resolve()
    work = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=folder))
    old, new = work / "old", work / "new"
    try:
        work.chmod(folder.stat().st_mode)  # Readers pass through it.
        new.mkdir()
        yield new
        names = [path.relative_to(new) for path in sorted(new.rglob("*")) if path.is_file()]
        for name in names:
            _flush(new / name)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        has_links = _keep_old(folder, work, names)
    except BaseException:
        shutil.rmtree(work, ignore_errors=True)
        raise
    if has_links:
        try:
            for name in names:
                _link(folder / name, work / "current" / name, work)
            _link(work / "current", new, work)
        except OSError:
            _settle(folder, old, names)
            shutil.rmtree(work, ignore_errors=True)
            raise
    _settle(folder, new, names)
    for leftover in folder.glob(f"{_PREFIX}*"):
        _remove_links_into(leftover, folder)
        shutil.rmtree(leftover, ignore_errors=True)


def _flush(path: Path) -> None:
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def _keep_old(folder: Path, work: Path, names: list[Path]) -> bool:
    """Give the old files second names. False if there are none, or links are not to be had."""
    present = [name for name in names if (folder / name).exists()]
    try:
        (work / "current").symlink_to("old", target_is_directory=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        return False
    for name in present:
        kept = work / "old" / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link((folder / name).resolve(), kept)
        except OSError:
            shutil.copyfile(folder / name, kept)
    return bool(present)


def _link(path: Path, target: Path, work: Path) -> None:
    (work / "link").symlink_to(os.path.relpath(target, path.parent.resolve()))
    os.replace(work / "link", path)


def _settle(folder: Path, source: Path, names: list[Path]) -> None:
    # The deepest come first, so that a new model has its variables by the time it has a graph.
    for name in sorted(names, key=lambda name: -len(name.parts)):
        if (source / name).exists() and not _is_same_entry(source / name, folder / name):
            os.replace(source / name, folder / name)
        elif (folder / name).is_symlink():
            (folder / name).unlink()


def _is_same_entry(kept: Path, path: Path) -> bool:
    return path.exists() and not path.is_symlink() and kept.samefile(path)


def _remove_links_into(work: Path, folder: Path) -> None:
    """An interrupted save leaves links, and this one may not have replaced them all."""
    for side in ("old", "new"):
        for kept in list((work / side).rglob("*")):
            path = folder / kept.relative_to(work / side)
            if path.is_symlink() and work.name in os.readlink(path):
                if path.exists():
                    os.replace(path.resolve(), path)
                else:
                    path.unlink()
