import subprocess
import sys

import pytest

import plait as tf

v1 = tf.compat.v1
flags, gfile = v1.flags, v1.gfile

PROGRAM = """
import tensorflow as tf
tf.app.flags.DEFINE_integer("steps", 1, "How many steps.")
tf.flags.DEFINE_multi_string("tag", [], "Labels.")
FLAGS = tf.flags.FLAGS
print(FLAGS.steps)

def main(argv):
    tf.logging.info("hidden")
    tf.logging.set_verbosity(tf.logging.INFO)
    for step in range(FLAGS.steps):
        tf.logging.log_every_n(tf.logging.INFO, "step %d", 2, step)
    print(argv[1:], FLAGS.tag)
    return 3

tf.app.run()
"""


@pytest.fixture
def values(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program", "--unknown", "--rate=0.5"])
    values = flags.FlagValues()
    flags.DEFINE_integer("count", 1, "", lower_bound=0, flag_values=values)
    flags.DEFINE_float("rate", 1, "", flag_values=values)
    flags.DEFINE_bool("fast", True, "", flag_values=values)
    flags.DEFINE_list("names", "a, b", "", flag_values=values)
    flags.DEFINE_enum("mode", None, ["train", "eval"], "", flag_values=values)
    return values


def test_a_program_runs_with_its_flags_and_logs():
    command = [sys.executable, "-m", "plait", "python", "--v1", "-c", PROGRAM]
    arguments = ["--steps", "3", "file", "--other", "--tag=a"]
    done = subprocess.run(command + arguments, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "3\n['file', '--other'] ['a']\n")
    assert done.stderr == "INFO:tensorflow:step 0\nINFO:tensorflow:step 2\n"


def test_flags_are_read_and_assigned_before_parsing(values):
    values.count = 7
    assert (values.count, values.rate, values.names) == (7, 0.5, ["a", "b"])
    with pytest.raises(flags.UnrecognizedFlagError):
        values.absent = 1
    with pytest.raises(flags.DuplicateFlagError):
        flags.DEFINE_string("count", "", "", flag_values=values)


def test_flags_are_parsed_among_other_arguments(values):
    assert values(["p", "-count", "0x10", "x", "--nofast", "--", "--rate=2"]) == [
        "p",
        "x",
        "--rate=2",
    ]
    assert (values.count, values.fast, values.rate) == (16, False, 1.0)


@pytest.mark.parametrize(
    "argument", ["--count=1.5", "--count=-1", "--count", "--fast=maybe", "--mode=x", "--absent"]
)
def test_a_bad_flag_is_refused(values, argument):
    with pytest.raises(flags.Error, match=argument[2:].partition("=")[0]):
        values(["program", argument])


def test_a_required_flag_must_be_given(values):
    flags.mark_flag_as_required("mode", values)
    with pytest.raises(flags.IllegalFlagValueError, match="other than None"):
        values(["program"])


def test_files_and_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gfile.MakeDirs("a/b")
    gfile.MkDir("a")
    with gfile.Open("a/.hidden", "w") as file:
        file.write("text")
    gfile.Copy("a/.hidden", b"a/b/copy")
    assert gfile.Glob("a/*") == ["a/.hidden", "a/b"]
    assert list(gfile.Walk("a")) == [("a", ["b"], [".hidden"]), ("a/b", [], ["copy"])]
    with pytest.raises(tf.errors.AlreadyExistsError):
        gfile.Rename("a/b/copy", "a/.hidden")
    tf.io.gfile.rename("a/b/copy", "a/.hidden", overwrite=True)
    assert gfile.ListDirectory("a/b") == [] and gfile.Stat("a/.hidden").length == 4
    gfile.DeleteRecursively("a")
    assert not gfile.Exists("a")
    for function in (gfile.Remove, gfile.Stat, gfile.ListDirectory, gfile.DeleteRecursively):
        with pytest.raises(tf.errors.NotFoundError):
            function("a")


def test_text_and_bytes_convert():
    assert tf.compat.as_bytes("é") == b"\xc3\xa9" and tf.compat.as_str(b"\xc3\xa9") == "é"
    assert tf.compat.as_str_any(1) == "1"
    with pytest.raises(TypeError):
        tf.compat.as_bytes(1)
