"""The files of a link: a stub for each name that plait answers to, and a record for installers.

The stubs are single modules. A real package that is installed later then overwrites none of them,
and Python prefers it.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import importlib.util
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from plait._src.cli.aliasing import NAMES
from plait._src.formats.atomic import Drafts

_MARK = "# Written by `plait link`, and removed by `plait link --undo`.\n"
_STUB = """\
import sys

# First, so that other threads wait for this import and do not look inside the stub.
_stub = sys.modules.pop(__name__)
try:
    from plait._src.cli.aliasing import answer_stub as _answer
except ModuleNotFoundError as error:
    if error.name != "plait":
        raise
    advice = "Install plait again, or remove the link with `pip uninstall tensorflow`."
    message = f"{__name__} is linked to plait, which is not installed. {advice}"
    raise ModuleNotFoundError(message, name=__name__) from None
_answer(_stub, v1=VERSION_1)
del sys
"""
# It requires nothing, not even plait: installers would look for that name in their index.
_METADATA = """\
Metadata-Version: 2.1
Name: {name}
Version: {version}
Summary: Not TensorFlow: a link to plait, which `plait link --undo` removes
Provides-Extra: and-cuda
Provides-Extra: gcs-filesystem
"""
_WHEEL = "Wheel-Version: 1.0\nGenerator: plait\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
"""`uv pip check` calls a distribution without this file broken."""
_INSTALLER = "plait\n"
_WORK = ".plait-link-"


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def is_stub(path: Path) -> bool:
    return _text(path).startswith(_MARK)


def is_own_record(installer: str | None) -> bool:
    """Whether a distribution whose `INSTALLER` file has this text is a link's."""
    return installer == _INSTALLER


def _entry(path: str, text: str) -> str:
    data = text.encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(data)}\n"


def _record(name: str, version: str, owned: dict[str, str]) -> dict[str, str]:
    """A distribution's files. With them pip and uv can list, replace and uninstall it."""
    folder = f"{name.replace('-', '_')}-{version}.dist-info"
    files = owned | {
        f"{folder}/INSTALLER": _INSTALLER,
        f"{folder}/METADATA": _METADATA.format(name=name, version=version),
        f"{folder}/WHEEL": _WHEEL,
        f"{folder}/top_level.txt": "".join(f"{Path(path).stem}\n" for path in owned),
    }
    entries = "".join(_entry(path, text) for path, text in files.items())
    return files | {f"{folder}/RECORD": f"{entries}{folder}/RECORD,,\n"}


def contents(v1: bool, name: str, version: str) -> dict[str, str]:
    """Each file by its path below site-packages. `name` is recorded beside `tensorflow`."""
    stub = _MARK + _STUB.replace("VERSION_1", str(v1))
    files = _record("tensorflow", version, {f"{module}.py": stub for module in NAMES})
    return files if name == "tensorflow" else files | _record(name, version, {})


def _records(site: Path) -> list[Path]:
    return [path for path in site.glob("*.dist-info") if is_own_record(_text(path / "INSTALLER"))]


def _stubs(site: Path) -> list[Path]:
    return [path for module in NAMES if is_stub(path := site / f"{module}.py")]


def _remove_bytecode(stub: Path) -> None:
    # The two folders differ under PYTHONPYCACHEPREFIX.
    cached = Path(importlib.util.cache_from_source(str(stub)))
    for folder in {stub.parent / "__pycache__", cached.parent}:
        for path in list(folder.glob(f"{stub.stem}.*.pyc")):
            path.unlink()
            with contextlib.suppress(OSError):
                folder.rmdir()


@contextlib.contextmanager
def _work_folder(site: Path) -> Iterator[Path]:
    """Where files wait, unseen, so that each enters or leaves `site` whole, by one rename."""
    work = Path(tempfile.mkdtemp(prefix=_WORK, dir=site))
    try:
        yield work
    finally:
        for folder in _unfinished(site):
            shutil.rmtree(folder, ignore_errors=True)


def _unfinished(site: Path) -> list[Path]:
    return list(site.glob(f"{_WORK}*"))


def write(site: Path, files: dict[str, str]) -> bool:
    """Make these the files of the link. Whether anything had to change."""
    names = list(dict.fromkeys(path.partition("/")[0] for path in files))
    records = _records(site)
    is_current = all(_text(site / path) == text for path, text in files.items())
    if is_current and all(path.name in names for path in records) and not _unfinished(site):
        return False
    with _work_folder(site) as work, Drafts() as drafts:
        for path, text in files.items():
            (work / path).parent.mkdir(exist_ok=True)
            os.replace(drafts.write(str(work / path), [text.encode()]), work / path)
        # Records leave first and come last, so that what is listed as installed always imports.
        for record in records:
            record.rename(work / f"former-{record.name}")
        for name in names:
            if name.endswith(".py"):
                _remove_bytecode(site / name)
            os.replace(work / name, site / name)
    return True


def remove(site: Path) -> bool:
    """Remove the link, or what an interruption left of one. Whether there was any."""
    records, stubs = _records(site), _stubs(site)
    if not (records or stubs or _unfinished(site)):
        return False
    with _work_folder(site) as work:
        for record in records:
            record.rename(work / record.name)
        for stub in stubs:
            _remove_bytecode(stub)
            stub.unlink()
    return True
