"""The examples in the manual's page on shapes print what the page says."""

import linecache
import re
import traceback

import pytest

from tests.commands import ROOT

PAGE = (ROOT / "docs" / "shapes.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)


def run_as_model(source, folder):
    (folder / "model.py").write_text(source)
    linecache.clearcache()
    try:
        exec(compile(source, "model.py", "exec"), {"__name__": "__main__"})
    except Exception as error:
        print(*traceback.format_exception_only(error), sep="", end="")


def test_every_example_shows_its_output():
    assert len(EXAMPLES) == PAGE.count("```python") > 0


@pytest.mark.parametrize("source, shown", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(source, shown, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_as_model(source, tmp_path)
    assert capsys.readouterr().out == shown
