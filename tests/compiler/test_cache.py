import os

import pytest

from plait._src.compiler.cache import DiskCache
from tests.commands import output_of

PROGRAM = """
import tensorflow as tf
from plait._src.compiler.statistics import counts
print(float(tf.function(lambda x: tf.reduce_sum(x * x))(tf.range(4.0))), counts.compiled > 0)
"""


def test_a_second_process_compiles_nothing_and_damage_costs_only_time(tmp_path):
    def run():
        return output_of("python", "-c", PROGRAM, env={"PLAIT_CACHE_DIR": str(tmp_path / "cache")})

    assert [run(), run()] == ["14.0 True\n", "14.0 False\n"]
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:-9] + b"something")
    assert run() == "14.0 True\n"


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
