"""The C library, built once, and two ways to call it: from C programs, and through ctypes."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from plait._src.capi import building


class Port(ctypes.Structure):
    _fields_ = (("oper", ctypes.c_void_p), ("index", ctypes.c_int))


class AttributeMetadata(ctypes.Structure):
    _fields_ = (
        ("is_list", ctypes.c_ubyte),
        ("list_size", ctypes.c_int64),
        ("type", ctypes.c_int),
        ("total_size", ctypes.c_int64),
    )


C_TYPES = {
    "void": None,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "float": ctypes.c_float,
    "bool": ctypes.c_bool,
    "unsigned": ctypes.c_ubyte,
    "TF_Bool": ctypes.c_ubyte,
    "TF_Output": Port,
    "TF_Input": Port,
    "TF_AttrMetadata": AttributeMetadata,
}


def c_type(declaration):
    if "*" in declaration or "[" in declaration:
        return ctypes.c_void_p
    words = [word for word in declaration.split() if word not in ("const", "extern")]
    return C_TYPES.get(words[0], ctypes.c_int)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("The C library needs a C compiler.")
    folder = tmp_path_factory.mktemp("prefix")
    building.build(folder, ["-Wall", "-Wextra", "-Werror"])
    return folder


@pytest.fixture
def run_c(prefix, tmp_path):
    """Builds a program from its path or its text, runs it, and gives what it printed."""

    def run(source, cxx=False, flags=(), arguments=(), env=None):
        if not isinstance(source, Path):
            text, source = source, tmp_path / ("program.cc" if cxx else "program.c")
            source.write_text(text)
        program = tmp_path / "program"
        command = ["c++" if cxx else "cc", "-Wall", "-Werror", "-pthread", source, "-o", program]
        command += [*flags, *building.compile_flags(prefix), *building.link_flags(prefix), "-lm"]
        built = subprocess.run(command, capture_output=True, text=True)
        assert built.returncode == 0, built.stderr
        # The tests' own cache is all that the program is told of.
        env = {"PLAIT_CACHE_DIR": os.environ["PLAIT_CACHE_DIR"], **(env or {})}
        done = subprocess.run(
            [program, *arguments], env=env, cwd="/", capture_output=True, text=True, timeout=300
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def lib(prefix):
    """The library in this process. `lib.Port` makes a `TF_Output`."""
    library = ctypes.CDLL(str(next((prefix / "lib").glob("libtensorflow.*"))))
    library.Port = Port
    text = " ".join(path.read_text() for path in prefix.glob("include/**/*.h"))
    text = re.sub(r"/\*.*?\*/|//[^\n]*|#[^\n]*", " ", text, flags=re.DOTALL)
    for result, name, rest in re.findall(r"TF_CAPI_EXPORT([^(;]*?)(\w+)\s*\(([^;]*)\)\s*;", text):
        parameters = re.sub(r"\([^()]*\)\s*\([^()]*\)", "*", rest).split(",")
        function = getattr(library, name)
        function.restype = ctypes.c_char_p if re.search(r"char\s*\*", result) else c_type(result)
        function.argtypes = [c_type(x) for x in parameters if x.strip() not in ("", "void")]
    return library
