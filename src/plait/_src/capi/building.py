"""Building libtensorflow with the system's compiler, in a folder laid out like its old archive."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from plait._src.api.version import RELEASES

_HERE = Path(__file__).resolve().parent
_IS_MAC = sys.platform == "darwin"
_LIBRARY = "libtensorflow.2.dylib" if _IS_MAC else "libtensorflow.so.2"
# Programs that were linked to TensorFlow's own libraries ask for these names,
_ALIASES = [
    name + suffix
    for name in ("libtensorflow", "libtensorflow_framework", "libtensorflow_cc")
    for suffix in ((".dylib", ".2.dylib") if _IS_MAC else (".so", ".so.2"))
    if name + suffix != _LIBRARY
]
# and for symbols of these versions, which symbols with no version satisfy.
_VERSION_SCRIPT = "VERS_1.0 {};\ntensorflow {};\n"


class BuildError(Exception):
    pass


def default_prefix() -> Path:
    """Programs are linked to this path, so it depends on the environment alone."""
    # macOS's own data folder has a space in its name, which `$(plait config)` would split at.
    from platformdirs.unix import Unix

    environment = os.path.realpath(sys.prefix)
    name = hashlib.sha256(os.fsencode(environment)).hexdigest()[:12]
    try:
        folder = Unix("plait").user_data_path
    except RuntimeError:
        folder = Path("~")
    if folder.parts[0] == "~":
        raise BuildError("This user has no home. Set XDG_DATA_HOME to a folder to build in.")
    return folder.absolute() / "c" / name


def compile_flags(prefix: Path) -> list[str]:
    return [f"-I{prefix / 'include'}"]


def link_flags(prefix: Path) -> list[str]:
    return [f"-L{prefix / 'lib'}", f"-Wl,-rpath,{prefix / 'lib'}", "-ltensorflow"]


def _compiler() -> list[str]:
    chosen = shlex.split(os.environ.get("CC", ""))
    if chosen and not shutil.which(chosen[0]):
        raise BuildError(
            f"CC names {chosen[0]!r}, which is not a program. Install it, or unset CC."
        )
    found = chosen or [name for name in ("cc", "gcc", "clang") if shutil.which(name)][:1]
    if not found:
        raise BuildError(
            "No C compiler was found. Install one: `apt install build-essential`, "
            "`dnf install gcc` or `xcode-select --install`. Or name it in CC."
        )
    return found


def _libpython() -> str:
    from find_libpython import find_libpython

    found = find_libpython()
    if not found or os.path.realpath(found) == os.path.realpath(sys.executable):
        version = "{}.{}".format(*sys.version_info)
        raise BuildError(
            f"This Python has no shared libpython. Install it: `apt install libpython{version}` or "
            "`dnf install python3-libs`. Or use a Python that was built with --enable-shared."
        )
    return found


def _environment_header() -> str:
    values = {
        "EXECUTABLE": sys.executable,
        "STANDARD_LIBRARY": os.__file__,
        "LIBPYTHON": _libpython(),
        "PYTHON_VERSION": "{}.{}.".format(*sys.version_info),
        "PACKAGE_FOLDER": str(_HERE.parents[2]),
    }
    # Every byte is escaped, so that no path can end its string.
    executable = os.fsencode(sys.executable).decode(errors="surrogateescape")
    wide = "".join(f"\\x{ord(character):x}" for character in executable)
    return f'#define PLAIT_WIDE_EXECUTABLE L"{wide}"\n' + "".join(
        f'#define PLAIT_{name} "' + "".join(f"\\{byte:03o}" for byte in os.fsencode(value)) + '"\n'
        for name, value in values.items()
    )


def _package_file(prefix: Path) -> bytes:
    escaped = "".join(f"\\{c}" if c in " \t\\'\"#" else c for c in str(prefix))
    lines = [f"prefix={escaped}", "libdir=${prefix}/lib", "includedir=${prefix}/include", ""]
    lines += ["Name: TensorFlow", f"Version: {RELEASES[2]}"]
    lines += ["Description: TensorFlow's C API, on plait", "Cflags: -I${includedir}"]
    lines += ["Libs: -L${libdir} -Wl,-rpath,${libdir} -ltensorflow", ""]
    return os.fsencode("\n".join(lines))


def _compile(prefix: Path, scratch: Path, header: str, extra_flags: Sequence[str]) -> Path:
    (scratch / "environment.h").write_text(header)
    (scratch / "versions").write_text(_VERSION_SCRIPT)
    command = [*_compiler(), "-std=c11", "-O2", "-fPIC", "-fvisibility=hidden", "-shared"]
    command += ["-pthread", "-I.", f"-I{_HERE / 'include'}", *extra_flags, "-o", _LIBRARY]
    command += map(str, sorted((_HERE / "source").glob("*.c")))
    if _IS_MAC:
        command += ["-install_name", str(prefix / "lib" / _LIBRARY)]
    else:
        # Python cannot be unloaded, so neither can what it calls.
        command += [f"-Wl,-soname,{_LIBRARY},--version-script=versions,-z,nodelete", "-ldl"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"{command[0]} could not build the library:\n{done.stderr.strip()}")
    return scratch / _LIBRARY


def build(prefix: Path, extra_flags: Sequence[str] = ()) -> None:
    """Bring `prefix` up to date. Files are replaced whole, so running programs are not harmed."""
    header = _environment_header()
    files = {x.relative_to(_HERE): x.read_bytes() for x in sorted(_HERE.glob("include/**/*.h"))}
    files[Path("lib/pkgconfig/tensorflow.pc")] = _package_file(prefix)
    sources = [x.read_bytes() for x in (Path(__file__), *sorted(_HERE.glob("source/*.[ch]")))]
    digest = hashlib.sha256(repr((header, files, sources, extra_flags)).encode()).digest()
    stamp = prefix / "lib" / ".built-from"
    library = prefix / "lib" / _LIBRARY

    def expected() -> dict[Path, bytes]:
        """The stamp covers the library's own bytes too, so that a damaged one is built again."""
        return {**files, stamp: hashlib.sha256(digest + library.read_bytes()).hexdigest().encode()}

    def is_current() -> bool:
        try:
            is_linked = all(library.samefile(library.with_name(name)) for name in _ALIASES)
            return is_linked and all((prefix / x).read_bytes() == y for x, y in expected().items())
        except OSError:
            return False

    if is_current():
        return
    stamp.parent.mkdir(parents=True, exist_ok=True)
    # `make -j` may ask many times at once.
    with open(prefix / ".lock", "wb") as lock, tempfile.TemporaryDirectory(dir=prefix) as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current():
            return
        scratch = Path(folder)
        _compile(prefix, scratch, header, extra_flags).replace(library)
        for name in _ALIASES:
            (scratch / name).symlink_to(_LIBRARY)
            (scratch / name).replace(prefix / "lib" / name)
        for path, content in expected().items():
            (prefix / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "next").write_bytes(content)
            (scratch / "next").replace(prefix / path)
