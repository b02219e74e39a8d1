"""However a rank ends, the job does too, and says whether it finished."""

import re
import sys

import pytest
from numpy.testing import assert_allclose

import plait as tf
from plait._src.parallel.places import share_of_cores
from tests.commands import ROOT, output_of
from tests.parallel.jobs import run_job

START = """
import os, sys, threading, time
import horovod.tensorflow as hvd
hvd.init()
"""
EXAMPLE = ROOT / "examples" / "data_parallel.py"
KILLED_EXAMPLE = """
import os
from examples import data_parallel as example
batch_for = example.batch_for
def fatal_batch(step):
    if step == 70 and example.hvd.rank() == 1:
        os.kill(os.getpid(), 9)
    return batch_for(step)
example.batch_for = fatal_batch
example.main()
"""


@pytest.mark.parametrize("ending", ["raise KeyError('lost')", "sys.exit(3)", "sys.exit(0)"])
def test_the_others_hear_of_a_rank_that_ends(ending):
    # No rank is cut short before it has printed, however busy the machine is.
    patient = "from plait._src.parallel import lifetime; lifetime._GRACE_SECONDS = 200"
    code = f"{START}{patient}\nif hvd.rank() == 1: {ending}\nhvd.allreduce(1.0, name='loss')"
    done = run_job(2, "-c", code)
    assert done.returncode != 0
    assert "allreduce (average) of 'loss' cannot finish: rank 1 has exited" in done.stderr
    assert ("KeyError: 'lost'" in done.stderr) == ("raise" in ending)


def test_ranks_that_wait_in_a_circle_of_process_sets_all_raise(tmp_path):
    code = f"""{START}
from plait._src.parallel import lifetime
lifetime._GRACE_SECONDS = 0
pairs = [hvd.add_process_set([rank, (rank + 1) % 3]) for rank in range(3)]
try:
    hvd.allreduce(1.0, name=f"w{{hvd.rank()}}", process_set=pairs[hvd.rank()])
except Exception as error:
    with open(os.path.join(sys.argv[1], str(hvd.rank())), "w") as file:
        file.write(f"{{type(error).__name__}} {{error}}")
while sum(each.stat().st_size > 0 for each in os.scandir(sys.argv[1])) < 3:
    time.sleep(0.01)
"""
    assert run_job(3, "-c", code, tmp_path).returncode != 0
    for rank in "012":
        pattern = r"FailedPrecondition.*'w0' among \[0, 1\].*'w1'.*'w2' among \[0, 2\]"
        assert re.match(pattern, (tmp_path / rank).read_text())


def test_a_process_set_hears_of_a_member_that_ends():
    code = f"""{START}
pair = hvd.add_process_set([0, 1])
if hvd.rank() == 0:
    from plait._src.parallel import lifetime
    lifetime._GRACE_SECONDS = 0.2
    hvd.allreduce(1.0, name="loss", process_set=pair)
"""
    done = run_job(3, "-c", code)
    assert done.returncode != 0 and "'loss' cannot finish: rank 1 has exited" in done.stderr


def test_an_uncaught_error_ends_ranks_that_are_far_from_a_collective():
    code = f"""{START}
from plait._src.parallel import lifetime
lifetime._GRACE_SECONDS = 0.2
threading.Thread(target=time.sleep, args=[1000]).start()
assert hvd.rank() == 0, "lost"
"""
    done = run_job(2, "-c", code)
    assert done.returncode != 0 and "AssertionError: lost" in done.stderr


def test_an_interrupted_collective_ends_the_job():
    code = f"""{START}
import signal
if hvd.rank() == 1:
    time.sleep(1000)
from plait._src.core import waiting
waiting.interruption = lambda: signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    hvd.allgather_object(1)
except KeyboardInterrupt:
    pass
"""
    assert run_job(2, "-c", code).returncode != 0


@pytest.mark.parametrize(
    "ending, seconds, message",
    [("1 / 0", "200", "ZeroDivisionError"), ("sys.exit()", "1", "HOROVOD_START_TIMEOUT")],
)
def test_a_rank_that_ends_before_init(ending, seconds, message):
    code = START.replace("hvd.init()", f"if os.environ['PMI_RANK'] == '1': {ending}\nhvd.init()")
    done = run_job(2, "-c", code, env={"HOROVOD_START_TIMEOUT": seconds})
    assert done.returncode != 0 and message in done.stderr


def test_a_forked_child_and_a_rank_that_finishes_first_are_no_failures():
    code = f"""{START}
if not os.fork():
    sys.exit()
os.wait()
ranks = hvd.allgather_object(hvd.rank())
if hvd.rank() == 0:
    time.sleep(0.3)
    print(ranks)
"""
    done = run_job(2, "-c", code)
    assert (done.returncode, done.stdout) == (0, "[0, 1]\n"), done.stderr


def test_a_killed_job_resumes_and_reaches_the_weights_of_one_process(tmp_path):
    options, env = ["--steps", 120, "--checkpoints"], {"PLAIT_COMPILE": "never"}
    killed = run_job(2, "-c", KILLED_EXAMPLE, *options, tmp_path / "job", env=env)
    assert killed.returncode != 0
    resumed = run_job(3, EXAMPLE, *options, tmp_path / "job", env=env)
    assert resumed.returncode == 0, resumed.stderr
    start, result = resumed.stdout.splitlines()
    assert start == "3 ranks start at step 50."
    assert float(result.split()[4].rstrip("%")) > 95

    assert result in output_of("python", EXAMPLE, *options, tmp_path / "alone", env=env)
    for name in ("hidden", "bias", "output"):
        key = f"model/{name}/.ATTRIBUTES/VARIABLE_VALUE"
        job, alone = (tf.train.load_variable(str(tmp_path / x), key) for x in ("job", "alone"))
        assert_allclose(job, alone, atol=1e-3)


def test_without_mpi4py_the_error_says_what_to_install(monkeypatch):
    import plait.horovod as hvd

    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(ImportError, match=r"pip install 'plait\[mpi\]'"):
        hvd.init()
    assert not hvd.is_initialized()


def test_shares_of_cores():
    every, left, right = set(range(8)), {0, 1, 2, 3}, {4, 5, 6, 7}
    assert share_of_cores(every, [every, every], None) == 4
    assert share_of_cores(left, [left, right], None) == 4
    assert share_of_cores(left, [left, left, right], None) == 2
    assert share_of_cores(every, [every, every], 2) == 1
