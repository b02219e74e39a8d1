"""`plait check`, run as a user runs it. A comment `# KIND` marks each line that it must report."""

import json
import textwrap

import pytest

from tests.commands import plait

FAST = {"PLAIT_COMPILE": "never"}
V2 = "import numpy as np\nimport tensorflow as tf\n"


class Checked:
    def __init__(self, folder, source, *options, arguments=()):
        self.source = V2 + textwrap.dedent(source)
        (folder / "main.py").write_text(self.source)
        done = plait("check", "--json", *options, "main.py", *arguments, cwd=folder, env=FAST)
        assert "Traceback" not in done.stderr, done.stderr
        self.report, self.printed = json.loads(done.stdout), done.stderr
        self.status, self.ending = done.returncode, self.report["ending"]
        assert self.report["status"] == self.status

    def of(self, kind):
        return [item for item in self.report["findings"] if item["kind"] == kind]

    def marked(self, kind):
        """The findings of one kind, which must be on the marked lines and no others."""
        lines = enumerate(self.source.splitlines(), 1)
        expected = [number for number, line in lines if line.endswith(f"# {kind}")]
        assert [item["line"] for item in self.of(kind)] == expected, self.report["findings"]
        return self.of(kind)


def test_missing_names_follow_aliases_and_the_scripts_own_modules(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/__init__.py").write_text("from . import net\n")
    (tmp_path / "models/net.py").write_text("import tensorflow as t\ndef f():\n    t.nn.absent\n")
    checked = Checked(
        tmp_path,
        """
        import models
        import tensorflow.compat.v1 as old
        from tensorflow import math as m
        def unused():
            from tensorflow.nn import relu, nothing  # missing-name
            old.placeholder, old.GraphKeys.GLOBAL_VARIABLES, tf.float32.max, tf.raw_ops.AddV2
            m.unheard_of(1)  # missing-name
            alias = tf.linalg
            alias.wanting  # missing-name
            tf.placeholder(tf.float32)  # missing-name
        def shadowed(tf):
            return tf.anything, [m.group() for m in tf]
        if hasattr(tf, "optional"):
            tf.optional()  # missing-name
        tf.not_there.at_all()  # missing-name
        """,
    )
    *own, other = checked.of("missing-name")
    checked.report["findings"].remove(other)
    assert checked.marked("missing-name") == own
    assert (other["details"]["name"], other["line"]) == ("tf.nn.absent", 3)
    assert [item["details"]["needs_v1"] for item in own] == [0, 0, 0, 1, 0, 0]
    assert [item["severity"] for item in own].count("warning") == 1
    assert checked.status == 1 and not checked.of("script-error")


def test_the_script_runs_as_main_and_stops_after_its_steps(tmp_path):
    checked = Checked(
        tmp_path,
        """
        import os, subprocess, sys
        print(__name__, sys.argv, sys.path[0] == os.getcwd())
        subprocess.run([sys.executable, "-c", "print('child')"])
        step = tf.function(lambda x: tf.print("step"))
        try:
            while True:
                try:
                    step(tf.ones(2))
                except Exception:
                    pass
        finally:
            print("tidied")
        """,
        "--steps=4",
        arguments=["--json", "-h"],
    )
    assert "__main__ ['main.py', '--json', '-h'] True" in checked.printed
    assert checked.printed.count("step\n") == 4
    assert "child" in checked.printed and "tidied" in checked.printed
    assert (checked.status, checked.ending["reason"]) == (0, "stopped")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("with tf.GradientTape() as t: y = v * v\n    t.gradient(y, v)", "taken 3 times"),
        ("v.assign_sub(0.1 * v)", "read at main.py:6 300 times"),
        ("f(i)", "traced 30 times"),
        ("try: f(v)\n    except: pass", "ran 3 times"),
    ],
)
def test_endless_loops_stop(tmp_path, body, reason):
    start = "v, f = tf.Variable(1.0), tf.function(lambda x: x + 1)\n\nfor i in range(10**4):\n    "
    checked = Checked(tmp_path, start + body)
    assert checked.status == 0 and reason in checked.ending["message"]


def test_several_shape_errors_in_one_run(tmp_path):
    checked = Checked(
        tmp_path,
        """
        x = tf.placeholder(tf.float32, [None, 3])
        try:
            tf.matmul(x, x[:2, :2], transpose_b=True)
        except ValueError:
            print("caught")
        def wrong():
            return x + tf.ones([5])  # shape-error
        tf.cond(tf.placeholder(tf.bool, []), wrong, lambda: x)
        y = tf.matmul(x, tf.ones([4, 2]))  # shape-error
        z = tf.concat([x, tf.ones([2, 7])], 0)  # shape-error
        tf.Session().run(x, {x: np.ones([1, 3])})
        print("went on")
        """,
        "--v1",
    )
    assert "3 and 4" in checked.marked("shape-error")[1]["message"]
    assert checked.status == 1 and checked.report["counts"]["error"] == 3
    assert not checked.of("lost-shape")
    assert "caught" in checked.printed and "went on" not in checked.printed


def test_an_imported_graph_is_checked_without_running(tmp_path):
    checked = Checked(
        tmp_path,
        """
        with tf.Graph().as_default() as graph:
            tf.matmul(*[tf.placeholder(tf.float32, [n, 3], f"x{n}") for n in (2, 3)])
        definition = graph.as_graph_def()
        definition.node[-1].input[1] = "x2"
        tf.import_graph_def(definition)  # shape-error
        """,
        "--v1",
    )
    assert checked.marked("shape-error")[0]["details"]["node"] == "import/MatMul"


def test_threads_are_watched_and_stopped(tmp_path):
    checked = Checked(
        tmp_path,
        """
        import threading
        def work(step=tf.function(lambda x: x)):
            while True:
                step(tf.ones(3) - tf.ones([3, 1]))  # broadcast
        threading.Thread(target=work).start()
        """,
    )
    assert checked.marked("broadcast") and checked.ending["reason"] == "stopped"


def test_run_time_errors_count_only_if_uncaught(tmp_path):
    checked = Checked(
        tmp_path,
        """
        @tf.function
        def expected(x, flag):
            return tf.cond(flag, lambda: x + tf.ones(3), lambda: x)  # shape-error
        try:
            expected(tf.ones(2), tf.constant(True))
        except tf.errors.InvalidArgumentError:
            pass
        @tf.function(input_signature=[tf.TensorSpec([None, None])])
        def square(x):
            return x @ x  # shape-error
        square(tf.ones([2, 3]))
        """,
    )
    assert [item["severity"] for item in checked.marked("shape-error")] == ["warning", "error"]
    assert (checked.status, checked.ending["reason"]) == (1, "failed")


def test_losses_and_requirements(tmp_path):
    checked = Checked(
        tmp_path,
        """
        S = tf.TensorSpec
        @tf.function(input_signature=[S([None, None]), S([None, None]), S(["batch", "time"])])
        def f(a, b, c):
            with tf.GradientTape() as tape:
                tape.watch(a)
                y = a @ b
                for _ in tf.range(3):
                    y = y * y
                kept = tf.boolean_mask(y, y[:, 0] > 0)  # lost-shape
            other = tf.numpy_function(lambda v: v, [a], tf.float32)  # lost-shape
            return tape.gradient(kept, a), other, c[:, 0], tf.split(c, 2)
        @tf.function(input_signature=[{"u": S(["n"]), "v": S(["n"])}, S(None)])
        def g(pair, anything):
            return pair["u"] + pair["v"], anything * 2
        f.get_concrete_function(), g.get_concrete_function()
        """,
    )
    assert [item["details"]["axes"] for item in checked.marked("lost-shape")] == [[0], None]
    f, g = ([c["condition"] for c in x["details"]["conditions"]] for x in checked.of("requirement"))
    assert f == ["a.shape[1] == b.shape[0]", "b.shape[1] >= 1", "time >= 1", "batch % 2 == 0"]
    assert g == ["pair['u'].shape[0] == pair['v'].shape[0]"]
    assert checked.status == 0


def test_a_session_is_judged_by_its_feeds(tmp_path):
    checked = Checked(
        tmp_path,
        """
        x = tf.placeholder(tf.float32, [None, None], "x")
        y, z = tf.placeholder(tf.float32, name="y"), tf.placeholder(tf.float32, name="z")
        guess = tf.matmul(x, tf.Variable(tf.ones([4, 1])))
        loss = tf.reduce_mean(guess - y)  # broadcast
        loss += tf.reduce_mean(guess - z)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            while True:
                session.run(loss, {x: np.ones([5, 4]), y: np.ones(5), z: np.ones([5, 1])})
        """,
        "--v1",
        "--steps=1",
    )
    assert checked.marked("broadcast")[0]["details"]["result"] == "[5, 5]"
    assert "x.shape[1] == 4" in checked.of("requirement")[0]["message"]
    assert checked.status == 0 and not checked.of("lost-shape")


def test_broadcasts_eager_static_and_symbolic(tmp_path):
    checked = Checked(
        tmp_path,
        """
        def ordinary(row, column, table):
            table + tf.ones(4), column + tf.ones(1), column * 2, column * tf.ones(7)[None]
            table / tf.reduce_sum(table, 1, keepdims=True), table - tf.reduce_mean(table, 0)
            row[:, None] * row[None, :], row < row[:, None], tf.nn.softmax(table)
        def eager(row, column, table):
            row - column  # broadcast
            tf.equal(column, row)  # broadcast
            table / tf.reduce_sum(table, 1)  # broadcast
        def static(row, column, table):
            return column / row  # broadcast
        def symbolic(row, column, table):
            return tf.cond(row[0] > 0, lambda: tf.maximum(row, column), lambda: table)  # broadcast
        values = tf.ones(4), tf.ones([4, 1]), tf.ones([4, 4])
        specs = [tf.TensorSpec(shape) for shape in ([None], [None, 1], [None, 4])]
        ordinary(*values), tf.function(ordinary)(*values), tf.function(ordinary, specs)(*values)
        eager(*values), eager(*values), tf.function(static)(*values)
        tf.function(symbolic, specs)(*values)
        """,
    )
    found = checked.marked("broadcast")
    assert found[0]["details"] == {"op": "Sub", "shapes": ["[4]", "[4, 1]"], "result": "[4, 4]"}
    assert found[-1]["details"]["shapes"] == ["[row.shape[0]]", "[column.shape[0], 1]"]
    assert checked.status == 0


def test_retraces_name_the_argument(tmp_path):
    checked = Checked(
        tmp_path,
        """
        def plain(x, options):
            return x * options["rate"]
        f = tf.function(plain)
        f(tf.ones([2, 3]), {"rate": 0.5})
        f(tf.ones([4, 3]), {"rate": 0.5})  # retrace
        for rate in (0.25, 0.125):
            f(tf.ones([4, 3]), {"rate": rate})  # retrace
        f(tf.ones([4, 3], tf.float64), {"rate": 0.5})  # retrace
        for _ in range(2):
            tf.function(plain)(tf.ones(1), {"rate": 1.0})  # retrace
        class Config: ...
        g = tf.function(lambda config: 1)
        g(Config())
        g(Config())  # retrace
        """,
    )
    shape, value, dtype, anew, other = (item["message"] for item in checked.marked("retrace"))
    assert "`x` changed from float32[2, 3] to float32[4, 3]" in shape and "[None, 3]" in shape
    assert "2 times, first because `options['rate']` changed from 0.5 to 0.25" in value
    assert "Cast" in dtype and "outside the loop" in anew
    assert "`config` changed from one Config to another" in other
    assert checked.status == 0


@pytest.mark.parametrize(
    ("source", "status", "text"),
    [
        (b"x = 1\nraise KeyError('k')", 1, "s.py:2: error: KeyError: 'k'"),
        (b"import sys\nsys.exit(3)", 1, "s.py:2: error: The script exited with status 3"),
        (b"import sys\nsys.exit()", 0, "0 errors"),
        (b"import os\nos._exit(4)", 1, "status 4"),
        (b"import os\nos.kill(os.getpid(), 9)", 1, "signal 9"),
        (b"x = 1\ndef f(:", 1, "s.py:2: error: SyntaxError"),
        (b"\xff\x00", 1, "error"),
        (b"import tensorflow as tf\ntf.ones(2) + tf.ones(3)", 1, "Shape errors\ns.py:2"),
        (b"import tensorflow as tf\ntf.ones(2) + tf.range(2)", 1, "Other errors\ns.py:2"),
        (None, 1, "No such file"),
        (b"\xef\xbb\xbfimport tensorflow as tf\r\ntf.absent\r\n", 1, "s.py:2: error: plait lacks"),
        (b"# coding: latin-1\nassert ord('\xe9') == 233", 0, "0 errors"),
    ],
)
def test_endings(tmp_path, source, status, text):
    if source is not None:
        (tmp_path / "s.py").write_bytes(source)
    done = plait("check", "s.py", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (status, "")
    assert text in done.stdout


@pytest.mark.parametrize("arguments", [[], ["--steps", "0", "s.py"], ["--unknown", "s.py"]])
def test_wrong_usage(arguments):
    done = plait("check", *arguments)
    assert done.returncode == 2 and done.stderr.startswith("usage: plait check")


def test_parity_finds_python_that_ran_once_and_leaves_the_state_alone(tmp_path):
    source = """
        total, log, scale = tf.Variable(0.0), [], 2.0
        @tf.function
        def sound(x):
            total.assign_add(x)
            return total + tf.random.normal([])
        @tf.function
        def logs(x):
            log.append(1)
            return x
        @tf.function
        def scales(x):
            return x * scale
        for _ in range(2):
            sound(tf.constant(1.0))
            logs(tf.constant(1.0))  # parity
            scales(tf.constant(1.0))  # parity
            scale += 1
        assert float(total) == 2 and log == [1]
        """
    checked = Checked(tmp_path, source, "--parity")
    assert checked.ending["reason"] == "finished"
    assert [tuple(item["details"].values()) for item in checked.marked("parity")] == [
        ("logs", "the Python value `len(log)`", "1", "2"),
        ("scales", "result 0", "2.", "3."),
    ]


def test_missing_names_of_horovod(tmp_path):
    checked = Checked(
        tmp_path,
        """
        import horovod
        import horovod.tensorflow as hvd
        def unused():
            import horovod.torch  # missing-name
            hvd.init(), hvd.Compression.fp16, horovod.__version__, horovod.tensorflow.rank()
            hvd.elastic.run  # missing-name
        """,
    )
    assert [item["details"]["name"] for item in checked.marked("missing-name")] == [
        "horovod.torch",
        "horovod.tensorflow.elastic.run",
    ]


def test_a_managed_session_loses_no_shapes_of_the_users(tmp_path):
    checked = Checked(
        tmp_path,
        """
        table = tf.get_variable("table", [5, 2])
        with tf.train.MonitoredTrainingSession() as session:
            session.run(table)
        """,
        "--v1",
    )
    assert checked.report["findings"] == []
