"""The examples of the README and the manual do what their pages say, and the links lead somewhere.

A page's examples run in order, in a folder of their own.

- A `python` block runs under `plait python` as `model.py`, and sees the names of those before it.
  It prints the `text` block that follows it, or nothing. An exception counts as printed.
- One that starts with a comment such as `# train.py` is only saved under that name.
- In a `console` block, each `$ plait` command prints the lines below it.
- An `sh` block installs things or needs the reader's files, so only its names are checked here.
  `test_first_commands.py` runs those of the README and the quick start.
"""

import json
import re
import shlex

import pytest

from tests.commands import ROOT, output_of, plait
from tests.parallel.jobs import run_job

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
SAVED = re.compile(r"# (\w+\.py)\n")
UNCOMPILED = {"PLAIT_COMPILE": "never"}

RUNNER = """
import contextlib, io, json, linecache, pathlib, sys, traceback

names, printed = {"__name__": "__main__"}, []
for source in json.load(sys.stdin):
    pathlib.Path("model.py").write_text(source)
    linecache.clearcache()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            exec(compile(source, "model.py", "exec"), names)
        except Exception as error:
            print(*traceback.format_exception_only(error), sep="", end="")
    printed.append(output.getvalue())
print(json.dumps(printed))
"""


def blocks(name, language):
    """The source of each block in that language, and the output shown for it."""
    found = BLOCK.findall(PAGES[name].read_text())
    return [(source, shown) for kind, source, shown in found if kind == language]


def rounded(text):
    """The last digits of a trained value depend on the machine."""
    return re.sub(r"\d+\.\d{5,}", lambda number: f"{float(number[0]):.4g}", text)


def printed_by(sources, folder):
    options = {"input": json.dumps(sources), "cwd": folder, "env": UNCOMPILED}
    return json.loads(output_of("python", "-c", RUNNER, **options))


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in PAGES
        if (blocks(name, "python") or blocks(name, "console"))
        and name not in ("clusters.md", "adding_an_op.md")  # These have tests of their own, below.
    ],
)
def test_examples_print_what_the_page_shows(name, tmp_path):
    examples = []
    for source, shown in blocks(name, "python"):
        if saved := SAVED.match(source):
            (tmp_path / saved[1]).write_text(source)
        else:
            examples.append((source, shown))
    if examples:
        sources, shown = map(list, zip(*examples, strict=True))
        assert printed_by(sources, tmp_path) == shown
    for transcript, _ in blocks(name, "console"):
        assert transcript.startswith("$ ")
        for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            program, *arguments = shlex.split(command)
            assert program == "plait"
            done = plait(*arguments, cwd=tmp_path, env=UNCOMPILED)
            assert rounded(done.stdout + done.stderr) == rounded(shown), command


def test_two_ranks_learn_the_mean_of_their_targets():
    ((source, _),) = blocks("clusters.md", "python")
    done = run_job(2, "-c", source, env=UNCOMPILED)
    assert (done.returncode, done.stdout.count("0.50")) == (0, 2), done.stderr


def test_the_added_op_has_a_kernel_a_gradient_and_an_expansion(tmp_path):
    before = """
import plait as tf
from plait._src.ops import activations
from tests.ops.harness import Record, Sample, floats
globals().update(vars(activations))
"""
    after = """
x = tf.constant(0.0)
with tf.GradientTape() as tape:
    tape.watch(x)
    y = Added(x)
print(f"{y:.3f} {expand_softplus(x):.3f} {tape.gradient(y, x):.3f}")
"""
    # The page's op exists already.
    sources = [text.replace("Softplus", "Added") for text, _ in blocks("adding_an_op.md", "python")]
    path = f"import sys; sys.path.append({str(ROOT)!r})"
    printed = printed_by([path, before, *sources, after], tmp_path)
    assert "".join(printed) == "0.693 0.693 0.500\n"


def test_shell_examples_name_commands_and_files_that_exist():
    shell = "".join(source for name in PAGES for source, _ in blocks(name, "sh"))
    shell = re.sub(r"#.*", "", shell)
    assert set(re.findall(r"\bplait (\w+)", shell)) <= set(re.findall(r"\w+", output_of("--help")))
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"\bmake (\w+)", shell)) <= set(targets)
    files = re.findall(r"\b(?:examples|benchmarks|tests|tools)/[\w/]+\.\w+", shell)
    assert files and [file for file in files if not (ROOT / file).exists()] == []


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("name", PAGES)
def test_links_resolve(name):
    for target, anchor in links(PAGES[name]):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"]
    assert set(PAGES.values()) - {target for target, _ in links(readme)} == {readme}
