"""`plait check` on programs that were written for Python 2."""

import pytest

from plait._src.cli.check.python2 import python_2_hint
from tests.commands import plait

FAILURES = SyntaxError, NameError, AttributeError, ImportError, ZeroDivisionError


def hint_for(source):
    with pytest.raises(FAILURES) as raised:
        exec(source, {})
    return python_2_hint(raised.value)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('print "loss", 1', "a print statement"),
        ('if 1: print "%d" % (1,\n 2)', "a print statement"),
        ("exec 'x'", "an exec statement"),
        ("try:\n pass\nexcept OSError, error:\n pass", "except Error, name"),
        ("raise ValueError, 'no'", "raise Error, message"),
        ("f = lambda (a, b): a", "a tuple as a parameter"),
        ("def f(x, (a, b)): pass", "a tuple as a parameter"),
        ("x = `1`", "backticks"),
        ("x = 1 <> 2", "<>"),
        ("x = 10L", "a long integer"),
        ("x = 0755", "an octal number"),
        ("x = ur'a'", "a ur string"),
        ("if 1:\n        a = 1\n\tb = 2", "tabs"),
        ("xrange(2)", "`xrange` is a name of Python 2"),
        ("{}.iteritems()", "`iteritems`"),
        ("import cPickle", "`cPickle`"),
        ("from itertools import izip", "`izip`"),
    ],
)
def test_python_2_is_recognised(source, words):
    assert words in hint_for(source)


@pytest.mark.parametrize(
    "source", ["def f(:", "x = '10L <>' +  # `a`", "print(1", "absent", "1 / 0"]
)
def test_other_errors_are_not_blamed_on_it(source):
    assert hint_for(source) == ""


def test_the_script_and_its_modules_are_reported(tmp_path):
    (tmp_path / "old.py").write_text("x = 1\nprint 'x'\n")
    (tmp_path / "main.py").write_text("def later():\n    import old\n")
    (tmp_path / "now.py").write_text("import old\n")
    for script, severity in (("old.py", "error"), ("main.py", "warning"), ("now.py", "error")):
        done = plait("check", "--v1", script, cwd=tmp_path)
        assert f"old.py:2: {severity}" in done.stdout and "Python 2 syntax" in done.stdout
        assert done.returncode == (severity == "error")
