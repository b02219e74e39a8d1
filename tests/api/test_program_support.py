import subprocess
import sys

import pytest

import plait as tf
from plait._src.api.v1 import flag_definers as flags
from tests.commands import output_of, plait

v1 = tf.compat.v1
gfile = v1.gfile

PROGRAM = """
import tensorflow as tf
tf.app.flags.DEFINE_integer("steps", 1, "How many steps.")
tf.flags.DEFINE_multi_string("tag", [], "Labels.")
FLAGS = tf.flags.FLAGS
print(FLAGS.steps)
tf.logging.info("hidden")

def main(argv):
    tf.logging.debug("hidden")
    for step in range(FLAGS.steps):
        tf.logging.log_every_n(tf.logging.INFO, "step %d", 2, step)
    print(argv[1:], FLAGS.tag)
    return 3

tf.app.run()
"""


WITHOUT_ABSEIL = "import sys\nsys.modules['absl'] = None\n"
OLD_IDIOMS = """
import tensorflow as tf
from tensorflow.python.platform import flags
FLAGS = flags.FLAGS
size = flags.DEFINE_integer(flag_name="size", default_value=1, docstring="")
flags.DEFINE_string("log_dir", "logs", "")
flags.DEFINE_list("names", 'a,"b,c"', "")
flags.DEFINE_boolean("fast", "False", "")
flags.DEFINE_boolean("fast", "True", "", allow_override=True)
assert FLAGS._parse_flags() == ["--other"] and size.value == 4 and "size" in FLAGS
assert FLAGS.flag_values_dict()["names"] == ["a", "b,c"] and FLAGS.__flags["fast"].value
FLAGS.names = ["x", "y"]
assert FLAGS.flags_into_string().split() == ["--fast", "--log_dir=logs", "--names=x,y", "--size=4"]
for name in list(FLAGS._flags()):
    delattr(FLAGS, name)
assert not len(FLAGS)
try:
    flags.DEFINE_multi_enum("modes", ["a"], ["a", "b"], "")
except NotImplementedError as error:
    print(error)
"""
MIXED = """
import tensorflow as tf
from absl import app, flags, logging
flags.DEFINE_integer("theirs", 1, "")
tf.flags.DEFINE_integer("ours", 1, "")
def main(argv):
    logging.info("logged")
    print(flags.FLAGS.ours, tf.flags.FLAGS.theirs, flags.FLAGS.find_module_defining_flag("ours"))
"""


@pytest.fixture
def values(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program", "--unknown", "--rate=0.5"])
    values = flags.FlagValues()
    flags.DEFINE_integer("count", 1, "", lower_bound=0, flag_values=values)
    flags.DEFINE_float("rate", 1, "", flag_values=values)
    flags.DEFINE_boolean("fast", True, "", flag_values=values)
    flags.DEFINE_list("names", "a, b", "", flag_values=values)
    flags.DEFINE_enum("mode", None, ["train", "eval"], "", flag_values=values)
    return values


@pytest.mark.parametrize("start", ["", WITHOUT_ABSEIL], ids=["abseil", "own"])
def test_flags_serve_the_idioms_of_old_programs(start):
    printed = output_of("python", "--v1", "-c", start + OLD_IDIOMS, "--size=4", "--other")
    assert ("pip install absl-py" in printed) == bool(start)


@pytest.mark.parametrize("runner", ["app", "tf.app"])
def test_flags_are_shared_with_abseil(runner):
    done = plait("python", "--v1", "-c", f"{MIXED}{runner}.run(main)", "--ours=2", "--theirs=3")
    assert done.stdout == "2 3 -c\n" and "logged" in done.stderr


def test_a_file_reads_again_once_it_is_closed(tmp_path):
    (tmp_path / "file").write_bytes(b"a\rb\r\nc")
    with gfile.Open(tmp_path / "file") as file:
        file.seek(position=2)
        assert file.next() == "b\n"
    assert file.readlines() == ["ab\n", "c"]


@pytest.mark.parametrize("start", ["", WITHOUT_ABSEIL], ids=["abseil", "own"])
def test_a_program_runs_with_its_flags_and_logs(start):
    command = [sys.executable, "-m", "plait", "python", "--v1", "-c", start + PROGRAM]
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
