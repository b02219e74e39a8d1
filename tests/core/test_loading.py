"""Ops load on demand, which must change nothing but the time that starting takes."""

from plait._src.core import seams
from plait._src.core.large_sizes import LARGE_SIZES
from plait._src.core.registry import OPS
from tests.commands import output_of

ON_DEMAND = """
import sys
import tensorflow as tf
from plait._src.core.registry import OPS

def loaded(*names):
    return [f"plait._src.{name}" in sys.modules for name in names]

assert float(tf.constant(2.0) + 1) == 3
print(loaded("ops.arithmetic", "ops.pooling", "frontend.variables", "runtime"))
print(OPS["MaxPool"].name, loaded("ops.pooling", "ops.unicode"))
print("FFT2D" in OPS, "While" in OPS, "Absent" in OPS, OPS.get(None), loaded("ops.unicode"))
print(type(tf.Variable(1.0)).__module__.split(".")[0], tf.Tensor.__module__)
"""

RULES = """
import sys
from plait._src.core.registry import OPS, Op

homes = {}

def note(op, name, value):
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>":
        frame = frame.f_back
    module = frame.f_globals["__name__"]
    if homes.setdefault(op, module) != module and name.endswith("_rule"):
        print(module)
    object.__setattr__(op, name, value)

Op.__setattr__ = note
assert len(OPS) > 400
"""


def test_a_program_loads_only_the_families_that_it_uses():
    assert output_of("python", "-c", ON_DEMAND).splitlines() == [
        "[True, False, False, False]",
        "MaxPool [True, False]",
        "True True False None [True]",
        "tensorflow tensorflow.python.framework.ops",
    ]


def test_no_family_gives_rules_to_the_ops_of_another():
    """Such an op would behave differently until the other family was loaded."""
    assert not [x for x in output_of("python", "-c", RULES).split() if ".ops." in x]


def test_large_sizes_name_ops():
    assert {name: OPS[name].large_size for name in LARGE_SIZES} == LARGE_SIZES


def test_every_seam_is_filled_by_the_module_that_it_names():
    code = """
import importlib
from plait._src.core import seams
for name, seam in list(vars(seams).items()):
    if getattr(seam, "__name__", "") == "stand_in":
        cells = dict(zip(seam.__code__.co_freevars, (c.cell_contents for c in seam.__closure__)))
        importlib.import_module("plait._src." + cells["module"])
        print(cells["seam"], getattr(seams, name) is not seam)
"""
    expected = [f"{name} True" for name in seams.__annotations__]
    assert output_of("python", "-c", code).splitlines() == expected


def test_a_name_that_keras_may_replace_is_published_once():
    program = """
import plait as tf
from plait._src.api import exports
served = []
exports.watchers.append(served.append)
print(tf.optimizers.Adam is tf.optimizers.Adam, served.count(tf.optimizers.Adam))
"""
    assert output_of("python", "-c", program) == "True 1\n"
