"""Installs plait in fresh environments, in each way that is supported, and runs programs there.

python tools/installs.py [NAME ...]

It needs uv, git, a C compiler, a package index, and `python3.10` and `python3.13`
where uv finds them. It installs the last commit, so changes that are not committed are left out.
"""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = ("image", "keras", "mpi", "protos", "special")
MODEL_OUTPUT = "[[21.0], [43.0]]"


class Install(NamedTuple):
    python: str
    source: str
    extras: str = ""
    beside_tensorflow: bool = False
    lowest_versions: bool = False
    checks_types: bool = False


INSTALLS = {
    "3.10-wheel": Install("3.10", "wheel"),
    "3.10-git": Install("3.10", "git"),
    "3.13-wheel": Install("3.13", "wheel", checks_types=True),
    "3.13-git": Install("3.13", "git"),
    "3.10-lowest": Install("3.10", "wheel", ",".join(EXTRAS), lowest_versions=True),
    "3.13-lowest": Install("3.13", "wheel", ",".join(EXTRAS), lowest_versions=True),
    "3.13-keras": Install("3.13", "git", "keras"),
    "3.10-wheel-tensorflow": Install("3.10", "wheel", beside_tensorflow=True),
    "3.13-git-tensorflow": Install("3.13", "git", beside_tensorflow=True),
}


class CommandError(Exception):
    pass


def run(*command: str | Path, folder: Path, variables: dict[str, str] | None = None) -> str:
    """What a command prints, which must succeed."""
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, timeout=900
    )
    if done.returncode:
        raise CommandError(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


class User:
    """Works in a folder outside the checkout, with a home of their own and an environment."""

    def __init__(self, folder: Path, environment: Path) -> None:
        self.folder = shutil.copytree(ROOT / "tools" / "user_programs", folder)
        shutil.copy(ROOT / "examples" / "run_model.c", folder)
        path = os.pathsep.join([str(environment / "bin"), os.environ["PATH"]])
        self.variables = {"HOME": str(folder / "home"), "PATH": path}

    def expect(self, command: str, expected: str) -> None:
        printed = run("sh", "-c", command, folder=self.folder, variables=self.variables)
        if not printed.endswith(expected):
            raise CommandError(f"{command} should end with {expected!r}, but printed:\n{printed}")

    def run_four_kinds_of_program(self) -> None:
        self.expect("plait python --v1 version1.py", "y(2) = 8.000")
        self.expect("plait python --v1 trees.py", "[1.0, 5.0, 30.0]")
        self.expect("plait python saved_model.py model", MODEL_OUTPUT)
        self.expect("plait run model --input x=x.npy --save y.npz", "")
        self.expect(
            """python -c 'import numpy; print(numpy.load("y.npz")["y"].tolist())'""", MODEL_OUTPUT
        )
        self.expect("cc run_model.c $(plait config --cflags --libs) -o run_model", "")
        self.expect("./run_model frozen.pb x y", "y [1, 1]: 5")


def check(install: Install, source: str, folder: Path) -> None:
    environment = folder / "environment"
    run("uv", "venv", "--python", install.python, environment, folder=folder.parent)
    requirements = [f"plait[{install.extras}] @ {source}"]
    if install.beside_tensorflow:
        # TensorFlow 2.22 cannot be imported with NumPy 2.6, though it allows it.
        requirements += ["tensorflow", "numpy<2.5"]
    if install.lowest_versions:
        # Only the requirements that uv is given directly are taken at their lowest.
        requirements += ["--resolution", "lowest-direct", "--only-binary", ":all:"]
        requirements += ["-r", str(folder.parent / "clone" / "pyproject.toml")]
        requirements += [f"--extra={extra}" for extra in install.extras.split(",")]
    run("uv", "pip", "install", "--python", environment, *requirements, folder=folder)

    user = User(folder / "work", environment)
    user.expect("python every_module.py", "imported")
    user.run_four_kinds_of_program()
    if install.checks_types:
        mypy = ("uv", "tool", "run", "--python", install.python, "mypy", "--strict")
        run(*mypy, f"--python-executable={environment}/bin/python", "typed.py", folder=user.folder)
    if install.beside_tensorflow:
        user.expect("python saved_model.py model_of_tensorflow", MODEL_OUTPUT)
        user.expect("python beside_tensorflow.py", f"{MODEL_OUTPUT} {MODEL_OUTPUT}")
        user.expect("plait python -c 'import tensorflow; print(tensorflow.__name__)'", "plait")
    if install.beside_tensorflow or "keras" in install.extras:
        user.expect("plait python keras_model.py", "y(2) = 8.000")
    else:
        user.expect("plait python without_extras.py", " ".join(EXTRAS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(INSTALLS))
    names = parser.parse_args().names or list(INSTALLS)
    if unknown := [name for name in names if name not in INSTALLS]:
        parser.error(f"there is no install {unknown[0]!r}. Choose from {', '.join(INSTALLS)}.")
    failures = 0
    with tempfile.TemporaryDirectory(prefix="plait-installs-") as temporary:
        scratch = Path(temporary)
        run("git", "clone", ROOT, "clone", folder=scratch)
        run("uv", "build", "clone", "--out-dir", "dist", folder=scratch)
        [wheel] = scratch.glob("dist/*.whl")
        sources = {"wheel": wheel.as_uri(), "git": f"git+{(scratch / 'clone').as_uri()}"}
        for name in dict.fromkeys(names):
            try:
                check(INSTALLS[name], sources[INSTALLS[name].source], scratch / name)
                print(f"{name}: passed", flush=True)
            except (CommandError, subprocess.TimeoutExpired) as error:
                failures += 1
                print(f"{name}: {error}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
