"""The headers, the library's symbols, the Python entries and the manual agree with each other."""

import re
import subprocess
from pathlib import Path

import pytest

from plait._src.capi import building, entries

CAPI = Path(building.__file__).parent
PROGRAMS = Path(__file__).with_name("programs")
MANUAL = Path(__file__).parents[2] / "docs" / "c_api.md"
HEADERS = sorted((CAPI / "include").rglob("*.h"))
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only", f"-I{CAPI / 'include'}"]
STRUCTS = ("TF_Output", "TF_AttrMetadata", "TF_WhileParams", "TF_Buffer")


def prototypes():
    """For each declared function, its result and its parameters as (type, name)."""
    text = " ".join(path.read_text() for path in HEADERS)
    text = re.sub(r"/\*.*?\*/|#[^\n]*", " ", text, flags=re.DOTALL)
    found = {}
    for result, name, rest in re.findall(r"TF_CAPI_EXPORT ([^(;]*?) (\w+)\(([^;]*)\);", text):
        rest = re.sub(r"\(\*(\w+)\)\([^()]*\)", r"* \1", rest)
        found[name] = result, [x.strip().rsplit(" ", 1) for x in rest.split(",") if x != "void"]
    return found


def forwarders():
    """For each function that is forwarded, its status and its words."""
    text = "".join(path.read_text() for path in CAPI.glob("source/forward_*.c"))
    pattern = r"\b(TFE?_\w+)\([^{};]*\) \{[^;]*?(?:;[^;}]*?)?FORWARD(?:_NOTHING)?\(\s*(\w+)([^;]*);"
    return {
        name: (status, re.findall(r"\w+\(&?\w+\)", words))
        for name, status, words in re.findall(pattern, text)
    }


def compile_only(compiler, source, *flags):
    language = "c++" if compiler == "c++" else "c"
    command = [compiler, *STRICT, *flags, "-x", language, "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


@pytest.mark.usefixtures("prefix")
class TestHeaders:
    @pytest.mark.parametrize("standard", ["c99", "c11", "c++11", "c++14", "c++17", "c++20"])
    def test_they_compile_without_warnings(self, standard):
        source = "".join(f'#include "{path}"\n' for path in HEADERS)
        assert compile_only("c++" if "+" in standard else "cc", source, f"-std={standard}") == ""

    def test_each_stands_alone(self):
        for path in HEADERS:
            assert compile_only("cc", f'#include "{path}"\nint unit;\n', "-std=c99") == ""

    def test_they_bring_what_clients_count_on(self):
        source = """
        #include "tensorflow/c/tf_tstring.h"
        #ifndef TENSORFLOW_C_TF_TSTRING_H_
        #error cppflow would take its path for the strings of old releases
        #endif
        bool has_room(const char* text) { return malloc(strlen(text)); }
        """
        assert compile_only("cc", source) == ""

    def test_sizes_may_be_long_long_or_null_even_inside_extern_c(self):
        source = """
        extern "C" {
        #include "tensorflow/c/c_api.h"
        }
        void set(TF_Graph* g, TF_Port port, TF_OperationDescription* d, long long* a, int64_t* b) {
          TF_SetAttrShape(d, "shape", a, 1);
          TF_SetAttrShape(d, "shape", b, 1);
          TF_SetAttrShape(d, "shape", NULL, 0);
          TF_SetAttrShape(d, "shape", {}, 0);
          TF_GraphSetTensorShape(g, port, a, 1, nullptr);
          TF_GraphSetTensorShape(g, port, nullptr, 0, nullptr);
        }
        """
        assert compile_only("c++", source) == ""
        assert "int*" in compile_only("c++", source.replace("long long", "int")).replace(" *", "*")

    def test_a_macro_turns_the_overloads_off(self):
        source = '#include "tensorflow/c/c_api.h"\ndecltype(&TF_SetAttrShape) pointer;\n'
        assert compile_only("c++", source, "-DPLAIT_NO_LONG_LONG_OVERLOADS") == ""


def test_layouts_and_constants_are_tensorflows(run_c):
    assert run_c(PROGRAMS / "layouts.c") == (PROGRAMS / "layouts.expected").read_text()


def test_the_library_exports_what_is_declared_and_its_own_helpers(prefix):
    library = prefix / "lib" / "libtensorflow.so"
    if not library.exists():
        pytest.skip("This reads an ELF symbol table.")
    listed = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = set(re.findall(r" [^A] (\w+)", listed))
    assert {name for name in exported if not name.startswith("plait_")} == set(prototypes())
    assert "plait_forward" not in exported


def test_a_forwarder_passes_every_argument_in_order():
    declared, forwarded = prototypes(), forwarders()
    assert len(forwarded) > 100
    for name, passed in forwarded.items():
        result, parameters = declared[name]
        macros = {"TF_Output": "PORT", "TF_Input": "PORT", "float": "REAL"}
        words = [f"{macros.get(kind, 'W')}({x})" for kind, x in parameters if kind != "TF_Status*"]
        status = next((x for kind, x in parameters if kind == "TF_Status*"), "NULL")
        assert passed == (status, words + ["W(&result)"] * (result in STRUCTS)), name
    assert len(forwarded) > 200


def test_a_forwarder_passes_as_many_words_as_python_takes():
    forwarded = forwarders()
    takes = {x: entries.word_count(x) for x in entries.implemented() if x.startswith("TF")}
    passes = {x: sum(1 + w.startswith("PORT") for w in forwarded[x][1]) for x in takes}
    assert passes == takes


def test_the_manual_lists_what_is_not_implemented():
    section = MANUAL.read_text().split("## Not implemented")[1].split("\n## ")[0]
    rows = "".join(line for line in section.splitlines() if line.startswith("|"))
    assert set(re.findall(r"`(TFE?_\w+)`", rows)) == set(forwarders()) - entries.implemented()
