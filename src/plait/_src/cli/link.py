"""`plait link`: making `tensorflow` import as plait in every Python of a virtual environment."""

from __future__ import annotations

import argparse
import importlib.metadata
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from plait._src.api.version import RELEASES
from plait._src.cli import aliasing, link_files

_BUILDS = """tensorflow tensorflow-aarch64 tensorflow-cpu tensorflow-cpu-aws tensorflow-directml
    tensorflow-gpu tensorflow-intel tensorflow-macos tensorflow-rocm intel-tensorflow
    intel-tensorflow-avx512 nvidia-tensorflow tf-nightly tf-nightly-cpu tf-nightly-gpu
    tf-nightly-intel tf-nightly-macos tf-nightly-rocm""".split()  # noqa: SIM905
"""The names under which TensorFlow is published."""
_COMPANIONS = {"keras": "keras", "absl": "absl-py", "six": "six", "h5py": "h5py"}
"""TensorFlow's dependencies that projects most often import without listing them."""
_VERSION = re.compile(
    r"(?P<release>[0-9]+(\.[0-9]+)*)([-.]?(?P<stage>a|alpha|b|beta|rc)\.?(?P<number>[0-9]+))?"
    r"(?P<rest>(\.post[0-9]+)?(\.dev[0-9]+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?)"
)


def _pin(text: str) -> tuple[str, str]:
    """The distribution and the version that `--as` names, in their normal spellings."""
    name, has_name, version = (part.strip() for part in text.lower().rpartition("=="))
    name = re.sub(r"[-_.]+", "-", name) if has_name and name else "tensorflow"
    if name not in _BUILDS:
        raise argparse.ArgumentTypeError(f"{name!r} is not a name of TensorFlow")
    if not (parts := _VERSION.fullmatch(version)):
        examples = "such as 2.15.0 or tensorflow-cpu==2.15.0"
        raise argparse.ArgumentTypeError(f"{text!r} is not one exact version, {examples}")
    release = ".".join(str(int(number)) for number in parts["release"].split("."))
    stage = {"alpha": "a", "beta": "b"}.get(parts["stage"], parts["stage"])
    return name, release + (f"{stage}{int(parts['number'])}" if stage else "") + parts["rest"]


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="plait link",
        usage="plait link [--v1] [--as VERSION]\n       plait link --undo",
        description="Make tensorflow, tensorflow_fold and horovod import as plait throughout this "
        "virtual environment, and record tensorflow as installed, so that pip does not fetch it.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--v1", action="store_true", help="give TensorFlow 1.15's top level and graph mode")
    pinned = "the version that pip sees, or a whole pin such as tensorflow-cpu==2.15.0"
    add("--as", type=_pin, dest="pin", metavar="VERSION", help=pinned)
    add("--undo", action="store_true", help="remove the link")
    options = parser.parse_args(arguments)
    if options.undo and (options.v1 or options.pin):
        parser.error("--undo takes no other option")
    return options


def _is_virtual() -> bool:
    """Conda's environments count, but not its base, which holds conda or its packages."""
    conda, *base = (Path(sys.prefix, name).is_dir() for name in ("conda-meta", "condabin", "pkgs"))
    return sys.prefix != sys.base_prefix or (conda and not any(base))


def _rivals(site: Path) -> Iterator[str]:
    """Each real package that this Python sees under the names of a link."""
    # The first entry is only where this command was started.
    folders = [str(site), *sys.path[0 if getattr(sys.flags, "safe_path", False) else 1 :]]
    for name in (*_BUILDS, "horovod", "tensorflow-fold"):
        for found in importlib.metadata.distributions(name=name, path=folders):
            if not link_files.is_own_record(found.read_text("INSTALLER")):
                yield f"{name} is installed in {found.locate_file('')}: `pip uninstall {name}`"
    for name in aliasing.NAMES:
        for folder in folders:
            spec = PathFinder.find_spec(name, [folder])
            # A folder that an uninstall left has no origin, and a stub takes precedence over it.
            if spec and spec.origin and not link_files.is_stub(Path(spec.origin)):
                yield f"another {name} is at {spec.origin}: remove it"


def _refuse(reason: str) -> int:
    print(f"plait link: {reason}", file=sys.stderr)
    return 1


def _notes(v1: bool, version: str) -> Iterator[str]:
    if version.startswith(("0.", "1.")) != v1:
        advice = "leave out --v1" if v1 else "add --v1"
        yield f"--as changes only what pip sees. For the behaviour of {version}, {advice}."
    # Today's Keras is of no use to a version 1 program.
    wanted = {m: name for m, name in _COMPANIONS.items() if not (v1 and m == "keras")}
    if absent := [name for module, name in wanted.items() if not importlib.util.find_spec(module)]:
        names = " ".join(absent)
        yield f"A link brings none of TensorFlow's dependencies. You may need: pip install {names}"
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if active and os.path.realpath(active) != os.path.realpath(sys.prefix):
        yield f"The active environment, {active}, is another one, and is not changed."


def _link(site: Path, v1: bool, pin: tuple[str, str] | None) -> int:
    if rival := next(_rivals(site), None):
        return _refuse(f"{rival} first, or use `plait python`, which needs no link.")
    release = RELEASES[1 if v1 else 2]
    name, version = pin or ("tensorflow", release)
    is_new = link_files.write(site, link_files.contents(v1, name, version))
    print(f"{'Linked' if is_new else 'Already linked'} {sys.prefix}")
    names = "tensorflow" if name == "tensorflow" else f"tensorflow and {name}"
    print(f"`import tensorflow` gives plait, as {release}, and pip sees {names} {version}.")
    for note in _notes(v1, version):
        print(note)
    return 0


def main(arguments: list[str]) -> int:
    options = _options(arguments)
    if not _is_virtual():
        return _refuse(
            f"{sys.prefix} is not a virtual environment. Make one with `python -m venv .venv` and "
            "install plait there, or use `plait python`, which needs no link."
        )
    site = Path(sysconfig.get_path("purelib"))
    try:
        if not options.undo:
            return _link(site, options.v1, options.pin)
        print("Unlinked" if link_files.remove(site) else "There is no link in", sys.prefix)
    except OSError as error:
        return _refuse(f"cannot change {site}: {error.strerror}.")
    return 0
