import os
import signal
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.commands import output_of, plait

REPORT = "import sys\nprint(sys.argv, sys.path, __name__, sorted(globals()), sys.flags)\n"
FAILS = "def inner():\n    raise KeyError('é')\n\ninner()\n"


@pytest.fixture
def programs(tmp_path):
    (tmp_path / "folder").mkdir()
    for name in ("report.py", "folder/__main__.py"):
        (tmp_path / name).write_text(REPORT)
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as bundle:
        bundle.writestr("__main__.py", REPORT)
    (tmp_path / "fails.py").write_bytes(FAILS.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "latin.py").write_bytes(f"# coding: latin-1\n{FAILS}".encode("latin-1"))
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        ["report.py", "--v1", "-I", "two words"],
        ["-u", "-W", "ignore", "-Ximporttime_off", "report.py"],
        ["-m", "report", "-h"],
        ["-c", REPORT, "x"],
        ["-", "x"],
        [],
        ["folder"],
        ["bundle.zip"],
        ["fails.py"],
        ["latin.py"],
        ["absent.py"],
        ["-c", "1 +"],
        ["-c", "raise SystemExit(7)"],
        ["-c", "raise SystemExit('why')"],
        ["-c", "raise KeyboardInterrupt"],
    ],
    ids=lambda arguments: " ".join(arguments)[:30],
)
def test_behaves_as_python_does(arguments, programs):
    options = {"cwd": programs, "input": REPORT}
    expected = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, **options
    )
    got = plait("python", *arguments, **options)
    assert (got.returncode, got.stdout, got.stderr) == (
        expected.returncode,
        expected.stdout,
        expected.stderr,
    )


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_reaches_the_program():
    code = "try: print(flush=True); input()\nexcept KeyboardInterrupt: exit(5)"
    command = [sys.executable, "-m", "plait", "python", "-c", code]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 5


@pytest.mark.parametrize("option", ["-I", "-uE", "-S"])
def test_options_that_would_lose_plait_are_refused(option):
    done = plait("python", option, "-c", "pass")
    assert done.returncode == 2
    assert "cannot be used" in done.stderr


def test_an_unknown_command_gets_the_usage():
    done = plait("train.py")
    assert done.returncode == 2
    assert "plait python" in done.stderr


def test_a_program_that_does_not_use_tensorflow_loads_no_numpy():
    assert (
        output_of("python", "--v1", "-c", "import sys; print('numpy' in sys.modules)") == "False\n"
    )


TWINS = """
import importlib.util, inspect, pickle, sys
assert importlib.util.find_spec("tensorflow")
assert importlib.util.find_spec("tensorflow.compat.v1.nn")
assert importlib.util.find_spec("tensorflow.absent") is None
import tensorflow as tf, tensorflow.nn, tensorflow.compat.v1 as v1, tensorflow.compat.v2 as v2
from tensorflow.compat.v1.errors import OpError
from tensorflow.io.gfile import GFile
import plait
assert v1 is plait.compat.v1 and v2 is plait and OpError is plait.errors.OpError
assert sys.modules["tensorflow.nn"] is tf.nn is sys.modules[tf.__name__ + ".nn"]
assert tf.nn.__spec__.name == tf.__name__ + ".nn"
for kind in (plait.Tensor, plait.Variable):
    assert kind.__module__.startswith("tensorflow.python.")
    assert pickle.loads(pickle.dumps(kind)) is kind
print(tf.__name__, tf.__version__, tf.version.VERSION, tf.executing_eagerly())
"""


@pytest.fixture
def rival(tmp_path):
    """A path with another `tensorflow` on it, and a sitecustomize."""
    (tmp_path / "tensorflow").mkdir()
    (tmp_path / "tensorflow/__init__.py").write_text("__version__ = 'rival'")
    (tmp_path / "tensorflow/absent.py").write_text("")
    (tmp_path / "sitecustomize.py").write_text("MARK = 'theirs'")
    return {"PYTHONPATH": str(tmp_path)}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], "plait 2.22.0 2.22.0 True\n"), (["--v1"], "plait.compat.v1 1.15.5 1.15.5 False\n")],
)
def test_each_module_is_its_twin(flags, expected, rival):
    assert output_of("python", *flags, "-c", TWINS, env=rival) == expected


def test_an_existing_sitecustomize_runs(rival):
    code = "import sys; print(sys.modules['sitecustomize'].MARK)"
    assert output_of("python", "-c", code, env=rival) == "theirs\n"


@pytest.mark.parametrize("method", ["fork", "spawn"] if os.name == "posix" else ["spawn"])
def test_multiprocessing_children_inherit(method, tmp_path):
    (tmp_path / "pool.py").write_text(
        "import multiprocessing, tensorflow as tf\n"
        "def work(x):\n"
        "    with tf.Session() as session:\n"
        "        return tf.__version__, int(session.run(tf.constant(x) * 2))\n"
        "if __name__ == '__main__':\n"
        f"    with multiprocessing.get_context({method!r}).Pool(1) as pool:\n"
        "        print(pool.map(work, [21]))\n"
    )
    assert output_of("python", "--v1", tmp_path / "pool.py") == "[('1.15.5', 42)]\n"


def test_only_children_of_the_same_environment_inherit(rival, tmp_path):
    venv.create(tmp_path / "other", symlinks=os.name == "posix")
    other = tmp_path / "other" / ("bin/python" if os.name == "posix" else "Scripts/python")
    child = "import sys, tensorflow as tf; print(tf.__version__, 'plait' in sys.modules)"
    code = (
        "import subprocess, sys\n"
        "for python in sys.executable, sys.argv[1]: subprocess.run([python, '-c', sys.argv[2]])"
    )
    done = plait("python", "-c", code, other, child, env=rival)
    assert (done.stdout, done.stderr) == ("2.22.0 True\nrival False\n", "")


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow as tf; tf.placeholder",
        "import tensorflow as tf; tf.random.set_random_seed",
        "from tensorflow import Session",
    ],
)
def test_a_version_1_name_suggests_the_flag(code):
    assert "plait python --v1" in plait("python", "-c", code).stderr.splitlines()[-1]
    assert plait("python", "--v1", "-c", code).returncode == 0


def plain_python(code, env):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True
    )


def test_install_does_the_same_from_a_running_python(rival):
    done = plain_python(
        "import plait, subprocess, sys\n"
        "assert plait.compat.v1.__version__ == '2.22.0'\n"
        "plait.install(v1=True)\n"
        "import tensorflow as tf\n"
        "plait.install(v1=True)\n"
        "print(tf.__version__, tf.executing_eagerly(), flush=True)\n"
        "subprocess.run([sys.executable, '-c', 'import tensorflow as tf; print(tf.VERSION)'])\n"
        "plait.install()",
        rival,
    )
    assert done.stdout == "1.15.5 False\n1.15.5\n"
    assert "RuntimeError: `tensorflow` has been imported already" in done.stderr


def test_install_refuses_to_replace_an_imported_tensorflow(rival):
    done = plain_python("import tensorflow, plait; plait.install()", rival)
    assert "it is another package" in done.stderr
