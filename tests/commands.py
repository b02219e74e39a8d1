"""Running the `plait` command as a user does, and finding the published models."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def plait(*arguments, env=None, **options):
    return subprocess.run(
        [sys.executable, "-m", "plait", *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


def output_of(*arguments, **options):
    """What a command prints, which must succeed."""
    done = plait(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def model_folder(name):
    folder = Path(os.environ.get("PLAIT_TEST_DATA", ROOT.parent / "shared")) / "models" / name
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing. Set PLAIT_TEST_DATA to the folder that holds models/.")
    return folder.resolve()
