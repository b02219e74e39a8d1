"""`tensorflow_fold` under the launcher, and `plait.fold` without it."""

import json
import subprocess
import sys

import pytest

import plait
from tests import commands

IMPORTS = """
import pickle, sys
import tensorflow_fold.blocks.blocks
assert "numpy" not in sys.modules
import tensorflow_fold as td
import tensorflow_fold.public.blocks as public
import tensorflow_fold.blocks.result_types as tdt
from tensorflow_fold.blocks import block_compiler, layers, metrics, plan, util
from tensorflow_fold.loom import loom
from tensorflow_fold.public import loom as public_loom
from tensorflow_fold.util import proto_tools
from tensorflow_fold import *
import plait

homes = [tensorflow_fold.blocks.blocks, block_compiler, layers, metrics, plan, tdt, util]
assert sorted(name for home in homes for name in home.__all__) == td.__all__ == public.__all__
for home in [*homes, td, public]:
    assert all(getattr(home, name) is getattr(plait.fold, name) for name in home.__all__)
assert (layers.FC, metrics.Metric, tdt.IOBase, util.epochs) == (FC, Metric, IOBase, epochs)
assert loom.Loom is public_loom.Loom is td.loom.Loom is plait.fold.loom.Loom
assert callable(proto_tools.import_proto_file)
assert not any(hasattr(plait.fold, name) for name in ("blocks", "public", "util"))
assert pickle.loads(pickle.dumps(td.parse_spec)) is td.parse_spec

assert plan.TrainPlan is TrainPlan and util.build_optimizer_from_params
print("imported")
"""


@pytest.mark.parametrize("options", [[], ["--v1"]])
def test_every_import_path_of_fold(options):
    assert commands.output_of("python", *options, "-c", IMPORTS).split() == ["imported"]


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("plait.install(); import tensorflow_fold as td; print(td.FC is plait.fold.FC)", "True"),
        ("print((plait.fold.FC(2) >> plait.fold.FC(3)).output_type.shape)", "(3,)"),
    ],
)
def test_a_fresh_python(code, printed):
    command = [sys.executable, "-c", f"import plait; {code}"]
    assert subprocess.check_output(command, text=True).strip() == printed


def test_missing_names_are_explained_in_folds_terms():
    with pytest.raises(AttributeError, match="if Fold has that name"):
        plait.fold.loom.absent  # noqa: B018


def test_check_knows_folds_names(tmp_path):
    (tmp_path / "main.py").write_text(
        "import tensorflow_fold as td\n"
        "def unused():\n"
        "    import tensorflow_fold.blocks.absent\n"
        "    return td.Scalar, td.blocks.layers.FC, td.TrainPlan, td.Absent\n"
    )
    report = json.loads(commands.plait("check", "--json", "main.py", cwd=tmp_path).stdout)
    assert [(item["line"], item["details"]["name"]) for item in report["findings"]] == [
        (3, "tensorflow_fold.blocks.absent"),
        (4, "tensorflow_fold.Absent"),
    ]
