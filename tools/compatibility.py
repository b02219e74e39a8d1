"""Writes docs/compatibility.md from the code and its tests. `make docs` runs this."""

import textwrap
from collections import defaultdict
from pathlib import Path

import plait
from plait._src.api import unsupported
from tests.census import harness
from tests.census.uses import USES
from tests.ops.differential.departures import DEPARTURES

PAGE = Path(__file__).parents[1] / "docs" / "compatibility.md"

TEMPLATE = """\
<!-- `make docs` writes this page. Edit tools/compatibility.py, not the page. -->

# Compatibility

plait behaves as TensorFlow 2.22 does, and as 1.15 does under `--v1`: values, dtypes, argument
names, exception classes and printing. [Departures](departures.md) says where it does not.

## The most used names

{census}

## Names by module

A name counts if plait has it. Each row includes its submodules, but not Keras or `tf.compat`.
`tf.raw_ops` has {ops} ops. [Missing names](#missing-names) lists the rest of each row.

| Module | plait | TensorFlow 2.22 |
| --- | ---: | ---: |
{coverage}

{absent}

[TensorFlow 1](tensorflow1.md) describes version 1's side, and `dir(tf.compat.v1)` lists its names.

## Not supported

Programs often import these without using them. So the modules import, and their well-known classes
serve in `isinstance`, in annotations and as bases. Calling or constructing one raises
`NotImplementedError`. `v1` is `tf.compat.v1`, or `tf` under `--v1`.

| Feature | Where |
| --- | --- |
{unsupported}

## Differences in single ops

`tests/ops/differential` compares each op with TensorFlow's, and allows only these differences.

<details><summary>{departure_count} differences</summary>

{departures}

</details>

## Missing names

Using one is an `AttributeError` that says so, unless it is [not supported](#not-supported).

<details><summary>By module</summary>

{missing}

</details>
"""


def filled(text, bullet=""):
    words = " ".join(text.split())
    return textwrap.fill(
        bullet + words, 100, subsequent_indent=" " * len(bullet), break_on_hyphens=False
    )


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def has(path):
    value = plait
    for name in path.split(".")[1:]:
        if not hasattr(value, name) or unsupported.is_stand_in(value := getattr(value, name)):
            return False
    return True


def census():
    rows = harness.rows()
    return filled(
        f"""A census of 20 public repositories found {len(rows)} names of TensorFlow 1 and 2 within
        plait's scope. {sum(row in USES for row in rows)} of them work: `tests/census` uses each,
        and compares the result with TensorFlow's."""
    )


def names():
    """The three parts of the page that count and list names."""
    lines = Path(__file__).with_name("tensorflow_names.txt").read_text().splitlines()
    modules = {module: members for module, *members in sorted(map(str.split, lines))}
    lacking = {m: [name for name in modules[m] if not has(f"{m}.{name}")] for m in modules}
    families = defaultdict(list)
    for module in modules:
        families[".".join(module.split(".")[:2])].append(module)
    coverage, absent, missing = [], [], []
    for family, members in families.items():
        total = sum(len(modules[module]) for module in members)
        count = total - sum(len(lacking[module]) for module in members)
        if not count:
            absent.append(family)
            continue
        coverage.append(f"| `{family}` | {count} | {total} |")
        for module in filter(lacking.get, members):
            is_whole = lacking[module] == modules[module] and len(modules[module]) > 1
            text = f"all {len(modules[module])}" if is_whole else listed(lacking[module])
            missing.append(filled(f"**{module}**: {text}", "- "))
    return {
        "coverage": "\n".join(coverage),
        "absent": filled(f"These modules are missing altogether: {listed(absent)}."),
        "missing": "\n".join(missing),
    }


def places(paths):
    """The outermost modules of a feature, and its names in modules that are otherwise supported."""
    found = []
    for path, words in paths.items():
        short = path.removeprefix("v2.")
        if not has(unsupported.modules_at(path)[-1]):
            found.append(short)
        else:
            members = list(dict.fromkeys(word.partition(".")[0] for word in words.split()))
            shown = members if len(members) <= 4 else [f"{members[0]} and others"]
            found += [f"{short}.{member}".lstrip(".") for member in shown]
    outermost = {x for x in found if not any(x.startswith(f"{other}.") for other in found)}
    outermost -= {f"v1.{place}" for place in outermost}
    return listed(sorted(outermost)).replace(" and others`", "` and others")


def page():
    return TEMPLATE.format(
        census=census(),
        ops=len(dir(plait.raw_ops)),
        unsupported="\n".join(
            f"| {x} | {places(paths)} |" for x, paths in unsupported.TABLE.items()
        ),
        departure_count=len(DEPARTURES),
        departures="\n".join(filled(departure.__doc__, "- ") for departure in DEPARTURES),
        **names(),
    )


if __name__ == "__main__":
    PAGE.write_text(page())
