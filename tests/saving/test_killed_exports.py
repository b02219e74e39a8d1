"""`tf.saved_model.save` in real processes that are killed."""

import json
import os
import subprocess
import sys

import pytest

# Forks share one start-up. Each dies at a later file operation than the one before, and saves over
# whatever that left.
PROGRAM = """
import itertools, json, os, signal, sys
import plait as tf

folder = sys.argv[1]

def save(number):
    model = tf.Module()
    setattr(model, f"v{number}", tf.Variable([number] * (number + 1)))
    tf.saved_model.save(model, folder)

def saved_number():
    model = tf.saved_model.load(folder)
    (name,) = [name for name in dir(model) if name[0] == "v" and name[1:].isdigit()]
    number = int(name[1:])
    assert getattr(model, name).numpy().tolist() == [number] * (number + 1)
    return number

def die_at(moment):
    events = itertools.count(1)

    def hook(event, _):
        changes = ("os.rename", "os.symlink", "os.link", "os.remove", "os.rmdir", "os.mkdir")
        if event in changes and next(events) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)

save(0)
found = [saved_number()]
for number in itertools.count(1):
    if not (child := os.fork()):
        die_at(number)
        save(number)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    found.append(saved_number())
    if status != -signal.SIGKILL:
        break
print(json.dumps([status, found]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_save_leaves_the_previous_model_or_the_new_one(tmp_path):
    command = [sys.executable, "-c", PROGRAM, str(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    status, found = json.loads(done.stdout)
    assert status == 0 and found[-1] == len(found) - 1
    killed = range(1, len(found) - 1)
    assert all(found[number] in (found[number - 1], number) for number in killed)
    assert {found[number] == number for number in killed} == {False, True}
    assert not [path for path in tmp_path.rglob("*") if path.is_symlink() or ".sav" in path.name]
