import itertools
import os
import random
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from plait._src.cli import config
from plait._src.compiler.cache import DiskCache
from tests.commands import output_of

PROGRAM = """
import tensorflow as tf
from plait._src.compiler.statistics import counts
total = tf.function(lambda x: tf.reduce_sum(x * x))(tf.range(4.0))
print(float(total), counts.compiled > 0, counts.loaded == 0)
"""


def run_with(folder):
    return output_of("python", "-c", PROGRAM, env={"PLAIT_CACHE_DIR": str(folder)})


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    cache = DiskCache(tmp_path / "file" / "cache")
    cache.store("key", b"code")
    assert cache.load("key") is None


@pytest.mark.parametrize("change", ["rename", "share"])
def test_misplaced_code_and_code_that_others_could_write_is_ignored(tmp_path, change):
    cache = DiskCache(tmp_path)
    cache.store("a", b"code")
    assert cache.load("a") == b"code"
    (path,) = tmp_path.iterdir()
    if change == "share":
        path.chmod(0o666)
    else:
        path.rename(path.with_stem("b"))
    assert cache.load("a") is cache.load("b") is None


def test_the_least_recently_used_files_go_first(tmp_path):
    cache = DiskCache(tmp_path, most_bytes=300)
    for age, key in enumerate("abc"):
        cache.store(key, bytes(100))
        os.utime(tmp_path / f"{key}.kernel", (age, age))
    cache.load("a")
    cache.trim()
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "c"]


@pytest.mark.parametrize("most_bytes", [0, 1, 700, 2000, 3999, 4000, 9000])
def test_trimming_keeps_as_many_of_the_newest_as_fit(tmp_path, most_bytes):
    sizes = random.Random(most_bytes).sample([1, 9, 90, 300] * 10, 40)
    for age, size in enumerate(sizes):
        (path := tmp_path / f"{age}.kernel").write_bytes(bytes(size))
        os.utime(path, (1000 - age, 1000 - age))
    DiskCache(tmp_path, most_bytes).trim()
    fitting = sum(total <= most_bytes for total in itertools.accumulate(sizes))
    assert sorted(int(path.stem) for path in tmp_path.iterdir()) == list(range(fitting))


@pytest.mark.parametrize("most_bytes", [2990, 3000])
def test_trimming_takes_no_memory_for_the_files_that_stay(tmp_path, most_bytes):
    for number in range(3000):
        (tmp_path / f"{number}.kernel").write_bytes(b"x")
    tracemalloc.start()
    try:
        DiskCache(tmp_path, most_bytes).trim()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(os.listdir(tmp_path)) == most_bytes
    assert peak < 300_000


def test_trimming_goes_on_when_another_process_removes_a_file(tmp_path, monkeypatch):
    cache, unlink = DiskCache(tmp_path), os.unlink
    for key in "abc":
        cache.store(key, bytes(100))
    monkeypatch.setattr(os, "unlink", lambda path: (unlink(path), unlink(path)))
    DiskCache(tmp_path, most_bytes=0).trim()
    assert not list(tmp_path.iterdir())


def test_processes_start_together_on_a_cold_cache_that_is_being_trimmed(tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(run_with, tmp_path) for _ in range(3)]
        while wait(runs, timeout=0.02).not_done:
            DiskCache(tmp_path, most_bytes=8000).trim()
    assert [run.result().split()[0] for run in runs] == ["14.0"] * 3


def flip_a_bit(path, _):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGES = [
    flip_a_bit,
    lambda path, _: os.truncate(path, path.stat().st_size // 2),
    lambda path, _: os.truncate(path, 0),
    lambda path, other: path.write_bytes(other),
    lambda path, _: (path.unlink(), path.mkdir(0o700)),
    lambda path, _: (path.unlink(), os.mkfifo(path, 0o600)),
    lambda path, _: (path.unlink(), path.symlink_to(path)),
]


def test_a_second_process_compiles_nothing_and_damage_costs_only_time(tmp_path):
    folder = tmp_path / "cache"
    assert [run_with(folder), run_with(folder)] == ["14.0 True True\n", "14.0 False False\n"]
    assert folder.stat().st_mode & 0o077 == 0
    paths = sorted(folder.iterdir())
    contents = [path.read_bytes() for path in paths]
    assert len(paths) >= len(DAMAGES)
    for index, (path, damage) in enumerate(zip(paths, itertools.cycle(DAMAGES))):
        damage(path, contents[index - 1])
    assert run_with(folder) == "14.0 True True\n"
    # Every entry is mended, but for those that a directory blocks.
    mended = [path.is_dir() or DiskCache(folder).load(path.stem) for path in paths]
    assert all(mended)


@pytest.mark.parametrize("options", ["ro", "size=8k"])
def test_a_home_that_is_read_only_or_full(tmp_path, options):
    script = 'mount -t tmpfs -o "$0" tmpfs "$HOME" && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, options]
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}

    def run(*command):
        return subprocess.run([*mounted, *command], env=env, capture_output=True, text=True)

    if not shutil.which("unshare") or run("true").returncode:
        pytest.skip("It needs a mount namespace of its own.")
    done = run(sys.executable, "-m", "plait", "python", "-c", PROGRAM)
    assert (done.stdout, done.stderr) == ("14.0 True True\n", "")
    done = run(sys.executable, "-m", "plait", "config", "--libs")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("plait config: ") and "Traceback" not in done.stderr


def test_a_user_without_a_home_writes_nothing(tmp_path, monkeypatch, capsys):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "PLAIT_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    cache = DiskCache()
    cache.store("key", b"code")
    assert cache.load("key") is None
    assert config.main(["--libs"]) == 1 and "XDG_DATA_HOME" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
