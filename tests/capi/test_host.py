"""The interpreter inside the library leaves its host alone, and says why when it cannot start."""

import ctypes
import os
import shutil
import subprocess
import sys

import pytest

from plait._src.capi import building

HOST = r"""
#define _GNU_SOURCE
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include "tensorflow/c/c_api.h"

int main(void) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_FinishOperation(TF_NewOperation(graph, "NoOp", "nothing"), status);
  int handlers = 0;
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    if (!sigaction(number, NULL, &action)) handlers += action.sa_handler != SIG_DFL;
  }
  printf("code %d, %d handlers, locale %s, %s\n%s", TF_GetCode(status), handlers,
         setlocale(LC_CTYPE, NULL), getenv("LC_CTYPE") ? "changed" : "unchanged",
         TF_Message(status));
  return 0;
}
"""


def test_signals_and_locale_stay_and_pythons_variables_are_ignored(run_c, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('the wrong NumPy')")
    env = {"LANG": "C.UTF-8", "PYTHONHOME": "/nowhere", "PYTHONPATH": str(tmp_path)}
    assert run_c(HOST, env=env) == "code 0, 0 handlers, locale C, unchanged\n"


@pytest.mark.parametrize(
    "owner, name, cause",
    [(sys, "executable", "its interpreter is gone"), (building, "_libpython", "cannot be loaded")],
)
def test_a_python_that_is_gone_is_a_status(run_c, tmp_path, monkeypatch, owner, name, cause):
    missing, libpython = str(tmp_path / 'the "old" one'), building._libpython()
    monkeypatch.setattr(building, "_libpython", lambda: libpython)
    monkeypatch.setattr(owner, name, missing if owner is sys else lambda: missing)
    building.build(tmp_path / "prefix", ["-O0"])
    printed = run_c(HOST, flags=building.link_flags(tmp_path / "prefix"))
    assert printed.startswith("code 9,") and cause in printed and missing in printed


def test_a_stale_or_null_handle_is_a_status(lib):
    status, buffer, graph = lib.TF_NewStatus(), lib.TF_NewBuffer(), lib.TF_NewGraph()
    options = lib.TF_NewImportGraphDefOptions()
    for wrong, cause in ((None, b"is null"), (options, b"something else")):
        lib.TF_GraphToGraphDef(wrong, buffer, status)
        assert lib.TF_GetCode(status) == 3 and cause in lib.TF_Message(status)
    lib.TF_GraphToGraphDef(graph, buffer, status)
    assert (lib.TF_GetCode(status), lib.TF_Message(status)) == (0, b"")


def test_it_joins_a_python_that_holds_the_gil(prefix, lib):
    holding = ctypes.PyDLL(lib._name)
    holding.TF_NewGraph.restype = ctypes.c_void_p
    assert holding.TF_NewGraph()


def config(*arguments, data, **env):
    command = [sys.executable, "-m", "plait", "config", *arguments]
    env = os.environ | {"XDG_DATA_HOME": str(data)} | env
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_config_builds_once_at_a_lasting_path(prefix, tmp_path):
    folder = config("--prefix", data=tmp_path).stdout.strip()
    assert folder.startswith(str(tmp_path))
    assert os.path.isfile(f"{folder}/include/tensorflow/c/c_api.h")
    # With no compiler in reach, a second call shows that nothing is built again.
    flags = config("--cflags", "--libs", data=tmp_path, PATH="").stdout.split()
    assert flags == [
        f"-I{folder}/include",
        f"-L{folder}/lib",
        f"-Wl,-rpath,{folder}/lib",
        "-ltensorflow",
    ]
    with open(f"{folder}/lib/pkgconfig/tensorflow.pc") as file:
        assert file.readline() == f"prefix={folder}\n"
    with open(f"{folder}/lib/.built-from", "w") as file:
        file.write("another release")
    done = config("--libs", data=tmp_path, PATH="", CC="")
    assert done.returncode == 1 and "apt install build-essential" in done.stderr
    assert config("--prefix", data=tmp_path).stdout.strip() == folder


def test_a_damaged_library_or_header_is_built_again(prefix, tmp_path, monkeypatch):
    (library,) = [x for x in (prefix / "lib").glob("lib*") if not x.is_symlink()]
    builds = []

    def compile_quickly(_, scratch, *rest):
        builds.append(scratch)
        return scratch / shutil.copy(library, scratch)

    monkeypatch.setattr(building, "_compile", compile_quickly)
    building.build(tmp_path)
    for name in (f"lib/{library.name}", "include/tensorflow/c/c_api.h"):
        os.truncate(tmp_path / name, 100)
        building.build(tmp_path)
        assert (tmp_path / name).read_bytes() == (prefix / name).read_bytes()
    building.build(tmp_path)
    assert len(builds) == 3


def test_config_says_what_to_install_for_a_static_python(monkeypatch, tmp_path):
    monkeypatch.setattr("find_libpython.find_libpython", lambda: None)
    with pytest.raises(building.BuildError, match="apt install libpython3"):
        building.build(tmp_path)


def test_config_names_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    done = config("--libs", data=tmp_path / "file")
    assert (
        done.returncode == 1 and "XDG_DATA_HOME" in done.stderr and "Traceback" not in done.stderr
    )


@pytest.mark.parametrize("layout, code", [(b"NHWC", 0), (b"NCHW", 12)])
def test_a_known_attribute_that_an_op_lacks_is_not_dropped(lib, layout, code):
    status = lib.TF_NewStatus()
    description = lib.TF_NewOperation(lib.TF_NewGraph(), b"NoOp", b"nothing")
    lib.TF_SetAttrString(description, b"data_format", layout, len(layout))
    lib.TF_FinishOperation(description, status)
    assert lib.TF_GetCode(status) == code


def test_an_environment_whose_path_is_not_ascii_works_with_no_locale(run_c, tmp_path, monkeypatch):
    (tmp_path / "é").symlink_to(sys.prefix)
    executable = tmp_path / "é" / os.path.relpath(sys.executable, sys.prefix)
    libpython = building._libpython()
    monkeypatch.setattr(building, "_libpython", lambda: libpython)
    monkeypatch.setattr(sys, "executable", str(executable))
    building.build(tmp_path / "prefix", ["-O0"])
    assert run_c(HOST, flags=building.link_flags(tmp_path / "prefix")).startswith("code 0,")
